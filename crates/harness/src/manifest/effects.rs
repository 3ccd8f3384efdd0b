//! Settings that a manifest gives, but that change nothing.

use std::collections::{BTreeMap, HashSet};

use base::check::NoEffect;

use super::Manifest;
use crate::error::Error;

/// A setting that has no effect in any cell.
pub(crate) struct Ineffective {
    /// The label of its method, unless it is the experiment's.
    pub method: Option<String>,
    pub cause: NoEffect,
    /// The byte offset of its key in the manifest.
    offset: usize,
}

impl Manifest {
    /// The settings with no effect in any cell. One that matters in only some, as `sample_noise`
    /// does in a list of scenarios, is not among them.
    pub fn ineffective_settings(&self) -> Vec<Ineffective> {
        let mut undecided: HashSet<usize> = self.all_axes().map(|axis| axis.offset).collect();
        let mut found = BTreeMap::new();
        for cell in self.cells_of_trials(1) {
            // Unreadable settings are reported later, when the cell is prepared.
            let causes = self.study.ineffective_settings(&cell).unwrap_or_default();
            let shared = cell.shared.settings.iter().map(|setting| (None, setting));
            let of_method = cell.method.settings.iter().map(|setting| (Some(&cell.label), setting));
            for (label, setting) in shared.chain(of_method) {
                let Some(&cause) = causes.iter().find(|cause| cause.name == &*setting.key) else {
                    undecided.remove(&setting.offset);
                    continue;
                };
                let method = label.map(ToString::to_string);
                found.insert(setting.offset, Ineffective { method, cause, offset: setting.offset });
            }
            if undecided.is_empty() {
                break;
            }
        }
        found.into_values().filter(|setting| undecided.contains(&setting.offset)).collect()
    }

    /// Refuses a setting that has no effect.
    pub fn check_effects(&self) -> Result<(), Error> {
        let first = self.ineffective_settings().into_iter().next();
        first
            .map_or(Ok(()), |setting| Err(self.error_at(setting.offset, setting.cause.to_string())))
    }
}
