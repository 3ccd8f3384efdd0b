//! What a user can say about how a table is written.

use encoding_rs::Encoding;

use crate::Problem;

/// How a table is written. What is not given is worked out from the file, except for the encoding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// A space stands for any run of spaces and tabs.
    pub separator: Option<char>,
    /// A point or a comma.
    pub decimal: Option<char>,
    /// Lines to pass over at the top.
    pub skip: Option<u64>,
    /// The name of a workbook's sheet.
    pub sheet: Option<String>,
    /// A label of the WHATWG Encoding Standard, such as `windows-1252`. By default text is UTF-8, or
    /// UTF-16 if it has a byte-order mark.
    pub encoding: Option<String>,
    /// Further words and numbers that stand for a missing value.
    pub missing: Vec<String>,
    /// The form of the times, as for `strftime`.
    pub time_format: Option<String>,
}

impl Layout {
    pub(super) fn check(&self) -> Result<(), Problem> {
        let refuse = |name, value: char, allowed| {
            Err(Problem::Setting { name, value: value.into(), allowed })
        };
        match (self.decimal, self.separator) {
            (Some(mark), _) if !['.', ','].contains(&mark) => {
                refuse("decimal", mark, "a point or a comma")
            }
            (_, Some(separator)) if !separator.is_ascii() => {
                refuse("separator", separator, "an ASCII character")
            }
            _ => self.text_encoding().map(drop),
        }
    }

    pub(super) fn text_encoding(&self) -> Result<Option<&'static Encoding>, Problem> {
        let find = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| Problem::Setting {
                name: "encoding",
                value: label.clone(),
                allowed: "a label such as utf-8, windows-1252, shift_jis or utf-16le",
            })
        };
        self.encoding.as_ref().map(find).transpose()
    }
}
