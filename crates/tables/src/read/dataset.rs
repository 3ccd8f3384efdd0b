//! A user's tables as rows of numbers.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use base::column::{Kind, UNSEEN_LEVEL};

use super::column::{Column, Reading, Verdict, unfit};
use super::{Layout, Lines, MAX_CELLS, Place, Reader};
use crate::{Error, Problem};

/// A note names at most this many columns.
const MAX_NAMED: usize = 10;

/// The columns to read, by name.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Columns<'a> {
    pub targets: &'a [String],
    /// With `None`, they are all the columns of the right kinds that have a name, and are not otherwise named here.
    pub inputs: Option<&'a [String]>,
    pub kinds: Kinds<'a>,
    /// A row with a missing input will be used, and is reported so.
    pub takes_gaps: bool,
    /// The column of the rows' weights. With known kinds, a table may lack it.
    pub weight: Option<&'a str>,
    pub ignore: &'a [String],
    /// These two give each row its [`Place`].
    pub time: Option<&'a str>,
    pub group: Option<&'a str>,
    /// A table without the column of groups is then one group.
    pub may_lack_group: bool,
}

/// What the inputs may hold.
#[derive(Clone, Copy, Debug, Default)]
pub enum Kinds<'a> {
    /// Numbers and truth values.
    #[default]
    Numbers,
    /// Also text and times, but no id or free text unless it is named.
    Any {
        /// Inputs whose numbers are levels too.
        categorical: &'a [String],
        /// Times are inputs even if they are not named.
        takes_times: bool,
    },
    /// What a fitted model knows them to hold, in the order of the inputs.
    Known(&'a [Kind]),
}

