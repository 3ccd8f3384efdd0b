//! Two runs side by side, with the ratios of their paired trials.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use tables::Row;

use super::estimate::{Estimate, Statistic};
use super::runs::Runs;
use super::score::Score;
use super::tolerance::Pair;
use super::{PROVENANCE, PYTHON, Results};

/// One measure of one method at one choice of settings.
pub(crate) struct DiffRow<'a> {
    pub method: &'a str,
    /// Those that either run sweeps.
    pub settings: String,
    pub measure: &'a str,
    /// Of the first run and of the second.
    pub medians: [Estimate; 2],
    /// The median of the second's value over the first's.
    pub ratio: Estimate,
    pub pairs: usize,
}

pub(crate) struct Diff<'a> {
    pub rows: Vec<DiffRow<'a>>,
    /// The settings, files and versions in which the runs differ.
    pub changes: IndexSet<String>,
    /// The rows of each run that have no partner.
    pub unpaired: [usize; 2],
}

/// Each of these settings that a row has, with its value.
fn written<'k>(keys: impl IntoIterator<Item = &'k str>, row: Row<'_>) -> Vec<String> {
    keys.into_iter().filter_map(|key| Some(format!("{key} = {}", row.get(key)?))).collect()
}

/// The settings in which two rows of a method must agree to be a pair: those that both runs sweep,
/// and those of the first's sweeps from which the second has picked a value.
fn matching_keys<'a>(method: &str, first: &'a Results, second: &Results) -> Vec<&'a str> {
    let example = second.table.rows().find(|row| row.text("method") == method);
    let is_picked = |key: &str| {
        example.and_then(|row| row.get(key)).is_some_and(|x| first.manifest.has_value(key, x))
    };
    let is_swept = |key: &str| second.manifest.swept(method).any(|other| other == key);
    first.manifest.swept(method).filter(|key| is_swept(key) || is_picked(key)).collect()
}

/// The pairs of rows, by method and by the settings that either run sweeps.
fn pair<'a>(
    [first, second]: [&'a Results; 2],
    rows: &[Vec<Row<'a>>; 2],
) -> IndexMap<(&'a str, String), Vec<Pair<'a>>> {
    let mut matching = HashMap::new();
    let mut case = |row: Row<'a>| {
        let method = row.text("method");
        let keys = matching.entry(method).or_insert_with(|| matching_keys(method, first, second));
        written(keys.iter().copied().chain(["method", "trial"]), row)
    };
    let mut by_case: HashMap<_, Vec<Row<'a>>> = HashMap::new();
    rows[1].iter().for_each(|&row| by_case.entry(case(row)).or_default().push(row));
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for &old in &rows[0] {
        let method = old.text("method");
        for &new in by_case.get(&case(old)).into_iter().flatten() {
            let settings = [(first, old), (second, new)]
                .map(|(results, row)| written(results.manifest.swept(method), row));
            let settings = Vec::from_iter(IndexSet::<String>::from_iter(settings.concat()));
            groups.entry((method, settings.join(", "))).or_default().push((old, new));
        }
    }
    groups
}

/// How a pair's settings differ, apart from draws and from those that are in its row of the table.
fn changes<'a>([first, second]: [&'a Results; 2], (old, new): Pair<'a>) -> Vec<String> {
    let method = old.text("method");
    let value = |results: &Results, row: Row<'_>, key: &str| match row.get(key) {
        _ if results.manifest.swept(method).any(|swept| swept == key) => "swept".into(),
        Some(value) if results.manifest.has_value(key, value) => value.to_string(),
        _ if results.manifest.keys(method).any(|given| given == key) => "drawn".into(),
        _ => "the default".into(),
    };
    let keys = first.manifest.keys(method).chain(second.manifest.keys(method));
    let change = |key: &str| {
        let (before, after) = (value(first, old, key), value(second, new, key));
        let is_shared = [first, second].iter().any(|results| results.manifest.is_shared(key));
        let scope = if is_shared { String::new() } else { format!("{method}.") };
        (before != after).then(|| format!("{scope}{key}: {before} → {after}"))
    };
    keys.chain(["kind"]).filter_map(change).collect()
}

/// The code and the data that differ between two runs, as far as their tables record them.
fn changed_sources(results: [&Results; 2]) -> Vec<String> {
    let [old, new] = results.map(|run| run.origin().map(|origin| origin.data).unwrap_or_default());
    let files = old.iter().filter(|(path, hash)| new.get(*path).is_some_and(|now| now != *hash));
    let files = files.map(|(path, _)| format!("{} was edited", path.display()));
    let versions = [PROVENANCE[0], PROVENANCE[1], PYTHON].into_iter().filter_map(|key| {
        let [old, new] = results.map(|run| run.table.metadata.get(key));
        (old? != new?).then_some(format!("{key}: {} → {}", old?, new?))
    });
    files.chain(versions).collect()
}

impl<'a> Diff<'a> {
    /// Compares some rows of each of two runs.
    pub fn new(results: [&'a Results; 2], rows: [Vec<Row<'a>>; 2], measures: &[&'a str]) -> Self {
        let groups = pair(results, &rows);
        let runs = results.map(|results| Runs::new(&results.manifest, &results.table));
        let mut diff = Self { rows: Vec::new(), changes: IndexSet::new(), unpaired: [0; 2] };
        let [old_seed, new_seed] = results.map(|results| results.manifest.document.seed);
        diff.changes
            .extend((old_seed != new_seed).then(|| format!("seed: {old_seed} → {new_seed}")));
        diff.changes.extend(changed_sources(results));
        for &measure in measures {
            for ((method, settings), pairs) in &groups {
                let (old, new): (Vec<_>, Vec<_>) = pairs
                    .iter()
                    .map(|&(old, new)| (runs[0].run(old, measure), runs[1].run(new, measure)))
                    .unzip();
                let is_noisy = old.iter().chain(&new).any(|run| run.is_noisy);
                let [old, new] =
                    [old, new].map(|runs| Vec::from_iter(runs.iter().map(|run| run.score())));
                if old.iter().chain(&new).all(|&score| score == Score::Missing) {
                    continue;
                }
                let ratios: Vec<_> =
                    new.iter().zip(&old).map(|(new, &old)| new.over(old)).collect();
                diff.rows.push(DiffRow {
                    method,
                    settings: settings.clone(),
                    measure,
                    medians: [old, new].map(|side| Estimate::new(Statistic::Median, &side, false)),
                    ratio: Estimate::new(Statistic::Median, &ratios, is_noisy),
                    pairs: pairs.len(),
                });
            }
        }
        diff.changes.extend(groups.values().flat_map(|pairs| changes(results, pairs[0])));
        let (old, new): (HashSet<_>, HashSet<_>) = groups
            .values()
            .flatten()
            .map(|(old, new)| (old.text("cell"), new.text("cell")))
            .unzip();
        diff.unpaired = [rows[0].len() - old.len(), rows[1].len() - new.len()];
        diff
    }
}
