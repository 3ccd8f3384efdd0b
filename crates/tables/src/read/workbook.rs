//! The cells of an xlsx workbook, with their types. Lines are the sheet's row numbers.

use std::collections::HashSet;
use std::io::{Cursor, Read};
use std::sync::Arc;

use calamine::{DataRef, Dimensions, Reader as _, SheetType, SheetVisible, Xlsx};
use chrono::{NaiveDateTime, NaiveTime};

use super::body::Body;
use super::header::{Dialect, Header};
use super::names::{find, simplified};
use super::record::{Record, Typed};
use super::text::first_rows;
use super::{Layout, Opened, Rows};
use crate::Problem;

fn unreadable(cause: impl ToString) -> Problem {
    Problem::Workbook(cause.to_string())
}

/// Opens the sheet that the layout names. Otherwise it is the first visible one that is not empty, unless
/// that lacks the expected names and one other has them.
pub(super) fn open(bytes: &[u8], layout: &Layout, expected: &[String]) -> Result<Opened, Problem> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let candidates: Vec<String> = match &layout.sheet {
        None => visible.map(|sheet| sheet.name.clone()).collect(),
        Some(name) => match find(&all, name).first() {
            Some(&at) => vec![all[at].clone()],
            None => return Err(Problem::NoSheet { name: name.clone(), found: all }),
        },
    };
    let wanted = expected.iter().map(|name| simplified(name)).collect::<HashSet<_>>().len();
    let awaits_calculation = awaits_calculation(bytes).unwrap_or(false);
    let mut found: Vec<(Sheet, Header)> = Vec::new();
    for name in candidates {
        let sheet = Sheet::read(&mut workbook, name, layout.skip.unwrap_or(0), awaits_calculation)?;
        let rows = first_rows(&mut sheet.clone())?;
        let header = Header::find(&rows, expected, Dialect::Grid { columns: sheet.columns });
        found.extend((!rows.is_empty()).then_some((sheet, header)));
        if matches!(&found[..], [(_, first)] if first.names_found == wanted) {
            break;
        }
    }
    let most = found.iter().map(|(_, header)| header.names_found).max().unwrap_or(0);
    found.retain(|(_, header)| header.names_found == most);
    if most == wanted && found.len() > 1 {
        return Err(Problem::SeveralSheets(found.into_iter().map(|each| each.0.name).collect()));
    }
    let (mut sheet, header) = found.into_iter().next().ok_or(Problem::Empty)?;
    sheet.is_one_of_several = layout.sheet.is_none() && all.len() > 1;
    Body::open(sheet, header, layout)
}

/// A program that writes formulas without calculating them stores 0 for each, and asks for a calculation
/// on loading. calamine does not report that request.
fn awaits_calculation(bytes: &[u8]) -> Option<bool> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let mut text = String::new();
    archive.by_name("xl/workbook.xml").ok()?.take(1 << 24).read_to_string(&mut text).ok()?;
    Some(["1", "true"].iter().any(|yes| text.contains(&format!("fullCalcOnLoad=\"{yes}\""))))
}

/// A cell that is not empty.
#[derive(Clone)]
struct Entry {
    /// Its row and its column, from 0.
    place: (u32, u32),
    typed: Option<Typed>,
    text: Box<str>,
}

impl Entry {
    fn new(place: (u32, u32), value: DataRef<'_>) -> Option<Self> {
        let typed = |typed| (Some(typed), String::new());
        let (typed, text) = match value {
            DataRef::Empty => return None,
            DataRef::Int(value) => typed(Typed::Integer(value)),
            DataRef::Float(value) => typed(Typed::Float(value)),
            DataRef::Bool(value) => typed(Typed::Bool(value)),
            DataRef::DateTime(time) => match time.as_datetime().filter(|_| time.is_datetime()) {
                Some(moment) => typed(of_moment(moment, time.as_f64())),
                None => typed(Typed::Float(time.as_f64())),
            },
            DataRef::SharedString(text) => (None, text.to_owned()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                (None, text)
            }
            DataRef::Error(error) => (None, error.to_string()),
        };
        (typed.is_some() || !text.trim().is_empty()).then(|| Self {
            place,
            typed,
            text: text.into(),
        })
    }
}

