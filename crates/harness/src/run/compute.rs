//! Computing cells in parallel.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ThreadPoolBuilder;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::cache::{Cache, CachedCell, Record};
use super::plan::{MissReason, Plan, tracked};
use crate::error::Error;
use crate::observer::Observer;
use crate::study::{Cell, Outcome};

/// The model and the architecture of this machine's processor.
pub fn processor() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let cpu = system.iter().flat_map(System::cpus).next();
    let brand = cpu.map_or("", |cpu| cpu.brand().trim());
    format!("{brand} ({})", std::env::consts::ARCH)
}

impl Plan {
    /// Computes and caches the missing cells on `jobs` threads, or on every core. A cell that fails
    /// does not stop the others, but a failure to write the cache does.
    pub fn compute(
        &mut self,
        cache: &Cache,
        jobs: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let missing: Vec<usize> = self.missing().map(|missing| missing.0).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let count = missing.len();
        let pool =
            ThreadPoolBuilder::new().num_threads(jobs.map_or(0, |jobs| jobs.min(count))).build()?;
        let batches = super::order::batches(missing, &self.cells, pool.current_num_threads());
        let next = AtomicUsize::new(0);
        let writer = cache.writer(self.manifest.original_name())?;
        let processor = processor();
        let work = |_: rayon::BroadcastContext<'_>| -> Result<Vec<_>, Error> {
            // Each worker has a pool of one thread, so that a method's own parallel code cannot
            // steal work or threads, and its timings are those of one thread.
            let single_thread = ThreadPoolBuilder::new().num_threads(1).build()?;
            let indices =
                std::iter::from_fn(|| batches.get(next.fetch_add(1, Ordering::Relaxed))).flatten();
            let compute = |&index: &usize| {
                let record = self.attempt(&self.cells[index], cache, &processor);
                writer
                    .append(&record)
                    .inspect_err(|_| next.store(batches.len(), Ordering::Relaxed))?;
                observer.cell_done();
                Ok((index, record))
            };
            single_thread.install(|| indices.map(compute).collect())
        };
        observer.cells_started(&self.manifest.name, count);
        let done = pool.broadcast(work);
        observer.cells_ended();
        for done in done {
            for (index, Record { dependencies, result, .. }) in done? {
                self.dependencies.extend(dependencies);
                self.results[index] = result.map_err(MissReason::Failed);
            }
        }
        Ok(())
    }

    /// Refuses a measure that would replace another column of its row.
    fn check_names(&self, outcome: &Outcome) -> Result<(), String> {
        let mut seen = HashSet::new();
        outcome.measures.iter().try_for_each(|(name, _)| match seen.insert(name) {
            _ if self.manifest.defines_column(name) => Err(format!(
                "`{name}` is both a setting and a measure; for a Python argument, write `{name}_`"
            )),
            true => Ok(()),
            false => Err(format!("two measures are called `{name}`")),
        })
    }

    fn attempt(&self, cell: &Cell, cache: &Cache, processor: &str) -> Record {
        let (cell, tracker) = tracked(cell, cache);
        let result = match catch_unwind(AssertUnwindSafe(|| self.manifest.study.prepare(&cell)?()))
        {
            Ok(Ok(outcome)) => {
                self.check_names(&outcome).map(|()| CachedCell::new(outcome, processor))
            }
            Ok(Err(cause)) => Err(cause.to_string()),
            Err(panic) => {
                let text = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref().copied());
                Err(format!("it panicked: {}", text.unwrap_or("with no message")))
            }
        };
        let dependencies = tracker.dependencies().clone();
        Record { key: cell.cache_key(), program: cache.program.clone(), dependencies, result }
    }
}
