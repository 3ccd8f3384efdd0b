//! The crate's errors.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitStatus;

/// Any failure of a study.
pub type StudyError = Box<dyn std::error::Error + Send + Sync>;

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
    Io { path: PathBuf, cause: io::Error },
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
    #[error("{} holds no run called {name:?}; it has: {}", folder.display(), known.join(", "))]
    NoRun { folder: PathBuf, name: String, known: Vec<String> },
    #[error("{experiment} has no numeric measure `{measure}`; it has: {}", known.join(", "))]
    NoMeasure { experiment: String, measure: String, known: Vec<String> },
    #[error("--across {key}: that is not among the settings that vary, which are [{}]", known.join(", "))]
    NotSwept { key: String, known: Vec<String> },
    #[error(
        "{} and {} have no run with the same name, methods and settings; to compare runs of different names, give their two .parquet files",
        .0[0].display(),
        .0[1].display()
    )]
    NothingInCommon([PathBuf; 2]),
    #[error("{} has changed since the run; `reproduce` it again", .0.display())]
    Outdated(PathBuf),
    #[error("--name {name}: {reason}")]
    Name { name: String, reason: &'static str },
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
    /// Drops the line number, which after `--set` refers to rewritten text that the user never
    /// sees.
    pub(crate) fn after_overrides(self) -> Self {
        match self {
            Self::Manifest { file, message, .. } => Self::Override { file, message },
            other => other,
        }
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}

impl From<files::Error> for Error {
    fn from(files::Error { path, cause }: files::Error) -> Self {
        Self::Io { path, cause }
    }
}

/// An error at a byte offset of a manifest.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct LocatedError {
    pub offset: usize,
    pub message: String,
}

impl LocatedError {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

/// A study's error about one setting. It is reported at that setting's line of the manifest.
///
/// The errors of `base::check` carry their key already, and need no wrapping.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct SettingError {
    key: Option<&'static str>,
    cause: StudyError,
}

impl SettingError {
    /// The key may be `None`, so that another error's optional key can be passed on as it is.
    pub fn new(key: impl Into<Option<&'static str>>, cause: impl Into<StudyError>) -> Self {
        Self { key: key.into(), cause: cause.into() }
    }

    /// The key that an error carries, if it is of this type or from `base::check`.
    pub(crate) fn key_of(error: &StudyError) -> Option<&'static str> {
        if let Some(Self { key, cause }) = error.downcast_ref() {
            return key.or_else(|| Self::key_of(cause));
        }
        let no_effect = error.downcast_ref::<base::check::NoEffect>().map(|cause| cause.name);
        no_effect.or_else(|| error.downcast_ref::<base::InputError>()?.setting())
    }
}

/// Why a run on a cluster failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SlurmError {
    #[error("--slurm makes the array itself; shape it with --tasks and --throttle")]
    ArrayOption,
    #[error("there is no `{0}` on the PATH")]
    NoCommand(&'static str),
    #[error("cannot run `{command}`: {cause}")]
    CannotRun { command: &'static str, cause: io::Error },
    #[error("`sbatch` ended with {0}")]
    Refused(ExitStatus),
    #[error("the limits of the account or the QOS leave no room for even one task:\n{0}")]
    NoRoom(String),
    #[error("cannot read the queue; any job goes on, and a repeat collects it:\n{0}")]
    NoQueue(String),
}

impl SlurmError {
    pub(crate) fn cannot_run(command: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            ErrorKind::NotFound => Self::NoCommand(command),
            _ => Self::CannotRun { command, cause },
        }
    }
}
