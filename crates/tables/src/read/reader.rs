//! A table, read one row at a time.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::decimal::{Content, NumberFormat};
use super::decode::is_valid;
use super::names::{find, shortened};
use super::number::{Cell, is_number, with_point};
use super::record::Record;
use super::time::DateOrder;
use super::{HEAD_ROWS, Layout, MAX_COLUMNS, Opened};
use crate::{Error, Problem};

/// Reads delimited text and Parquet in bounded memory, and a workbook whole.
///
/// After [`open`](Self::open), name the columns in use with [`select`](Self::select). Then
/// [`advance`](Self::advance) from row to row.
pub struct Reader {
    path: PathBuf,
    pub(super) source: Opened,
    names: Vec<String>,
    /// The columns of each name.
    by_name: HashMap<String, Vec<usize>>,
    encoding: Option<&'static Encoding>,
    pub(super) record: Record,
    /// Rows that have been looked at, but not yet reached.
    pub(super) ahead: VecDeque<Record>,
    pub(super) numbers: NumberFormat,
    /// Pairs of columns of one name, which must agree in every row.
    twins: Vec<(usize, usize)>,
    pub(super) time: Option<usize>,
    pub(super) time_format: Option<String>,
    /// For each column of dates that has shown it.
    pub(super) date_orders: HashMap<usize, DateOrder>,
    group: Option<usize>,
    /// The last row's group, as text and as a label.
    last_group: Option<(Vec<u8>, u64)>,
}

/// Where a row stands in a series.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// In seconds if it is a date, and NaN if it is missing or there is no such column.
    pub time: f64,
    /// The label of the text in its column of groups.
    pub group: u64,
    /// It is the first row of its file, or under a repeated header.
    pub starts_log: bool,
}

impl Reader {
    /// Opens a file, a folder of Parquet parts, or standard input for `-`. `expected` holds the names of
    /// columns that will be asked for, which tell the header from a title above it.
    pub fn open(path: &Path, layout: &Layout, expected: &[String]) -> Result<Self, Error> {
        Self::open_among(1, path, layout, expected).map_err(|problem| problem.at(path))
    }

