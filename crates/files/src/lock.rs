//! A lock on one file, for processes that read it, change it and replace it.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use same_file::Handle;

use crate::interrupt::Temporary;
use crate::{Error, resolve};

/// Held until it is dropped. A file that gets replaced cannot carry its own lock, so the lock is on
/// `.NAME.lock` beside it, which is there only meanwhile.
pub struct Lock {
    // Fields drop in order: the lock file is removed while it is still locked.
    _name: Temporary,
    _file: File,
    is_exclusive: bool,
}

impl Lock {
    /// Waits until no one else holds the lock of `path`. It makes any folders above it.
    pub fn acquire(path: &Path) -> Result<Self, Error> {
        let target = resolve(path)?;
        let parts = [".".as_ref(), target.file_name().unwrap_or_default(), ".lock".as_ref()];
        let path = target.with_file_name(OsString::from_iter(parts));
        target.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::at(&target))?;
        Self::wait(&path).map_err(Error::at(&path))
    }

    /// False on a file system that has no locks, where others are not kept out.
    pub fn is_exclusive(&self) -> bool {
        self.is_exclusive
    }

    fn wait(path: &Path) -> io::Result<Self> {
        loop {
            let mut is_exclusive = true;
            let mut held_by_another = None;
            // The file is created and locked in one step, so an interrupt cannot leave it with no owner.
            let taken = Temporary::new(|| {
                let file = File::options().write(true).create(true).truncate(false).open(path)?;
                match file.try_lock() {
                    Ok(()) => {}
                    Err(TryLockError::Error(cause)) if cause.kind() == ErrorKind::Unsupported => {
                        is_exclusive = false
                    }
                    Err(TryLockError::Error(cause)) => return Err(cause),
                    Err(TryLockError::WouldBlock) => {
                        held_by_another = Some(file);
                        return Err(ErrorKind::WouldBlock.into());
                    }
                }
                // The last holder may have removed this file meanwhile. Only a lock on the file that is
                // now at the path counts.
                match Handle::from_path(path) {
                    Ok(current) if current == Handle::from_file(file.try_clone()?)? => {
                        Ok((file, path.to_owned()))
                    }
                    Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cause),
                    _ => Err(ErrorKind::WouldBlock.into()),
                }
            });
            match taken {
                Ok((file, name)) => return Ok(Self { _name: name, _file: file, is_exclusive }),
                Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
                Err(_) => held_by_another.map_or(Ok(()), |file| file.lock())?,
            }
        }
    }
}
