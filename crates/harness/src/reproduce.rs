//! `reproduce`: choose the cells, compute those that are not kept, and write and check the tables.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

use crate::claims::Verdict;
use crate::commands::{Folders, verdict};
use crate::kept::Store;
use crate::overrides::{Applied, Override};
use crate::plan::{Lack, Plan, deal};
use crate::results::{self, Batch};
use crate::selector::{Selection, Selector};
use crate::shelf::Shelf;
use crate::slurm::{Submission, quoted};
use crate::{Error, Runner};

/// Failed cells that are listed.
const MAX_FAILURES: usize = 20;

/// The arguments of `reproduce`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  reproduce all --quick
  reproduce regression-size --set samples=100..10000:x10 --set lacki.threshold=0.5,1 --only kind=lacki
  reproduce wingrock-random --set trials=5000 --slurm -- --partition=long --time=2:00:00")]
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
    /// Replace a setting, or one method's as LABEL.KEY, with a value, a list 1,2,5, or a range 1..9,
    /// 0..1:0.1 or 1..1000:x10; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Override>,
    /// Cells to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    folders: Folders,
    /// Say which cells would run and why, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Compute every cell again, whatever is kept
    #[arg(long)]
    fresh: bool,
    /// Compute and keep only the Ith of N parts; a run without this collects them
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = "On a cluster")]
    shard: Option<(usize, usize)>,
    /// Compute the missing cells in a Slurm job array, and wait for it
    #[arg(long, conflicts_with = "shard", help_heading = "On a cluster")]
    slurm: bool,
    /// The most tasks of that array
    #[arg(long, value_name = "N", default_value_t = 100, requires = "slurm", value_parser = clap::value_parser!(u32).range(1..), help_heading = "On a cluster")]
    tasks: u32,
    /// The most tasks that run at once, as in sbatch's --array=...%N
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..), help_heading = "On a cluster")]
    throttle: Option<u32>,
    /// Options for sbatch
    #[arg(last = true, requires = "slurm", value_name = "SBATCH_OPTION")]
    sbatch: Vec<OsString>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

/// Schedulers count from 0 or from 1, so part 0 is part N.
fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, of)| part.parse::<u32>().ok().zip(of.parse().ok()));
    let (part, of) = numbers
        .filter(|&(part, of)| part <= of && of > 0)
        .ok_or("expected I/N, with I from 1 to N")?;
    Ok((part.checked_sub(1).unwrap_or(of - 1) as usize, of as usize))
}

impl Reproduce {
    pub(crate) fn run(&self, runner: &Runner) -> Result<(), Error> {
        let (mut plans, out) = (self.plans(runner)?, &self.folders.out);
        self.folders.check_against()?;
        self.check_writable(runner, &plans)?;
        let mut store = Store::open(out, self.fresh)?;
        for plan in &mut plans {
            plan.recall(&store, self.dry_run)?;
            plan.validate(&store)?;
        }
        if self.dry_run {
            for plan in &plans {
                let last =
                    runner.read(&out.as_path().into(), &plan.manifest.name).unwrap_or_default();
                plan.explain(last.as_ref().map(|last| &last.manifest), self.fresh);
            }
            return Ok(());
        }
        let logs = self.submit(&mut plans, &mut store)?;
        let names: Vec<String> = plans.iter().map(|plan| plan.manifest.name.clone()).collect();
        let (mut written, mut failures) = (Vec::new(), Vec::new());
        for (mut plan, name) in plans.into_iter().zip(&names) {
            let (start, missing, cells) =
                (Instant::now(), plan.missing().count(), plan.cells.len());
            if self.slurm {
                note!("{name}: {} of {cells} cells collected", cells - missing);
            } else {
                plan.compute(&store, self.jobs.map(usize::from))?;
                note!(
                    "{name}: {missing} cells in {:.1} s, and {} kept from before",
                    start.elapsed().as_secs_f64(),
                    cells - missing
                );
            }
            failures.extend(self.failures(&plan));
            if self.shard.is_none() && plan.missing().count() < cells {
                let (mut harvest, mut batch) = (plan.harvest(), Batch::default());
                harvest.stamp(&plan, out, &runner.commit, &names);
                batch.add_tables(out, name, &harvest.table, &harvest.curves)?;
                batch.write()?;
                harvest.notes.iter().for_each(|text| note!("  {text}"));
                written.push(name);
            }
        }
        let checked = if written.is_empty() { Ok(()) } else { self.conclude(runner, &written) };
        if failures.is_empty() {
            return checked;
        }
        if let Err(error) = checked
            && !matches!(error, Error::Mismatch)
        {
            note!("error: {error}");
        }
        failures.iter().take(MAX_FAILURES).for_each(|failure| note!("{failure}"));
        for folder in logs {
            note!("The tasks' logs are in {}", folder.display());
        }
        Err(Error::Failed(failures.len()))
    }

    fn check_writable(&self, runner: &Runner, plans: &[Plan]) -> Result<(), Error> {
        let Folders { out, against } = &self.folders;
        let mut is_stored = runner.results.is(out)
            || against.as_deref().is_some_and(|against| Shelf::from(against).is(out));
        for plan in plans {
            is_stored |= results::check_replaceable(out, &plan.manifest.name)?;
        }
        if is_stored { Err(Error::Protected(out.clone())) } else { Ok(()) }
    }

