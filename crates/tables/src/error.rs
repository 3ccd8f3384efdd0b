use std::path::{Path, PathBuf};

use crate::{MAX_CELLS, MAX_COLUMNS};

/// A table could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
#[allow(missing_docs)]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

impl From<files::Error> for Error {
    fn from(files::Error { path, cause }: files::Error) -> Self {
        Self { path, problem: cause.into() }
    }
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
    #[error("the folder holds no Parquet files")]
    NoParts,
    #[error("{}: {}", .0.display(), .1)]
    InPart(PathBuf, Box<Problem>),
    #[error("not a readable xlsx workbook: {0}")]
    Workbook(String),
    #[error("there is no sheet {name:?}; the sheets are {found:?}")]
    NoSheet { name: String, found: Vec<String> },
    #[error("the sheets {0:?} all have these columns; choose one with --sheet")]
    SeveralSheets(Vec<String>),
    #[error("the file is compressed; unpack it, or pipe it to standard input")]
    Compressed,
    #[error(
        "line {line} is not valid {encoding}; give the file's encoding with --encoding, such as \
         windows-1252"
    )]
    Encoding { line: u64, encoding: &'static str },
    #[error("there are no rows of data")]
    Empty,
    #[error("the table has more than {MAX_COLUMNS} columns, which is the limit")]
    TooManyColumns,
    #[error(
        "the columns in use have more than {MAX_CELLS} cells, which is the limit; choose fewer rows \
         or columns"
    )]
    TooManyCells,
    #[error(
        "there is no column {name:?}; the columns are {found:?}. If the file was misread, \
         set --separator or --skip"
    )]
    NoColumn { name: String, found: Vec<String> },
    #[error("more than one column is called {0:?}, and they differ")]
    RepeatedColumn(String),
    #[error("{0:?} is named twice among the targets, the inputs and the ignored columns")]
    NamedTwice(String),
    #[error("column {0:?} has no values")]
    EmptyColumn(String),
    #[error("rows whose weight in {column:?} is missing or negative: {rows}")]
    Weights { column: String, rows: String },
    #[error(
        "line {line} has {found} cells, but the table has {expected} columns; check --separator and --skip"
    )]
    Width { line: u64, found: usize, expected: usize },
    #[error("line {0} opens a quotation that does not close on its row")]
    OpenQuote(u64),
    #[error("line {0} may be a header or data; set --skip {0} if it is a header, and --skip {before} if not", before = .0 - 1)]
    HeaderOrData(u64),
    #[error(
        "line {line}, column {column:?}: {cell:?} is not a finite number; if it stands for a missing \
         value, give it with --missing, and if the column is a category, name it in --categorical"
    )]
    NotANumber { line: u64, column: String, cell: String },
    #[error("line {line}, column {column:?}: {cell:?} depends on the decimal mark; set --decimal")]
    Decimal { line: u64, column: String, cell: String },
    #[error(
        "line {line}, column {column:?}: the formula was never calculated; open the workbook in a \
         spreadsheet program, recalculate it and save it"
    )]
    Uncalculated { line: u64, column: String },
    #[error(
        "line {line}: the time {cell:?} is in no known form, or not in that of the other rows; \
         give its form with --time-format, such as '%d/%m/%y %H:%M'"
    )]
    Time { line: u64, cell: String },
    #[error("line {line}: the time {cell:?} does not have the --time-format {format:?}")]
    TimeFormat { line: u64, cell: String, format: String },
    #[error(
        "line {line}: the day and the month of {cell:?} could be swapped; give --time-format, such \
         as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"
    )]
    DayOrMonth { line: u64, cell: String },
    #[error("`{name}` is {value:?}, but must be {allowed}")]
    Setting { name: &'static str, value: String, allowed: &'static str },
    #[error("`{name}` has no effect on {kind}")]
    NoEffect { name: &'static str, kind: &'static str },
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), problem: self }
    }
}
