//! A user's tables as rows of numbers.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::decimal::Content;
use super::{Layout, Lines, MAX_CELLS, Place, Reader};
use crate::{Error, Problem};

/// The columns to read, by name.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Columns<'a> {
    pub targets: &'a [String],
    /// With `None`, they are all the columns of numbers or of truth values that have a name, and are not
    /// otherwise named here.
    pub inputs: Option<&'a [String]>,
    pub ignore: &'a [String],
    /// These two give each row its [`Place`].
    pub time: Option<&'a str>,
    pub group: Option<&'a str>,
    /// A table without the column of groups is then one group.
    pub may_lack_group: bool,
}

/// The inputs and the targets of every row of one or more tables.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// As the first table spells them.
    pub inputs: Vec<String>,
    /// As the first table spells them.
    pub targets: Vec<String>,
    /// Row by row, the inputs and then the targets. A missing cell is NaN.
    pub values: Vec<f64>,
    /// Each row's line in its file.
    pub lines: Vec<u64>,
    /// Each row's place in a series.
    pub places: Vec<Place>,
    /// What the user should be told about the columns, the lines and the rows that are not used.
    pub notes: Vec<String>,
    /// Each table, with its rows here.
    tables: Vec<(PathBuf, Range<usize>)>,
}

/// A column that is, or may turn out to be, an input or a target.
#[derive(Default)]
struct Column {
    name: String,
    is_named_by_user: bool,
    values: Vec<f64>,
    numbers: usize,
    truth_values: usize,
    words: usize,
    /// The first reason why it cannot be used.
    fault: Option<Error>,
}

impl Columns<'_> {
    fn group_in(&self, reader: &Reader) -> Option<&str> {
        self.group.filter(|name| !self.may_lack_group || reader.column(name).is_ok())
    }

    /// The names that every table must have.
    fn required(&self) -> Vec<String> {
        let series = self
            .time
            .into_iter()
            .chain(self.group.filter(|_| !self.may_lack_group))
            .map(String::from);
        self.targets.iter().chain(self.inputs.unwrap_or_default()).cloned().chain(series).collect()
    }

    /// The columns of the first table to collect, with the targets last, and the names of those that cannot
    /// be inputs.
    fn choose(&self, reader: &Reader) -> Result<(Vec<Column>, Vec<String>), Error> {
        let names = reader.names();
        let given = self.inputs.unwrap_or_default().iter().chain(self.targets);
        let mut taken = HashSet::new();
        for name in given.clone().chain(self.ignore) {
            if !taken.insert(reader.column(name)?) {
                return Err(reader.error(Problem::NamedTwice(name.clone())));
            }
        }
        for name in self.time.into_iter().chain(self.group_in(reader)) {
            taken.insert(reader.column(name)?);
        }
        let column = |at: usize, is_named_by_user| Column {
            name: names[at].clone(),
            is_named_by_user,
            fault: reader.check_name(at).err(),
            ..Column::default()
        };
        let (mut columns, mut unfit) = (Vec::new(), Vec::new());
        for at in (0..names.len()).filter(|at| self.inputs.is_none() && !taken.contains(at)) {
            let source = &reader.source;
            if names[at].is_empty() {
                unfit.push(format!("column {}", at + 1));
            } else if source.index_columns.contains(&at) || !source.rows.may_hold_numbers(at) {
                unfit.push(names[at].clone());
            } else if reader.namesakes(at)[0] == at {
                columns.push(column(at, false));
            }
        }
        for name in given {
            columns.push(column(reader.column(name)?, true));
        }
        Ok((columns, unfit))
    }
}

