//! Writing several files at once, so that a full disk replaces none of them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tables::Table;

use crate::error::Error;

/// Files to write together, and outdated ones to delete afterwards.
#[derive(Default)]
pub(crate) struct PendingWrites {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub stale: Vec<PathBuf>,
}

impl PendingWrites {
    /// Adds an experiment's two tables. The curves are written first, so that a table on disk
    /// always has them.
    pub fn add_tables(
        &mut self,
        folder: &Path,
        name: &str,
        table: &Table,
        curves: &Table,
    ) -> Result<(), Error> {
        for (table, ending) in [(curves, "curves.parquet"), (table, "parquet")] {
            let path = folder.join(format!("{name}.{ending}"));
            match table.is_empty() {
                true => self.stale.push(path),
                false => self.files.push((path.clone(), table.to_bytes(&path)?)),
            }
        }
        Ok(())
    }

    pub fn write(self) -> Result<(), Error> {
        tables::write_together(&self.files)?;
        self.stale.iter().try_for_each(|path| remove_if_present(path))
    }
}

pub(crate) fn remove_if_present(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io(path)),
    }
}
