//! The runner's commands: their arguments, and what they print.

mod console;
mod reproduce;
mod summarise;

use std::path::PathBuf;

use crate::error::Error;
use crate::project::Runner;
use crate::results::Check;
use console::{Console, say};
use reproduce::Reproduce;
use summarise::{Compare, Summarise};

/// What the runner can be asked to do.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the experiments, with their sizes and figures
    List,
    /// Run experiments, draw their figures, and check them against the stored results
    Reproduce(Box<Reproduce>),
    /// Draw the figures and report.html again from tables, without running anything
    Report {
        /// The folder of tables
        #[arg(long, value_name = "DIR", default_value = "out")]
        from: PathBuf,
        /// Where to write [default: the folder of tables, or `out` for the stored results]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Summarise a run by method, with confidence intervals, as Markdown, CSV or LaTeX
    Table(Summarise),
    /// Show two runs side by side, with the ratios of their paired trials
    Diff(Compare),
    /// Compare a run with the stored results
    Check {
        /// Experiments [default: all that were run]
        names: Vec<String>,
        /// The folders to compare
        #[command(flatten)]
        folders: Folders,
    },
    /// Save a complete run as the stored results that `check` compares with
    Bless {
        /// Experiments to store even if only their timings differ [default: all that differ]
        names: Vec<String>,
        /// The folder of the run
        #[arg(long, value_name = "DIR", default_value = "out")]
        out: PathBuf,
        /// Store it here, and not with the project's results
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
}

/// A run, and what it is checked against.
#[derive(clap::Args)]
pub struct Folders {
    /// The folder of the run
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// Compare with the tables in this folder, and not with the project's results
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
}

impl Command {
    /// Carries the command out. A difference from the stored results is [`Error::Mismatch`].
    pub fn run(self, project: impl Into<Runner>) -> Result<(), Error> {
        let runner = project.into();
        let console = Console::default();
        match self {
            Self::List => {
                for manifest in runner.all_manifests()? {
                    let cells = manifest.cell_count();
                    say!("{:22} {cells:>5} cells  {}", manifest.name, manifest.document.title);
                    say!("{:36}{}", "", manifest.figure_names().join(", "));
                }
            }
            Self::Reproduce(arguments) => arguments.run(&runner, &console)?,
            Self::Report { from, out } => {
                say!("{}", runner.report(&from, out, &console)?.join("report.html").display());
            }
            Self::Table(arguments) => arguments.run(&runner, &console)?,
            Self::Diff(arguments) => arguments.run(&runner, &console)?,
            Self::Check { names, folders: Folders { out, against } } => {
                let checks = runner.check(&names, &out, against.as_deref(), &console)?;
                checks.not_run.iter().for_each(|name| say!("  {name}: not run"));
                print_checks(checks.by_experiment.iter().map(|(name, check)| (name, check)))?;
            }
            Self::Bless { names, out, into } => {
                for (name, is_changed) in runner.bless(&names, &out, into.as_deref(), &console)? {
                    say!("{name}: {}", if is_changed { "stored" } else { "unchanged" });
                }
            }
        }
        Ok(())
    }
}

fn key_and_values(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.split(',').map(String::from).collect()))
}

/// Prints the checks, and fails unless all pass.
fn print_checks<'a>(checks: impl Iterator<Item = (&'a String, &'a Check)>) -> Result<(), Error> {
    let mut passes = true;
    let mut is_stale = false;
    for (name, check) in checks {
        say!("  {name}: {}", check.summary());
        check.details().for_each(|line| say!("    {name}, {line}"));
        passes &= check.passes();
        is_stale |= check.is_stale();
    }
    say!("  The tolerances are those that were stored with the results.");
    match (passes, is_stale) {
        (true, _) => Ok(()),
        (_, true) => Err(Error::Stale),
        _ => Err(Error::Mismatch),
    }
}
