//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::interrupt::Temporary;
use crate::{Error, resolve, streams};

/// Writes a file, and any folders above it. Whenever this stops, the file is the old or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, |file| file.write_all(bytes).map_err(Error::at(path)))
}

/// As [`write_atomically`], with the contents that `write` gives. If it fails, the old file stays.
pub fn replace<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    if streams::is_stream(path) {
        return write(&mut streams::open(path).map_err(Error::at(path))?);
    }
    Ok(Draft::new(path, write)?.publish()?)
}

/// Writes several files, each atomically. None is replaced until there has been room for all.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<(), Error> {
    let draft = |(path, bytes): &(PathBuf, Vec<u8>)| {
        Draft::new(path, |file| file.write_all(bytes).map_err(Error::at(path)))
    };
    files.iter().map(draft).collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(Draft::publish)
}

/// At most `length` bytes from the start of the file that a write to `path` would replace. There are
/// none if it would replace nothing.
pub fn start_of(path: &Path, length: usize) -> Result<Vec<u8>, Error> {
    let mut start = Vec::new();
    if path.is_file() && !streams::is_stream(path) {
        let read = |file: File| file.take(length as u64).read_to_end(&mut start);
        File::open(path).and_then(read).map_err(Error::at(path))?;
    }
    Ok(start)
}

/// A file's new contents, on the disk beside it.
struct Draft {
    contents: Temporary,
    target: PathBuf,
}

impl Draft {
    fn new<E: From<Error>>(
        path: &Path,
        write: impl FnOnce(&mut File) -> Result<(), E>,
    ) -> Result<Self, E> {
        let failed = Error::at(path);
        let target = resolve(path)?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder).map_err(failed)?;
        let create = || {
            Ok(tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.keep()?)
        };
        let (mut file, contents) = Temporary::new(create).map_err(failed)?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions()).map_err(failed)?;
        }
        write(&mut file)?;
        file.sync_all().map_err(failed)?;
        Ok(Self { contents, target })
    }

    fn publish(self) -> Result<(), Error> {
        self.contents.rename(&self.target).map_err(Error::at(&self.target))
    }
}
