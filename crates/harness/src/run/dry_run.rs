//! A dry run: which cells would run, and why.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{MissReason, Plan};
use crate::manifest::Manifest;
use crate::study::Cell;

pub(crate) struct DryRun {
    pub experiment: String,
    /// The number of cells with a cached result.
    pub cached: usize,
    /// The other cells, by the reason that they would run.
    pub missing: IndexMap<String, Vec<Cell>>,
}

fn values(cell: &Cell) -> impl Iterator<Item = (String, String)> {
    let columns = cell.columns().skip(1).map(|(name, value)| (name.to_owned(), value.to_string()));
    std::iter::once(("seed".into(), cell.seed.to_string())).chain(columns)
}

impl Plan {
    /// `last` is the manifest of the table that the run would replace.
    pub fn dry_run(&self, last: Option<&Manifest>, is_fresh: bool) -> DryRun {
        let mut known = HashSet::new();
        last.into_iter().flat_map(Manifest::cells).for_each(|cell| known.extend(values(&cell)));
        let mut reasons: IndexMap<String, Vec<Cell>> = IndexMap::new();
        for (_, cell, miss) in self.missing() {
            let reason = match miss {
                _ if is_fresh => "--fresh ignores what is kept".into(),
                MissReason::OtherProgram => "the program has changed".into(),
                MissReason::Changed(dependency) => format!("{dependency} has changed"),
                MissReason::Failed(cause) => format!("the last attempt failed: {cause}"),
                MissReason::Absent => {
                    match values(cell).find(|value| last.is_some() && !known.contains(value)) {
                        Some((name, _)) => format!("`{name}` has a new value"),
                        None if self.damaged > 0 => {
                            format!("not run yet, or among {} damaged records", self.damaged)
                        }
                        None => "not run yet".into(),
                    }
                }
            };
            reasons.entry(reason).or_default().push(cell.clone());
        }
        let cached = self.cells.len() - self.missing().count();
        DryRun { experiment: self.manifest.name.clone(), cached, missing: reasons }
    }
}
