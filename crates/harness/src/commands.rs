//! The runner's commands. Results go to standard output, and progress to standard error.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indexmap::IndexSet;

use crate::check::Check;
use crate::manifest::Manifest;
use crate::project::same_place;
use crate::results::{self, COMPANIONS, Results, names_in};
use crate::run::Plan;
use crate::selector::{Selection, Selector};
use crate::{Error, Project};

/// Prints a line of results. A reader that has gone, such as `head`, is no reason to stop.
macro_rules! say {
    ($($text:tt)*) => {{ let _ = writeln!(std::io::stdout(), $($text)*); }};
}

/// What the runner can be asked to do.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the experiments, with their sizes and figures
    List,
    /// Run experiments, draw their figures, and check them against the stored results
    Reproduce(Reproduce),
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

/// The arguments of `reproduce`.
#[derive(clap::Args)]
pub struct Reproduce {
    /// `all`, names from `list`, or paths of manifests
    #[arg(required = true, value_name = "all|NAME|FILE.toml")]
    experiments: Vec<String>,
    /// Run a subset of the same cells
    #[arg(long)]
    quick: bool,
    /// Run only the cells with one of these values, as in method=lacki,gp; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    only: Vec<(String, String)>,
    /// Cells to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    folders: Folders,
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

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

impl Command {
    /// Carries the command out. A difference from the stored results is [`Error::Mismatch`].
    pub fn run(self, project: &Project) -> Result<(), Error> {
        match self {
            Self::List => list(project),
            Self::Reproduce(arguments) => arguments.run(project),
            Self::Report { from, out } => report(project, &from, out),
            Self::Check { names, folders } => check(project, names, &folders),
            Self::Bless { names, out, into } => {
                bless(project, &names, &out, into.as_ref().unwrap_or(&project.results))
            }
        }
    }
}

fn all_manifests(project: &Project) -> Result<Vec<Manifest>, Error> {
    let mut manifests = project
        .names()?
        .iter()
        .map(|name| project.manifest(name))
        .collect::<Result<Vec<_>, _>>()?;
    manifests.sort_by_cached_key(Manifest::order);
    Ok(manifests)
}

fn list(project: &Project) -> Result<(), Error> {
    for manifest in all_manifests(project)? {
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
    fn against<'a>(&'a self, project: &'a Project) -> Result<&'a Path, Error> {
        match &self.against {
            Some(folder) if names_in(folder, ".parquet")?.is_empty() => {
                Err(Error::NoResults(folder.clone()))
            }
            folder => Ok(folder.as_ref().unwrap_or(&project.results)),
        }
    }
}

fn check_writable(out: &Path, stored: [&Path; 2]) -> Result<(), Error> {
    if stored.iter().any(|stored| same_place(out, stored)) {
        return Err(Error::Protected(out.to_owned()));
    }
    std::fs::create_dir_all(out).map_err(Error::io(out))
}

impl Reproduce {
    fn run(&self, project: &Project) -> Result<(), Error> {
        let (out, against, plans) =
            (&self.folders.out, self.folders.against(project)?, self.plans(project)?);
        let names: Vec<String> = plans.iter().map(|plan| plan.manifest.name.clone()).collect();
        check_writable(out, [&project.results, against])?;
        names.iter().try_for_each(|name| results::check_replaceable(out, name))?;
        for (plan, name) in plans.iter().zip(&names) {
            let start = Instant::now();
            let mut harvest = plan.run(self.jobs.map(usize::from))?;
            harvest.stamp(plan, &project.commit, &names);
            results::write(out, name, &harvest.table, &harvest.curves)?;
            eprintln!(
                "{name}: {} cells in {:.1} s",
                plan.cells.len(),
                start.elapsed().as_secs_f64()
            );
            harvest.notes.iter().for_each(|note| eprintln!("  {note}"));
        }

        let all = project.read_all(out)?;
        let mut sections = project.report(&all, out, out, against)?;
        sections.retain(|section| names.contains(&section.results.manifest.name));
        say!("Figures, claims and check: {}", out.join("report.html").display());
        say!("\nClaims (a failed claim is a finding, and does not fail the run)");
        for section in &sections {
            say!("  {}: {}", section.results.manifest.name, section.tally());
            section
                .findings
                .iter()
                .for_each(|finding| say!("    {:12} {}", finding.verdict, finding.claim.says));
        }
        say!("\nCheck");
        verdict(
            sections.iter().map(|section| (section.results.manifest.name.as_str(), &section.check)),
        )
    }

    fn plans(&self, project: &Project) -> Result<Vec<Plan>, Error> {
        let mut manifests: Vec<Manifest> = Vec::new();
        for name in &self.experiments {
            for manifest in
                if name == "all" { all_manifests(project)? } else { vec![project.manifest(name)?] }
            {
                match manifests.iter().find(|other| other.name == manifest.name) {
                    Some(other) if other.text != manifest.text => {
                        return Err(Error::SameName(manifest.name));
                    }
                    Some(_) => {}
                    None => manifests.push(manifest),
                }
            }
        }
        let only = Selector::from_arguments(&self.only);
        manifests.retain(|manifest| only.0.keys().all(|key| manifest.sets(key)));
        let plan = |manifest: Manifest| {
            let quick = if self.quick { manifest.quick() } else { Selector::default() };
            Plan::new(manifest, Selection { quick, only: only.clone() })
        };
        let mut plans = manifests.into_iter().map(plan).collect::<Result<Vec<_>, _>>()?;
        plans.retain(|plan| !plan.cells.is_empty());
        for (key, value) in self
            .only
            .iter()
            .flat_map(|(key, values)| values.split(',').map(move |value| (key, value)))
        {
            let one = Selector::from_arguments(&[(key.clone(), value.to_owned())]);
            let mut cells = plans.iter().flat_map(|plan| &plan.cells);
            if !cells
                .any(|cell| cell.column(key).is_some() && one.passes(|column| cell.column(column)))
            {
                return Err(Error::NothingSelected(format!("{key}={value}")));
            }
        }
        Ok(plans)
    }
}

fn verdict<'a>(checks: impl Iterator<Item = (&'a str, &'a Check)>) -> Result<(), Error> {
    let mut passes = true;
    for (name, check) in checks {
        say!("  {name}: {}", check.summary());
        check.details().for_each(|line| say!("    {name}, {line}"));
        passes &= check.passes();
    }
    if passes { Ok(()) } else { Err(Error::Mismatch) }
}

fn report(project: &Project, from: &Path, out: Option<PathBuf>) -> Result<(), Error> {
    let all = project.read_all(from)?;
    let out = out.unwrap_or_else(|| {
        if same_place(from, &project.results) { "out".into() } else { from.into() }
    });
    check_writable(&out, [&project.results; 2])?;
    project.report(&all, from, &out, &project.results)?;
    say!("{}", out.join("report.html").display());
    Ok(())
}

fn check(project: &Project, names: Vec<String>, folders: &Folders) -> Result<(), Error> {
    let (against, mut names) = (folders.against(project)?, IndexSet::<String>::from_iter(names));
    let all = project.read_all(&folders.out)?;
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
        for name in names_in(against, ".parquet")?.into_iter().filter(|name| !names.contains(name))
        {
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

fn bless(project: &Project, names: &[String], out: &Path, into: &Path) -> Result<(), Error> {
    let mut runs: Vec<Results> = project.read_all(out)?;
    let known: Vec<String> = runs.iter().map(|run| run.manifest.name.clone()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(Error::NoExperiment { name: name.clone(), known });
    }
    runs.retain(|run| names.is_empty() || names.contains(&run.manifest.name));
    for run in runs.into_iter().map(|run| project.vet(run, into)).collect::<Result<Vec<_>, _>>()? {
        let name = run.manifest.name.clone();
        let changed = project.bless(run, out, into, !names.is_empty())?;
        say!("{name}: {}", if changed { "stored" } else { "unchanged" });
    }
    Ok(())
}
