//! Reading a user's table.
//!
//! Each format (`text`, `workbook`, `parquet`) gives its rows as records. In text and workbooks, `header`
//! finds the names, and `body` passes over the lines that are not data. A [`Reader`] then turns cells into
//! numbers, levels and times, and a [`Dataset`] collects them.

mod body;
mod column;
mod dataset;
mod decimal;
mod decode;
mod header;
mod inputs;
mod layout;
mod names;
mod number;
mod open;
mod parquet;
mod parquet_cells;
mod profile;
mod reader;
mod record;
mod text;
mod time;
mod workbook;

pub use dataset::{Columns, Dataset, Kinds};
pub use decode::decoded;
pub use layout::Layout;
pub(crate) use number::is_number;
pub use reader::{Place, Reader};
pub use time::time_text;

use crate::Problem;
use record::Record;

/// The most columns of a table.
pub const MAX_COLUMNS: usize = 65_536;
/// The most cells in the columns of a [`Dataset`].
pub const MAX_CELLS: usize = 200_000_000;
/// The layout of a table is worked out from this many of its first rows.
const HEAD_ROWS: usize = 300;

/// A source of rows.
trait Rows: Send {
    /// Reads the next row, and says whether there was one.
    fn next(&mut self, record: &mut Record) -> Result<bool, Problem>;

    /// Says, before the first row, that only these columns will be looked at.
    fn select(&mut self, _columns: &[usize]) {}

    /// False if the type of a column shows that its cells are not single values.
    fn may_be_input(&self, _column: usize) -> bool {
        true
    }

    /// A number of rows that there are at least.
    fn min_count(&self) -> usize {
        0
    }

    /// What the user should be told about how the rows so far were read.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A table whose header has been read.
struct Opened {
    names: Vec<Vec<u8>>,
    header_line: u64,
    /// Columns that label the rows, and are no inputs unless they are asked for.
    index_columns: Vec<usize>,
    /// Of delimited text.
    separator: Option<u8>,
    rows: Box<dyn Rows>,
}

/// Some lines of a file, for a message: their number, and the first few.
#[derive(Clone, Debug, Default)]
struct Lines {
    count: usize,
    first: Vec<String>,
}

impl Lines {
    const MAX_SHOWN: usize = 5;

    fn push(&mut self, line: impl ToString) {
        self.push_with(|| line.to_string());
    }

    fn push_with(&mut self, line: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < Self::MAX_SHOWN {
            self.first.push(line());
        }
    }

    fn note(&self, what: &str) -> Option<String> {
        (self.count > 0).then(|| format!("{what}: {self}"))
    }
}

impl std::fmt::Display for Lines {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let which = match self.count {
            1 => "at line",
            ..=Self::MAX_SHOWN => "at lines",
            _ => "first at lines",
        };
        write!(formatter, "{}, {which} {}", self.count, self.first.join(", "))
    }
}
