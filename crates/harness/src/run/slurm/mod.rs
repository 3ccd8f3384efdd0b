//! `--slurm`: one job array whose tasks are shards of this run.
//!
//! A task's exit status proves nothing, since a cancelled one may leave it 0. So this only waits
//! until the array has left the queue, and then looks at what was cached.

mod array;
mod queue;
mod sbatch;
mod script;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Cache, Plan, assign_shards};
use crate::error::{Error, SlurmError};
use crate::observer::Observer;
use array::{Array, missing_cells};
use queue::Queued;
use sbatch::Reply;
use script::Script;
pub(crate) use script::quoted;

/// How to submit a run.
pub(crate) struct Options {
    /// The arguments with which this program repeats the run. Each task adds its shard.
    pub arguments: Vec<OsString>,
    /// The limit on the tasks of the array.
    pub max_tasks: usize,
    /// The limit on the tasks that run at once.
    pub throttle: Option<u32>,
    /// The user's options for `sbatch`.
    pub sbatch: Vec<OsString>,
}

pub(crate) struct Submission<'a> {
    pub options: &'a Options,
    pub out: &'a Path,
    /// The cores of each task.
    pub jobs: Option<usize>,
    pub observer: &'a dyn Observer,
}

impl Submission<'_> {
    /// Has the cluster try each missing cell once, and loads the results into the plans. An array
    /// that is already in the queue counts as that try for its cells. It returns the folders of the
    /// tasks' logs.
    pub fn run(&self, plans: &mut [Plan], cache: &mut Cache) -> Result<Vec<PathBuf>, Error> {
        self.check_options()?;
        let working_folder = std::env::current_dir().map_err(Error::io("."))?;
        let parent = working_folder.join(self.out).join("slurm");
        let mut tried = HashSet::new();
        let mut logs = Vec::new();
        while !missing_cells(plans, cache).is_subset(&tried) {
            let lock = lock(&parent, self.observer)?;
            let earlier = queue::find(Array::unfinished(&parent, &missing_cells(plans, cache))?)?;
            // An array may have ended since the plans were read.
            load_cached(plans, cache)?;
            let missing = missing_cells(plans, cache);
            if missing.is_subset(&tried) {
                break;
            }
            let Queued { array, id } = match earlier {
                Some(earlier) => {
                    self.observer.note(&format!(
                        "Slurm job {0} is already queued or running for these cells, so this waits for it. \
                         To submit anew, first run `scancel {0}`.",
                        earlier.id
                    ));
                    cache.ignore_only(&earlier.array.older_cache_files()?);
                    earlier
                }
                None => self.submit(&working_folder, &parent, plans, cache)?,
            };
            drop(lock);
            self.observer
                .note("The job goes on if you interrupt this. Repeat the command to collect it.");
            queue::wait(&array, &id, self.observer)?;
            array.mark_ended()?;
            load_cached(plans, cache)?;
            tried.extend(array.cells);
            logs.push(array.folder);
        }
        Ok(logs)
    }

    /// Submits the shards that have missing cells.
    ///
    /// Which limit on submitted jobs applies depends on the account, its parents, the QOS of the
    /// job and of the partition, and what else is queued. So the array is halved until Slurm
    /// accepts it.
    fn submit(
        &self,
        working_folder: &Path,
        parent: &Path,
        plans: &[Plan],
        cache: &Cache,
    ) -> Result<Queued, Error> {
        let program = match &cache.launcher {
            Some(launcher) => launcher.command.clone(),
            None => vec![script::copy_program(cache, parent)?.into()],
        };
        let mut array = Array::create(parent, plans, cache)?;
        let mut shards = self.options.max_tasks.min(sbatch::max_array_size());
        let mut refused = None;
        let (job, tasks) = loop {
            let needed = needed_shards(plans, shards);
            let tasks = needed.len();
            Script {
                working_folder,
                program: &program,
                arguments: &self.options.arguments,
                shards,
                needed,
            }
            .write(&array)?;
            match self.sbatch(&array, tasks)? {
                Reply::Accepted(job) => break (job, tasks),
                Reply::OverLimit(_) if tasks > 1 => {
                    refused.get_or_insert(tasks);
                    shards = tasks / 2;
                }
                Reply::OverLimit(message) => return Err(SlurmError::NoRoom(message).into()),
            }
        };
        if let Some(cluster) = job.as_ref().and_then(|job| job.cluster.clone()) {
            array.set_cluster(cluster)?;
        }
        let id = match job {
            Some(job) => job.id,
            None => queue::job_id(&array)?.unwrap_or_else(|| "(no id given)".into()),
        };
        self.observer.note(&format!("Submitted Slurm job {id}"));
        if let Some(refused) = refused {
            self.observer.note(&format!(
                "The cluster's limit on submitted jobs (MaxSubmitJobs) has no room for {refused} tasks, \
                 so the same cells go to {tasks}"
            ));
        }
        self.observer.note(&format!(
            "Waiting for {tasks} Slurm tasks, whose logs go to {}",
            array.folder.display()
        ));
        Ok(Queued { array, id })
    }
}

fn load_cached(plans: &mut [Plan], cache: &Cache) -> Result<(), Error> {
    plans.iter_mut().try_for_each(|plan| plan.load_cached(cache, false))
}

/// The shards that have a missing cell, when the run is split into `shards`.
fn needed_shards(plans: &[Plan], shards: usize) -> BTreeSet<usize> {
    let assigned = assign_shards(plans, shards);
    let plans = plans.iter().zip(&assigned);
    plans.flat_map(|(plan, assigned)| plan.missing().map(|missing| assigned[missing.0])).collect()
}

/// Keeps two commands from both finding the queue empty, and both submitting. Some clusters' file
/// systems have no locks, and there the run goes on without.
fn lock(parent: &Path, observer: &dyn Observer) -> Result<File, Error> {
    let path = parent.join("lock");
    fs::create_dir_all(parent).map_err(Error::io(parent))?;
    let file = File::create(&path).map_err(Error::io(&path))?;
    if let Err(cause) = file.lock() {
        observer.note(&format!(
            "Cannot lock {}, so start one command at a time: {cause}",
            path.display()
        ));
    }
    Ok(file)
}