    /// Opens one of this many `tables` that share a layout.
    pub(super) fn open_among(
        tables: usize,
        path: &Path,
        layout: &Layout,
        expected: &[String],
    ) -> Result<Self, Problem> {
        let source = super::open::open(path, layout, expected, tables == 1)?;
        if source.names.len() > MAX_COLUMNS {
            return Err(Problem::TooManyColumns);
        }
        let name = |name: &Vec<u8>| String::from_utf8_lossy(name).trim().to_owned();
        let names: Vec<String> = source.names.iter().map(name).collect();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            by_name.entry(name.clone()).or_default().push(column);
        }
        Ok(Self {
            path: path.to_owned(),
            numbers: NumberFormat::new(layout, source.separator, names.len()),
            source,
            names,
            by_name,
            encoding: layout.text_encoding()?,
            record: Record::default(),
            ahead: VecDeque::new(),
            twins: Vec::new(),
            time: None,
            time_format: layout.time_format.clone(),
            date_orders: HashMap::new(),
            group: None,
            last_group: None,
        })
    }

    /// Names the columns that give each row its [`place`](Self::place).
    pub fn with_series(mut self, time: Option<&str>, group: Option<&str>) -> Result<Self, Error> {
        self.time = time.map(|name| self.column(name)).transpose()?;
        self.group = group.map(|name| self.column(name)).transpose()?;
        Ok(self)
    }

    pub(super) fn error(&self, problem: Problem) -> Error {
        problem.at(&self.path)
    }

    /// The names of the columns. One that the header leaves blank is empty.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column of this name, in any letter case.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        let found = self.by_name.get(name).cloned().unwrap_or_else(|| find(&self.names, name));
        match found[..] {
            [first, ..] if found.iter().all(|&at| self.names[at] == self.names[first]) => Ok(first),
            [_, ..] => Err(self.error(Problem::RepeatedColumn(name.to_owned()))),
            [] => {
                (0..self.names.len()).try_for_each(|column| self.check_name(column))?;
                let found = self.names.iter().take(30).map(|name| shortened(name)).collect();
                Err(self.error(Problem::NoColumn { name: name.to_owned(), found }))
            }
        }
    }

    /// All the columns that have the name of this one.
    pub(super) fn namesakes(&self, column: usize) -> &[usize] {
        &self.by_name[&self.names[column]]
    }

    pub(super) fn check_text(&self, text: &[u8], line: u64) -> Result<(), Error> {
        if self.source.separator.is_none() || is_valid(text, self.encoding) {
            return Ok(());
        }
        Err(self.error(Problem::Encoding { line, encoding: self.encoding.unwrap_or(UTF_8).name() }))
    }

    pub(crate) fn check_name(&self, column: usize) -> Result<(), Error> {
        self.check_text(&self.source.names[column], self.source.header_line)
    }

    /// Says which columns will be read as numbers. Only they and the times settle the decimal mark. The
    /// others are read too, so that a [`Writer`](crate::Writer) can repeat them.
    pub fn select(&mut self, columns: &[usize]) -> Result<(), Error> {
        self.prepare(columns, &[], true)
    }

    /// As [`select`](Self::select). The `optional` columns count as in use unless they start with words.
    pub(super) fn prepare(
        &mut self,
        columns: &[usize],
        optional: &[usize],
        reads_all: bool,
    ) -> Result<(), Error> {
        let series = self.time.iter().chain(&self.group);
        let mut read: Vec<usize> = match reads_all {
            true => (0..self.names.len()).collect(),
            false => columns.iter().chain(optional).chain(series).copied().collect(),
        };
        read.sort_unstable();
        read.dedup();
        self.source.rows.select(&read);
        while self.ahead.len() < HEAD_ROWS && self.look_further()? {}

        let head = &*self.ahead.make_contiguous();
        let is_numeric = |&&column: &&usize| {
            let cells = head.iter().map(|row| self.numbers.cell(row, column));
            let words = cells.clone().filter(|&cell| cell == Cell::Word).count();
            cells.filter(|cell| cell.is_number()).count() >= words
        };
        let numeric = optional.iter().chain(&self.time).filter(is_numeric);
        let in_use: Vec<usize> = columns.iter().chain(numeric).copied().collect();
        self.numbers.settle(head, &in_use);
        if let Some(value) = self.numbers.split_marker() {
            let allowed =
                "written with points, as the table has decimal commas: -999.9, or -999.0,9.0";
            return Err(self.error(Problem::Setting { name: "missing", value, allowed }));
        }
        for &column in in_use.iter().chain(&self.time).chain(&self.group) {
            let others = self.by_name[&self.names[column]].iter().filter(|&&other| other != column);
            self.twins.extend(others.map(|&other| (column, other)));
        }
        Ok(())
    }

    /// Reads one more row ahead, and says whether there was one.
    pub(super) fn look_further(&mut self) -> Result<bool, Error> {
        let mut record = Record::default();
        let has_row = self.source.rows.next(&mut record).map_err(|problem| self.error(problem))?;
        self.ahead.extend(has_row.then_some(record));
        Ok(has_row)
    }

    /// Moves to the next row of data, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        if let Some(record) = self.ahead.pop_front() {
            self.record = record;
        } else if !self.source.rows.next(&mut self.record).map_err(|why| why.at(&self.path))? {
            return Ok(false);
        }
        match self.twins.iter().find(|(a, b)| self.record.written(*a) != self.record.written(*b)) {
            Some(&(column, _)) => {
                Err(self.error(Problem::RepeatedColumn(self.names[column].clone())))
            }
            None => Ok(true),
        }
    }

    /// The row's line in the file.
    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// What the user should be told about how the rows so far were read.
    pub fn notes(&self) -> Vec<String> {
        self.source.rows.notes()
    }

    #[inline]
    pub(super) fn content(&mut self, column: usize) -> Content {
        self.numbers.read(&self.record, column)
    }

    /// What is wrong with a cell that should be a number.
    pub(super) fn refusal(&self, column: usize, content: Content) -> Error {
        let line = self.line();
        if let Err(invalid) = self.check_text(self.record.bytes(column), line) {
            return invalid;
        }
        let cell = shortened(&self.record.text(column));
        let column = self.names[column].clone();
        self.error(match content {
            Content::Ambiguous => Problem::Decimal { line, column, cell },
            Content::Uncalculated => Problem::Uncalculated { line, column },
            _ => Problem::NotANumber { line, column, cell },
        })
    }

    /// The number in one of the row's cells, or NaN if it is missing. True is 1, and false is 0.
    pub fn number(&mut self, column: usize) -> Result<f64, Error> {
        match self.content(column) {
            Content::Number(number) => Ok(number),
            Content::Bool(value) => Ok(value.into()),
            Content::Missing => Ok(f64::NAN),
            content => Err(self.refusal(column, content)),
        }
    }

    /// Where the row stands. Call it once for each row.
    pub fn place(&mut self) -> Result<Place, Error> {
        let time = self.time.map_or(Ok(f64::NAN), |column| self.seconds(column, None))?;
        let group = self.group.map(|column| self.record.written(column)).unwrap_or_default();
        let starts_log = self.last_group.is_none() || self.record.follows_header;
        let group = match &self.last_group {
            Some((text, label)) if *text == *group => *label,
            _ => {
                self.check_text(&group, self.line())?;
                let label = base::random::label(group.trim_ascii());
                self.last_group = Some((group.into_owned(), label));
                label
            }
        };
        Ok(Place { time, group, starts_log })
    }

    /// One of the row's cells as it was written. If it `needs_point`, a decimal comma becomes one.
    pub(crate) fn echo(&self, column: usize, needs_point: bool) -> Result<Cow<'_, [u8]>, Error> {
        let record = &self.record;
        let whole = record.texts.get(column).unwrap_or_default();
        if record.typed(column).is_some() {
            return Ok(record.written(column));
        }
        if !whole.is_ascii() || whole.contains(&0) {
            self.check_text(whole, self.line())?;
        }
        let has_comma =
            || matches!(Cell::of(record, column), Cell::Marked(',', _) | Cell::Either { .. });
        if needs_point && self.numbers.has_decimal_comma() && has_comma() {
            return Ok(with_point(&record.text(column)).into_bytes().into());
        }
        // Blanks around a number only line it up with others.
        let trimmed = whole.trim_ascii();
        Ok(if trimmed.len() < whole.len() && is_number(trimmed) { trimmed } else { whole }.into())
    }
}