impl Dataset {
    /// Reads tables one after another. Their columns are matched by name with those of the first.
    pub fn read(
        paths: &[impl AsRef<Path>],
        layout: &Layout,
        wanted: Columns<'_>,
    ) -> Result<Self, Error> {
        let mut dataset = Self::default();
        let (mut columns, mut left_out) = (Vec::new(), Vec::new());
        let mut first_names = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let reader = Reader::open_among(paths.len(), path, layout, &wanted.required());
            let reader = reader.map_err(|why| why.at(path))?;
            let group = wanted.group_in(&reader);
            let mut reader = reader.with_series(wanted.time, group)?;
            if dataset.tables.is_empty() {
                (columns, left_out) = wanted.choose(&reader)?;
                first_names = reader.names().to_vec();
            }
            let start = dataset.lines.len();
            dataset.append(&mut reader, &mut columns)?;
            dataset.tables.push((path.to_owned(), start..dataset.lines.len()));
            let mut notes = reader.notes();
            notes.extend(new_columns(&reader, &first_names).filter(|_| wanted.inputs.is_none()));
            let name =
                if paths.len() > 1 { format!("{}: ", path.display()) } else { String::new() };
            dataset.notes.extend(notes.into_iter().map(|note| format!("{name}{note}")));
        }
        let first = paths.first().map_or(Path::new(""), AsRef::as_ref);
        if dataset.lines.is_empty() {
            return Err(Problem::Empty.at(first));
        }
        let (mut used, unused): (Vec<_>, Vec<_>) = columns.into_iter().partition(Column::is_used);
        if let Some(fault) = used.iter_mut().find_map(|column| column.take_fault(first)) {
            return Err(fault);
        }
        left_out.extend(unused.into_iter().map(|column| column.name));
        if !left_out.is_empty() {
            let names = left_out.join(", ");
            dataset.notes.push(format!("left out, as text, empty, unnamed or an index: {names}"));
        }
        dataset.inputs = used.iter().map(|column| column.name.clone()).collect();
        dataset.targets = dataset.inputs.split_off(used.len() - wanted.targets.len());
        dataset.assemble(&used);
        Ok(dataset)
    }

    /// Adds the rows of one table.
    fn append(&mut self, reader: &mut Reader, columns: &mut [Column]) -> Result<(), Error> {
        let mut places = Vec::new();
        let (mut required, mut optional) = (Vec::new(), Vec::new());
        for column in columns.iter_mut() {
            let found = reader.column(&column.name);
            places.push(found.as_ref().ok().copied());
            match found {
                Ok(at) if column.is_named_by_user => required.push(at),
                Ok(at) => optional.push(at),
                Err(absent) if column.is_named_by_user => return Err(absent),
                Err(absent) => column.fault = column.fault.take().or(Some(absent)),
            }
        }
        reader.prepare(&required, &optional, false)?;
        let max_rows = MAX_CELLS / columns.len().max(1);
        let start = self.lines.len();
        let mut timeless = None;
        while reader.advance()? {
            if self.lines.len().max(reader.source.rows.min_count()) > max_rows {
                return Err(reader.error(Problem::TooManyCells));
            }
            self.lines.push(reader.line());
            // A row of totals may have a word for its time, but must be the last.
            let place = reader.place();
            timeless.take().map_or(Ok(()), Err)?;
            self.places.push(*place.as_ref().unwrap_or(&Place {
                time: f64::NAN,
                group: 0,
                starts_log: false,
            }));
            timeless = place.err();
            for (column, place) in columns.iter_mut().zip(&places) {
                let value = place.map_or(f64::NAN, |at| column.read(reader, at));
                column.values.push(value);
            }
        }
        let used = columns.iter().filter(|column| column.is_used());
        timeless.filter(|_| !has_totals(used, &(start..self.lines.len()))).map_or(Ok(()), Err)
    }

    /// Puts the columns into rows, less each table's row of totals, and notes those with a missing cell.
    fn assemble(&mut self, columns: &[Column]) {
        let mut totals = Lines::default();
        let mut kept = Vec::with_capacity(self.lines.len());
        let mut tables = self.tables.clone();
        for (_, rows) in &mut tables {
            if has_totals(columns, rows) {
                rows.end -= 1;
                totals.push(self.line_of(rows.end));
            }
            let start = kept.len();
            kept.extend(rows.clone());
            *rows = start..kept.len();
        }
        self.tables = tables;
        self.values.reserve_exact(kept.len() * columns.len());
        for &row in &kept {
            self.values.extend(columns.iter().map(|column| column.values[row]));
        }
        self.lines = kept.iter().map(|&row| self.lines[row]).collect();
        self.places = kept.iter().map(|&row| self.places[row]).collect();
        let mut incomplete = Lines::default();
        for (at, _) in self.rows().enumerate().filter(|(_, row)| row.iter().any(|x| x.is_nan())) {
            incomplete.push(self.line_of(at));
        }
        self.notes.extend(totals.note("rows left out, as they hold totals"));
        let gapped =
            columns.iter().filter(|column| kept.iter().any(|&row| column.values[row].is_nan()));
        let gapped: Vec<&str> = gapped.map(|column| column.name.as_str()).take(10).collect();
        let note = incomplete.note("rows left out for a missing cell");
        self.notes.extend(note.map(|note| format!("{note} (in {})", gapped.join(", "))));
    }

    /// Each row's inputs and then targets.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks((self.inputs.len() + self.targets.len()).max(1))
    }

    /// A row's line, with its file if there are several.
    pub fn line_of(&self, row: usize) -> String {
        let table = self.tables.iter().find(|table| table.1.contains(&row));
        match table.filter(|_| self.tables.len() > 1) {
            Some((path, _)) => format!("{} of {}", self.lines[row], path.display()),
            None => self.lines[row].to_string(),
        }
    }

    /// Some rows for a message: their number, and the lines of the first few.
    pub fn describe(&self, rows: impl IntoIterator<Item = usize>) -> String {
        let mut lines = Lines::default();
        rows.into_iter().for_each(|row| lines.push(self.line_of(row)));
        lines.to_string()
    }
}

