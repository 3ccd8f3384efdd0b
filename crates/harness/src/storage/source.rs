//! Where manifests and tables are read from: a folder, or the program itself.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::error::Error;

#[derive(Clone)]
pub(crate) enum FileSource {
    Folder(PathBuf),
    BuiltIn(&'static [(&'static str, &'static [u8])]),
}

impl From<&Path> for FileSource {
    fn from(folder: &Path) -> Self {
        Self::Folder(folder.to_owned())
    }
}

impl FileSource {
    /// The sorted names of the files with this ending, without it. Files of curves are left out,
    /// and a missing folder counts as empty.
    pub fn names(&self, ending: &str) -> Result<Vec<String>, Error> {
        let files: Vec<String> = match self {
            Self::BuiltIn(files) => files.iter().map(|file| file.0.to_owned()).collect(),
            Self::Folder(folder) => match fs::read_dir(folder) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
                entries => {
                    let entries = entries.and_then(Iterator::collect::<Result<Vec<_>, _>>);
                    let entries = entries.map_err(Error::io(folder))?.into_iter();
                    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
                }
            },
        };
        let names = files.iter().filter_map(|file| file.strip_suffix(ending));
        let mut names: Vec<String> =
            names.filter(|name| !name.ends_with(".curves")).map(String::from).collect();
        names.sort();
        Ok(names)
    }

    /// A file's path, as messages show it.
    pub fn path(&self, file: &str) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(file),
            Self::BuiltIn(_) => file.into(),
        }
    }

    pub fn open(&self, file: &str) -> std::io::Result<Box<dyn Read>> {
        match self {
            Self::Folder(_) => Ok(Box::new(File::open(self.path(file))?)),
            Self::BuiltIn(files) => Ok(Box::new(
                files.iter().find(|entry| entry.0 == file).ok_or(ErrorKind::NotFound)?.1,
            )),
        }
    }

    /// A file's contents, if it is there.
    pub fn read(&self, file: &str) -> Result<Option<Vec<u8>>, Error> {
        let mut bytes = Vec::new();
        match self.open(file).and_then(|mut file| file.read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(|_| Some(bytes)).map_err(Error::io(self.path(file))),
        }
    }

    /// Whether this is the same folder as `other`, after resolving links.
    pub fn is_folder(&self, other: &Path) -> bool {
        let Self::Folder(folder) = self else { return false };
        folder == other
            || folder.canonicalize().is_ok_and(|a| other.canonicalize().is_ok_and(|b| a == b))
    }
}
