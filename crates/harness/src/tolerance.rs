//! Comparing the measures of rows within a manifest's tolerances.

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use tables::{Row, Value};

use crate::manifest::Manifest;
use crate::results::Results;
use crate::selector::Selector;

/// How far some measures may move. The first rule that covers a measure applies, and without one it
/// must have the same bits.
#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tolerance {
    #[serde(default, rename = "where")]
    pub rows: Selector,
    /// By default, all.
    measures: Option<Vec<String>>,
    #[serde(default)]
    relative: f64,
    #[serde(default)]
    absolute: f64,
    /// Compare the mean over the trials, and not each one.
    #[serde(default)]
    mean: bool,
}

impl Tolerance {
    fn allows(&self, stored: f64, run: f64) -> bool {
        stored == run
            || (stored.is_finite()
                && (run - stored).abs() <= self.absolute + self.relative * stored.abs())
    }
}

pub(crate) fn is_timing(column: &str) -> bool {
    column.ends_with("_seconds")
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("missing".into(), Value::to_string)
}

impl Manifest {
    fn tolerance(&self, row: Row<'_>, column: &str) -> Option<&Tolerance> {
        self.document.tolerances.iter().map(toml::Spanned::get_ref).find(|rule| {
            rule.measures.as_ref().is_none_or(|names| names.iter().any(|name| name == column))
                && rule.rows.passes_row(row)
        })
    }

    /// A row's cell, for a message.
    pub fn name_cell(&self, row: Row<'_>) -> String {
        let settings = self.describe(row, |_| true);
        format!("cell {} ({settings}, trial {})", row.text("cell"), shown(row.get("trial")))
    }
}

/// A stored row, and the row of a run that should repeat it.
pub(crate) type Pair<'a> = (Row<'a>, Row<'a>);

/// Where some pairs of rows differ by more than the stored manifest allows.
pub(crate) fn differences(pairs: &[Pair<'_>], run: &Results, stored: &Results) -> Vec<String> {
    let manifest = &stored.manifest;
    let run_columns: IndexSet<&str> = run.table.names().collect();
    let columns: Vec<_> = stored.table.names().map(|name| (name, !manifest.sets(name))).collect();
    let mut differences = Vec::new();
    let mut sums = IndexMap::new();
    for &(old, new) in pairs {
        // A pair with two ids differs in which settings are written out.
        let is_setting_of_one = |column: &str| {
            let sets =
                |manifest: &Manifest| manifest.keys(old.text("method")).any(|key| key == column);
            old.text("cell") != new.text("cell")
                && (column == "cell" || sets(manifest) != sets(&run.manifest))
        };
        for &(column, is_measure) in &columns {
            let (was, is) = (old.get(column), new.get(column));
            let rule = manifest.tolerance(old, column).filter(|_| is_measure);
            let agrees = match (was.and_then(Value::number), is.and_then(Value::number), rule) {
                _ if is_timing(column) => was.is_none() || run_columns.contains(column),
                (Some(was), Some(is), Some(rule)) if rule.mean => {
                    let key = (manifest.describe(old, |_| true), column);
                    let sum = sums.entry(key).or_insert((rule, 0.0, 0.0, 0.0));
                    *sum = (rule, sum.1 + was, sum.2 + is, sum.3 + 1.0);
                    true
                }
                (Some(was), Some(is), Some(rule)) => rule.allows(was, is),
                _ => false,
            };
            if !agrees && was != is && !is_setting_of_one(column) {
                let cell = manifest.name_cell(old);
                let [was, is] = [was, is].map(shown);
                differences.push(format!("{cell}: {column} is {is}, but {was} is stored"));
            }
        }
    }
    for ((cells, column), (rule, was, is, count)) in sums {
        let [was, is] = [was / count, is / count];
        if !rule.allows(was, is) {
            differences.push(format!(
                "{cells}: the mean {column} of {count} trials is {is}, but {was} is stored"
            ));
        }
    }
    differences
}
