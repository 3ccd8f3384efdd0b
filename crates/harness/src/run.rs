//! Computing cells in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexSet;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::ThreadPoolBuilder;
use tables::{Table, Value};

use crate::manifest::Manifest;
use crate::selector::Selection;
use crate::{Cell, Error, Outcome};

/// The cells of one experiment that a run covers.
pub(crate) struct Plan {
    pub manifest: Manifest,
    pub selection: Selection,
    pub cells: Vec<Cell>,
}

/// What the cells gave.
#[derive(Default)]
pub(crate) struct Harvest {
    pub table: Table,
    pub curves: Table,
    pub notes: IndexSet<String>,
}

impl Plan {
    /// Selects the cells, and checks the settings of the first trial before anything runs.
    pub fn new(manifest: Manifest, selection: Selection) -> Result<Self, Error> {
        let mut cells = manifest.cells();
        for cell in cells.iter().filter(|cell| cell.trial == 0) {
            drop(manifest.study.prepare(cell).map_err(|cause| manifest.blame(cell, cause))?);
        }
        cells.retain(|cell| selection.passes(|column| cell.column(column)));
        Ok(Self { manifest, selection, cells })
    }

    /// Runs the cells on `jobs` threads, or on every core.
    pub fn run(&self, jobs: Option<usize>) -> Result<Harvest, Error> {
        let bar = ProgressBar::new(self.cells.len() as u64).with_prefix(self.manifest.name.clone());
        if let Ok(style) =
            ProgressStyle::with_template("{prefix:22} {wide_bar} {pos}/{len} cells, {elapsed}")
        {
            bar.set_style(style);
        }
        let next = AtomicUsize::new(0);
        let work = |_: rayon::BroadcastContext<'_>| -> Result<Vec<(usize, Outcome)>, Error> {
            // In a pool of its own, a method cannot borrow other threads or lend its own, so that its
            // timings are those of one thread.
            let alone = ThreadPoolBuilder::new().num_threads(1).build()?;
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let compute = |index: usize| {
                let cell = &self.cells[index];
                let outcome = self.manifest.study.prepare(cell).and_then(|job| job());
                bar.inc(1);
                outcome.map(|outcome| (index, outcome)).map_err(|cause| {
                    next.store(self.cells.len(), Ordering::Relaxed);
                    self.manifest.blame(cell, cause)
                })
            };
            alone.install(|| {
                indices.take_while(|&index| index < self.cells.len()).map(compute).collect()
            })
        };
        let pool = ThreadPoolBuilder::new()
            .num_threads(jobs.map_or(0, |jobs| jobs.min(self.cells.len())))
            .build()?;
        let done: Result<Vec<_>, Error> = pool.broadcast(work).into_iter().collect();
        bar.finish_and_clear();
        let mut outcomes: Vec<_> = done?.into_iter().flatten().collect();
        outcomes.sort_unstable_by_key(|outcome| outcome.0);
        Ok(self.gather(outcomes.into_iter().map(|outcome| outcome.1)))
    }

    fn gather(&self, outcomes: impl Iterator<Item = Outcome>) -> Harvest {
        let mut harvest = Harvest::default();
        for (cell, outcome) in self.cells.iter().zip(outcomes) {
            let row = cell
                .columns()
                .chain(outcome.measures.iter().map(|(name, value)| (&**name, value.clone())));
            harvest.table.push(row.map(|(name, value)| (name, Some(value))));
            for curve in &outcome.curves {
                for values in curve.values.chunks(curve.columns.len()) {
                    let names = [("cell", cell.id.as_str().into()), ("curve", curve.name.into())];
                    let values = curve
                        .columns
                        .iter()
                        .zip(values)
                        .map(|(&name, &value)| (name, Value::Float(value)));
                    harvest.curves.push(
                        names.into_iter().chain(values).map(|(name, value)| (name, Some(value))),
                    );
                }
            }
            harvest.notes.extend(outcome.notes);
        }
        harvest
    }
}