/// The inputs and the targets of every row of one or more tables.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// As the first table spells them.
    pub inputs: Vec<String>,
    /// What each of them holds.
    pub kinds: Vec<Kind>,
    /// As the first table spells them.
    pub targets: Vec<String>,
    /// Row by row, the inputs and then the targets. A missing cell is NaN.
    pub values: Vec<f64>,
    /// Each row's weight, or none.
    pub weights: Vec<f64>,
    /// Each row's line in its file.
    pub lines: Vec<u64>,
    /// Each row's place in a series.
    pub places: Vec<Place>,
    /// What the user should be told about the columns, the lines and the rows that are not used.
    pub notes: Vec<String>,
    /// Each table, with its rows here.
    tables: Vec<(PathBuf, Range<usize>)>,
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
        self.targets.iter().chain(self.used_inputs()).cloned().chain(series).collect()
    }

    fn weight_in(&self, reader: &Reader) -> Option<&str> {
        self.weight
            .filter(|name| !matches!(self.kinds, Kinds::Known(_)) || reader.column(name).is_ok())
    }

    /// The columns of the first table to collect, with the targets last, and the names of those that cannot
    /// be inputs.
    fn choose(&self, reader: &Reader) -> Result<(Vec<Column>, Vec<String>), Error> {
        let names = reader.names();
        let given = self.inputs.unwrap_or_default();
        let mut taken = HashSet::new();
        let weight = self.weight_in(reader).map(String::from);
        for name in self.used_inputs().chain(self.targets).chain(self.ignore).chain(&weight) {
            if !taken.insert(reader.column(name)?) {
                return Err(reader.error(Problem::NamedTwice(name.clone())));
            }
        }
        for name in self.time.into_iter().chain(self.group_in(reader)) {
            taken.insert(reader.column(name)?);
        }
        let categorical = match self.kinds {
            Kinds::Any { categorical, .. } => {
                categorical.iter().map(|name| reader.column(name)).collect()
            }
            _ => Ok(Vec::new()),
        }?;
        let column = |at: usize, is_named_by_user: bool, reading: Reading| {
            let mut column = match categorical.contains(&at) && reading == Reading::Any {
                true => Column::new(&names[at], true, Reading::Levels),
                false => Column::new(&names[at], is_named_by_user, reading),
            };
            column.fault = reader.check_name(at).err();
            column
        };
        let (mut columns, mut unfit) = (Vec::new(), Vec::new());
        for at in (0..names.len()).filter(|at| self.inputs.is_none() && !taken.contains(at)) {
            let source = &reader.source;
            let is_index = source.index_columns.contains(&at) && !categorical.contains(&at);
            if names[at].is_empty() {
                unfit.push(format!("column {}", at + 1));
            } else if is_index || !source.rows.may_be_input(at) {
                unfit.push(names[at].clone());
            } else if reader.namesakes(at)[0] == at {
                columns.push(column(at, false, self.reading(0)));
            }
        }
        for (place, name) in given.iter().enumerate() {
            columns.push(match self.reading(place) {
                unused @ Reading::Known(Kind::Unused) => Column::new(name, false, unused),
                reading => column(reader.column(name)?, true, reading),
            });
        }
        for name in self.targets {
            columns.push(column(reader.column(name)?, true, Reading::Numbers));
        }
        Ok((columns, unfit))
    }

    /// How the input at this place in the list is read.
    fn reading(&self, place: usize) -> Reading {
        match self.kinds {
            Kinds::Numbers => Reading::Numbers,
            Kinds::Any { .. } => Reading::Any,
            Kinds::Known(kinds) => Reading::Known(kinds.get(place).cloned().unwrap_or_default()),
        }
    }

    fn used_inputs(&self) -> impl Iterator<Item = &String> {
        let given = self.inputs.unwrap_or_default().iter().enumerate();
        given
            .filter(|(place, _)| self.reading(*place) != Reading::Known(Kind::Unused))
            .map(|(_, name)| name)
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
        let mut weights = Column::default();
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
            let weight = wanted.weight_in(&reader).map(|name| reader.column(name)).transpose()?;
            dataset.append(&mut reader, &mut columns, (weight, &mut weights))?;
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
        let kept = dataset.drop_totals(&columns);
        let mut reasons = BTreeMap::from([(unfit(&wanted.reading(0)), left_out)]);
        let mut used = Vec::new();
        for mut column in columns {
            let skips_times = matches!(wanted.kinds, Kinds::Any { takes_times: false, .. });
            let verdict = match column.reading {
                Reading::Times(_) if skips_times && !column.is_named_by_user => {
                    Verdict::LeftOut("the times of a log".into())
                }
                _ => column.finish(&kept, first)?,
            };
            match verdict {
                Verdict::Used(kind) => {
                    dataset.kinds.push(kind);
                    used.push(column);
                }
                Verdict::LeftOut(reason) => reasons.entry(reason).or_default().push(column.name),
            }
        }
        reasons.retain(|_, names| !names.is_empty());
        dataset.notes.extend(
            reasons
                .iter()
                .map(|(reason, names)| format!("left out, as {reason}: {}", names.join(", "))),
        );
        dataset.inputs = used.iter().map(|column| column.name.clone()).collect();
        dataset.targets = dataset.inputs.split_off(used.len() - wanted.targets.len());
        dataset.kinds.truncate(dataset.inputs.len());
        dataset.values.reserve_exact(kept.len() * used.len());
        for &row in &kept {
            dataset.values.extend(used.iter().map(|column| column.values[row]));
        }
        if !weights.name.is_empty() {
            dataset.set_weights(weights, &kept, first)?;
        }
        dataset.note_cells(wanted.takes_gaps);
        Ok(dataset)
    }

    /// Adds the rows of one table. Without a column of weights, its rows have the weight 1.
    fn append(
        &mut self,
        reader: &mut Reader,
        columns: &mut [Column],
        (weight, weights): (Option<usize>, &mut Column),
    ) -> Result<(), Error> {
        let mut places = Vec::new();
        let (mut required, mut optional) = (Vec::from_iter(weight), Vec::new());
        for column in columns.iter_mut() {
            let found = reader.column(&column.name);
            places.push(found.as_ref().ok().copied());
            match found {
                Ok(at) if column.must_hold_numbers() => required.push(at),
                Ok(at) => optional.push(at),
                Err(absent) if column.is_named_by_user => return Err(absent),
                Err(absent) => column.fault = column.fault.take().or(Some(absent)),
            }
        }
        reader.prepare(&required, &optional, false)?;
        for (column, place) in columns.iter_mut().zip(&places) {
            let is_undecided = column.reading == Reading::Any && column.values.is_empty();
            if let Some(kind) =
                place.filter(|_| is_undecided).and_then(|at| reader.kind_of_time(at))
            {
                column.reading = Reading::Times(kind);
            }
        }
        if let Some(at) = weight {
            weights.name.clone_from(&reader.names()[at]);
            weights.is_named_by_user = true;
            weights.values.resize(self.lines.len(), 1.0);
        }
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
                match *place {
                    Some(at) => column.push(reader, at),
                    None => column.values.push(f64::NAN),
                }
            }
            weight.into_iter().for_each(|at| weights.push(reader, at));
        }
        timeless.filter(|_| !has_totals(columns, &(start..self.lines.len()))).map_or(Ok(()), Err)
    }

    /// Drops each table's row of totals, and gives the rows of the columns that stay.
    fn drop_totals(&mut self, columns: &[Column]) -> Vec<usize> {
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
        self.lines = kept.iter().map(|&row| self.lines[row]).collect();
        self.places = kept.iter().map(|&row| self.places[row]).collect();
        self.notes.extend(totals.note("rows left out, as they hold totals"));
        kept
    }

    fn set_weights(
        &mut self,
        mut column: Column,
        kept: &[usize],
        path: &Path,
    ) -> Result<(), Error> {
        column.finish(kept, path)?;
        self.weights =
            kept.iter().map(|&row| column.values.get(row).copied().unwrap_or(1.0)).collect();
        let has_targets =
            |&(_, row): &(usize, &[f64])| !row[self.inputs.len()..].iter().any(|y| y.is_nan());
        let rows = self.rows().enumerate().filter(has_targets).map(|(at, _)| at);
        let faulty: Vec<usize> =
            rows.filter(|&at| self.weights[at].is_nan() || self.weights[at] < 0.0).collect();
        let refusal = || Problem::Weights {
            column: column.name,
            rows: self.describe(faulty.iter().copied()),
        };
        if faulty.is_empty() { Ok(()) } else { Err(refusal().at(path)) }
    }

    /// Notes the rows with a missing cell or an unseen level.
    fn note_cells(&mut self, takes_gaps: bool) {
        let names = [&self.inputs[..], &self.targets].concat();
        let needed = if takes_gaps { self.inputs.len() } else { 0 };
        let is_unseen = |column: usize, x: f64| {
            x == UNSEEN_LEVEL && matches!(self.kinds.get(column), Some(Kind::Category(_)))
        };
        let note = |what: &str, counts: &dyn Fn(usize, f64) -> bool| {
            let (mut lines, mut columns) = (Lines::default(), BTreeSet::new());
            for (at, row) in self.rows().enumerate() {
                let mut found =
                    (0..row.len()).filter(|&column| counts(column, row[column])).peekable();
                found.peek().into_iter().for_each(|_| lines.push_with(|| self.line_of(at)));
                columns.extend(found);
            }
            let shown: Vec<&str> =
                columns.iter().take(MAX_NAMED).map(|&column| names[column].as_str()).collect();
            let more = if columns.len() > MAX_NAMED { " and others" } else { "" };
            lines.note(what).map(|note| format!("{note} (in {}{more})", shown.join(", ")))
        };
        let has_gaps = self.values.iter().any(|x| x.is_nan());
        let notes = [
            has_gaps.then(|| {
                note("rows left out for a missing cell", &|column, x| {
                    column >= needed && x.is_nan()
                })
            }),
            has_gaps.then(|| {
                note("rows that are used with a missing input", &|column, x| {
                    column < needed && x.is_nan()
                })
            }),
            self.values
                .contains(&UNSEEN_LEVEL)
                .then(|| note("rows with a level that the fit did not see", &is_unseen)),
        ];
        self.notes.extend(notes.into_iter().flatten().flatten());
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

fn has_totals(columns: &[Column], rows: &Range<usize>) -> bool {
    let mut numeric = columns.iter().filter(|column| column.is_numeric());
    rows.len() > 5 && numeric.all(|column| column.ends_in_total(rows))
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
