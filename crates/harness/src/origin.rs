//! What a run was made from, so that `check` and `bless` can tell when that has changed since.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::fingerprint::{Files, short_hex};
use crate::manifest::Manifest;
use crate::overrides::Override;
use crate::plan::Plan;
use crate::results::{ORIGIN, Results};
use crate::{Cell, Runner};

#[derive(Deserialize, Serialize)]
pub(crate) struct Origin {
    /// For a manifest that was given as a file: its path from the run's folder, and as it was given.
    file: Option<(PathBuf, PathBuf)>,
    overrides: Vec<String>,
    /// The hash of each data file, under the path that the manifest gives it.
    data: BTreeMap<PathBuf, String>,
}

/// How a run stands to the files that it was made from.
#[derive(Default)]
pub(crate) struct Staleness {
    pub changed: Vec<PathBuf>,
    /// These cannot be found, and so cannot be compared.
    pub missing: Vec<PathBuf>,
}

/// The path that leads from a folder to a file. It holds when both are moved or copied together.
fn path_from(folder: &Path, file: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let file = std::path::absolute(file).ok()?;
    let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let (steps_up, rest) = folder
        .ancestors()
        .enumerate()
        .find_map(|(up, top)| Some((up, file.strip_prefix(top).ok()?)))?;
    Some(PathBuf::from_iter(std::iter::repeat_n("..", steps_up)).join(rest))
}

impl Origin {
    /// Of a run whose tables go to `out`.
    pub fn of(plan: &Plan, out: &Path) -> Self {
        let given = PathBuf::from(&plan.argument);
        let is_file = plan.argument != plan.manifest.name;
        let hashes =
            plan.files.iter().filter_map(|(path, hash)| Some((path.clone(), short_hex(&(*hash)?))));
        Self {
            file: is_file.then(|| (path_from(out, &given).unwrap_or_else(|| given.clone()), given)),
            overrides: plan.overrides.iter().map(|each| each.text.clone()).collect(),
            data: hashes.collect(),
        }
    }
}

fn have_same_cells(a: &Manifest, b: &Manifest) -> bool {
    let keys = |manifest: &Manifest| -> HashSet<_> {
        manifest.cells().map(|cell| Cell::key(&cell)).collect()
    };
    a.text == b.text || keys(a) == keys(b)
}

impl Runner {
    /// Holds a run against its manifest and its data files as they are now. An edit that leaves the cells as
    /// they were, such as one to a claim, changes nothing. Stored results have no origin, and are never stale.
    pub(crate) fn staleness(&self, run: &Results) -> Staleness {
        let mut staleness = Staleness::default();
        let origin = run.table.metadata.get(ORIGIN).and_then(|text| toml::from_str(text).ok());
        let Some(Origin { file, overrides, data }) = origin else { return staleness };
        let (argument, shown, is_there) = match file {
            Some((from_run, given)) => {
                let beside = run.manifest.source.with_file_name("").join(from_run);
                let path = if beside.is_file() { beside } else { given.clone() };
                (path.to_string_lossy().into_owned(), given, path.is_file())
            }
            None => {
                let name = run.manifest.name.clone();
                let is_there = self.names().is_ok_and(|names| names.contains(&name));
                (name.clone(), format!("{name}.toml").into(), is_there)
            }
        };
        if !is_there {
            staleness.missing.push(shown);
            return staleness;
        }
        let overrides: Vec<Override> =
            overrides.iter().filter_map(|text| text.parse().ok()).collect();
        let current = self.manifest(&argument).and_then(|manifest| manifest.overridden(&overrides));
        let Some((current, _)) = current.ok().filter(|now| have_same_cells(&now.0, &run.manifest))
        else {
            staleness.changed.push(shown);
            return staleness;
        };
        for (path, hash) in data {
            match Files::default().hash(current.source.with_file_name("").join(&path)) {
                None => staleness.missing.push(path),
                Some(now) if short_hex(&now) != hash => staleness.changed.push(path),
                Some(_) => {}
            }
        }
        staleness
    }
}
