//! A user's table as columns of numbers, and the samples that can be taken from it.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::layout::same_name;
use crate::number::Content;
use crate::records::Record;
use crate::text::TextTable;
use crate::{Error, Layout, Problem, Table, Value};

/// A table of any supported format, in memory.
#[derive(Debug)]
pub struct Dataset {
    path: PathBuf,
    columns: Vec<Column>,
    /// Each row's line in a text file, or its number from 1 in any other.
    lines: Vec<u64>,
}

#[derive(Debug, Default)]
struct Column {
    name: String,
    /// NaN where a cell is not a number.
    values: Vec<f64>,
    numbers: usize,
    words: usize,
    first_word: Option<(u64, String, Content)>,
}

/// Complete rows of some inputs and targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// As the file spells them.
    pub input_names: Vec<String>,
    /// Row by row.
    pub inputs: Vec<f64>,
    /// One column for each target.
    pub targets: Vec<Vec<f64>>,
    /// The lines of the rows that were left out for a missing cell.
    pub incomplete_lines: Vec<u64>,
    /// Columns that were passed over because they hold text or nothing.
    pub text_columns: Vec<String>,
}

impl Samples {
    /// What a user should be told: which inputs were used, and what was left out.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = vec![format!("inputs: {}", self.input_names.join(", "))];
        if !self.text_columns.is_empty() {
            notes.push(format!(
                "left out, as they hold text or nothing: {}",
                self.text_columns.join(", ")
            ));
        }
        if let count @ 1.. = self.incomplete_lines.len() {
            let first: Vec<String> =
                self.incomplete_lines.iter().take(5).map(u64::to_string).collect();
            notes.push(format!(
                "rows left out for a missing cell: {count}, starting with lines {}",
                first.join(", ")
            ));
        }
        notes
    }
}

impl Column {
    fn push(&mut self, content: Content, line: u64, cell: impl FnOnce() -> String) {
        self.values.push(if let Content::Number(number) = content { number } else { f64::NAN });
        self.numbers += usize::from(matches!(content, Content::Number(_) | Content::Ambiguous));
        self.words += usize::from(content == Content::Word);
        if matches!(content, Content::Word | Content::Ambiguous) {
            self.first_word
                .get_or_insert_with(|| (line, cell().chars().take(60).collect(), content));
        }
    }

    fn is_text(&self) -> bool {
        self.numbers == 0 || self.words > self.numbers
    }

    fn require_numbers(&self) -> Result<(), Problem> {
        let Some((line, cell, content)) = self.first_word.clone() else { return Ok(()) };
        Err(match (content, self.name.clone()) {
            (Content::Ambiguous, column) => Problem::Decimal { line, column, cell },
            (_, column) => Problem::NotANumber { line, column, cell },
        })
    }
}

impl Dataset {
    /// Reads Parquet if the name ends in `.parquet`, and otherwise delimited text. `expected` holds
    /// names of columns that will be asked for, which tell the header from a title above it.
    pub fn read(path: &Path, layout: &Layout, expected: &[String]) -> Result<Self, Error> {
        let mut dataset = Self { path: path.to_owned(), columns: Vec::new(), lines: Vec::new() };
        let is_parquet =
            path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"));
        let read = File::open(path).map_err(Problem::Io).and_then(|file| match is_parquet {
            true => crate::parquet::read(file).map(|table| dataset.load_table(table)),
            false => dataset.load_text(TextTable::open(file, layout, expected)?),
        });
        read.map_err(|problem| problem.at(path))?;
        if dataset.lines.is_empty() { Err(Problem::Empty.at(path)) } else { Ok(dataset) }
    }

    fn load_text(&mut self, mut text: TextTable) -> Result<(), Problem> {
        self.columns = text
            .names
            .iter()
            .map(|name| Column { name: name.clone(), ..Column::default() })
            .collect();
        let mut record = Record::default();
        while text.next(&mut record)? {
            self.lines.push(record.line);
            for (at, column) in self.columns.iter_mut().enumerate() {
                column.push(text.decimal.read(record.cell(at)), record.line, || record.text(at));
            }
        }
        Ok(())
    }

