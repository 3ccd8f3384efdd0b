//! What a run was made from, so that `check` and `bless` can tell when that has changed since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub(crate) struct Origin {
    /// For a manifest that was given as a file: its path from the run's folder, and as it was
    /// given.
    pub file: Option<(PathBuf, PathBuf)>,
    pub overrides: Vec<String>,
    /// The hash of each data file, under the path that the manifest gives it.
    pub data: BTreeMap<PathBuf, String>,
}

/// The run's source files that are no longer as they were.
#[derive(Default)]
pub(crate) struct Staleness {
    pub changed: Vec<PathBuf>,
    /// These cannot be found, and so cannot be compared.
    pub missing: Vec<PathBuf>,
}

/// The path that leads from a folder to a file. It stays valid when both are moved or copied
/// together.
fn relative_path(folder: &Path, file: &Path) -> Option<PathBuf> {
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
    /// The value of [`file`](Self::file) for a manifest that was given as this path.
    pub fn file_paths(given: &Path, out: &Path) -> (PathBuf, PathBuf) {
        (relative_path(out, given).unwrap_or_else(|| given.into()), given.into())
    }
}
