//! A result table summarised over its trials.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use tables::{Row, Value};

use super::Results;
use super::estimate::{Estimate, Statistic};
use super::runs::{Runs, is_diverged};
use super::score::Score;
use crate::error::Error;
use crate::settings::Selector;
use crate::study::Cell;

/// The trials of one method at one choice of settings.
pub(crate) struct SummaryRow {
    pub method: Arc<str>,
    /// For each of the summary's keys, unless the method lacks that setting.
    pub settings: Vec<Option<Value>>,
    pub runs: usize,
    /// Those of the runs that have no result.
    pub failed: usize,
    pub diverged: usize,
    /// For each measure.
    pub estimates: Vec<Estimate>,
}

pub(crate) struct Summary<'a> {
    /// The settings that vary.
    pub keys: Vec<&'a str>,
    pub rows: Vec<SummaryRow>,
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

    /// Refuses a value that no row has in its column.
    pub fn require_values(&self, only: &[(String, Vec<String>)]) -> Result<(), Error> {
        for (key, values) in only {
            for value in values {
                let one = Selector::from_texts(&[(key.clone(), vec![value.clone()])]);
                if !self.table.rows().any(|row| row.get(key).is_some() && one.passes_row(row)) {
                    return Err(Error::NothingSelected(format!("{key}={value}")));
                }
            }
        }
        Ok(())
    }

    /// The rows that have one of the given values in each column.
    pub fn rows_passing(&self, only: &[(String, Vec<String>)]) -> Vec<Row<'_>> {
        let selector = Selector::from_texts(only);
        self.table.rows().filter(|&row| selector.passes_row(row)).collect()
    }

    /// Summarises the cells that have one of the given values in each column. Different settings are
    /// never pooled.
    pub fn summary<'a>(
        &'a self,
        only: &[(String, Vec<String>)],
        measures: &'a [String],
        statistic: Statistic,
    ) -> Result<Summary<'a>, Error> {
        measures.iter().try_for_each(|measure| self.require_measure(measure))?;
        // It goes by the manifest's cells, since one that failed has no row.
        let only = Selector::from_texts(only);
        let by_id: HashMap<&str, Row<'a>> =
            self.table.rows().map(|row| (row.text("cell"), row)).collect();
        let mut keys = IndexSet::new();
        let mut groups: IndexMap<_, (Cell, Vec<Option<Row<'a>>>)> = IndexMap::new();
        for cell in self.manifest.cells() {
            let row = by_id.get(cell.id.as_str()).copied();
            let column = |name: &str| cell.column(name).or_else(|| row?.get(name).cloned());
            if self.selection.passes(column) && only.passes(column) {
                keys.extend(self.manifest.swept(&cell.label));
                let swept =
                    self.manifest.swept(&cell.label).filter_map(column).map(|x| x.to_string());
                let group = (cell.label.clone(), swept.collect::<Vec<_>>());
                groups.entry(group).or_insert((cell, Vec::new())).1.push(row);
            }
        }
        let runs = Runs::new(&self.manifest, &self.table);
        let summarise = |(cell, rows): (Cell, Vec<Option<Row<'a>>>)| {
            let estimate = |measure: &'a String| {
                let runs: Vec<_> =
                    rows.iter().map(|row| Some(runs.run((*row)?, measure))).collect();
                let scores = runs.iter().map(|run| run.map_or(Score::Missing, |run| run.score()));
                let is_noisy = runs.iter().flatten().any(|run| run.is_noisy);
                Estimate::new(statistic, &Vec::from_iter(scores), is_noisy)
            };
            let listed = |key: &str| cell.column(key).filter(|x| self.manifest.has_value(key, x));
            SummaryRow {
                settings: keys.iter().map(|key| listed(key)).collect(),
                runs: rows.len(),
                failed: rows.iter().filter(|row| row.is_none()).count(),
                diverged: rows.iter().flatten().filter(|&&row| is_diverged(row)).count(),
                estimates: measures.iter().map(estimate).collect(),
                method: cell.label,
            }
        };
        let rows = groups.into_values().map(summarise).collect();
        Ok(Summary { keys: keys.into_iter().collect(), rows })
    }
}
