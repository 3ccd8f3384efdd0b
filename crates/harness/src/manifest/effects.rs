//! Settings that a manifest gives, but that change nothing.

use std::collections::{BTreeMap, HashSet};

use base::check::NoEffect;

use super::Manifest;
use crate::Error;

/// A setting that has no effect in any cell.
pub(crate) struct Ineffective {
    /// The label of its method, unless it is the experiment's.
    pub method: Option<String>,
    pub cause: NoEffect,
    /// Where it stands in the manifest.
    at: usize,
}

impl Manifest {
    /// A setting may serve only some cells, as `sample_noise` does in a list of scenarios.
    pub fn ineffective_settings(&self) -> Vec<Ineffective> {
        let mut undecided: HashSet<usize> = self.all_axes().map(|axis| axis.at).collect();
        let mut found = BTreeMap::new();
        for cell in self.cells_of_trials(1) {
            // A cell whose settings cannot be read is refused for that.
            let causes = self.study.ineffective_settings(&cell).unwrap_or_default();
            let shared = cell.shared.iter().map(|setting| (None, setting));
            let own = cell.own.iter().map(|setting| (Some(&cell.label), setting));
            for (label, setting) in shared.chain(own) {
                let Some(&cause) = causes.iter().find(|cause| cause.name == &*setting.key) else {
                    undecided.remove(&setting.at);
                    continue;
                };
                let method = label.map(ToString::to_string);
                found.insert(setting.at, Ineffective { method, cause, at: setting.at });
            }
            if undecided.is_empty() {
                break;
            }
        }
        found.into_values().filter(|setting| undecided.contains(&setting.at)).collect()
    }

    /// Refuses a setting that has no effect.
    pub fn check_effects(&self) -> Result<(), Error> {
        let first = self.ineffective_settings().into_iter().next();
        first.map_or(Ok(()), |setting| Err(self.error_at(setting.at, setting.cause.to_string())))
    }
}
