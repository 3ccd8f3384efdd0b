//! Working out a text table's separator, header and decimal mark from its first rows.

use crate::Problem;
use crate::number::{Content, Decimal};
use crate::records::{BLANKS, Record, Records};

/// Rows that are looked at.
const HEAD_ROWS: usize = 300;

/// How a text table is laid out. What is not given is worked out from the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// A space stands for any run of spaces and tabs.
    pub separator: Option<char>,
    /// A point or a comma.
    pub decimal: Option<char>,
    /// Lines to pass over at the top.
    pub skip: Option<u64>,
}

pub(crate) struct Settled {
    pub separator: u8,
    pub decimal: Decimal,
    pub names: Vec<String>,
    /// The line of the first row of data, or one between it and the header.
    pub first_line: u64,
}

/// Column names match whatever their letter case.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

fn is_number(cell: &[u8]) -> bool {
    matches!(
        Decimal { mark: None, trusts_points: true }.read(cell),
        Content::Number(_) | Content::Ambiguous
    )
}

fn numbers(record: &Record) -> impl Iterator<Item = &[u8]> {
    (0..record.cells.len()).map(|column| record.cell(column)).filter(|cell| is_number(cell))
}

impl Layout {
    /// `expected` holds names that the caller will ask for. They tell the header from a title.
    pub(crate) fn settle(
        &self,
        head: &[u8],
        expected: &[String],
        is_headed: bool,
    ) -> Result<Settled, Problem> {
        let refuse = |name, value, allowed| Err(Problem::Setting { name, value, allowed });
        if let Some(mark) = self.decimal.filter(|mark| !['.', ','].contains(mark)) {
            return refuse("decimal", mark, "a point or a comma");
        }
        let separators = match self.separator {
            Some(separator) if separator.is_ascii() => vec![separator as u8],
            Some(separator) => return refuse("separator", separator, "an ASCII character"),
            None => vec![b',', b'\t', b';', b'|', BLANKS],
        };
        let mut best: Option<Reading> = None;
        for separator in separators {
            let reading = Reading::new(head, separator, self.skip.unwrap_or(0), expected)?;
            if best.as_ref().is_none_or(|best| reading.merit() > best.merit()) {
                best = Some(reading);
            }
        }
        let mut reading = best.ok_or(Problem::Empty)?;
        if is_headed && !reading.rows.is_empty() {
            reading.named = Some(0);
        }
        let (names, first_line) = reading.names(self.skip.is_some())?;
        let data = reading.rows.iter().filter(|row| row.line >= first_line);
        let votes: Vec<char> = data.flat_map(numbers).filter_map(Decimal::evidence).collect();
        let commas = votes.iter().filter(|&&mark| mark == ',').count();
        let voted = (!votes.is_empty()).then_some(if 2 * commas > votes.len() { ',' } else { '.' });
        let decimal =
            Decimal { mark: self.decimal.or(voted), trusts_points: reading.separator != b';' };
        Ok(Settled { separator: reading.separator, decimal, names, first_line })
    }
}

/// The first rows under one separator.
struct Reading {
    separator: u8,
    rows: Vec<Record>,
    /// The row that holds the expected names.
    named: Option<usize>,
    /// The usual number of cells in a row, and of numbers.
    width: usize,
    numbers: usize,
}

impl Reading {
    fn new(head: &[u8], separator: u8, skip: u64, expected: &[String]) -> Result<Self, Problem> {
        let (mut records, mut record, mut rows) =
            (Records::new(head, separator), Record::default(), Vec::new());
        while rows.len() < HEAD_ROWS && records.next(&mut record)? {
            rows.extend((record.line > skip).then(|| record.clone()));
        }
        let usual = |count: &dyn Fn(&Record) -> usize| {
            let mut counts: Vec<usize> = rows[rows.len() / 2..].iter().map(count).collect();
            counts.sort_unstable();
            counts.get(counts.len() * 2 / 3).copied().unwrap_or(0)
        };
        let (width, numbers) = (usual(&Record::width), usual(&|row| numbers(row).count()));
        let mut reading = Self { separator, rows, named: None, width, numbers };
        let holds =
            |row: &Record, name: &String| (0..row.width()).any(|at| same_name(&row.text(at), name));
        let is_header = |row: &Record| {
            !reading.is_data(row)
                && row.width() >= width
                && expected.iter().all(|name| holds(row, name))
        };
        reading.named = reading.rows.iter().position(is_header).filter(|_| !expected.is_empty());
        Ok(reading)
    }

    fn words(&self, row: &Record) -> usize {
        let is_word = |&at: &usize| {
            Decimal { mark: None, trusts_points: true }.read(row.cell(at)) == Content::Word
        };
        (0..row.width()).filter(is_word).count()
    }

    fn is_data(&self, row: &Record) -> bool {
        numbers(row).next().is_some() && self.words(row) <= self.width.saturating_sub(self.numbers)
    }

    /// The right separator shows the header, and leaves the most text inside numbers. Blanks also
    /// cut numbers out of text, so they count for half.
    fn merit(&self) -> (bool, usize) {
        let inside: usize = self.rows.iter().flat_map(numbers).map(|cell| cell.len() + 1).sum();
        (self.named.is_some(), if self.separator == BLANKS { inside / 2 } else { inside })
    }

    /// The columns' names, and the first line of data.
    fn names(&self, top_is_known: bool) -> Result<(Vec<String>, u64), Problem> {
        let full = |row: &Record| self.is_data(row) && 2 * row.width() > self.width;
        let first = self.rows.iter().position(full).unwrap_or(1);
        let above = first
            .checked_sub(1)
            .filter(|&at| self.rows.get(at).is_some_and(|row| row.width() >= self.width));
        if let Some(at) = self.named.or(above) {
            let (header, next) = (&self.rows[at], self.rows.get(at + 1));
            let is_units = |row: &&Record| {
                numbers(row).next().is_none()
                    && self.words(row) >= self.width.saturating_sub(self.numbers) + 2
            };
            let last = next.filter(is_units).unwrap_or(header);
            return Ok((
                (0..header.width().max(self.width)).map(|at| header.text(at)).collect(),
                last.line + 1,
            ));
        }
        let first = self.rows.get(first).ok_or(Problem::Empty)?;
        let counts_from =
            |start: usize| (0..self.width).all(|at| first.text(at) == (start + at).to_string());
        if !top_is_known && self.width > 2 && (counts_from(0) || counts_from(1)) {
            return Err(Problem::HeaderOrData(first.line));
        }
        let width = self.width.max(first.width());
        Ok(((1..=width).map(|number| number.to_string()).collect(), first.line))
    }
}