    /// With `--slurm`, has the cluster compute what is missing, and returns the folders of its logs.
    fn submit(&self, plans: &mut [Plan], store: &mut Store) -> Result<Vec<PathBuf>, Error> {
        if !self.slurm {
            return Ok(Vec::new());
        }
        let mut arguments = self.arguments(&self.experiments, &self.set);
        arguments
            .extend(self.only.iter().map(|(key, values)| format!("--only={key}={values}").into()));
        let flags = [(self.quick, "--quick"), (self.fresh, "--fresh")];
        arguments.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.into()));
        let submission = Submission {
            arguments,
            out: &self.folders.out,
            tasks: self.tasks as usize,
            throttle: self.throttle,
            jobs: self.jobs,
            options: &self.sbatch,
        };
        submission.run(plans, store)
    }

    /// The start of a command that runs some experiments into the same folder.
    fn arguments(&self, experiments: &[String], overrides: &[Override]) -> Vec<OsString> {
        let mut out = OsString::from("--out=");
        out.push(&self.folders.out);
        let overrides = overrides.iter().map(|each| format!("--set={}", each.text));
        let words =
            std::iter::once("reproduce".to_owned()).chain(experiments.to_vec()).chain(overrides);
        words.map(OsString::from).chain([out]).collect()
    }

    /// Each cell without a result, with its cause and a command that runs it alone.
    fn failures(&self, plan: &Plan) -> Vec<String> {
        let program = std::env::args_os().next().unwrap_or_default();
        let start =
            [vec![program], self.arguments(std::slice::from_ref(&plan.argument), &plan.overrides)]
                .concat();
        let describe = |(_, cell, lack): (usize, &crate::Cell, &Lack)| {
            let cause =
                if let Lack::Failed(cause) = lack { cause } else { "its task did not finish" };
            let command = quoted(
                start.iter().cloned().chain(["--only".into(), format!("cell={}", cell.id).into()]),
            );
            format!(
                "{}, {cell} failed: {cause}\n  To run it alone: {}",
                plan.manifest.name,
                String::from_utf8_lossy(&command)
            )
        };
        plan.missing().map(describe).collect()
    }

    /// Draws the figures and the page, and prints the claims and the check of these experiments.
    fn conclude(&self, runner: &Runner, names: &[&String]) -> Result<(), Error> {
        let out = &self.folders.out;
        let all = runner.read_all(out, |name| names.contains(&name))?;
        let mut sections = runner.report(&all, out, out, self.folders.against.as_deref())?;
        sections.retain(|section| names.contains(&&section.results.manifest.name));
        say!("Figures, claims and check: {}", out.join("report.html").display());
        say!("\nClaims (a failed claim is a finding, and does not fail the run)");
        for section in &sections {
            say!("  {}: {}", section.results.manifest.name, section.tally());
            for finding in &section.findings {
                say!("    {:12} {}", finding.verdict, finding.claim.says);
                if finding.verdict == Verdict::NoEvidence {
                    finding.evidence.iter().for_each(|line| say!("    {:12} {line}", ""));
                }
            }
        }
        say!("\nCheck");
        verdict(
            sections.iter().map(|section| (section.results.manifest.name.as_str(), &section.check)),
        )
    }

    fn plans(&self, runner: &Runner) -> Result<Vec<Plan>, Error> {
        let (only, mut plans) = (Selector::from_arguments(&self.only), Vec::<Plan>::new());
        let mut refusals = Vec::new();
        let mut unused: Vec<&Override> = self.set.iter().collect();
        for argument in &self.experiments {
            let is_all = argument == "all";
            for manifest in
                if is_all { runner.all_manifests()? } else { vec![runner.manifest(argument)?] }
            {
                manifest.check_effects()?;
                let (manifest, Applied { overrides, ineffective }) =
                    manifest.overridden(&self.set)?;
                refusals.extend(ineffective);
                unused.retain(|each| overrides.iter().all(|used| used.text != each.text));
                match plans.iter().find(|other| other.manifest.name == manifest.name) {
                    Some(other) if other.manifest.text != manifest.text => {
                        return Err(Error::SameName(manifest.name));
                    }
                    None if only.0.keys().all(|key| manifest.sets(key)) => {
                        let quick = if self.quick { manifest.quick() } else { Selector::default() };
                        let argument = if is_all { &manifest.name } else { argument }.clone();
                        plans.push(Plan::new(
                            (argument, overrides),
                            manifest,
                            Selection { quick, only: only.clone() },
                        ));
                    }
                    _ => {}
                }
            }
        }
        if let Some(each) = unused.first() {
            return Err(match refusals.into_iter().find(|refusal| refusal.0 == each.text) {
                Some((text, cause)) => Error::IneffectiveOverride { text, cause },
                None => Error::NoSuchSetting(each.text.clone()),
            });
        }
        self.check_only(&plans)?;
        if let Some((shard, shards)) = self.shard {
            for (dealt, plan) in deal(&plans, shards).into_iter().zip(&mut plans) {
                let mut dealt = dealt.into_iter();
                plan.cells.retain(|_| dealt.next() == Some(shard));
            }
        }
        plans.retain(|plan| !plan.cells.is_empty());
        Ok(plans)
    }

    /// Refuses a value of `--only` that no cell has.
    fn check_only(&self, plans: &[Plan]) -> Result<(), Error> {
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
        Ok(())
    }
}
