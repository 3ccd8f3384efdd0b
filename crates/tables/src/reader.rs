//! A table, read one row at a time.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use crate::layout::same_name;
use crate::number::{Content, Decimal};
use crate::records::{BLANKS, Record, Records, decoded};
use crate::sources::{self, Bytes};
use crate::{Error, Layout, Problem};

/// Bytes from which the layout is worked out.
const HEAD_BYTES: u64 = 1 << 18;

/// Reads delimited text in constant memory, and Parquet and xlsx whole.
pub struct Reader {
    pub(crate) path: PathBuf,
    records: Records<Bytes>,
    record: Record,
    first_line: u64,
    names: Vec<String>,
    decimal: Decimal,
    time: Option<usize>,
    /// The column of groups, and the last row's cell there.
    group: Option<(usize, Vec<u8>)>,
}

/// Where a row stands in a series.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// In seconds if it is a date, and NaN if it is missing or there is no such column.
    pub time: f64,
    /// Its group differs from the last row's.
    pub starts_group: bool,
}

/// The column of this name, in this letter case if there is a choice.
pub(crate) fn find(names: &[String], name: &str) -> Result<usize, Problem> {
    let all = || (0..names.len()).filter(|&at| same_name(&names[at], name));
    let exact: Vec<usize> = all().filter(|&at| names[at] == name).collect();
    match if exact.is_empty() { all().collect() } else { exact }[..] {
        [at] => Ok(at),
        [] => Err(Problem::NoColumn {
            name: name.to_owned(),
            found: names.iter().take(30).map(|name| short(name)).collect(),
        }),
        _ => Err(Problem::RepeatedColumn(name.to_owned())),
    }
}

fn short(text: &str) -> String {
    text.chars().take(60).collect()
}

/// Seconds, from a date or a time of day in the order of ISO 8601.
fn seconds(text: &str) -> Option<f64> {
    let text = text.replace('/', "-").replacen('T', " ", 1);
    let text = text.trim_end_matches(" UTC").trim_end_matches('Z');
    let clock = |text: &str| {
        ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|form| NaiveTime::parse_from_str(text, form).ok())
    };
    let day = |text: &str| text.parse::<NaiveDate>().ok().filter(|_| text.find('-') == Some(4));
    let moment: NaiveDateTime =
        match (DateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f%#z"), text.split_once(' ')) {
            (Ok(zoned), _) => zoned.naive_utc(),
            (_, Some((date, time))) => day(date)?.and_time(clock(time)?),
            _ => day(text)
                .map(Into::into)
                .or_else(|| Some(NaiveDate::default().and_time(clock(text)?)))?,
        };
    Some(moment.and_utc().timestamp_micros() as f64 * 1e-6)
}

impl Reader {
    /// Opens a file, or standard input for `-`. `expected` holds names of columns that will be asked
    /// for, which tell the header from a title above it.
    pub fn open(path: &Path, layout: &Layout, expected: &[String]) -> Result<Self, Error> {
        let open = |mut layout: Layout| {
            let (bytes, is_headed) = sources::open(path, &mut layout)?;
            let (mut text, mut head) = (decoded(bytes), Vec::new());
            text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
            let whole_lines =
                head.iter().rposition(|&byte| byte == b'\n').map_or(head.len(), |at| at + 1);
            let crate::layout::Settled { separator, decimal, names, first_line } =
                layout.settle(&head[..whole_lines], expected, is_headed)?;
            let mut records =
                Records::new(Box::new(Cursor::new(head).chain(text)) as Bytes, separator);
            // In a table of one column, a quoted empty cell is a missing value, and not a blank row.
            records.keeps_empty = names.len() == 1;
            Ok(Self {
                path: path.to_owned(),
                records,
                record: Record::default(),
                first_line,
                names,
                decimal,
                time: None,
                group: None,
            })
        };
        open(*layout).map_err(|problem: Problem| problem.at(path))
    }

    /// Names the columns that give each row its [`place`](Self::place).
    pub fn with_series(mut self, time: Option<&str>, group: Option<&str>) -> Result<Self, Error> {
        self.time = time.map(|name| self.column(name)).transpose()?;
        self.group =
            group.map(|name| self.column(name)).transpose()?.map(|column| (column, Vec::new()));
        Ok(self)
    }

