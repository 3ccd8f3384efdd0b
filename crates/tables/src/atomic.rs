use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Problem};

/// Writes a file, and any folders above it. Whenever this stops, the file is the old or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, |file| file.write_all(bytes).map_err(failed(path)))
}

/// As [`write_atomically`], with the contents that `write` gives. If it fails, the old file stays.
pub fn replace<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        // A device or a pipe is written to, never replaced.
        return write(&mut File::create(path).map_err(failed(path))?);
    }
    Ok(Draft::new(path, write)?.publish()?)
}

/// Writes several files, each atomically. None is replaced until there has been room for all.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<(), Error> {
    let draft = |(path, bytes): &(PathBuf, Vec<u8>)| {
        Draft::new(path, |file| file.write_all(bytes).map_err(failed(path)))
    };
    files.iter().map(draft).collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Draft::publish)
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error + Copy {
    move |cause| Problem::Io(cause).at(path)
}

/// A file's new contents, on the disk beside it.
struct Draft {
    contents: TempPath,
    target: PathBuf,
}

impl Draft {
    fn new<E: From<Error>>(
        path: &Path,
        write: impl FnOnce(&mut File) -> Result<(), E>,
    ) -> Result<Self, E> {
        let (failed, old) = (failed(path), fs::metadata(path).ok());
        let target =
            fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder).map_err(failed)?;
        let mut file = tempfile::Builder::new()
            .make_in(folder, |path| File::create_new(path))
            .map_err(failed)?;
        old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))
            .map_err(failed)?;
        write(file.as_file_mut())?;
        file.as_file().sync_all().map_err(failed)?;
        Ok(Self { contents: file.into_temp_path(), target })
    }

    fn publish(self) -> Result<(), Error> {
        self.contents.persist(&self.target).map_err(|cause| failed(&self.target)(cause.error))
    }
}
