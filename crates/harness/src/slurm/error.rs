//! What can go wrong with Slurm's commands.

use std::io::{self, ErrorKind};
use std::process::ExitStatus;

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
    pub(super) fn cannot_run(command: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            ErrorKind::NotFound => Self::NoCommand(command),
            _ => Self::CannotRun { command, cause },
        }
    }
}
