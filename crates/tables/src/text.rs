//! A text table, read one row at a time.

use std::io::{Cursor, Read};

use crate::number::Decimal;
use crate::records::{BLANKS, Record, Records, decoded};
use crate::{Layout, Problem};

/// Bytes from which the layout is worked out.
const HEAD_BYTES: u64 = 1 << 18;

pub(crate) struct TextTable {
    records: Records<Box<dyn Read + Send>>,
    first_line: u64,
    pub names: Vec<String>,
    pub decimal: Decimal,
}

impl TextTable {
    pub fn open(
        bytes: impl Read + Send + 'static,
        layout: &Layout,
        expected: &[String],
    ) -> Result<Self, Problem> {
        let (mut text, mut head) = (decoded(bytes), Vec::new());
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let whole_lines =
            head.iter().rposition(|&byte| byte == b'\n').map_or(head.len(), |at| at + 1);
        let settled = layout.settle(&head[..whole_lines], expected)?;
        let text: Box<dyn Read + Send> = Box::new(Cursor::new(head).chain(text));
        let records = Records::new(text, settled.separator);
        Ok(Self {
            records,
            first_line: settled.first_line,
            names: settled.names,
            decimal: settled.decimal,
        })
    }

    /// Reads the next row of data, and says whether there was one.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        while self.records.next(record)? {
            if record.line < self.first_line {
                continue;
            }
            let (line, found, expected) = (record.line, record.width(), self.names.len());
            let separator = self.records.separator;
            let swallowed = |cell: &[u8]| {
                let rows = cell.split(|&byte| byte == b'\n').skip(1);
                rows.filter(|row| !row.is_empty())
                    .any(|row| row.split(|&byte| byte == separator).count() >= expected)
            };
            if record.count(b'\n') > 0 && record.cells.iter().any(swallowed) {
                return Err(Problem::OpenQuote(line));
            }
            // A short row may have lost any of its cells, so the others cannot be placed.
            if found > expected
                || (record.cells.len() < expected && (separator == BLANKS || found > 1))
            {
                return Err(Problem::Width { line, found, expected });
            }
            return Ok(true);
        }
        Ok(false)
    }
}
