//! A set of manifests, stored results and studies, and the operations on them.

mod bless;
mod check;
mod report;
mod reproduce;
mod select;
mod summarise;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::manifest::Manifest;
use crate::observer::Observer;
use crate::results::Results;
use crate::run::Launcher;
use crate::storage::FileSource;
use crate::study::Study;
pub(crate) use reproduce::{FailedCell, RunRequest};

/// The largest manifest, in bytes.
const MAX_BYTES: u64 = 1 << 20;

/// What the commands work on.
#[derive(Clone)]
pub struct Project {
    /// The folder of manifests.
    pub experiments: PathBuf,
    /// The folder of stored results.
    pub results: PathBuf,
    /// The kinds of experiment.
    pub studies: &'static [&'static dyn Study],
    /// The revision of the code, for the tables' metadata.
    pub commit: String,
}

/// As [`Project`], for a program that holds its manifests and stored tables.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    /// The name and the contents of each `.toml` and `.parquet` file.
    pub files: &'static [(&'static str, &'static [u8])],
    /// The kinds of experiment.
    pub studies: &'static [&'static dyn Study],
    /// The revision of the code, for the tables' metadata.
    pub commit: &'static str,
}

/// A [`Project`] or a [`BuiltIn`].
pub struct Runner {
    experiments: FileSource,
    results: FileSource,
    studies: &'static [&'static dyn Study],
    commit: String,
    launcher: Option<Launcher>,
}

impl From<&Project> for Runner {
    fn from(project: &Project) -> Self {
        let Project { experiments, results, studies, commit } = project.clone();
        Self {
            experiments: FileSource::Folder(experiments),
            results: FileSource::Folder(results),
            studies,
            commit,
            launcher: None,
        }
    }
}

impl From<BuiltIn> for Runner {
    fn from(BuiltIn { files, studies, commit }: BuiltIn) -> Self {
        Self {
            experiments: FileSource::BuiltIn(files),
            results: FileSource::BuiltIn(files),
            studies,
            commit: commit.into(),
            launcher: None,
        }
    }
}

impl Runner {
    /// For a program that is not an executable of its own.
    #[must_use]
    pub fn started_by(self, launcher: Option<Launcher>) -> Self {
        Self { launcher, ..self }
    }

    /// The words that start this program.
    pub(crate) fn command(&self) -> Vec<OsString> {
        let own = || std::env::args_os().take(1).collect();
        self.launcher.as_ref().map_or_else(own, |launcher| launcher.command.clone())
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        self.experiments.names(".toml")
    }

    /// An experiment of the project by its name, or any other by the path of its manifest.
    fn manifest(&self, name: &str) -> Result<Manifest, Error> {
        let known = self.names()?;
        let file = format!("{name}.toml");
        let (path, source) = match name {
            _ if known.iter().any(|known| known == name) => {
                (self.experiments.path(&file), self.experiments.open(&file))
            }
            _ if name.to_lowercase().ends_with(".toml") => {
                (name.into(), File::open(name).map(|file| Box::new(file) as _))
            }
            _ => return Err(Error::NoExperiment { name: name.to_owned(), known }),
        };
        let mut text = String::new();
        let read = |file| tables::decoded(file).take(MAX_BYTES + 1).read_to_string(&mut text);
        if source.and_then(read).map_err(Error::io(&path))? as u64 > MAX_BYTES {
            let message = "a manifest may be at most 1 MiB".into();
            return Err(Error::Manifest { file: name.into(), line: 1, message });
        }
        Manifest::parse(&path, &format!("{}\n", text.trim_end()), self.studies)
    }

    pub(crate) fn all_manifests(&self) -> Result<Vec<Manifest>, Error> {
        let mut manifests =
            self.names()?.iter().map(|name| self.manifest(name)).collect::<Result<Vec<_>, _>>()?;
        manifests.sort_by_cached_key(Manifest::sort_key);
        Ok(manifests)
    }

    fn read(&self, source: &FileSource, name: &str) -> Result<Option<Results>, Error> {
        Results::read(source, name, self.studies)
    }

    /// Every result table in a folder. Other Parquet files are skipped, and so is a
    /// damaged one that is not `needed`.
    pub(crate) fn read_all(
        &self,
        folder: &Path,
        needed: impl Fn(&String) -> bool,
        observer: &dyn Observer,
    ) -> Result<Vec<Results>, Error> {
        let mut all = Vec::new();
        let source = FileSource::from(folder);
        for name in source.names(".parquet")? {
            match self.read(&source, &name) {
                Err(Error::NotResults(_)) => {}
                Err(cause) if !needed(&name) => observer.note(&format!("passed over: {cause}")),
                results => all.extend(results?),
            }
        }
        all.sort_by_cached_key(|results| results.manifest.sort_key());
        if all.is_empty() { Err(Error::NoResults(folder.to_owned())) } else { Ok(all) }
    }

    /// Whether a run is of a user's own manifest, and not of one of the project's.
    fn is_external(&self, results: &Results) -> Result<bool, Error> {
        Ok(!self.names()?.contains(&results.manifest.name))
    }
}
