//! Delimited text as rows of cells, each with its line in the file.

use std::io::{self, BufRead, BufReader, Read};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Stands for any run of spaces and tabs.
pub(crate) const BLANKS: u8 = b' ';

/// Text in UTF-8 with `\n` after every line. The encoding comes from the byte-order mark alone.
pub fn decoded(bytes: impl Read) -> impl Read {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes);
    Newlines { text: BufReader::new(text.chain(&b"\n"[..])), after_return: false }
}

/// Turns `\r\n` and `\r` into `\n`, the only line end that `csv` counts.
struct Newlines<R> {
    text: R,
    after_return: bool,
}

impl<R: BufRead> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if std::mem::take(&mut self.after_return) && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
        }
        let text = self.text.fill_buf()?;
        let text = &text[..text.len().min(buffer.len())];
        let count = text.iter().position(|&byte| byte == b'\r').map_or(text.len(), |at| at + 1);
        buffer[..count].copy_from_slice(&text[..count]);
        if let Some(last @ b'\r') = buffer[..count].last_mut() {
            (*last, self.after_return) = (b'\n', true);
        }
        self.text.consume(count);
        Ok(count)
    }
}

/// A row that is not blank.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub line: u64,
    pub cells: ByteRecord,
}

impl Record {
    /// A cell without the blanks around it. Those past the end are empty.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default().trim_ascii()
    }

    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cell(column)).trim().to_owned()
    }

    /// The number of cells, less any empty ones at the end.
    pub fn width(&self) -> usize {
        (0..self.cells.len())
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    pub fn count(&self, byte: u8) -> usize {
        self.cells.as_slice().iter().filter(|&&other| other == byte).count()
    }
}

pub(crate) struct Records<R> {
    reader: csv::Reader<R>,
    pub separator: u8,
    pub keeps_empty: bool,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text);
        Self { reader, separator, keeps_empty: false }
    }

    /// Reads the next row, and says whether there was one.
    pub fn next(&mut self, record: &mut Record) -> io::Result<bool> {
        while self.reader.read_byte_record(&mut record.cells)? {
            record.line = (self.reader.position().line() - record.count(b'\n') as u64).max(2) - 1;
            if self.separator == BLANKS {
                let words = record.cells.iter().flat_map(|cell| cell.split(|&byte| byte == b'\t'));
                record.cells = words.filter(|word| !word.is_empty()).collect();
            }
            if record.width() > 0 || (self.keeps_empty && record.cells.len() == 1) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
