//! All reading and writing of tables: results as Parquet, and users' data as they saved it.

mod error;
mod parquet;
mod read;
mod table;
mod writer;

pub use error::{Error, Problem};
pub use files::{replace, write_atomically, write_together};
pub use read::{
    Columns, Dataset, Kinds, Layout, MAX_CELLS, MAX_COLUMNS, Place, Reader, decoded, time_text,
};
pub use table::{Row, Table, Value};
pub use writer::{Writer, csv_text, write_row};

/// Text from a file, as it may be shown on a terminal: with no commands to it.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\n' { '\u{fffd}' } else { c }).collect()
}
