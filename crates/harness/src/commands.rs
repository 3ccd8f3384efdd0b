//! The runner's commands. Results go to standard output, and progress to standard error.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::check::Check;
use crate::reproduce::Reproduce;
use crate::results::{Batch, COMPANIONS, Results};
use crate::shelf::Shelf;
use crate::{Error, Runner};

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
    /// Compare a run with the stored results
    Check {
        /// Experiments [default: all that were run]
        names: Vec<String>,
        /// The folders to compare
        #[command(flatten)]
        folders: Folders,
    },
    /// Make a complete run the stored result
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
    pub(crate) out: PathBuf,
    /// Compare with the tables in this folder, and not with the project's results
    #[arg(long, value_name = "DIR")]
    pub(crate) against: Option<PathBuf>,
}

impl Command {
    /// Carries the command out. A difference from the stored results is [`Error::Mismatch`].
    pub fn run(self, project: impl Into<Runner>) -> Result<(), Error> {
        let project = &project.into();
        match self {
            Self::List => list(project),
            Self::Reproduce(arguments) => arguments.run(project),
            Self::Report { from, out } => report(project, &from, out),
            Self::Check { names, folders } => check(project, names, &folders),
            Self::Bless { names, out, into } => match (&into, &project.results) {
                (Some(into), _) | (None, Shelf::Folder(into)) => bless(project, &names, &out, into),
                _ => Err(Error::BuiltIn),
            },
        }
    }
}

fn list(project: &Runner) -> Result<(), Error> {
    for manifest in project.all_manifests()? {
        say!(
            "{:22} {:>5} cells  {}",
            manifest.name,
            manifest.cell_count(),
            manifest.document.title
        );
        say!("{:36}{}", "", manifest.figure_names().join(", "));
    }
    Ok(())
}

impl Folders {
    pub(crate) fn check_against(&self) -> Result<(), Error> {
        match self.against.as_deref() {
            Some(folder) if Shelf::from(folder).names(".parquet")?.is_empty() => {
                Err(Error::NoResults(folder.to_owned()))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn verdict<'a>(checks: impl Iterator<Item = (&'a str, &'a Check)>) -> Result<(), Error> {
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

fn report(project: &Runner, from: &Path, out: Option<PathBuf>) -> Result<(), Error> {
    let all = project.read_all(from, |_| true)?;
    // A program with built-in results knows a checkout's only by their having been blessed.
    let is_blessed = || all.iter().all(|results| !results.table.metadata.contains_key(COMPANIONS));
    let is_stored =
        project.results.is(from) || (matches!(project.results, Shelf::BuiltIn(_)) && is_blessed());
    let out = out.unwrap_or_else(|| if is_stored { "out".into() } else { from.into() });
    if project.results.is(&out) {
        return Err(Error::Protected(out));
    }
    project.report(&all, from, &out, None)?;
    say!("{}", out.join("report.html").display());
    Ok(())
}

fn check(project: &Runner, names: Vec<String>, folders: &Folders) -> Result<(), Error> {
    folders.check_against()?;
    let (against, mut names) = (folders.against.as_deref(), IndexSet::<String>::from_iter(names));
    let all = project.read_all(&folders.out, |_| true)?;
    if names.is_empty() {
        // A table that was run with one of these, and is not there, was lost or never finished.
        let companions = all
            .iter()
            .filter_map(|run| run.table.metadata.get(COMPANIONS))
            .flat_map(|list| list.lines());
        names = all
            .iter()
            .map(|run| run.manifest.name.as_str())
            .chain(companions)
            .map(String::from)
            .collect();
        let stored = against.map_or_else(|| project.results.clone(), Shelf::from);
        for name in stored.names(".parquet")?.into_iter().filter(|name| !names.contains(name)) {
            say!("  {name}: not run");
        }
    }
    let check = |name: &String| match all.iter().find(|run| run.manifest.name == *name) {
        Some(run) => project.check(run, against),
        None => Ok(Check::absent()),
    };
    let checks = names.iter().map(check).collect::<Result<Vec<_>, _>>()?;
    verdict(names.iter().map(String::as_str).zip(&checks))
}

fn bless(project: &Runner, names: &[String], out: &Path, into: &Path) -> Result<(), Error> {
    let mut runs: Vec<Results> = project.read_all(out, |_| true)?;
    let known: Vec<String> = runs.iter().map(|run| run.manifest.name.clone()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(Error::NoExperiment { name: name.clone(), known });
    }
    runs.retain(|run| names.is_empty() || names.contains(&run.manifest.name));
    let (mut batch, mut lines) = (Batch::default(), Vec::new());
    for run in runs.into_iter().map(|run| project.vet(run, into)).collect::<Result<Vec<_>, _>>()? {
        let name = run.manifest.name.clone();
        let changed = project.bless(run, out, into, !names.is_empty(), &mut batch)?;
        lines.push(format!("{name}: {}", if changed { "stored" } else { "unchanged" }));
    }
    batch.write()?;
    say!("{}", lines.join("\n"));
    Ok(())
}
