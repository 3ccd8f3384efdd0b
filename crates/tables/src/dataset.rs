//! A user's table as columns of numbers.

use crate::number::Content;
use crate::reader::find;
use crate::{Error, Place, Problem, Reader};

/// The columns to read, by name.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Columns<'a> {
    pub targets: &'a [String],
    /// With `None`, they are all the numeric columns that have a name and are not otherwise named here.
    pub inputs: Option<&'a [String]>,
    pub ignore: &'a [String],
}

/// The inputs and the targets of every row.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// As the file spells them.
    pub inputs: Vec<String>,
    /// As the file spells them.
    pub targets: Vec<String>,
    /// Row by row, the inputs and then the targets. A missing cell is NaN.
    pub values: Vec<f64>,
    /// Each row's line in the file.
    pub lines: Vec<u64>,
    /// Each row's place in a series.
    pub places: Vec<Place>,
    /// Columns that were passed over because they hold text or nothing, or have no name.
    pub passed_over: Vec<String>,
    /// The line of a last row that was passed over because it holds the totals of the others.
    pub totals: Option<u64>,
}

#[derive(Default)]
struct Column {
    at: usize,
    values: Vec<f64>,
    numbers: usize,
    words: usize,
    first_word: Option<Problem>,
}

impl Reader {
    /// Reads the rest of the table.
    pub fn dataset(mut self, wanted: Columns<'_>) -> Result<Dataset, Error> {
        let (path, names) = (self.path.clone(), self.names().to_vec());
        let mut named = Vec::new();
        for name in
            wanted.targets.iter().chain(wanted.inputs.unwrap_or_default()).chain(wanted.ignore)
        {
            let at = self.column(name)?;
            if named.contains(&at) {
                return Err(Problem::NamedTwice(name.clone()).at(&path));
            }
            named.push(at);
        }
        let (targets, given) =
            named[..named.len() - wanted.ignore.len()].split_at(wanted.targets.len());
        let others = (0..names.len()).filter(|at| wanted.inputs.is_none() && !named.contains(at));
        let order = others.chain(given.iter().chain(targets).copied());
        let mut columns: Vec<Column> = order.map(|at| Column { at, ..Column::default() }).collect();

        let (mut lines, mut places) = (Vec::new(), Vec::new());
        while self.advance()? {
            lines.push(self.line());
            places.push(self.place()?);
            columns.iter_mut().for_each(|column| column.read(&mut self));
        }
        let is_used = |column: &Column| {
            named.contains(&column.at)
                || (column.numbers >= column.words.max(1) && !names[column.at].is_empty())
        };
        let (mut used, passed_over): (Vec<_>, Vec<_>) = columns.into_iter().partition(is_used);
        let fault = used.iter_mut().find_map(|column| {
            column.first_word.take().or_else(|| find(&names, &names[column.at]).err())
        });
        if let Some(problem) = fault.or(lines.is_empty().then_some(Problem::Empty)) {
            return Err(problem.at(&path));
        }
        let is_footer = lines.len() > 5 && used.iter().all(Column::ends_in_total);
        let totals = if is_footer { places.pop().and(lines.pop()) } else { None };
        let name = |column: &Column| match names[column.at].as_str() {
            "" => format!("column {}", column.at + 1),
            name => name.to_owned(),
        };
        let (inputs, targets) = used.split_at(used.len() - targets.len());
        Ok(Dataset {
            inputs: inputs.iter().map(name).collect(),
            targets: targets.iter().map(name).collect(),
            values: (0..lines.len())
                .flat_map(|row| used.iter().map(move |column| column.values[row]))
                .collect(),
            lines,
            places,
            totals,
            passed_over: passed_over.iter().map(name).collect(),
        })
    }
}

impl Column {
    fn ends_in_total(&self) -> bool {
        let Some((last, others)) = self.values.split_last() else { return false };
        let total: f64 = others.iter().filter(|value| !value.is_nan()).sum();
        (last - total).abs() < 1e-3 * total.abs()
    }

    fn read(&mut self, reader: &mut Reader) {
        let content = reader.content(self.at);
        self.values.push(if let Content::Number(number) = content { number } else { f64::NAN });
        self.numbers += usize::from(matches!(content, Content::Number(_) | Content::Ambiguous));
        self.words += usize::from(content == Content::Word);
        if matches!(content, Content::Word | Content::Ambiguous) {
            self.first_word.get_or_insert_with(|| reader.refusal(self.at, content));
        }
    }
}

impl Dataset {
    /// Each row's inputs and then targets.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks((self.inputs.len() + self.targets.len()).max(1))
    }

    /// What a user should be told about the columns and the rows that cannot be used.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(
            self.totals.map(|line| format!("left out, as it holds totals: line {line}")),
        );
        if !self.passed_over.is_empty() {
            notes.push(format!(
                "left out, as text, empty or unnamed: {}",
                self.passed_over.join(", ")
            ));
        }
        let lines =
            self.rows().zip(&self.lines).filter(|(row, _)| row.iter().any(|value| value.is_nan()));
        let first: Vec<String> = lines.clone().take(5).map(|(_, line)| line.to_string()).collect();
        if !first.is_empty() {
            notes.push(format!(
                "rows left out for a missing cell: {}, first at lines {}",
                lines.count(),
                first.join(", ")
            ));
        }
        notes
    }
}
