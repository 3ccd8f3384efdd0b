//! All reading and writing of tables: results as Parquet, and users' data as they saved it.

mod atomic;
mod dataset;
mod layout;
mod number;
mod parquet;
mod records;
mod table;
mod text;

use std::path::{Path, PathBuf};

pub use atomic::write_atomically;
pub use dataset::{Dataset, Samples};
pub use layout::Layout;
pub use records::decoded;
pub use table::{Row, Table, Value};

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
#[allow(missing_docs)]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

/// What is wrong with a file. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("not a readable Parquet file: {0}")]
    Parquet(String),
    #[error("there are no rows of data")]
    Empty,
    #[error(
        "there is no column {name:?}; the columns are {found:?}. If the file was misread, \
         set --separator or --skip"
    )]
    NoColumn { name: String, found: Vec<String> },
    #[error("more than one column is called {0:?}")]
    RepeatedColumn(String),
    #[error("{0:?} is named twice among the targets, the inputs and the ignored columns")]
    NamedTwice(String),
    #[error("no numeric column is left to be an input")]
    NoInputs,
    #[error(
        "line {line} has {found} cells, but the table has {expected} columns; check --separator and --skip"
    )]
    Width { line: u64, found: usize, expected: usize },
    #[error("line {0} opens a quotation that does not close on its row")]
    OpenQuote(u64),
    #[error("line {0} may be a header or data; set --skip {0} if it is a header, and --skip {before} if not", before = .0 - 1)]
    HeaderOrData(u64),
    #[error("line {line}, column {column:?}: {cell:?} is not a finite number")]
    NotANumber { line: u64, column: String, cell: String },
    #[error("line {line}, column {column:?}: {cell:?} depends on the decimal mark; set --decimal")]
    Decimal { line: u64, column: String, cell: String },
    #[error("every row lacks a value in a column that is needed, such as {0:?}")]
    NoCompleteRow(String),
    #[error("`{name}` is {value:?}, but must be {allowed}")]
    Setting { name: &'static str, value: char, allowed: &'static str },
}

impl Problem {
    fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}
