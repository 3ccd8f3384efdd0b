//! A result table summarised over its trials.

use indexmap::{IndexMap, IndexSet};
use tables::{Row, Value};

use super::Results;
use super::estimate::{Estimate, Statistic};
use super::runs::{Run, Runs, is_diverged};
use crate::error::Error;
use crate::settings::Selector;

/// The trials of one method at one choice of settings.
pub(crate) struct SummaryRow<'a> {
    pub method: &'a str,
    /// For each of the summary's keys, unless the method lacks that setting.
    pub settings: Vec<Option<&'a Value>>,
    pub runs: usize,
    pub diverged: usize,
    /// For each measure.
    pub estimates: Vec<Estimate>,
}

pub(crate) struct Summary<'a> {
    /// The settings that vary.
    pub keys: Vec<&'a str>,
    pub rows: Vec<SummaryRow<'a>>,
}

impl Results {
    /// The columns that hold numeric measures.
    pub fn numeric_measures(&self) -> impl Iterator<Item = &str> {
        self.table.names().filter(|name| {
            !self.manifest.defines_column(name)
                && self.table.rows().any(|row| row.number(name).is_some())
        })
    }

    pub fn require_measure(&self, measure: &str) -> Result<(), Error> {
        let known: Vec<String> = self.numeric_measures().map(String::from).collect();
        if known.iter().any(|name| name == measure) {
            return Ok(());
        }
        let (experiment, measure) = (self.manifest.name.clone(), measure.to_owned());
        Err(Error::NoMeasure { experiment, measure, known })
    }

    /// The rows that have one of the given values in each column.
    pub fn rows_with(&self, only: &[(String, Vec<String>)]) -> Result<Vec<Row<'_>>, Error> {
        for (key, values) in only {
            for value in values {
                let one = Selector::from_texts(&[(key.clone(), vec![value.clone()])]);
                if !self.table.rows().any(|row| row.get(key).is_some() && one.passes_row(row)) {
                    return Err(Error::NothingSelected(format!("{key}={value}")));
                }
            }
        }
        Ok(self.rows_passing(only))
    }

    /// As [`rows_with`](Self::rows_with), where a value need not occur.
    pub fn rows_passing(&self, only: &[(String, Vec<String>)]) -> Vec<Row<'_>> {
        let selector = Selector::from_texts(only);
        self.table.rows().filter(|&row| selector.passes_row(row)).collect()
    }

    /// Summarises some of its rows. Different settings are never pooled.
    pub fn summary<'a>(
        &'a self,
        rows: &[Row<'a>],
        measures: &'a [String],
        statistic: Statistic,
    ) -> Result<Summary<'a>, Error> {
        measures.iter().try_for_each(|measure| self.require_measure(measure))?;
        let methods: IndexSet<&str> = rows.iter().map(|row| row.text("method")).collect();
        let keys: IndexSet<&str> =
            methods.iter().flat_map(|method| self.manifest.swept(method)).collect();
        let mut groups: IndexMap<String, Vec<Row<'a>>> = IndexMap::new();
        for &row in rows {
            groups.entry(self.manifest.describe(row)).or_default().push(row);
        }
        let runs = Runs::new(&self.manifest, &self.table);
        let summarise = |rows: Vec<Row<'a>>| {
            let estimate = |measure: &'a String| {
                let runs: Vec<Run<'_>> = rows.iter().map(|&row| runs.run(row, measure)).collect();
                let scores = Vec::from_iter(runs.iter().map(Run::score));
                Estimate::new(statistic, &scores, runs.iter().any(|run| run.is_noisy))
            };
            let method = rows[0].text("method");
            let is_listed =
                |key: &str| rows[0].get(key).filter(|value| self.manifest.has_value(key, value));
            SummaryRow {
                method,
                settings: keys.iter().map(|key| is_listed(key)).collect(),
                runs: rows.len(),
                diverged: rows.iter().filter(|&&row| is_diverged(row)).count(),
                estimates: measures.iter().map(estimate).collect(),
            }
        };
        let rows = groups.into_values().map(summarise).collect();
        Ok(Summary { keys: keys.into_iter().collect(), rows })
    }
}
