//! Manifest → cells → run → store → check → report. The crate knows no learner and no paper: each
//! kind of experiment comes to it as a [`Study`].

mod bless;
mod cell;
mod check;
mod claims;
mod commands;
mod error;
mod manifest;
mod project;
mod report;
mod results;
mod run;
mod selector;
mod study;
mod sweep;

pub use cell::Cell;
pub use commands::Command;
pub use error::Error;
pub use project::Project;
pub use results::{Group, View, processor};
pub use study::{Curve, Job, Outcome, Study, StudyError};