fn has_totals<'a>(columns: impl IntoIterator<Item = &'a Column>, rows: &Range<usize>) -> bool {
    rows.len() > 5 && columns.into_iter().all(|column| column.ends_in_total(rows))
}

/// A note on the columns of a later table that the first one lacks.
fn new_columns(reader: &Reader, first_names: &[String]) -> Option<String> {
    let known: HashSet<usize> =
        first_names.iter().filter_map(|name| reader.column(name).ok()).collect();
    let names = reader.names().iter().enumerate();
    let new =
        names.filter(|(at, name)| !name.is_empty() && !known.contains(&reader.namesakes(*at)[0]));
    let new: Vec<&str> = new.map(|(_, name)| name.as_str()).collect();
    (!new.is_empty())
        .then(|| format!("left out, as the first table lacks them: {}", new.join(", ")))
}

impl Column {
    #[inline]
    fn read(&mut self, reader: &mut Reader, at: usize) -> f64 {
        let content = reader.content(at);
        match content {
            Content::Number(number) => {
                self.numbers += 1;
                return number;
            }
            Content::Bool(value) => {
                self.truth_values += 1;
                return value.into();
            }
            Content::Missing => return f64::NAN,
            Content::Word => self.words += 1,
            Content::Ambiguous | Content::Uncalculated => self.numbers += 1,
        }
        self.fault.get_or_insert_with(|| reader.refusal(at, content));
        f64::NAN
    }

    /// A column with as many numbers as words is meant to be numeric, so its words are faults. Truth values
    /// are of use only if there are both kinds.
    fn is_used(&self) -> bool {
        self.is_named_by_user
            || self.numbers >= self.words.max(1)
            || (self.words == 0 && self.values.contains(&0.0) && self.values.contains(&1.0))
    }

    fn take_fault(&mut self, path: &Path) -> Option<Error> {
        let is_empty = self.numbers + self.truth_values == 0;
        self.fault
            .take()
            .or_else(|| is_empty.then(|| Problem::EmptyColumn(self.name.clone()).at(path)))
    }

    /// Truth values have no total, so a row of totals leaves them out.
    fn ends_in_total(&self, rows: &Range<usize>) -> bool {
        let Some((last, others)) = self.values[rows.clone()].split_last() else { return false };
        let total: f64 = others.iter().filter(|value| !value.is_nan()).sum();
        (last - total).abs() < 1e-3 * total.abs() || (self.numbers == 0 && last.is_nan())
    }
}
