//! A small table in memory, whose cells may be of mixed types.

use std::fmt;

use indexmap::IndexMap;

/// The content of a cell that is not empty.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[allow(missing_docs)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Value {
    /// A number rounded to some significant digits, for people to read.
    pub fn rounded(value: f64, digits: usize) -> Self {
        Self::Float(format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value))
    }

    /// The value, if it is an integer or a float.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }
}

/// Integers and floats are compared by value, and anything else by its printed form. So a value
/// still equals itself after Parquet has stored its column as a wider type.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other, self.number(), other.number()) {
            (.., Some(a), Some(b)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Text(a), Self::Text(b), ..) => a == b,
            _ => self.to_string() == other.to_string(),
        }
    }
}

/// Numbers are printed so that they read back exactly.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Int(value) => value.fmt(formatter),
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 1e16 => {
                value.fmt(formatter)
            }
            Self::Float(value) => fmt::Debug::fmt(value, formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Int(value as i64)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

/// Named columns of equal length, with key-value metadata.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub(crate) columns: IndexMap<String, Vec<Option<Value>>>,
    pub(crate) len: usize,
    /// Stored in the Parquet file's own metadata.
    pub metadata: IndexMap<String, String>,
}

/// One row of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl Table {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len).map(|index| Row { table: self, index })
    }

    /// Appends a row. A new name starts a column, and cells that are not given are empty.
    pub fn push<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = (S, Option<Value>)>) {
        self.len += 1;
        self.columns.values_mut().for_each(|column| column.push(None));
        for (name, value) in cells {
            let index = self.columns.get_index_of(name.as_ref()).unwrap_or_else(|| {
                self.columns.insert_full(name.as_ref().to_owned(), vec![None; self.len]).0
            });
            self.columns[index][self.len - 1] = value;
        }
    }
}

impl<'a> Row<'a> {
    /// A cell, unless it is empty or there is no such column.
    pub fn get(self, name: &str) -> Option<&'a Value> {
        self.table.columns.get(name)?[self.index].as_ref()
    }

    /// A cell that holds a number.
    pub fn number(self, name: &str) -> Option<f64> {
        self.get(name)?.number()
    }

    /// A cell's text, which is empty if it holds none.
    pub fn text(self, name: &str) -> &'a str {
        if let Some(Value::Text(text)) = self.get(name) { text } else { "" }
    }

    /// Every cell, with its column's name.
    pub fn cells(self) -> impl Iterator<Item = (&'a str, Option<Value>)> {
        self.table
            .columns
            .iter()
            .map(move |(name, column)| (name.as_str(), column[self.index].clone()))
    }
}
