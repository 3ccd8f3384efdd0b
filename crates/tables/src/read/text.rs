//! Delimited text: splitting it into cells, and finding its separator.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::body::Body;
use super::decode::decoded_from;
use super::header::{Dialect, Header};
use super::number::is_number;
use super::record::{Ending, Record};
use super::{HEAD_ROWS, Layout, Opened, Rows};
use crate::Problem;

/// Stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';
const SEPARATORS: [u8; 5] = [b',', b'\t', b';', b'|', BLANKS];
/// The layout is worked out from no more text than this.
const MAX_HEAD_BYTES: u64 = 1 << 23;

pub(super) fn open(
    bytes: impl Read + Send + 'static,
    layout: &Layout,
    expected: &[String],
) -> Result<Opened, Problem> {
    let mut text = BufReader::with_capacity(1 << 16, decoded_from(bytes, layout.text_encoding()?));
    let skipped = layout.skip.unwrap_or(0);
    for _ in 0..skipped {
        if text.skip_until(b'\n')? == 0 {
            break;
        }
    }
    let head = read_head(&mut text)?;
    let last_line = head.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let reading = |separator: u8| -> Result<_, Problem> {
        let rows = first_rows(&mut TextRows::new(&head[..], separator, skipped, false))?;
        let dialect = Dialect::Text { separator, quotes_first_cell: last_line.starts_with(b"\"") };
        let header = Header::find(&rows, expected, dialect);
        // The right separator shows the header, and leaves the most text inside numbers. Blanks also cut
        // numbers out of other text, so they count for half.
        let cells = rows.iter().flat_map(|row| &row.texts).map(<[u8]>::trim_ascii);
        let inside: usize = cells.filter(|cell| is_number(cell)).map(|cell| cell.len() + 1).sum();
        let merit = (header.names_found, if separator == BLANKS { inside / 2 } else { inside });
        Ok((merit, separator, header))
    };
    let separators = layout.separator.map_or(SEPARATORS.into(), |given| vec![given as u8]);
    let readings = separators.into_iter().map(reading).collect::<Result<Vec<_>, _>>()?;
    let best = readings.into_iter().rev().max_by_key(|reading| reading.0);
    let (_, separator, header) = best.ok_or(Problem::Empty)?;
    // In a table of one column, a quoted empty cell is a missing value, and not a blank row.
    let keeps_empty = header.names.len() == 1;
    let rows = TextRows::new(Cursor::new(head).chain(text), separator, skipped, keeps_empty);
    Body::open(rows, header, layout)
}

/// Whole lines from the start of some text, enough to hold its first rows.
fn read_head(text: &mut impl BufRead) -> Result<Vec<u8>, Problem> {
    let mut head = Vec::new();
    let mut rows = 0;
    while rows < 2 * HEAD_ROWS && (head.len() as u64) < MAX_HEAD_BYTES {
        let start = head.len();
        match text.take(MAX_HEAD_BYTES).read_until(b'\n', &mut head)? as u64 {
            0 => break,
            MAX_HEAD_BYTES => return Err(Problem::TooManyColumns),
            _ => rows += usize::from(head[start..].iter().any(u8::is_ascii_alphanumeric)),
        }
    }
    Ok(head)
}

pub(super) fn first_rows(rows: &mut impl Rows) -> Result<Vec<Record>, Problem> {
    let mut first = Vec::new();
    let mut record = Record::default();
    while first.len() < HEAD_ROWS && rows.next(&mut record)? {
        first.push(record.clone());
    }
    Ok(first)
}

/// The rows of some text that are not blank.
struct TextRows<R> {
    splitter: Splitter<R>,
    /// Lines above the text.
    skipped: u64,
    keeps_empty: bool,
}

enum Splitter<R> {
    Delimited(Box<csv::Reader<WatchEnd<R>>>),
    Blanks { text: R, line: Vec<u8>, lines_read: u64 },
}

/// Notes when its text has ended, and with which byte.
struct WatchEnd<R> {
    text: R,
    last_byte: u8,
    has_ended: bool,
}

impl<R: Read> Read for WatchEnd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.last_byte = buffer[..count].last().copied().unwrap_or(self.last_byte);
        self.has_ended = count == 0;
        Ok(count)
    }
}

impl<R: BufRead> TextRows<R> {
    fn new(text: R, separator: u8, skipped: u64, keeps_empty: bool) -> Self {
        let splitter = if separator == BLANKS {
            Splitter::Blanks { text, line: Vec::new(), lines_read: 0 }
        } else {
            let mut reader = csv::ReaderBuilder::new();
            reader.delimiter(separator).has_headers(false).flexible(true);
            let text = WatchEnd { text, last_byte: 0, has_ended: false };
            Splitter::Delimited(Box::new(reader.from_reader(text)))
        };
        Self { splitter, skipped, keeps_empty }
    }
}

impl<R: BufRead + Send> Rows for TextRows<R> {
    fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        while self.splitter.next(record)? {
            record.line = record.line.saturating_add(self.skipped);
            if record.width() > 0 || (self.keeps_empty && record.len() == 1) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<R: BufRead> Splitter<R> {
    fn next(&mut self, record: &mut Record) -> io::Result<bool> {
        match self {
            Self::Delimited(reader) => {
                let has_row = reader.read_byte_record(&mut record.texts)?;
                // `csv` looks for more text only while a row is unfinished.
                record.ending = match *reader.get_ref() {
                    WatchEnd { has_ended: false, .. } => Ending::Newline,
                    WatchEnd { last_byte: b'\n', .. } => Ending::OpenQuote,
                    _ => Ending::EndOfFile,
                };
                let breaks = record.line_breaks() + usize::from(record.ending == Ending::Newline);
                record.line = reader.position().line().saturating_sub(breaks as u64);
                Ok(has_row)
            }
            Self::Blanks { text, line, lines_read } => {
                line.clear();
                *lines_read += 1;
                record.line = *lines_read;
                let has_row = text.read_until(b'\n', line)? > 0;
                let is_closed = split_at_blanks(line, &mut record.texts);
                record.ending = match (line.ends_with(b"\n"), is_closed) {
                    (false, _) => Ending::EndOfFile,
                    (true, true) => Ending::Newline,
                    (true, false) => Ending::OpenQuote,
                };
                Ok(has_row)
            }
        }
    }
}

/// Splits a line into words and quotations, and says whether the last quotation closes. Inside one, a
/// quote is doubled or follows a backslash. A lone `#` after the first word starts a comment.
fn split_at_blanks(line: &[u8], cells: &mut csv::ByteRecord) -> bool {
    cells.clear();
    let mut rest = line.trim_ascii();
    while let [first, after @ ..] = rest {
        if *first != b'"' {
            let end = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
            if &rest[..end] == b"#" && !cells.is_empty() {
                break;
            }
            cells.push_field(&rest[..end]);
            rest = rest[end..].trim_ascii_start();
            continue;
        }
        let mut cell = Vec::new();
        rest = after;
        let is_closed = loop {
            match rest {
                [] => break false,
                [b'\\' | b'"', b'"', after @ ..] if !after.is_empty() => {
                    cell.push(b'"');
                    rest = after;
                }
                [b'"', after @ ..] => {
                    rest = after.trim_ascii_start();
                    break true;
                }
                [byte, after @ ..] => {
                    cell.push(*byte);
                    rest = after;
                }
            }
        };
        cells.push_field(&cell);
        if !is_closed {
            return false;
        }
    }
    true
}
