//! Computing cells in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::ThreadPoolBuilder;

use crate::fingerprint::Watch;
use crate::kept::{Kept, Record, Store};
use crate::plan::{Lack, Plan};
use crate::{Cell, Error};

impl Cell {
    /// A copy that notes the files it names.
    pub(crate) fn watched(&self, store: &Store) -> (Self, Arc<Watch>) {
        let watch = Arc::new(Watch::new(&store.files));
        (Self { watch: Some(watch.clone()), ..self.clone() }, watch)
    }
}

impl Plan {
    /// Computes and keeps the missing cells on `jobs` threads, or on every core. A cell that fails does
    /// not stop the others, but one that cannot be kept does.
    pub fn compute(&mut self, store: &Store, jobs: Option<usize>) -> Result<(), Error> {
        let missing: Vec<usize> = self.missing().map(|missing| missing.0).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let bar = ProgressBar::new(missing.len() as u64)
            .with_prefix(tables::printable(&self.manifest.name));
        if let Ok(style) =
            ProgressStyle::with_template("{prefix:22} {wide_bar} {pos}/{len} cells, {elapsed}")
        {
            bar.set_style(style);
        }
        let (next, log, processor) =
            (AtomicUsize::new(0), store.log(&self.manifest.name)?, crate::processor());
        let work = |_: rayon::BroadcastContext<'_>| -> Result<Vec<_>, Error> {
            // In a pool of its own, a method cannot borrow other threads or lend its own, so that its
            // timings are those of one thread.
            let alone = ThreadPoolBuilder::new().num_threads(1).build()?;
            let places = std::iter::from_fn(|| missing.get(next.fetch_add(1, Ordering::Relaxed)));
            let compute = |&at: &usize| {
                let record = self.attempt(&self.cells[at], store, &processor);
                log.append(&record)
                    .inspect_err(|_| next.store(missing.len(), Ordering::Relaxed))?;
                bar.inc(1);
                Ok((at, record))
            };
            alone.install(|| places.map(compute).collect())
        };
        let threads = jobs.map_or(0, |jobs| jobs.min(missing.len()));
        let done = ThreadPoolBuilder::new().num_threads(threads).build()?.broadcast(work);
        bar.finish_and_clear();
        for done in done {
            for (at, Record { files, result, .. }) in done? {
                self.files.extend(files);
                self.results[at] = result.map_err(Lack::Failed);
            }
        }
        Ok(())
    }

    fn attempt(&self, cell: &Cell, store: &Store, processor: &str) -> Record {
        let (cell, watch) = cell.watched(store);
        let result = match catch_unwind(AssertUnwindSafe(|| self.manifest.study.prepare(&cell)?()))
        {
            Ok(Ok(outcome)) => Ok(Kept::new(outcome, processor)),
            Ok(Err(cause)) => Err(cause.to_string()),
            Err(panic) => {
                let text = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref().copied());
                Err(format!("it panicked: {}", text.unwrap_or("with no message")))
            }
        };
        Record { key: cell.key(), program: store.program.clone(), files: watch.noted(), result }
    }
}
