//! Holding a run against the stored results.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use tables::{Row, Value};

use crate::manifest::Manifest;
use crate::results::Results;
use crate::selector::Selector;

/// How far some measures may move. The first rule that covers a measure applies, and without one it
/// must have the same bits.
#[derive(Deserialize)]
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

/// How one experiment compares.
#[derive(Default)]
pub(crate) struct Check {
    pub has_stored: bool,
    /// The run is of a variant of the stored experiment, with other cells.
    is_changed: bool,
    compared: usize,
    new_rows: usize,
    new_columns: Vec<String>,
    pub differences: Vec<String>,
}

fn name(row: Row<'_>, manifest: &Manifest) -> String {
    format!(
        "cell {} ({}, trial {})",
        row.text("cell"),
        manifest.describe(row, |_| true),
        shown(row.get("trial"))
    )
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("missing".into(), Value::to_string)
}

impl Check {
    /// An experiment whose table should be there, but is not.
    pub fn absent() -> Self {
        Self {
            has_stored: true,
            differences: vec!["the run has no table".into()],
            ..Self::default()
        }
    }

    /// With `is_variant`, stored cells that the run's manifest does not have are not missed.
    pub fn new(run: &Results, stored: Option<&Results>, is_variant: bool) -> Self {
        let Some(stored) = stored else { return Self::default() };
        let [own, original] = [run, stored]
            .map(|results| if is_variant { results.manifest.ids() } else { HashSet::new() });
        let mut check = Self { has_stored: true, is_changed: own != original, ..Self::default() };
        let (mut rows, manifest) = (IndexMap::new(), &stored.manifest);
        for row in run.table.rows() {
            if rows.insert(row.text("cell"), row).is_some() {
                check.differences.push(format!("{} is in the run twice", name(row, manifest)));
            }
        }
        let (columns, stored_columns): (IndexSet<_>, IndexSet<_>) =
            (run.table.names().collect(), stored.table.names().collect());
        check.new_columns =
            columns.difference(&stored_columns).map(|&name| name.to_owned()).collect();
        let measures: IndexSet<_> =
            stored_columns.iter().filter(|column| !manifest.sets(column)).collect();

        let mut sums = IndexMap::new();
        for old in stored.table.rows() {
            let Some(new) = rows.swap_remove(old.text("cell")) else {
                let is_dropped =
                    original.contains(old.text("cell")) && !own.contains(old.text("cell"));
                if !is_dropped && run.selection.passes(|column| old.get(column).cloned()) {
                    check
                        .differences
                        .push(format!("{} is missing from the run", name(old, manifest)));
                }
                continue;
            };
            check.compared += 1;
            for column in &stored_columns {
                let (was, is) = (old.get(column), new.get(column));
                let rule = manifest.tolerance(old, column).filter(|_| measures.contains(&column));
                let agrees = match (was.and_then(Value::number), is.and_then(Value::number), rule) {
                    _ if is_timing(column) => was.is_none() || columns.contains(column),
                    (Some(was), Some(is), Some(rule)) if rule.mean => {
                        let sum = sums
                            .entry((manifest.describe(old, |_| true), column))
                            .or_insert((rule, 0.0, 0.0, 0.0));
                        *sum = (rule, sum.1 + was, sum.2 + is, sum.3 + 1.0);
                        true
                    }
                    (Some(was), Some(is), Some(rule)) => rule.allows(was, is),
                    _ => false,
                };
                if !agrees && was != is {
                    let (cell, was, is) = (name(old, manifest), shown(was), shown(is));
                    check
                        .differences
                        .push(format!("{cell}: {column} is {is}, but {was} is stored"));
                }
            }
        }
        for ((cells, column), (rule, was, is, count)) in sums {
            let (was, is) = (was / count, is / count);
            if !rule.allows(was, is) {
                let difference = format!(
                    "{cells}: the mean {column} of {count} trials is {is}, but {was} is stored"
                );
                check.differences.push(difference);
            }
        }
        let [now, before] = [run, stored]
            .map(|results| results.manifest.document.changed.as_deref().unwrap_or("nothing"));
        if now != before && !check.passes() {
            check.differences.insert(
                0,
                format!("--set changed {now} in the run, and {before} in the stored results"),
            );
        }
        check.new_rows = rows.len();
        check
    }

    pub fn passes(&self) -> bool {
        self.differences.is_empty()
    }

    /// The outcome in one line.
    pub fn summary(&self) -> String {
        let mut summary = match self.differences.len() {
            _ if !self.has_stored => return "new: there are no stored results".into(),
            0 if self.is_changed => {
                let shared = format!(
                    "; it matches the original in the {} cells that they share",
                    self.compared
                );
                return format!(
                    "changed: there are no stored results{}",
                    if self.compared > 0 { &shared } else { "" }
                );
            }
            0 => format!("matches the stored results in {} cells", self.compared),
            count => format!("DIFFERS from the stored results in {count} places"),
        };
        if self.new_rows > 0 {
            summary += &format!("; {} cells are new", self.new_rows);
        }
        if !self.new_columns.is_empty() {
            summary += &format!("; new columns: {}", self.new_columns.join(", "));
        }
        summary
    }

    /// The first differences, and a count of the rest.
    pub fn details(&self) -> impl Iterator<Item = String> {
        const SHOWN: usize = 25;
        let rest = self
            .differences
            .len()
            .checked_sub(SHOWN + 1)
            .map(|rest| format!("and {} more", rest + 1));
        self.differences.iter().take(SHOWN).cloned().chain(rest)
    }
}

impl Manifest {
    fn tolerance(&self, row: Row<'_>, column: &str) -> Option<&Tolerance> {
        self.document.tolerances.iter().map(toml::Spanned::get_ref).find(|rule| {
            rule.measures.as_ref().is_none_or(|names| names.iter().any(|name| name == column))
                && rule.rows.passes_row(row)
        })
    }
}
