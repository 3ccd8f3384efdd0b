//! The cells that a run covers, and which of them have a result.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::cache::{Cache, CachedCell, Record};
use crate::error::Error;
use crate::manifest::{Manifest, Override};
use crate::settings::Selection;
use crate::storage::fingerprint::{Dependencies, FileTracker};
use crate::study::Cell;

/// Why a cell has no result.
#[derive(Clone)]
pub(crate) enum MissReason {
    Absent,
    OtherProgram,
    /// A file or a package that it read.
    Changed(String),
    Failed(String),
}

/// The cells of one experiment that a run covers.
pub(crate) struct Plan {
    /// The name or path by which the experiment was asked for.
    pub argument: String,
    pub overrides: Vec<Override>,
    pub manifest: Manifest,
    pub selection: Selection,
    pub cells: Vec<Cell>,
    /// For each cell.
    pub results: Vec<Result<CachedCell, MissReason>>,
    /// The files and packages behind those results.
    pub dependencies: Dependencies,
    /// The number of cached records that could not be read.
    pub damaged: usize,
}

impl Plan {
    pub fn new(
        argument: String,
        overrides: Vec<Override>,
        manifest: Manifest,
        selection: Selection,
    ) -> Self {
        let cells = manifest
            .cells()
            .filter(|cell| selection.passes(|column| cell.column(column)))
            .collect();
        Self {
            argument,
            overrides,
            manifest,
            selection,
            cells,
            results: Vec::new(),
            dependencies: Dependencies::default(),
            damaged: 0,
        }
    }

    /// Loads the cached results that are still valid. With `to_explain`, other builds' records are
    /// read too, to give the reason for a miss.
    pub fn load_cached(&mut self, cache: &Cache, to_explain: bool) -> Result<(), Error> {
        let index_by_key: HashMap<_, _> =
            self.cells.par_iter().map(Cell::cache_key).zip(0..self.cells.len()).collect();
        (self.results, self.damaged) =
            (self.cells.iter().map(|_| Err(MissReason::Absent)).collect(), 0);
        cache.read(self.manifest.original_name(), to_explain, |record| {
            let Some(Record { key, program, dependencies, result }) = record else {
                return self.damaged += 1;
            };
            let Some(&index) = index_by_key.get(&key) else { return };
            let folder = &self.cells[index].folder;

            let result = match result {
                _ if program != cache.program => Err(MissReason::OtherProgram),
                Err(cause) => Err(MissReason::Failed(cause)),
                Ok(cached) => dependencies
                    .changed(folder, &cache.hashes)
                    .map_or(Ok(cached), |name| Err(MissReason::Changed(name))),
            };
            if result.is_ok() {
                self.dependencies.extend(dependencies);
            }
            // A result is never replaced by a miss, nor a specific reason by `OtherProgram`.
            match (&self.results[index], &result) {
                (Err(MissReason::Absent), _) | (_, Ok(_)) => self.results[index] = result,
                (Ok(_), _) | (_, Err(MissReason::OtherProgram)) => {}
                _ => self.results[index] = result,
            }
        })
    }

    /// Each cell without a result: its index, the cell, and the reason.
    pub fn missing(&self) -> impl Iterator<Item = (usize, &Cell, &MissReason)> {
        let cells = self.cells.iter().zip(&self.results).enumerate();
        cells.filter_map(|(index, (cell, result))| Some((index, cell, result.as_ref().err()?)))
    }

    /// Checks the settings of the first trial that is to run, before any cell runs.
    pub fn validate(&self, cache: &Cache) -> Result<(), Error> {
        let first = self.missing().map(|missing| missing.1.trial).min();
        let cells: Vec<&Cell> = self
            .missing()
            .map(|missing| missing.1)
            .filter(|cell| Some(cell.trial) == first)
            .collect();
        let error_in = |cell: &&Cell| {
            let cause = self.manifest.study.prepare(&tracked(cell, cache).0).err()?;
            Some(self.manifest.study_error(cell, cause))
        };
        cells.par_iter().find_map_first(error_in).map_or(Ok(()), Err)
    }
}

/// A copy of a cell that records the data files it asks for.
pub(super) fn tracked(cell: &Cell, cache: &Cache) -> (Cell, Arc<FileTracker>) {
    let tracker = Arc::new(FileTracker::new(&cache.hashes));
    (Cell { tracker: Some(tracker.clone()), ..cell.clone() }, tracker)
}

/// The shard of each cell of each plan, from 0. The assignment is round-robin in order of id, which
/// mixes cheap and costly cells, and does not depend on what is cached.
pub(crate) fn assign_shards(plans: &[Plan], shards: usize) -> Vec<Vec<usize>> {
    let mut round_robin = (0..shards).cycle();
    let assignments = plans.iter().map(|Plan { cells, .. }| {
        let mut order = Vec::from_iter(0..cells.len());
        let mut assigned = vec![0; cells.len()];
        order.sort_by_key(|&index| &cells[index].id);
        order.into_iter().zip(&mut round_robin).for_each(|(index, shard)| assigned[index] = shard);
        assigned
    });
    assignments.collect()
}
