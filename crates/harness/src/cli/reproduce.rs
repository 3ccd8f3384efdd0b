//! The `reproduce` command.

use std::collections::HashSet;
use std::ffi::OsString;

use super::console::{Console, say};
use super::{Folders, key_and_values, print_checks};
use crate::error::Error;
use crate::manifest::Override;
use crate::observer::Observer;
use crate::project::{FailedCell, RunRequest, Runner};
use crate::results::Verdict;
use crate::run::{DryRun, slurm};

/// The limit on the failed cells that are listed.
const MAX_FAILURES: usize = 20;
/// The limit on the cells that a dry run lists under each reason.
const MAX_EXAMPLES: usize = 3;

/// The arguments of `reproduce`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  reproduce all --quick
  reproduce regression-size --set samples=100..10000:x10 --set lacki.threshold=0.5,1 --only kind=lacki
  reproduce regression-size --set norm=euclidean --name euclidean
  reproduce wingrock-random --set trials=5000 --slurm -- --partition=long --time=2:00:00")]
pub struct Reproduce {
    /// `all`, names from `list`, or paths of manifests
    #[arg(required = true, value_name = "all|NAME|FILE.toml")]
    experiments: Vec<String>,
    /// Run a small subset of the cells (a cell is one method, trial and choice of settings)
    #[arg(long)]
    quick: bool,
    /// Run only the cells with one of these values, as in method=lacki,gp; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_values)]
    only: Vec<(String, Vec<String>)>,
    /// Replace a setting, or one method's as LABEL.KEY, with a value, a list 1,2,5, or a range 1..9,
    /// 0..1:0.1 or 1..1000:x10; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Override>,
    /// Call the table and the figures this, so that they replace none of the experiment's own
    #[arg(long)]
    name: Option<String>,
    /// Cells to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    folders: Folders,
    /// Say which cells would run and why, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Ignore cached results, and compute every cell again
    #[arg(long)]
    fresh: bool,
    /// Compute and cache only shard I of N; a later run without --shard collects the shards
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "On a cluster")]
    shard: Option<(usize, usize)>,
    /// Compute the missing cells in a Slurm job array, and wait for it
    #[arg(long, conflicts_with = "shard", help_heading = "On a cluster")]
    slurm: bool,
    /// Maximum number of tasks in the job array
    #[arg(long, value_name = "N", default_value_t = 100, requires = "slurm", value_parser = clap::value_parser!(u32).range(1..), help_heading = "On a cluster")]
    tasks: u32,
    /// Maximum number of tasks that run at once, as in sbatch's --array=...%N
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..), help_heading = "On a cluster")]
    throttle: Option<u32>,
    /// Options for sbatch
    #[arg(last = true, requires = "slurm", value_name = "SBATCH_OPTION")]
    sbatch: Vec<OsString>,
}

/// Schedulers count from 0 or from 1, so shard 0 is shard N.
fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, of)| part.parse::<u32>().ok().zip(of.parse().ok()));
    let (part, of) = numbers
        .filter(|&(part, of)| part <= of && of > 0)
        .ok_or("expected I/N, with I from 1 to N")?;
    Ok((part.checked_sub(1).unwrap_or(of - 1) as usize, of as usize))
}

impl Reproduce {
    pub(super) fn run(&self, runner: &Runner, console: &Console) -> Result<(), Error> {
        if self.dry_run {
            runner.dry_run(&self.request())?.iter().for_each(print_dry_run);
            return Ok(());
        }
        let summary = runner.reproduce(&self.request(), console)?;
        let checked = match &summary.written[..] {
            [] => Ok(()),
            names => self.report(runner, names, console),
        };
        if summary.failures.is_empty() {
            return checked;
        }
        if let Err(error) = checked
            && !matches!(error, Error::Mismatch)
        {
            console.note(&format!("error: {error}"));
        }
        let mut seen = HashSet::new();
        for failure in summary.failures.iter().take(MAX_FAILURES) {
            // A traceback is shown only once.
            let is_repeat = failure.cause.contains('\n') && !seen.insert(&failure.cause);
            let cause = if is_repeat { "as above" } else { &failure.cause };
            console.note(&self.describe_failure(runner, failure, cause));
        }
        for folder in summary.logs {
            console.note(&format!("The tasks' logs are in {}", folder.display()));
        }
        Err(Error::Failed(summary.failures.len()))
    }

