use std::path::PathBuf;

use crate::{SlurmError, StudyError};

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{file}, line {line}: {message}")]
    Manifest { file: String, line: usize, message: String },
    #[error("{file} with --set: {message}")]
    Override { file: String, message: String },
    #[error("--set {0}: no experiment or method here takes this setting")]
    NoSuchSetting(String),
    #[error("--set {text}: {cause}")]
    IneffectiveOverride { text: String, cause: base::check::NoEffect },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Table(#[from] tables::Error),
    #[error("{experiment}, {cell}: {cause}")]
    Cell { experiment: String, cell: String, cause: StudyError },
    #[error("figure {figure}: {cause}")]
    Figure { figure: String, cause: StudyError },
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("there is no experiment {name:?}; there are: {}", known.join(", "))]
    NoExperiment { name: String, known: Vec<String> },
    #[error("two different experiments or figures are called {0:?}")]
    SameName(String),
    #[error("--only {0} matches no cell")]
    NothingSelected(String),
    #[error("{} holds no results; `reproduce` makes them", .0.display())]
    NoResults(PathBuf),
    #[error("{} is not a result table", .0.display())]
    NotResults(PathBuf),
    #[error("{} holds stored results, which only `bless` writes; choose another --out", .0.display())]
    Protected(PathBuf),
    #[error("cannot bless {name}: {reason}")]
    Unblessable { name: String, reason: &'static str },
    #[error("{0} cells have no result; the others are kept, so a repeat runs only these")]
    Failed(usize),
    #[error("Slurm: {0}")]
    Slurm(#[from] SlurmError),
    #[error("the stored results are built in; give --into DIR")]
    BuiltIn,
    #[error("the run differs from the stored results; if that is intended, `bless` a full run")]
    Mismatch,
    #[error("the run is older than the files that it was made from; `reproduce` it again")]
    Stale,
}

impl Error {
    /// The lines of a manifest that `--set` rewrote are not the user's.
    pub(crate) fn after_overrides(self) -> Self {
        match self {
            Self::Manifest { file, message, .. } => Self::Override { file, message },
            other => other,
        }
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<files::Error> for Error {
    fn from(files::Error { path, cause }: files::Error) -> Self {
        Self::Io { path, cause }
    }
}

/// A fault in a manifest, at a byte offset.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Fault {
    pub at: usize,
    pub message: String,
}

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}
