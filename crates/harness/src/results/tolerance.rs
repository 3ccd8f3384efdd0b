//! Comparing the measures of rows within a manifest's tolerances.

use indexmap::{IndexMap, IndexSet};
use tables::{Row, Value};

use super::Results;
use crate::manifest::Manifest;
use crate::study::is_timing;

fn shown(value: Option<&Value>) -> String {
    value.map_or("missing".into(), Value::to_string)
}

/// A row's cell, for a message.
pub(super) fn describe_cell(manifest: &Manifest, row: Row<'_>) -> String {
    let settings = manifest.describe(row);
    format!("cell {} ({settings}, trial {})", row.text("cell"), shown(row.get("trial")))
}

/// A stored row, and the row of a run that should repeat it.
pub(super) type Pair<'a> = (Row<'a>, Row<'a>);

/// Where some pairs of rows differ by more than the stored manifest allows.
pub(super) fn differences(pairs: &[Pair<'_>], run: &Results, stored: &Results) -> Vec<String> {
    let manifest = &stored.manifest;
    let run_columns: IndexSet<&str> = run.table.names().collect();
    let columns: Vec<_> =
        stored.table.names().map(|name| (name, !manifest.defines_column(name))).collect();
    let mut differences = Vec::new();
    let mut sums = IndexMap::new();
    for &(old, new) in pairs {
        // If the ids differ, the manifests write out different settings. Those columns are not
        // compared.
        let is_setting_of_one = |column: &str| {
            let sets =
                |manifest: &Manifest| manifest.keys(old.text("method")).any(|key| key == column);
            old.text("cell") != new.text("cell")
                && (column == "cell" || sets(manifest) != sets(&run.manifest))
        };
        for &(column, is_measure) in &columns {
            let was = old.get(column);
            let is = new.get(column);
            let mut rules = manifest.document.tolerances.iter().map(toml::Spanned::get_ref);
            let rule = rules.find(|rule| is_measure && rule.covers(old, column));
            let agrees = match (was.and_then(Value::number), is.and_then(Value::number), rule) {
                _ if is_timing(column) => was.is_none() || run_columns.contains(column),
                (Some(was), Some(is), Some(rule)) if rule.mean => {
                    let key = (manifest.describe(old), column);
                    let sum = sums.entry(key).or_insert((rule, 0.0, 0.0, 0.0));
                    *sum = (rule, sum.1 + was, sum.2 + is, sum.3 + 1.0);
                    true
                }
                (Some(was), Some(is), Some(rule)) => rule.allows(was, is),
                _ => false,
            };
            if !agrees && was != is && !is_setting_of_one(column) {
                let cell = describe_cell(manifest, old);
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
