//! All reading and writing of tables: results as Parquet, and users' data as they saved it.

mod atomic;
mod dataset;
mod layout;
mod number;
mod parquet;
mod reader;
mod records;
mod sources;
mod table;
mod writer;

use std::path::{Path, PathBuf};

pub use atomic::{replace, write_atomically, write_together};
pub use dataset::{Columns, Dataset};
pub use layout::Layout;
pub use reader::{Place, Reader};
pub use records::decoded;
pub use table::{Row, Table, Value};
pub use writer::Writer;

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
    #[error("the file is compressed; unpack it, or pipe it to standard input")]
    Compressed,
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
    #[error("not a readable xlsx workbook: {0}")]
    Workbook(String),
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
    #[error(
        "line {line}: the time {cell:?} is neither a number nor of the form 2024-12-31 23:59:59"
    )]
    Time { line: u64, cell: String },
    #[error("`{name}` is {value:?}, but must be {allowed}")]
    Setting { name: &'static str, value: char, allowed: &'static str },
}

impl Problem {
    fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}

/// Text from a file, as it may be shown on a terminal: with no commands to it.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { '\u{fffd}' } else { c }).collect()
}
