//! Writing files so that nothing is lost: atomic replacement, a lock for each file, and no temporary
//! file left after an interrupt.

mod interrupt;
mod lock;
mod replace;
mod streams;

use std::io;
use std::path::{Path, PathBuf};

pub use interrupt::{clean_up_on_interrupt, ignore_interrupts};
pub use lock::Lock;
pub use replace::{replace, start_of, write_atomically, write_together};
pub use streams::{is_same_file, is_stream};

/// A file could not be read, written or locked.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[allow(missing_docs)]
pub struct Error {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

/// The absolute path of the file that `path` names, through any links. The file need not exist.
fn resolve(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::at(path))
}
