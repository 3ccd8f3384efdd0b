use serde::{Deserialize, Serialize};

use crate::Error;

/// A number for each input, in one row for all the targets or in a row for each. A row of one number
/// gives it to every input. A single row is written as a plain list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Entry>", into = "Vec<Entry>")]
pub struct PerInput(pub Vec<Vec<f64>>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, or a list of numbers")]
enum Entry {
    Number(f64),
    Row(Vec<f64>),
}

impl From<f64> for PerInput {
    fn from(value: f64) -> Self {
        vec![value].into()
    }
}

impl From<Vec<f64>> for PerInput {
    fn from(row: Vec<f64>) -> Self {
        Self(vec![row])
    }
}

impl TryFrom<Vec<Entry>> for PerInput {
    type Error = &'static str;

    fn try_from(entries: Vec<Entry>) -> Result<Self, Self::Error> {
        let mut numbers = Vec::new();
        let mut rows = Vec::new();
        for entry in entries {
            match entry {
                Entry::Number(number) => numbers.push(number),
                Entry::Row(row) => rows.push(row),
            }
        }
        match (numbers.is_empty(), rows.is_empty()) {
            (false, true) => Ok(numbers.into()),
            (true, false) => Ok(Self(rows)),
            _ => Err("expected a list of numbers, or one such list for each target"),
        }
    }
}

impl From<PerInput> for Vec<Entry> {
    fn from(PerInput(rows): PerInput) -> Self {
        match &rows[..] {
            [row] => row.iter().copied().map(Entry::Number).collect(),
            _ => rows.into_iter().map(Entry::Row).collect(),
        }
    }
}

impl PerInput {
    /// The numbers of one target, for the setting of this name.
    pub(crate) fn row(
        &self,
        name: &'static str,
        target: usize,
        inputs: usize,
    ) -> Result<Vec<f64>, Error> {
        let row = self.0.get(if self.0.len() == 1 { 0 } else { target });
        match row.map(Vec::as_slice) {
            Some(&[value]) => Ok(vec![value; inputs]),
            Some(row) if row.len() == inputs => Ok(row.into()),
            Some(row) => {
                Err(base::InputError::Length { what: name, expected: inputs, actual: row.len() }
                    .into())
            }
            None => Err(Error::Needs(name, "one entry for all the targets, or one for each")),
        }
    }

    pub(crate) fn on_inputs(&self, places: &[usize]) -> Self {
        let on = |row: &Vec<f64>| match row.len() {
            1 => row.clone(),
            _ => places.iter().filter_map(|&place| row.get(place).copied()).collect(),
        };
        Self(self.0.iter().map(on).collect())
    }
}