/// A sheet stores a time as days, and a time of day as less than one.
fn of_moment(moment: NaiveDateTime, days: f64) -> Typed {
    match moment.time() {
        time if days < 1.0 => Typed::Clock(time),
        NaiveTime::MIN => Typed::Date(moment.date()),
        _ => Typed::Local(moment),
    }
}

/// A sheet's cells in order of row and column, and the place of the next.
#[derive(Clone)]
struct Sheet {
    name: String,
    entries: Arc<Vec<Entry>>,
    next: usize,
    first_column: u32,
    columns: usize,
    is_one_of_several: bool,
}

impl Sheet {
    fn read(
        workbook: &mut Xlsx<Cursor<&[u8]>>,
        name: String,
        skip: u64,
        awaits_calculation: bool,
    ) -> Result<Self, Problem> {
        let merges = workbook.merge_cells_by_sheet_name(&name).map_err(unreadable)?;
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
        let mut entries = Vec::new();
        let mut zero_formulas = Vec::new();
        let mut calculated_columns = HashSet::new();
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
            match (cell.formula.is_some(), &cell.value) {
                (false, _) => {}
                (true, DataRef::Empty) => {
                    let typed = Some(Typed::Uncalculated);
                    entries.push(Entry { place: cell.pos, typed, text: "".into() });
                }
                (true, DataRef::Float(0.0)) => zero_formulas.push(entries.len()),
                (true, _) => drop(calculated_columns.insert(cell.pos.1)),
            }
            entries.extend(Entry::new(cell.pos, cell.value));
        }
        for at in zero_formulas.into_iter().filter(|_| awaits_calculation) {
            if !calculated_columns.contains(&entries[at].place.1) {
                entries[at].typed = Some(Typed::Uncalculated);
            }
        }
        let columns = entries.iter().map(|entry| entry.place.1);
        let first_column = columns.clone().min().unwrap_or(0);
        let columns = columns.max().map_or(0, |last| (last - first_column) as usize + 1);
        fill_merged(&mut entries, &merges);
        entries.retain(|entry| u64::from(entry.place.0) >= skip);
        let entries = Arc::new(entries);
        Ok(Self { name, entries, next: 0, first_column, columns, is_one_of_several: false })
    }
}

/// Copies each merged cell down to those of its rows that are not empty, and puts the cells in order.
fn fill_merged(entries: &mut Vec<Entry>, merges: &[Dimensions]) {
    entries.sort_by_key(|entry| entry.place);
    let mut rows: Vec<u32> = entries.iter().map(|entry| entry.place.0).collect();
    rows.dedup();
    let mut copies = Vec::new();
    for &Dimensions { start, end } in merges {
        let Ok(top) = entries.binary_search_by_key(&start, |entry| entry.place) else { continue };
        let below = rows[rows.partition_point(|&row| row <= start.0)..].iter();
        let copy = |&row: &u32| Entry { place: (row, start.1), ..entries[top].clone() };
        copies.extend(below.take_while(|&&row| row <= end.0).map(copy));
    }
    // The copies go first, so that they replace anything that a merge hides.
    copies.append(entries);
    copies.sort_by_key(|entry| entry.place);
    copies.dedup_by_key(|entry| entry.place);
    *entries = copies;
}

impl Rows for Sheet {
    fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        let Some(row) = self.entries.get(self.next).map(|entry| entry.place.0) else {
            return Ok(false);
        };
        record.clear(u64::from(row) + 1);
        for entry in self.entries[self.next..].iter().take_while(|entry| entry.place.0 == row) {
            while record.len() < (entry.place.1 - self.first_column) as usize {
                record.push(None, b"");
            }
            record.push(entry.typed, entry.text.as_bytes());
            self.next += 1;
        }
        Ok(true)
    }

    fn notes(&self) -> Vec<String> {
        let note = || format!("reading the sheet {:?}; --sheet chooses another", self.name);
        Vec::from_iter(self.is_one_of_several.then(note))
    }
}
