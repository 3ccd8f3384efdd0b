//! Paths that stand for an open stream, such as `/dev/stdout`.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use same_file::Handle;

/// Linux follows no more links than this.
const MAX_LINKS: usize = 40;

/// Whether a path names a device, a pipe or an open file descriptor. These are written to, and never
/// replaced.
pub fn is_stream(path: &Path) -> bool {
    let follow = |link: &std::path::PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let is_descriptor = |path: std::path::PathBuf| {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| folder == Path::new("/dev/fd") || folder.starts_with("/proc"))
    };
    fs::metadata(path).is_ok_and(|file| !file.is_file())
        || std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).any(is_descriptor)
}

/// Opens a stream to write after what it already holds.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    // Opened anew, a file that the shell has redirected would have a position of its own.
    let named = plain_file(path);
    let mut standard = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
    match standard.find(|stream| named.as_ref() == Some(stream)) {
        Some(stream) => stream.as_file().try_clone(),
        None => File::options().append(true).open(path),
    }
}

/// Opening a pipe would wait for its other end.
fn plain_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Whether a command would write to the plain file that it reads, under any name. `None` stands for
/// standard input or output.
pub fn is_same_file(input: Option<&Path>, output: Option<&Path>) -> bool {
    let input = input.map_or_else(|| Handle::stdin().ok(), plain_file);
    let output = output.map_or_else(|| Handle::stdout().ok(), plain_file);
    input == output
        && input.is_some_and(|file| file.as_file().metadata().is_ok_and(|m| m.is_file()))
}