    /// The names of the columns. One that the header leaves blank is empty.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column of this name, in any letter case.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        find(&self.names, name).map_err(|problem| problem.at(&self.path))
    }

    /// Moves to the next row of data, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        self.next_record().map_err(|problem| problem.at(&self.path))
    }

    fn next_record(&mut self) -> Result<bool, Problem> {
        let record = &mut self.record;
        while self.records.next(record)? {
            if record.line < self.first_line {
                continue;
            }
            let (line, found, expected) = (record.line, record.width(), self.names.len());
            let separator = self.records.separator;
            let swallowed = |cell: &[u8]| {
                let rows = cell.split(|&byte| byte == b'\n').skip(1);
                rows.filter(|row| !row.is_empty())
                    .any(|row| row.split(|&byte| byte == separator).count() >= expected)
            };
            if record.count(b'\n') > 0 && record.cells.iter().any(swallowed) {
                return Err(Problem::OpenQuote(line));
            }
            // A short row may have lost any of its cells, so the others cannot be placed.
            if found > expected
                || (record.cells.len() < expected && (separator == BLANKS || found > 1))
            {
                return Err(Problem::Width { line, found, expected });
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// The row's line in the file.
    pub fn line(&self) -> u64 {
        self.record.line
    }

    pub(crate) fn content(&mut self, column: usize) -> Content {
        self.decimal.read(self.record.cell(column))
    }

    /// What is wrong with a cell that should be a number.
    pub(crate) fn refusal(&self, column: usize, content: Content) -> Problem {
        let (line, cell, column) =
            (self.line(), short(&self.record.text(column)), self.names[column].clone());
        match content {
            Content::Ambiguous => Problem::Decimal { line, column, cell },
            _ => Problem::NotANumber { line, column, cell },
        }
    }

    /// The number in one of the row's cells, or NaN if it is missing.
    pub fn number(&mut self, column: usize) -> Result<f64, Error> {
        match self.content(column) {
            Content::Number(number) => Ok(number),
            Content::Missing => Ok(f64::NAN),
            content => Err(self.refusal(column, content).at(&self.path)),
        }
    }

    /// Where the row stands. Call it once for each row.
    pub fn place(&mut self) -> Result<Place, Error> {
        let time = match self.time {
            Some(column) => self.number(column).or_else(|_| {
                let (line, cell) = (self.line(), self.record.text(column));
                seconds(&cell)
                    .ok_or_else(|| Problem::Time { line, cell: short(&cell) }.at(&self.path))
            })?,
            None => f64::NAN,
        };
        let starts_group = self.group.as_mut().is_some_and(|(column, last)| {
            let differs = last != self.record.cell(*column);
            self.record.cell(*column).clone_into(last);
            differs
        });
        Ok(Place { time, starts_group })
    }

    /// Appends the row to a record that will be written with decimal points.
    pub(crate) fn echo(&self, record: &mut csv::ByteRecord) {
        for column in 0..self.names.len() {
            let (cell, mut decimal) = (self.record.cell(column), self.decimal);
            let is_plain = || {
                cell.iter().all(|byte| {
                    byte.is_ascii_digit()
                        || b"+-eE".contains(byte)
                        || (*byte == b'.' && self.decimal.mark != Some(','))
                })
            };
            match decimal.read(cell) {
                Content::Number(number) if !is_plain() => {
                    record.push_field(number.to_string().as_bytes())
                }
                Content::Number(_) | Content::Missing => record.push_field(cell),
                _ => crate::writer::push_text(record, cell),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn times() {
        for text in [
            "1970-01-02",
            "1970/01/02 00:00",
            "1970-01-02T00:00:00Z",
            "1970-01-02 01:00:00.0+01:00",
        ] {
            assert_eq!(super::seconds(text), Some(86_400.0), "{text}");
        }
        assert_eq!([super::seconds("00:01:30.5"), super::seconds("01/02/24")], [Some(90.5), None]);
    }
}
