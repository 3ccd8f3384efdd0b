//! The regression check: comparing a run with the stored results.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use tables::Row;

use super::tolerance::{Pair, describe_cell, differences};
use super::{Results, Staleness};

/// The limit on the differences that are listed.
const MAX_SHOWN: usize = 25;

/// How one experiment compares.
#[derive(Default)]
pub(crate) struct Check {
    has_stored: bool,
    /// The run is of a variant of the stored experiment, with other cells.
    is_changed: bool,
    staleness: Staleness,
    compared: usize,
    new_rows: usize,
    new_columns: Vec<String>,
    differences: Vec<String>,
    /// What may explain the differences.
    hints: Vec<String>,
}

/// The rows of both tables that have no partner yet, by their cells' ids.
struct Unpaired<'a> {
    stored: IndexMap<&'a str, Row<'a>>,
    run: IndexMap<&'a str, Row<'a>>,
}

impl Check {
    /// An experiment whose table should be there, but is not.
    pub fn absent() -> Self {
        let differences = vec!["the run has no table".into()];
        Self { has_stored: true, differences, ..Self::default() }
    }

    /// With `is_variant`, stored cells that the run's manifest does not have do not count as
    /// missing.
    pub fn new(
        run: &Results,
        stored: Option<&Results>,
        is_variant: bool,
        staleness: Staleness,
    ) -> Self {
        let mut check = Self { has_stored: stored.is_some(), staleness, ..Self::default() };
        if let Some(stored) = stored.filter(|_| !check.is_stale()) {
            check.compare(run, stored, is_variant);
        }
        check
    }

    fn compare(&mut self, run: &Results, stored: &Results, is_variant: bool) {
        let mut unpaired = Unpaired { stored: IndexMap::new(), run: IndexMap::new() };
        for row in run.table.rows() {
            if unpaired.run.insert(row.text("cell"), row).is_some() {
                self.differences
                    .push(format!("{} is in the run twice", describe_cell(&stored.manifest, row)));
            }
        }
        let mut pairs = Vec::new();
        for old in stored.table.rows() {
            match unpaired.run.swap_remove(old.text("cell")) {
                Some(new) => pairs.push((old, new)),
                None => drop(unpaired.stored.insert(old.text("cell"), old)),
            }
        }
        self.differences.extend(differences(&pairs, run, stored));
        let renamed = self.pair_across_defaults(&mut unpaired, run, stored, is_variant);
        self.compared = pairs.len() + renamed;
        self.new_rows = unpaired.run.len();

        let [own, original] = [run, stored]
            .map(|results| if is_variant { results.manifest.ids() } else { HashSet::new() });
        let differs_only_in_defaults =
            renamed > 0 && self.new_rows == 0 && own.len() == original.len();
        self.is_changed = own != original && !differs_only_in_defaults;
        for (id, old) in unpaired.stored {
            let is_dropped = original.contains(id) && !own.contains(id);
            if !is_dropped && run.selection.passes(|column| old.get(column).cloned()) {
                self.differences.push(format!(
                    "{} is missing from the run",
                    describe_cell(&stored.manifest, old)
                ));
            }
        }
        let stored_columns: IndexSet<&str> = stored.table.names().collect();
        let new_columns = run.table.names().filter(|name| !stored_columns.contains(name));
        self.new_columns = new_columns.map(String::from).collect();
        self.add_hints(run, stored);
    }

