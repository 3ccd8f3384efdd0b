//! Running experiments: compute the cells that are not cached, and write the tables.

use std::path::PathBuf;
use std::time::Instant;

use super::Runner;
use super::check::require_tables;
use crate::error::Error;
use crate::manifest::Override;
use crate::observer::Observer;
use crate::results;
use crate::run::slurm::{self, Submission};
use crate::run::{Cache, DryRun, MissReason, Plan};
use crate::storage::FileSource;
use crate::study::Cell;

/// What to run, and how.
pub(crate) struct RunRequest {
    /// `all`, names of the project's experiments, or paths of manifests.
    pub experiments: Vec<String>,
    pub quick: bool,
    /// Columns, each with the values that a cell may have there.
    pub only: Vec<(String, Vec<String>)>,
    pub overrides: Vec<Override>,
    /// The name of the run, in place of its experiment's.
    pub name: Option<String>,
    /// Cells at once. By default there is one for each core.
    pub jobs: Option<usize>,
    pub out: PathBuf,
    /// A folder of stored results, in place of the project's.
    pub against: Option<PathBuf>,
    /// Ignore the cache.
    pub fresh: bool,
    /// An index from 0 and a count. Only that shard is computed, and no table is written.
    pub shard: Option<(usize, usize)>,
    pub slurm: Option<slurm::Options>,
}

#[derive(Default)]
pub(crate) struct RunSummary {
    /// The experiments whose tables were written.
    pub written: Vec<String>,
    pub failures: Vec<FailedCell>,
    /// The folders of the Slurm tasks' logs.
    pub logs: Vec<PathBuf>,
}

/// A cell that has no result after a run.
pub(crate) struct FailedCell {
    pub experiment: String,
    /// The name or path by which the experiment was asked for.
    pub argument: String,
    pub overrides: Vec<Override>,
    pub cell: Cell,
    pub cause: String,
}

impl Runner {
    /// What [`reproduce`](Self::reproduce) would compute. It writes nothing.
    pub(crate) fn dry_run(&self, request: &RunRequest) -> Result<Vec<DryRun>, Error> {
        let (plans, _) = self.plan(request, true)?;
        let dry_run = |plan: &Plan| {
            let last =
                self.read(&request.out.as_path().into(), &plan.manifest.name).unwrap_or_default();
            plan.dry_run(last.as_ref().map(|last| &last.manifest), request.fresh)
        };
        Ok(plans.iter().map(dry_run).collect())
    }

    /// A cell that fails is not an error: it is in the summary, and its table lacks its row.
    pub(crate) fn reproduce(
        &self,
        request: &RunRequest,
        observer: &dyn Observer,
    ) -> Result<RunSummary, Error> {
        let RunRequest { out, jobs, .. } = request;
        let (mut plans, mut cache) = self.plan(request, false)?;
        let mut summary = RunSummary::default();
        if let Some(options) = &request.slurm {
            let submission = Submission { options, out, jobs: *jobs, observer };
            summary.logs = submission.run(&mut plans, &mut cache)?;
        }
        let names: Vec<String> = plans.iter().map(|plan| plan.manifest.name.clone()).collect();
        for (mut plan, name) in plans.into_iter().zip(&names) {
            let cells = plan.cells.len();
            let missing = plan.missing().count();
            let cached = cells - missing;
            if request.slurm.is_some() {
                observer.note(&format!("{name}: {cached} of {cells} cells collected"));
            } else {
                let start = Instant::now();
                plan.compute(&cache, *jobs, observer)?;
                let seconds = start.elapsed().as_secs_f64();
                observer.note(&format!(
                    "{name}: {missing} cells in {seconds:.1} s, and {cached} kept from before"
                ));
            }
            summary.failures.extend(plan.missing().map(|(_, cell, miss)| FailedCell {
                experiment: name.clone(),
                argument: plan.argument.clone(),
                overrides: plan.overrides.clone(),
                cell: cell.clone(),
                cause: match miss {
                    MissReason::Failed(cause) => cause.clone(),
                    _ => "its task did not finish".into(),
                },
            }));
            if request.shard.is_none() && plan.missing().count() < cells {
                for note in plan.write_tables(out, &self.commit, &names)? {
                    observer.note(&format!("  {note}"));
                }
                summary.written.push(name.clone());
            }
        }
        Ok(summary)
    }

    /// Selects the cells, loads their cached results, and makes every check that needs no run.
    fn plan(&self, request: &RunRequest, to_explain: bool) -> Result<(Vec<Plan>, Cache), Error> {
        let RunRequest { out, against, .. } = request;
        let mut plans = self.select(request)?;
        require_tables(against.as_deref())?;
        let mut is_stored = self.results.is_folder(out)
            || against.as_deref().is_some_and(|against| FileSource::from(against).is_folder(out));
        for plan in &plans {
            is_stored |= results::check_replaceable(out, &plan.manifest.name)?;
        }
        if is_stored {
            return Err(Error::Protected(out.clone()));
        }
        let cache = Cache::open(out, request.fresh, self.launcher.clone())?;
        for plan in &mut plans {
            plan.load_cached(&cache, to_explain)?;
            plan.validate(&cache)?;
        }
        Ok((plans, cache))
    }
}