    fn request(&self) -> RunRequest {
        RunRequest {
            experiments: self.experiments.clone(),
            quick: self.quick,
            only: self.only.clone(),
            overrides: self.set.clone(),
            name: self.name.clone(),
            jobs: self.jobs.map(usize::from),
            out: self.folders.out.clone(),
            against: self.folders.against.clone(),
            fresh: self.fresh,
            shard: self.shard,
            slurm: self.slurm.then(|| self.slurm_options()),
        }
    }

    fn slurm_options(&self) -> slurm::Options {
        let mut arguments = self.arguments(&self.experiments, &self.set);
        for (key, values) in &self.only {
            arguments.push(format!("--only={key}={}", values.join(",")).into());
        }
        arguments.extend(self.quick.then(|| "--quick".into()));
        arguments.extend(self.fresh.then(|| "--fresh".into()));
        let max_tasks = self.tasks as usize;
        slurm::Options {
            arguments,
            max_tasks,
            throttle: self.throttle,
            sbatch: self.sbatch.clone(),
        }
    }

    /// The start of a command that runs some experiments into the same folder.
    fn arguments(&self, experiments: &[String], overrides: &[Override]) -> Vec<OsString> {
        let mut out = OsString::from("--out=");
        out.push(&self.folders.out);
        let overrides = overrides.iter().map(|each| format!("--set={}", each.text));
        let words =
            std::iter::once("reproduce".to_owned()).chain(experiments.to_vec()).chain(overrides);
        let name = self.name.iter().map(|name| format!("--name={name}"));
        words.chain(name).map(OsString::from).chain([out]).collect()
    }

    /// A failed cell, its cause, and a command that runs it alone.
    fn describe_failure(&self, runner: &Runner, failure: &FailedCell, cause: &str) -> String {
        let FailedCell { experiment, argument, overrides, cell, .. } = failure;
        let mut words = runner.command();
        words.extend(self.arguments(std::slice::from_ref(argument), overrides));
        words.extend(["--only".into(), format!("cell={}", cell.id).into()]);
        let command = slurm::quoted(words);
        let command = String::from_utf8_lossy(&command);
        format!("{experiment}, {cell} failed: {cause}\n  To run it alone: {command}")
    }

    /// Draws the figures and the page, and prints the claims and the check of these experiments.
    fn report(&self, runner: &Runner, names: &[String], console: &Console) -> Result<(), Error> {
        let out = &self.folders.out;
        let all = runner.read_all(out, |name| names.contains(name), console)?;
        let mut sections = runner.write_report(&all, out, out, self.folders.against.as_deref())?;
        sections.retain(|section| names.contains(&section.results.manifest.name));
        say!("Figures, claims and check: {}", out.join("report.html").display());
        say!("\nClaims (a failed claim is a finding, and does not fail the run)");
        for section in &sections {
            say!("  {}: {}", section.results.manifest.name, section.tally());
            for finding in &section.findings {
                say!("    {:12} {}", finding.verdict, finding.claim.says);
                if finding.verdict == Verdict::NoEvidence || names.len() == 1 {
                    finding.evidence.iter().for_each(|line| say!("    {:12} {line}", ""));
                }
            }
        }
        say!("\nCheck");
        let checked = print_checks(
            sections.iter().map(|section| (&section.results.manifest.name, &section.check)),
        );
        sections.into_iter().flat_map(|section| section.figure_errors).next().map_or(checked, Err)
    }
}

fn print_dry_run(DryRun { experiment, cached, missing }: &DryRun) {
    let count: usize = missing.values().map(Vec::len).sum();
    say!("{experiment}: {count} cells would run, and {cached} are kept");
    for (reason, cells) in missing {
        say!("  {} cells: {reason}", cells.len());
        cells.iter().take(MAX_EXAMPLES).for_each(|cell| say!("    {cell}"));
        if cells.len() > MAX_EXAMPLES {
            say!("    and {} more", cells.len() - MAX_EXAMPLES);
        }
    }
}