    /// A cell's id covers only the settings that are written out, so writing out a default gives it
    /// a new one. This pairs the rows that agree in the settings which both manifests give, and
    /// counts the pairs. Their measures then show whether a value was the default. In a variant,
    /// rows that differ stay unpaired.
    fn pair_across_defaults<'a>(
        &mut self,
        unpaired: &mut Unpaired<'a>,
        run: &Results,
        stored: &Results,
        is_variant: bool,
    ) -> usize {
        if run.manifest.document.seed != stored.manifest.document.seed {
            return 0;
        }
        let groups = unpaired.candidates(run, stored);
        let mut judged: Vec<_> = groups
            .iter()
            .map(|(about, pairs)| (differences(pairs, run, stored), about, pairs))
            .collect();
        judged.sort_by_key(|(differences, ..)| differences.len());
        let mut count = 0;
        for (differences, about, pairs) in judged {
            let is_free = |(old, new): &Pair<'_>| {
                unpaired.stored.contains_key(old.text("cell"))
                    && unpaired.run.contains_key(new.text("cell"))
            };
            if !pairs.iter().all(is_free) || (is_variant && !differences.is_empty()) {
                continue;
            }
            for (old, new) in pairs {
                unpaired.stored.swap_remove(old.text("cell"));
                unpaired.run.swap_remove(new.text("cell"));
            }
            count += pairs.len();
            self.hints.extend((!differences.is_empty()).then(|| about.clone()));
            self.differences.extend(differences);
        }
        count
    }

    fn add_hints(&mut self, run: &Results, stored: &Results) {
        if self.passes() {
            return;
        }
        let [now, before] = [run, stored].map(|results| &results.manifest.document);
        if now.changed != before.changed {
            let [now, before] =
                [now, before].map(|each| each.changed.as_deref().unwrap_or("nothing"));
            self.hints.push(format!(
                "--set changed {now} in the run, and {before} in the stored results"
            ));
        }
        if now.tolerances != before.tolerances {
            let hint =
                "the run's manifest has other tolerances, which apply only once they are blessed";
            self.hints.push(hint.into());
        }
    }

    pub fn is_stale(&self) -> bool {
        !self.staleness.changed.is_empty()
    }

    pub fn passes(&self) -> bool {
        self.differences.is_empty() && !self.is_stale()
    }

    /// The outcome in one line.
    pub fn summary(&self) -> String {
        if let Some(path) = self.staleness.changed.first() {
            return format!("STALE: {} has changed since the run", path.display());
        }
        let mut summary = match self.differences.len() {
            _ if !self.has_stored => return "new: there are no stored results".into(),
            0 if self.is_changed => {
                let shared = format!(
                    "; it matches the original in the {} cells that they share",
                    self.compared
                );
                let shared = if self.compared > 0 { &shared } else { "" };
                return format!("changed: there are no stored results{shared}");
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

    /// What could not be checked, the first differences, and a count of the rest.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let unchecked = self.staleness.missing.iter().map(|path| {
            format!("{} is not found, so it may have changed since the run", path.display())
        });
        let hidden = self.differences.len().saturating_sub(MAX_SHOWN);
        let shown =
            self.hints.iter().take(MAX_SHOWN).chain(self.differences.iter().take(MAX_SHOWN));
        unchecked.chain(shown.cloned()).chain((hidden > 0).then(|| format!("and {hidden} more")))
    }
}

impl<'a> Unpaired<'a> {
    /// The pairs that agree in the settings which both manifests give. They are grouped under a
    /// sentence that gives their method and the values of the other settings.
    fn candidates(&self, run: &Results, stored: &Results) -> IndexMap<String, Vec<Pair<'a>>> {
        // A row's settings that the other manifest gives too, and those that it does not.
        let split = |row: Row<'_>, own: &Results, other: &Results| {
            let method = row.text("method");
            let is_shared = |key: &&str| other.manifest.keys(method).any(|other| other == *key);
            let keys: (Vec<_>, Vec<_>) = own.manifest.keys(method).partition(is_shared);
            let written = |keys: Vec<&str>| {
                let values =
                    keys.into_iter().filter_map(|key| Some(format!("{key} = {}", row.get(key)?)));
                let mut values: Vec<String> = values.collect();
                values.sort();
                values.join(", ")
            };
            (written([keys.0, vec!["method", "kind", "trial"]].concat()), written(keys.1))
        };
        let mut by_shared: HashMap<String, Vec<(Row<'a>, String)>> = HashMap::new();
        for &new in self.run.values() {
            let (shared, added) = split(new, run, stored);
            by_shared.entry(shared).or_default().push((new, added));
        }
        let mut groups: IndexMap<String, Vec<Pair<'a>>> = IndexMap::new();
        for &old in self.stored.values() {
            let (shared, removed) = split(old, stored, run);
            for (new, added) in by_shared.get(&shared).into_iter().flatten() {
                let sides = [("the run has", added), ("the stored results have", &removed)];
                let sides = sides.iter().filter(|side| !side.1.is_empty());
                let sides: Vec<String> =
                    sides.map(|(who, values)| format!("only {who} {values}")).collect();
                let about = format!("{}: {}", old.text("method"), sides.join(", and "));
                groups.entry(about).or_default().push((old, *new));
            }
        }
        groups
    }
}
