//! `--slurm`: one job array whose tasks are shards of this run.
//!
//! A task's exit status proves nothing, since a cancelled one may leave it 0. So this only waits until
//! the array has left the queue, and then looks at what was kept.

mod array;
mod error;
mod queue;
mod sbatch;
mod script;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::kept::Store;
use crate::plan::{Plan, deal};
use array::{Array, missing_cells};
pub use error::SlurmError;
use queue::Queued;
use sbatch::Reply;
use script::Script;
pub(crate) use script::quoted;

pub(crate) struct Submission<'a> {
    /// Those of `reproduce` that select the run.
    pub arguments: Vec<OsString>,
    pub out: &'a Path,
    /// The most tasks of the array.
    pub tasks: usize,
    /// The most that run at once.
    pub throttle: Option<u32>,
    pub jobs: Option<u16>,
    /// The user's own, for `sbatch`.
    pub options: &'a [OsString],
}

impl Submission<'_> {
    /// Has the cluster try each missing cell once, and takes the results into the plans. An array that is
    /// already in the queue counts as that try for its cells. It returns the folders of the tasks' logs.
    pub fn run(&self, plans: &mut [Plan], store: &mut Store) -> Result<Vec<PathBuf>, Error> {
        self.check_options()?;
        let here = std::env::current_dir().map_err(Error::io("."))?;
        let parent = here.join(self.out).join("slurm");
        let mut tried = HashSet::new();
        let mut logs = Vec::new();
        while !missing_cells(plans, store).is_subset(&tried) {
            let lock = lock(&parent)?;
            let earlier = queue::find(Array::unfinished(&parent, &missing_cells(plans, store))?)?;
            // An array may have ended since the plans were read.
            recall(plans, store)?;
            let missing = missing_cells(plans, store);
            if missing.is_subset(&tried) {
                break;
            }
            let Queued { array, id } = match earlier {
                Some(earlier) => {
                    note!(
                        "Slurm job {0} is already queued or running for these cells, so this waits for it. \
                         To submit anew, first run `scancel {0}`.",
                        earlier.id
                    );
                    store.ignore_at_most(&earlier.array.kept_before()?);
                    earlier
                }
                None => self.submit(&here, &parent, plans, store)?,
            };
            drop(lock);
            note!("The job goes on if you interrupt this. Repeat the command to collect it.");
            queue::wait(&array, &id)?;
            array.mark_ended()?;
            recall(plans, store)?;
            tried.extend(array.cells);
            logs.push(array.folder);
        }
        Ok(logs)
    }

    /// Submits the shards that have missing cells.
    ///
    /// Which limit on submitted jobs applies depends on the account, its parents, the QOS of the job and
    /// of the partition, and what else is queued. Slurm knows best, so the array is halved until it fits.
    fn submit(
        &self,
        here: &Path,
        parent: &Path,
        plans: &[Plan],
        store: &Store,
    ) -> Result<Queued, Error> {
        let program = script::copy_program(store, parent)?;
        let mut array = Array::create(parent, plans, store)?;
        let mut shards = self.tasks.min(sbatch::max_array_size());
        let mut refused = None;
        let (job, tasks) = loop {
            let needed = needed_shards(plans, shards);
            let tasks = needed.len();
            Script { here, program: &program, arguments: &self.arguments, shards, needed }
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
        note!("Submitted Slurm job {id}");
        if let Some(refused) = refused {
            note!(
                "The cluster's limit on submitted jobs (MaxSubmitJobs) has no room for {refused} tasks, \
                 so the same cells go to {tasks}"
            );
        }
        note!("Waiting for {tasks} Slurm tasks, whose logs go to {}", array.folder.display());
        Ok(Queued { array, id })
    }
}

fn recall(plans: &mut [Plan], store: &Store) -> Result<(), Error> {
    plans.iter_mut().try_for_each(|plan| plan.recall(store, false))
}

/// Of so many shards, those that have a missing cell.
fn needed_shards(plans: &[Plan], shards: usize) -> BTreeSet<usize> {
    let dealt = deal(plans, shards);
    let plans = plans.iter().zip(&dealt);
    plans.flat_map(|(plan, dealt)| plan.missing().map(|missing| dealt[missing.0])).collect()
}

/// Keeps two commands from both finding the queue empty, and both submitting. Some clusters' file
/// systems have no locks, and there the run goes on without.
fn lock(parent: &Path) -> Result<File, Error> {
    let path = parent.join("lock");
    fs::create_dir_all(parent).map_err(Error::io(parent))?;
    let file = File::create(&path).map_err(Error::io(&path))?;
    if let Err(cause) = file.lock() {
        note!("Cannot lock {}, so start one command at a time: {cause}", path.display());
    }
    Ok(file)
}
