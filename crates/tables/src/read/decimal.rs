//! Settling a table's decimal mark, and reading cells with it.

use super::Layout;
use super::number::Cell;
use super::record::{Record, Typed};

/// A mark that fewer than one row in this many shows is no evidence about other columns.
const RARE: usize = 4;

/// What a cell holds under the table's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Number(f64),
    Bool(bool),
    Missing,
    Word,
    /// A number whose value depends on a decimal mark that is in doubt.
    Ambiguous,
    Uncalculated,
}

/// One column's say in the decimal mark.
#[derive(Clone, Copy, Default, PartialEq)]
enum Say {
    /// It is not in use, or holds words.
    #[default]
    None,
    MaySettle,
    /// One of its own cells has shown the mark.
    HasShown,
}

pub(super) struct NumberFormat {
    mark: Option<char>,
    /// The mark holds for `1.234` and `1,234` even in a column that has not shown it.
    is_certain: bool,
    separator: Option<u8>,
    columns: Vec<Say>,
    missing_words: Vec<String>,
    missing_numbers: Vec<f64>,
}

impl NumberFormat {
    pub fn new(layout: &Layout, separator: Option<u8>, columns: usize) -> Self {
        Self {
            mark: layout.decimal,
            is_certain: layout.decimal.is_some(),
            separator,
            columns: vec![Say::None; columns],
            missing_words: layout.missing.iter().map(|word| word.trim().to_owned()).collect(),
            missing_numbers: layout.missing.iter().filter_map(|n| n.trim().parse().ok()).collect(),
        }
    }

    pub fn has_decimal_comma(&self) -> bool {
        self.mark == Some(',')
    }

    /// Two neighbours in the list of missing values that may have been meant as one with a decimal comma.
    pub fn split_marker(&self) -> Option<String> {
        let joined = self.missing_words.windows(2).map(|pair| pair.join(","));
        joined
            .filter(|_| self.has_decimal_comma())
            .find(|text| !text.contains('.') && Cell::of_text(text.as_bytes()).is_number())
    }

    /// Lets the columns in use vote, in the table's first rows, with the cells that only one mark explains.
    pub fn settle(&mut self, head: &[Record], in_use: &[usize]) {
        if self.mark.is_some() {
            return;
        }
        let shows = |row: &Record, column: usize, mark: char| matches!(self.cell(row, column), Cell::Marked(own, _) if own == mark);
        let votes = |mark: char| -> usize {
            let in_row = |row| in_use.iter().filter(|&&column| shows(row, column, mark)).count();
            head.iter().map(in_row).sum()
        };
        let [points, commas] = ['.', ','].map(votes);
        let mark = if commas > points { ',' } else { '.' };
        let mut columns = self.columns.clone();
        for &column in in_use {
            let has_shown = head.iter().any(|row| shows(row, column, mark));
            columns[column] = if has_shown { Say::HasShown } else { Say::MaySettle };
        }
        self.columns = columns;
        if points + commas > 0 {
            self.adopt(mark, RARE * points.max(commas) >= head.len());
        }
    }

    /// Semicolons separate cells where commas are the decimal mark, and commas where they are not.
    fn adopt(&mut self, mark: char, is_common: bool) {
        self.mark = Some(mark);
        self.is_certain = match (self.separator, mark) {
            (Some(b','), _) => mark == '.',
            (Some(b';'), ',') => true,
            _ => is_common,
        };
    }

    /// Whether the user has said that this text stands for a missing value.
    #[inline]
    pub fn is_named_missing(&self, text: &[u8]) -> bool {
        self.missing_words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
    }

    /// A cell, or `Missing` if the user has named it so.
    #[inline]
    pub fn cell(&self, record: &Record, column: usize) -> Cell {
        match self.is_named_missing(record.bytes(column)) {
            true if record.typed(column).is_none() => Cell::Missing,
            _ => Cell::of(record, column),
        }
    }

    #[inline]
    pub fn read(&mut self, record: &Record, column: usize) -> Content {
        let number = match self.cell(record, column) {
            Cell::Number(number) => number,
            Cell::Marked(mark, number) if self.accepts(mark, column) => number,
            Cell::Either { point, comma } => match self.choose([point, comma], column) {
                Some(number) => number,
                None => return Content::Ambiguous,
            },
            Cell::Bool(value) => return Content::Bool(value),
            Cell::Missing => return Content::Missing,
            Cell::Uncalculated => return Content::Uncalculated,
            Cell::Marked(..) | Cell::Word => return Content::Word,
        };
        let stands_for = |&marker: &f64| {
            marker == number || record.typed(column) == Some(Typed::Single(marker as f32))
        };
        match self.missing_numbers.iter().any(stands_for) {
            true => Content::Missing,
            false => Content::Number(number),
        }
    }

    /// Whether a cell that has this mark is a number. The first such cell in use settles the mark.
    #[inline]
    fn accepts(&mut self, mark: char, column: usize) -> bool {
        if self.columns[column] == Say::MaySettle && self.mark.is_none_or(|own| own == mark) {
            self.columns[column] = Say::HasShown;
            if self.mark.is_none() {
                self.adopt(mark, false);
            }
        }
        self.mark.is_none_or(|own| own == mark)
    }

    /// The value of a cell such as `1.234`, from those under a point and under a comma. Reading its mark
    /// as one of thousands needs good evidence.
    #[inline]
    fn choose(&mut self, [point, comma]: [f64; 2], column: usize) -> Option<f64> {
        let has_point = point.abs() < comma.abs();
        if self.mark.is_none() && has_point && self.separator != Some(b';') {
            return self.accepts('.', column).then_some(point);
        }
        let is_point = self.mark? == '.';
        let is_sure =
            is_point == has_point || self.is_certain || self.columns[column] == Say::HasShown;
        is_sure.then_some(if is_point { point } else { comma })
    }
}
