//! Manifest → cells → run → store → check → report. The crate knows no learner and no paper: each
//! kind of experiment comes to it as a [`Study`].
//!
//! A module imports only from those above it in this table, which `tests/layers.rs` enforces.
//!
//! | Module | Job |
//! |---|---|
//! | `error`, `observer` | How the others report failures and progress |
//! | `storage` | Reading, writing and hashing files |
//! | `settings` | Lists, ranges and draws, selectors, and the keys of a serde type |
//! | `study` | What a kind of experiment implements, and what it is given |
//! | `manifest` | An experiment's TOML file, its cells, and `--set` |
//! | `results` | Result tables, their regression check, and the verdicts on claims |
//! | `run` | Computing and caching cells, here or on Slurm |
//! | `report` | Figures, summary tables, and the HTML page |
//! | `project` | The operations on a set of experiments: reproduce, report, summarise, check and bless |
//! | `cli` | All argument parsing and printing |

mod cli;
mod error;
mod manifest;
mod observer;
mod project;
mod report;
mod results;
mod run;
mod settings;
mod storage;
mod study;

pub use cli::Command;
pub use error::{Error, SettingError, SlurmError, StudyError};
pub use project::{BuiltIn, Project, Runner};
pub use python_worker;
pub use run::{Launcher, processor};
pub use study::{Cell, Curve, Group, Job, Outcome, PythonCode, Study, View, Worst};
