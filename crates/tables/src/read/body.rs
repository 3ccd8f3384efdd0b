//! The rows of data below a header, with the other lines passed over and reported.

use super::header::{Dialect, Header};
use super::number::{Cell, is_number};
use super::profile::Kind;
use super::record::{Ending, Record};
use super::text::BLANKS;
use super::{Layout, Lines, Opened, Rows};
use crate::Problem;

pub(super) struct Body<R> {
    rows: R,
    header: Header,
    /// The lines up to this one are no data.
    last_heading: u64,
    comments: Lines,
    repeated_headings: Lines,
    unfinished_line: Option<u64>,
}

impl<R: Rows + 'static> Body<R> {
    /// `rows` starts again from the first of those in which the header was found.
    pub fn open(rows: R, header: Header, layout: &Layout) -> Result<Opened, Problem> {
        let header_line = match (header.headings.first(), &header.first_row) {
            (Some(heading), _) => heading.line,
            (None, Some(row)) if layout.skip.is_none() && counts_columns(row) => {
                return Err(Problem::HeaderOrData(row.line));
            }
            (None, first_row) => first_row.as_ref().ok_or(Problem::Empty)?.line,
        };
        let last_heading = header.headings.last().or(header.above.last()).map_or(0, |row| row.line);
        Ok(Opened {
            names: header.names.clone(),
            header_line,
            index_columns: Vec::new(),
            separator: header.dialect.separator(),
            rows: Box::new(Self {
                rows,
                header,
                last_heading,
                comments: Lines::default(),
                repeated_headings: Lines::default(),
                unfinished_line: None,
            }),
        })
    }
}

/// Whether a row is `0,1,2` or `1,2,3`, as a header of unnamed columns is.
fn counts_columns(row: &Record) -> bool {
    let counts_from =
        |start: usize| (0..row.width()).all(|at| row.text(at) == (start + at).to_string());
    row.width() > 2 && (counts_from(0) || counts_from(1))
}

/// A row's first cell. Where files were joined, it may start with the next one's byte-order mark.
fn label(row: &Record) -> &[u8] {
    row.bytes(0).strip_prefix("\u{feff}".as_bytes()).unwrap_or(row.bytes(0))
}

impl<R> Body<R> {
    /// Whether a row repeats a line from the top of the file, as happens where logs were joined or an
    /// instrument starts a new segment. The names and units must be the same; the lines above them may
    /// have new values, such as a date.
    fn repeats_heading(&self, row: &Record) -> bool {
        if label(row).first().is_some_and(|byte| byte.is_ascii_digit() || *byte == b'-') {
            return false;
        }
        let Header { above, headings, profile, .. } = &self.header;
        let is_copy = |line: &Record| {
            label(line) == label(row)
                && (1..line.len().max(row.len())).all(|at| line.written(at) == row.written(at))
                && !profile.is_data(line)
        };
        let has_same_label = |line: &Record| {
            label(line) == label(row)
                && profile.kind(0) != Kind::Words
                && Cell::of(line, 0) == Cell::Word
        };
        above.iter().chain(headings).any(is_copy) || above.iter().any(has_same_label)
    }

    /// Whether the file ends part of the way through a row, as a log does while it is being written.
    fn is_unfinished(&self, row: &Record) -> bool {
        let ends_in_part_of_a_number = || {
            let last = row.len() - 1;
            self.header.profile.kind(last) == Kind::Numbers
                && Cell::of(row, last) == Cell::Word
                && is_number(&[row.bytes(last), b"0"].concat())
        };
        row.ending == Ending::EndOfFile
            && row.line_breaks() == 0
            && (row.len() < self.header.profile.min_cells || ends_in_part_of_a_number())
    }

    /// Whether a stray quote has taken the rows after it into one cell. A valid cell of several lines
    /// leaves at most one line that looks like data.
    fn has_swallowed_rows(&self, row: &Record, separator: u8) -> bool {
        let text = Vec::from_iter(&row.texts).join(&separator);
        let looks_like_data = |line: &&[u8]| {
            let texts = line.split(|&byte| byte == separator).collect();
            let line = Record { texts, ..Record::default() };
            line.len() >= self.header.profile.min_cells && self.header.profile.is_data(&line)
        };
        text.split(|&byte| byte == b'\n').filter(looks_like_data).count() > 1
    }

    fn check_cells(&self, row: &Record, separator: u8) -> Result<(), Problem> {
        let Header { names, profile, .. } = &self.header;
        let has_breaks = row.line_breaks() > 0;
        if row.ending == Ending::OpenQuote
            || (has_breaks && self.has_swallowed_rows(row, separator))
        {
            return Err(Problem::OpenQuote(row.line));
        }
        let (found, expected) = (row.width(), names.len());
        let is_long = found > expected;
        // A short row may have lost any of its cells, so the others cannot be placed. Between blanks, names
        // that no row fills may be halves of other names.
        let is_short = match separator {
            BLANKS => row.len() < profile.min_cells || expected > profile.max_width.max(found),
            _ => row.len() < profile.min_cells && found > 1,
        };
        if is_long || is_short {
            return Err(Problem::Width { line: row.line, found, expected });
        }
        Ok(())
    }
}

impl<R: Rows> Rows for Body<R> {
    fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        let mut follows_header = false;
        while self.rows.next(record)? {
            if record.line <= self.last_heading {
                continue;
            }
            if self.repeats_heading(record) {
                self.repeated_headings.push(record.line);
                follows_header = true;
            } else if self.header.profile.is_comment(record, self.header.names.len())
                && record.line_breaks() == 0
            {
                self.comments.push(record.line);
            } else if self.is_unfinished(record) {
                self.unfinished_line = Some(record.line);
            } else {
                if let Dialect::Text { separator, .. } = self.header.dialect {
                    self.check_cells(record, separator)?;
                }
                record.follows_header = follows_header;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn notes(&self) -> Vec<String> {
        let Header { above, headings, profile, has_row_names, .. } = &self.header;
        let [mut data_above, mut other_above, mut below] = <[Lines; 3]>::default();
        for row in above {
            let lines = if profile.is_data(row) { &mut data_above } else { &mut other_above };
            lines.push(row.line);
        }
        headings.iter().skip(1).for_each(|row| below.push(row.line));
        let unfinished =
            |line| format!("left out, as the file ends in the middle of it: line {line}");
        let row_names = "the header is one cell short, so the first column is taken as row names";
        let notes = [
            other_above.note("lines passed over at the top"),
            data_above.note("rows of data left out, as they stand above the header"),
            below.note("lines passed over under the header, as units or remarks"),
            has_row_names.then(|| row_names.to_owned()),
            self.repeated_headings.note("lines passed over as a repeated header"),
            self.comments.note("lines passed over as comments"),
            self.unfinished_line.map(unfinished),
        ];
        self.rows.notes().into_iter().chain(notes.into_iter().flatten()).collect()
    }
}
