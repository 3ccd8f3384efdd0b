//! Every source of rows as delimited text, so that one reader serves them all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use calamine::{Data, Reader as _, Xlsx};

use crate::{Layout, Problem, Value};

pub(crate) type Bytes = Box<dyn Read + Send>;

/// Opens a file, or standard input for `-`. Parquet and xlsx are known by their first bytes, and
/// settle the layout that concerns only text. It also says whether the first row is surely the header.
pub(crate) fn open(path: &Path, layout: &mut Layout) -> Result<(Bytes, bool), Problem> {
    let bytes: Bytes =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = BufReader::new(bytes);
    let (convert, is_headed): (fn(_, &mut Text) -> _, _) = match bytes.fill_buf()? {
        [b'P', b'A', b'R', b'1', 0x15, ..] => (from_parquet, true),
        [b'P', b'K', 3, 4, ..] => (from_workbook, false),
        [0x1F, 0x8B, ..] => return Err(Problem::Compressed),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            return Err(Problem::Workbook("save the old .xls format as .xlsx".into()));
        }
        _ => return Ok((Box::new(bytes), false)),
    };
    let (mut whole, mut text) =
        (Vec::new(), csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()));
    bytes.read_to_end(&mut whole)?;
    convert(Cursor::new(whole), &mut text)?;
    *layout = Layout {
        separator: Some(','),
        decimal: Some('.'),
        skip: layout.skip.filter(|_| !is_headed),
    };
    Ok((Box::new(Cursor::new(text.into_inner().map_err(|cause| cause.into_error())?)), is_headed))
}

type Text = csv::Writer<Vec<u8>>;

fn from_parquet(bytes: Cursor<Vec<u8>>, text: &mut Text) -> Result<(), Problem> {
    let table = crate::parquet::read(bytes)?;
    // This is how pandas stores an index without a name.
    let names =
        table.names().map(|name| if name.starts_with("__index_level_") { "" } else { name });
    text.write_record(names).map_err(io::Error::from)?;
    for row in table.rows() {
        let cells =
            row.cells().map(|(_, cell)| cell.as_ref().map_or("NA".into(), Value::to_string));
        text.write_record(cells).map_err(io::Error::from)?;
    }
    Ok(())
}

/// The first sheet that is not empty. Lines are its row numbers.
fn from_workbook(bytes: Cursor<Vec<u8>>, text: &mut Text) -> Result<(), Problem> {
    let failed = |cause: calamine::XlsxError| Problem::Workbook(cause.to_string());
    let mut workbook = Xlsx::new(bytes).map_err(failed)?;
    for name in workbook.sheet_names() {
        let sheet = workbook.worksheet_range(&name).map_err(failed)?;
        let Some((first_row, _)) = sheet.start() else { continue };
        let cell = |cell: &Data| match cell {
            Data::DateTime(time) if time.is_datetime() => {
                time.as_datetime().map_or(time.to_string(), |time| time.to_string())
            }
            other => other.to_string().replace(['\n', '\r'], " "),
        };
        let above = (0..first_row).map(|_| vec![String::new()]);
        let mut rows = above.chain(sheet.rows().map(|row| row.iter().map(cell).collect()));
        return Ok(rows.try_for_each(|row| text.write_record(row)).map_err(io::Error::from)?);
    }
    Err(Problem::Empty)
}
