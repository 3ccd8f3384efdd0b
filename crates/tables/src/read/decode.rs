//! Bytes as UTF-8 text with one kind of line end.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Text in UTF-8, or in UTF-16 with a byte-order mark, as UTF-8 whose lines end in `\n`.
pub fn decoded(bytes: impl Read) -> impl Read {
    decoded_from(bytes, None)
}

/// As [`decoded`], from any encoding. What is not valid in it becomes U+FFFD; without one it is left as it is.
pub(super) fn decoded_from(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true);
    Newlines { text: BufReader::new(decoder.build(bytes)), after_return: false }
}

/// Whether text that came from [`decoded_from`] was valid. UTF-16 without a mark shows as NULs.
pub(super) fn is_valid(text: &[u8], encoding: Option<&'static Encoding>) -> bool {
    let is_damaged = |text: &str| encoding.is_some() && text.contains(char::REPLACEMENT_CHARACTER);
    !text.contains(&0) && str::from_utf8(text).is_ok_and(|text| !is_damaged(text))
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
            *last = b'\n';
            self.after_return = true;
        }
        self.text.consume(count);
        Ok(count)
    }
}
