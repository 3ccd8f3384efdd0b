use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Problem};

/// Writes a file, and any folders above it. Whenever this stops, the file is the old or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, |file| file.write_all(bytes).map_err(|cause| Problem::Io(cause).at(path)))
}

/// As [`write_atomically`], with the contents that `write` gives. If it fails, the old file stays.
pub fn replace<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let failed = |cause: io::Error| Problem::Io(cause).at(path);
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe is written to, never replaced.
        return write(&mut File::create(path).map_err(failed)?);
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder).map_err(failed)?;
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map_err(failed)?;
    old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions())).map_err(failed)?;
    write(file.as_file_mut())?;
    file.as_file().sync_all().map_err(failed)?;
    file.persist(&target).map_err(|cause| failed(cause.error))?;
    Ok(())
}
