//! Manifest → cells → run → store → check → report. The crate knows no learner and no paper: each
//! kind of experiment comes to it as a [`Study`].

/// Prints a line of results. A reader that has gone, such as `head`, is no reason to stop.
macro_rules! say {
    ($($text:tt)*) => {{ crate::print(std::io::stdout(), format!($($text)*)) }};
}

/// As `say`, for messages and progress.
macro_rules! note {
    ($($text:tt)*) => {{ crate::print(std::io::stderr(), format!($($text)*)) }};
}

fn print(mut stream: impl std::io::Write, line: String) {
    let _ = writeln!(stream, "{}", tables::printable(&line));
}

mod bless;
mod cell;
mod check;
mod claims;
mod commands;
mod error;
mod explain;
mod fingerprint;
mod kept;
mod manifest;
mod origin;
mod overrides;
mod plan;
mod project;
mod report;
mod reproduce;
mod results;
mod run;
mod selector;
mod shelf;
mod slurm;
mod study;
mod sweep;
mod tolerance;
mod view;

pub use cell::Cell;
pub use commands::Command;
pub use error::Error;
pub use project::{BuiltIn, Project, Runner};
pub use results::processor;
pub use slurm::SlurmError;
pub use study::{Curve, Job, Outcome, Study, StudyError, Worst};
pub use view::{Group, View};
