//! One row of any source.

use std::borrow::Cow;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use csv::ByteRecord;

use crate::Value;

/// A cell of a workbook or a Parquet file that is not text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Typed {
    Float(f64),
    Single(f32),
    Integer(i64),
    Bool(bool),
    Date(NaiveDate),
    Clock(NaiveTime),
    /// A date and time in no stated zone.
    Local(NaiveDateTime),
    Utc(NaiveDateTime),
    /// In seconds.
    Duration(f64),
    /// A formula without a value.
    Uncalculated,
}

impl Typed {
    fn text(self) -> String {
        match self {
            Self::Float(value) | Self::Duration(value) => Value::Float(value).to_string(),
            Self::Single(value) => format!("{value:?}"),
            Self::Integer(value) => value.to_string(),
            Self::Bool(value) => value.to_string(),
            Self::Date(date) => date.to_string(),
            Self::Clock(time) => time.to_string(),
            Self::Local(time) => time.to_string(),
            Self::Utc(time) => format!("{time} UTC"),
            Self::Uncalculated => String::new(),
        }
    }
}

/// How a row of text ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Newline,
    EndOfFile,
    /// The file ended inside a quotation.
    OpenQuote,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub line: u64,
    /// Each cell's text. That of a typed cell is empty, unless only text can hold all its digits.
    pub texts: ByteRecord,
    /// One for each cell, or none at all if the source is text.
    pub types: Vec<Option<Typed>>,
    pub ending: Ending,
    /// A repeated header stood between this row and the last.
    pub follows_header: bool,
}

impl Record {
    /// Starts a row of typed cells.
    pub fn clear(&mut self, line: u64) {
        self.line = line;
        self.texts.clear();
        self.types.clear();
    }

    pub fn push(&mut self, typed: Option<Typed>, text: &[u8]) {
        self.types.push(typed);
        self.texts.push_field(text);
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn typed(&self, column: usize) -> Option<Typed> {
        self.types.get(column).copied().flatten()
    }

    /// A cell's text without the blanks around it. Cells past the end are empty.
    pub fn bytes(&self, column: usize) -> &[u8] {
        self.texts.get(column).unwrap_or_default().trim_ascii()
    }

    /// As [`bytes`](Self::bytes), with a typed cell written out.
    pub fn written(&self, column: usize) -> Cow<'_, [u8]> {
        match (self.bytes(column), self.typed(column)) {
            ([], Some(typed)) => typed.text().into_bytes().into(),
            (text, _) => text.into(),
        }
    }

    /// A cell as it can be shown or compared with a name.
    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(&self.written(column)).trim().to_owned()
    }

    pub fn is_filled(&self, column: usize) -> bool {
        !self.bytes(column).is_empty() || self.typed(column).is_some()
    }

    /// The number of cells, less any empty ones at the end.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| self.is_filled(column)).map_or(0, |last| last + 1)
    }

    /// The line breaks inside its cells.
    pub fn line_breaks(&self) -> usize {
        self.texts.as_slice().iter().filter(|&&byte| byte == b'\n').count()
    }
}