    fn load_table(&mut self, table: Table) {
        self.lines = (1..=table.len() as u64).collect();
        for (name, cells) in table.columns {
            let mut column = Column { name, ..Column::default() };
            for (cell, &line) in cells.iter().zip(&self.lines) {
                let content = match cell.as_ref().map(Value::number) {
                    Some(Some(number)) if number.is_finite() => Content::Number(number),
                    Some(number) if !number.is_some_and(f64::is_nan) => Content::Word,
                    _ => Content::Missing,
                };
                column.push(content, line, || {
                    cell.as_ref().map(Value::to_string).unwrap_or_default()
                });
            }
            self.columns.push(column);
        }
    }

    /// The column of this name, in this letter case if there is a choice.
    fn find(&self, name: &str) -> Result<usize, Problem> {
        let all = || (0..self.columns.len()).filter(|&at| same_name(&self.columns[at].name, name));
        let exact: Vec<usize> = all().filter(|&at| self.columns[at].name == name).collect();
        match if exact.is_empty() { all().collect() } else { exact }[..] {
            [at] => Ok(at),
            [] => {
                let found = self.columns.iter().take(30).map(|c| c.name.chars().take(60).collect());
                Err(Problem::NoColumn { name: name.to_owned(), found: found.collect() })
            }
            _ => Err(Problem::RepeatedColumn(name.to_owned())),
        }
    }

    /// The complete rows. Without `inputs`, they are all numeric columns that are not otherwise named.
    pub fn samples(
        &self,
        targets: &[String],
        inputs: &[String],
        ignore: &[String],
    ) -> Result<Samples, Error> {
        self.select(targets, inputs, ignore).map_err(|problem| problem.at(&self.path))
    }

    fn select(
        &self,
        targets: &[String],
        inputs: &[String],
        ignore: &[String],
    ) -> Result<Samples, Problem> {
        let mut named = Vec::new();
        for name in targets.iter().chain(inputs).chain(ignore) {
            let at = self.find(name)?;
            if named.contains(&at) {
                return Err(Problem::NamedTwice(name.clone()));
            }
            named.push(at);
        }
        let columns = |range: std::ops::Range<usize>| {
            named[range].iter().map(|&at| &self.columns[at]).collect()
        };
        let rest =
            (0..self.columns.len()).filter(|at| !named.contains(at)).map(|at| &self.columns[at]);
        let (text, inputs): (Vec<&Column>, Vec<&Column>) = match inputs.len() {
            0 => rest.partition(|column| column.is_text()),
            count => (Vec::new(), columns(targets.len()..targets.len() + count)),
        };
        let targets: Vec<&Column> = columns(0..targets.len());
        let used = || inputs.iter().chain(&targets);
        used().try_for_each(|column| column.require_numbers())?;
        inputs.iter().try_for_each(|column| self.find(&column.name).map(drop))?;
        let sparsest = used().min_by_key(|column| column.numbers).filter(|_| !inputs.is_empty());
        let sparsest = sparsest.ok_or(Problem::NoInputs)?;
        let (complete, incomplete): (Vec<usize>, Vec<usize>) = (0..self.lines.len())
            .partition(|&row| used().all(|column| !column.values[row].is_nan()));
        if complete.is_empty() {
            return Err(Problem::NoCompleteRow(sparsest.name.clone()));
        }
        let names =
            |columns: &[&Column]| columns.iter().map(|column| column.name.clone()).collect();
        Ok(Samples {
            input_names: names(&inputs),
            inputs: complete
                .iter()
                .flat_map(|&row| inputs.iter().map(move |c| c.values[row]))
                .collect(),
            targets: targets
                .iter()
                .map(|c| complete.iter().map(|&row| c.values[row]).collect())
                .collect(),
            incomplete_lines: incomplete.into_iter().map(|row| self.lines[row]).collect(),
            text_columns: names(&text),
        })
    }
}
