//! CSV output: rows as they were read, with numbers after them.

use std::io::{self, Write};

use csv::ByteRecord;

use crate::read::is_number;
use crate::{Error, Reader};

/// Text that a spreadsheet would run as a formula gets a leading apostrophe. A sign before nothing but
/// digits and blanks, as in a telephone number, computes nothing.
fn push_text(record: &mut ByteRecord, text: &[u8]) {
    let is_formula = match text.trim_ascii_start() {
        [b'=' | b'@', ..] => true,
        [b'+' | b'-', rest @ ..] => {
            let is_digits = rest.iter().all(|byte| byte.is_ascii_digit() || b" .".contains(byte));
            !is_digits && !is_number(text.trim_ascii())
        }
        _ => false,
    };
    match is_formula {
        true => record.push_field(&[b"'", text].concat()),
        false => record.push_field(text),
    }
}

/// Writes a table in blocks: rows are held until their numbers are known.
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    /// The header, until it has been written.
    header: Option<ByteRecord>,
    held: ByteRecord,
    /// For each column that is read, whether a decimal comma in it becomes a point.
    needs_point: Vec<bool>,
    added: usize,
    flags: usize,
}

impl<W: Write> Writer<W> {
    /// Starts a table with the reader's columns, and those that are `added`. Cells are repeated as they
    /// are, except that the `numeric` columns get decimal points, as the added ones have.
    pub fn new(
        output: W,
        reader: &Reader,
        numeric: &[usize],
        added: &[String],
    ) -> Result<Self, Error> {
        let mut needs_point = vec![false; reader.names().len()];
        (0..needs_point.len()).try_for_each(|column| reader.check_name(column))?;
        for &column in numeric {
            needs_point.get_mut(column).into_iter().for_each(|needs| *needs = true);
        }
        let mut header = ByteRecord::new();
        reader.names().iter().chain(added).for_each(|name| push_text(&mut header, name.as_bytes()));
        let csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
        Ok(Self {
            csv,
            header: Some(header),
            held: ByteRecord::new(),
            needs_point,
            added: added.len(),
            flags: 0,
        })
    }

    /// The last `count` of the added columns are flags, and are written as 0 or 1.
    pub fn with_flags(self, count: usize) -> Self {
        Self { flags: count, ..self }
    }

    /// Holds the reader's row.
    pub fn hold(&mut self, reader: &Reader) -> Result<(), Error> {
        for (column, &needs_point) in self.needs_point.iter().enumerate() {
            push_text(&mut self.held, &reader.echo(column, needs_point)?);
        }
        Ok(())
    }

    /// Writes the held rows, each with its numbers. They read back exactly, and NaN is left empty.
    pub fn write(&mut self, numbers: &[f64]) -> io::Result<()> {
        if let Some(header) = self.header.take() {
            self.csv.write_byte_record(&header).map_err(plain)?;
        }
        let mut cells = self.held.iter();
        let mut row = ByteRecord::new();
        let mut digits = ryu::Buffer::new();
        for numbers in numbers.chunks(self.added.max(1)) {
            row.clear();
            row.extend(cells.by_ref().take(self.needs_point.len()));
            for (column, &x) in numbers.iter().enumerate() {
                row.push_field(match x {
                    _ if x.is_nan() => b"",
                    _ if column + self.flags < self.added => digits.format(x).as_bytes(),
                    0.0 => b"0",
                    _ => b"1",
                });
            }
            self.csv.write_byte_record(&row).map_err(plain)?;
        }
        self.held.clear();
        self.csv.flush()
    }
}

/// Writes a header and one row of numbers, which read back exactly.
pub fn write_row(output: impl Write, names: &[String], numbers: &[f64]) -> io::Result<()> {
    let mut header = ByteRecord::new();
    names.iter().for_each(|name| push_text(&mut header, name.as_bytes()));
    let row: ByteRecord =
        numbers.iter().map(|&x| ryu::Buffer::new().format(x).to_owned()).collect();
    let mut csv = csv::Writer::from_writer(output);
    [header, row].iter().try_for_each(|record| csv.write_byte_record(record)).map_err(plain)?;
    csv.flush()
}

/// Rows of text as CSV.
pub fn csv_text(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut csv = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        let mut record = ByteRecord::new();
        row.iter().for_each(|text| push_text(&mut record, text.as_bytes()));
        // Writing to memory cannot fail.
        let _ = csv.write_byte_record(&record);
    }
    String::from_utf8_lossy(&csv.into_inner().unwrap_or_default()).into_owned()
}

/// Keeps the kind of an error, so that a closed pipe is known as one.
fn plain(error: csv::Error) -> io::Error {
    if let csv::ErrorKind::Io(cause) = error.kind() {
        io::Error::new(cause.kind(), error)
    } else {
        error.into()
    }
}
