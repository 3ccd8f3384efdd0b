//! A job array's folder in `OUT/slurm`, by which a later command recognises the array.
//!
//! The folder is written before the array is submitted, and the queue lists each job's script. So
//! an array can be found however early its command was interrupted, and whatever its id and name.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base::random::digest;

use crate::error::Error;
use crate::run::{Cache, Plan};
use crate::storage::fingerprint::short_hex;
use crate::storage::remove_if_present;

/// Lists the cells that the array is to compute, until it is known to have left the queue.
const CELLS: &str = "cells";
/// Lists the cache files that are older than the array.
const OLDER_CACHE_FILES: &str = "kept-before";
/// Names the cluster, if `sbatch` did.
const CLUSTER: &str = "cluster";
const SCRIPT: &str = "job.sh";

pub(super) struct Array {
    pub folder: PathBuf,
    /// As [`missing_cells`] names them.
    pub cells: HashSet<String>,
    pub cluster: Option<String>,
}

/// A name for each cell without a result. Another program's results would be of no use, so its
/// names differ.
pub(super) fn missing_cells(plans: &[Plan], cache: &Cache) -> HashSet<String> {
    let names = plans.iter().flat_map(|plan| {
        plan.missing().map(|(_, cell, _)| {
            short_hex(&digest([&cache.program, &plan.manifest.name, &short_hex(&cell.cache_key())]))
        })
    });
    names.collect()
}

impl Array {
    /// The folder of a new array, which is to compute the missing cells.
    pub fn create(parent: &Path, plans: &[Plan], cache: &Cache) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("job-").rand_bytes(12).tempdir_in(parent);
        let folder = folder.map_err(Error::io(parent))?.keep();
        let array = Self { folder, cells: missing_cells(plans, cache), cluster: None };
        array.write_lines(OLDER_CACHE_FILES, cache.file_names()?)?;
        array.write_lines(CELLS, array.cells.iter().cloned())?;
        Ok(array)
    }

    /// The arrays that have some of these cells, and that may still be in the queue.
    pub fn unfinished(parent: &Path, wanted: &HashSet<String>) -> Result<Vec<Self>, Error> {
        let mut arrays = Vec::new();
        for entry in fs::read_dir(parent).map_err(Error::io(parent))? {
            let folder = entry.map_err(Error::io(parent))?.path();
            let cells = read_lines(&folder.join(CELLS))?;
            if !cells.is_disjoint(wanted) {
                let cluster = read_lines(&folder.join(CLUSTER))?.into_iter().next();
                arrays.push(Self { folder, cells, cluster });
            }
        }
        Ok(arrays)
    }

    pub fn script(&self) -> PathBuf {
        self.folder.join(SCRIPT)
    }

    /// The end of the script's path, which is the same by whichever way the folder is reached.
    pub fn script_suffix(&self) -> String {
        format!("/{}/{SCRIPT}", self.folder.file_name().unwrap_or_default().display())
    }

    pub fn older_cache_files(&self) -> Result<HashSet<String>, Error> {
        read_lines(&self.folder.join(OLDER_CACHE_FILES))
    }

    pub fn set_cluster(&mut self, cluster: String) -> Result<(), Error> {
        self.cluster = Some(cluster.clone());
        self.write_lines(CLUSTER, [cluster])
    }

    /// Records that the array has left the queue, so that no later command asks about it.
    pub fn mark_ended(&self) -> Result<(), Error> {
        remove_if_present(&self.folder.join(CELLS))
    }

    pub fn write_lines(
        &self,
        file: &str,
        lines: impl IntoIterator<Item = String>,
    ) -> Result<(), Error> {
        let path = self.folder.join(file);
        let text: String = lines.into_iter().map(|line| line + "\n").collect();
        fs::write(&path, text).map_err(Error::io(path))
    }
}

/// A file that is not there has no lines.
fn read_lines(path: &Path) -> Result<HashSet<String>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).lines().map(String::from).collect()),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(HashSet::new())
        }
        Err(cause) => Err(Error::Io { path: path.into(), cause }),
    }
}
