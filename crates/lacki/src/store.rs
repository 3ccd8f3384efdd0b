//! Model files on disk.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use models::{MAGIC, TableModel};

fn starts_as_model(path: &Path) -> std::io::Result<(File, Vec<u8>)> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok((file, start))
}

pub fn load(path: &Path) -> Result<TableModel> {
    let load = || {
        let (mut file, mut bytes) = starts_as_model(path)?;
        if bytes == MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        anyhow::Ok(TableModel::from_bytes(&bytes)?)
    };
    load().with_context(|| path.display().to_string())
}

pub fn save(model: &TableModel, path: &Path) -> Result<()> {
    Ok(tables::write_atomically(path, &model.to_bytes()?)?)
}

/// Refuses to put a model in the place of a file that is something else.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let is_other =
        path.is_dir() || (path.is_file() && !MAGIC.starts_with(&starts_as_model(path)?.1));
    ensure!(!is_other, "{} exists and is not a model, so it is not replaced", path.display());
    Ok(())
}

/// Refuses to write over a file that the command reads.
pub fn check_distinct(output: &Path, inputs: [&Path; 2]) -> Result<()> {
    let is_same = |input: &&Path| {
        fs::canonicalize(input).is_ok_and(|a| fs::canonicalize(output).is_ok_and(|b| a == b))
    };
    ensure!(
        !inputs.iter().any(is_same),
        "{} is an input of this command; choose another output",
        output.display()
    );
    Ok(())
}

/// Waits until no other update holds the model's folder, so that neither loses the other's rows. The
/// file itself cannot be locked, as it is replaced. Some file systems have no locks.
pub fn lock(path: &Path) -> Option<File> {
    let folder = File::open(fs::canonicalize(path).ok()?.parent()?).ok()?;
    folder.lock().ok().map(|()| folder)
}
