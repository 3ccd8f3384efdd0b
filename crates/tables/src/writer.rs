//! CSV output: rows as they were read, with numbers after them.

use std::io::{self, Write};

use csv::ByteRecord;

use crate::Reader;

/// Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub(crate) fn push_text(record: &mut ByteRecord, text: &[u8]) {
    match text {
        [b'=' | b'+' | b'-' | b'@', ..] => record.push_field(&[b"'", text].concat()),
        _ => record.push_field(text),
    }
}

/// Writes a table in blocks: rows are held until their numbers are known.
pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    held: ByteRecord,
    echoed: usize,
    added: usize,
}

impl<W: Write> Writer<W> {
    /// Starts a table with the columns that are read, and those that are added.
    pub fn new(output: W, echoed: &[String], added: &[String]) -> io::Result<Self> {
        let (mut csv, mut header) = (
            csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output),
            ByteRecord::new(),
        );
        echoed.iter().chain(added).for_each(|name| push_text(&mut header, name.as_bytes()));
        csv.write_byte_record(&header).map_err(plain)?;
        Ok(Self { csv, held: ByteRecord::new(), echoed: echoed.len(), added: added.len() })
    }

    /// Holds the reader's row.
    pub fn hold(&mut self, reader: &Reader) {
        reader.echo(&mut self.held);
    }

    /// Writes the held rows, each with its numbers. They read back exactly, and NaN is left empty.
    pub fn write(&mut self, numbers: &[f64]) -> io::Result<()> {
        let (mut cells, mut row, mut digits) =
            (self.held.iter(), ByteRecord::new(), ryu::Buffer::new());
        for numbers in numbers.chunks(self.added.max(1)) {
            row.clear();
            row.extend(cells.by_ref().take(self.echoed));
            numbers.iter().for_each(|&x| {
                row.push_field(if x.is_nan() { b"" } else { digits.format(x).as_bytes() })
            });
            self.csv.write_byte_record(&row).map_err(plain)?;
        }
        self.held.clear();
        self.csv.flush()
    }
}

/// Keeps the kind of an error, so that a closed pipe is known as one.
fn plain(error: csv::Error) -> io::Error {
    if let csv::ErrorKind::Io(cause) = error.kind() {
        io::Error::new(cause.kind(), error)
    } else {
        error.into()
    }
}
