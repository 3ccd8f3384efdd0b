//! What `--dry-run` says: which cells would run, and why.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::Cell;
use crate::manifest::Manifest;
use crate::plan::{Lack, Plan};

/// Cells that are named under each reason.
const EXAMPLES: usize = 3;

fn values(cell: &Cell) -> impl Iterator<Item = (String, String)> {
    let columns = cell.columns().skip(1).map(|(name, value)| (name.to_owned(), value.to_string()));
    std::iter::once(("seed".into(), cell.seed.to_string())).chain(columns)
}

impl Plan {
    /// `last` is the manifest of the table that the run would replace.
    pub fn explain(&self, last: Option<&Manifest>, is_fresh: bool) {
        let mut known = HashSet::new();
        last.into_iter().flat_map(Manifest::cells).for_each(|cell| known.extend(values(&cell)));
        let mut reasons: IndexMap<String, Vec<&Cell>> = IndexMap::new();
        for (_, cell, lack) in self.missing() {
            let reason = match lack {
                _ if is_fresh => "--fresh ignores what is kept".into(),
                Lack::OtherProgram => "the program has changed".into(),
                Lack::ChangedFile(path) => format!("{} has changed", path.display()),
                Lack::Failed(cause) => format!("the last attempt failed: {cause}"),
                Lack::Absent => {
                    match values(cell).find(|value| last.is_some() && !known.contains(value)) {
                        Some((name, _)) => format!("`{name}` has a new value"),
                        None if self.damaged > 0 => {
                            format!("not run yet, or among {} damaged records", self.damaged)
                        }
                        None => "not run yet".into(),
                    }
                }
            };
            reasons.entry(reason).or_default().push(cell);
        }
        let missing = self.missing().count();
        say!(
            "{}: {missing} cells would run, and {} are kept",
            self.manifest.name,
            self.cells.len() - missing
        );
        for (reason, cells) in reasons {
            say!("  {} cells: {reason}", cells.len());
            cells.iter().take(EXAMPLES).for_each(|cell| say!("    {cell}"));
            if cells.len() > EXAMPLES {
                say!("    and {} more", cells.len() - EXAMPLES);
            }
        }
    }
}
