//! Telling a table's format by its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use super::parquet::{self, Source};
use super::{Layout, Opened, text, workbook};
use crate::Problem;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Workbook,
    Parquet,
}

impl Format {
    fn of(start: &[u8]) -> Result<Self, Problem> {
        match start {
            [b'P', b'A', b'R', b'1', 0x15, ..] => Ok(Self::Parquet),
            [b'P', b'K', 3, 4, ..] => Ok(Self::Workbook),
            [0x1F, 0x8B, ..] => Err(Problem::Compressed),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                Err(Problem::Workbook("save the old .xls format as .xlsx".into()))
            }
            _ => Ok(Self::Text),
        }
    }

    /// Refuses the settings that this format has no use for.
    fn check(self, layout: &Layout) -> Result<(), Problem> {
        let idle = [
            ("separator", layout.separator.is_some() && self != Self::Text),
            ("encoding", layout.encoding.is_some() && self != Self::Text),
            ("skip", layout.skip.is_some() && self == Self::Parquet),
            ("sheet", layout.sheet.is_some() && self != Self::Workbook),
        ];
        let kind = ["a text file", "a workbook", "Parquet"][self as usize];
        let idle = idle.into_iter().find(|setting| setting.1);
        idle.map_or(Ok(()), |(name, _)| Err(Problem::NoEffect { name, kind }))
    }
}

/// Opens a file, a folder of Parquet parts, or standard input for `-`. If the table `is_alone`, and so not
/// one of several that share the layout, each setting must apply to it.
pub(super) fn open(
    path: &Path,
    layout: &Layout,
    expected: &[String],
    is_alone: bool,
) -> Result<Opened, Problem> {
    layout.check()?;
    let check = |format: Format| if is_alone { format.check(layout) } else { Ok(()) };
    let is_standard_input = path == Path::new("-");
    if path.is_dir() && !is_standard_input {
        return check(Format::Parquet).and_then(|()| parquet::open_folder(path));
    }
    let mut rest: Box<dyn Read + Send> =
        if is_standard_input { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    rest.by_ref().take(5).read_to_end(&mut bytes)?;
    let format = Format::of(&bytes)?;
    check(format)?;
    match format {
        Format::Text => text::open(Cursor::new(bytes).chain(rest), layout, expected),
        Format::Parquet if path.is_file() && !is_standard_input => {
            parquet::open_file(Source::File(path.to_owned()))
        }
        Format::Parquet => {
            rest.read_to_end(&mut bytes)?;
            parquet::open_file(Source::Bytes(bytes.into()))
        }
        Format::Workbook => {
            rest.read_to_end(&mut bytes)?;
            workbook::open(&bytes, layout, expected)
        }
    }
}
