//! The cells that a run covers, what is known of each, and the tables that they make.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use indexmap::IndexSet;
use rayon::prelude::*;
use tables::{Table, Value};

use crate::fingerprint::Hash;
use crate::kept::{Kept, Record, Store};
use crate::manifest::Manifest;
use crate::overrides::Override;
use crate::selector::Selection;
use crate::{Cell, Error};

/// Why a cell has no result.
#[derive(Clone)]
pub(crate) enum Lack {
    Absent,
    OtherProgram,
    ChangedFile(PathBuf),
    Failed(String),
}

/// The cells of one experiment that a run covers.
pub(crate) struct Plan {
    /// What the command line calls it, and what it changed.
    pub argument: String,
    pub overrides: Vec<Override>,
    pub manifest: Manifest,
    pub selection: Selection,
    pub cells: Vec<Cell>,
    /// For each cell.
    pub results: Vec<Result<Kept, Lack>>,
    /// The data files behind those results.
    pub files: BTreeMap<PathBuf, Option<Hash>>,
    /// Kept records that could not be read.
    pub damaged: usize,
}

/// What the cells gave.
#[derive(Default)]
pub(crate) struct Harvest {
    pub table: Table,
    pub curves: Table,
    pub notes: IndexSet<String>,
    pub processors: BTreeSet<String>,
}

impl Plan {
    pub fn new(
        (argument, overrides): (String, Vec<Override>),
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
            files: BTreeMap::new(),
            damaged: 0,
        }
    }

    /// Takes the kept results that still hold. Other programs' are read only `to_explain` what is missing.
    pub fn recall(&mut self, store: &Store, to_explain: bool) -> Result<(), Error> {
        let places: HashMap<_, _> =
            self.cells.par_iter().map(Cell::key).zip(0..self.cells.len()).collect();
        (self.results, self.damaged) = (self.cells.iter().map(|_| Err(Lack::Absent)).collect(), 0);
        store.read(&self.manifest.name, to_explain, |record| {
            let Some(Record { key, program, files, result }) = record else {
                return self.damaged += 1;
            };
            let Some(&at) = places.get(&key) else { return };
            let folder = &self.cells[at].folder;
            let changed = || {
                files.iter().find(|(path, hash)| {
                    hash.is_none() || store.files.hash(folder.join(path)) != *hash
                })
            };
            let result = match result {
                _ if program != store.program => Err(Lack::OtherProgram),
                Err(cause) => Err(Lack::Failed(cause)),
                Ok(kept) => {
                    changed().map_or(Ok(kept), |(path, _)| Err(Lack::ChangedFile(path.clone())))
                }
            };
            if result.is_ok() {
                self.files.extend(files);
            }
            match (&self.results[at], &result) {
                (Err(Lack::Absent), _) | (_, Ok(_)) => self.results[at] = result,
                (Ok(_), _) | (_, Err(Lack::OtherProgram)) => {}
                _ => self.results[at] = result,
            }
        })
    }

    /// Each cell without a result: its place, itself, and the reason.
    pub fn missing(&self) -> impl Iterator<Item = (usize, &Cell, &Lack)> {
        let cells = self.cells.iter().zip(&self.results).enumerate();
        cells.filter_map(|(at, (cell, result))| Some((at, cell, result.as_ref().err()?)))
    }

    /// Checks the settings of the first trial that is to run, before anything does.
    pub fn validate(&self, store: &Store) -> Result<(), Error> {
        let first = self.missing().map(|missing| missing.1.trial).min();
        let cells: Vec<&Cell> = self
            .missing()
            .map(|missing| missing.1)
            .filter(|cell| Some(cell.trial) == first)
            .collect();
        let fault = |cell: &&Cell| {
            Some(
                self.manifest
                    .blame(cell, self.manifest.study.prepare(&cell.watched(store).0).err()?),
            )
        };
        cells.par_iter().find_map_first(fault).map_or(Ok(()), Err)
    }

    /// The tables of the cells that have a result.
    pub fn harvest(&self) -> Harvest {
        let mut harvest = Harvest::default();
        let filled = |(name, value)| (name, Some(value));
        for (cell, kept) in self.cells.iter().zip(&self.results) {
            let Ok(kept) = kept else { continue };
            let measures = kept.measures.iter().map(|(name, value)| (&**name, value.clone()));
            harvest.table.push(cell.columns().chain(measures).map(filled));
            for (curve, columns, values) in &kept.curves {
                for values in values.chunks(columns.len()) {
                    let names =
                        [("cell", cell.id.as_str().into()), ("curve", curve.as_str().into())];
                    let values = columns
                        .iter()
                        .zip(values)
                        .map(|(name, &value)| (&**name, Value::Float(value)));
                    harvest.curves.push(names.into_iter().chain(values).map(filled));
                }
            }
            harvest.notes.extend(kept.notes.iter().cloned());
            harvest.processors.insert(kept.processor.clone());
        }
        harvest
    }
}

/// Deals the cells out in turn, and gives each one's shard, from 0. They are dealt in order of id, which
/// mixes cheap and dear ones, and which does not depend on what is kept.
pub(crate) fn deal(plans: &[Plan], shards: usize) -> Vec<Vec<usize>> {
    let mut turns = (0..shards).cycle();
    let hands = plans.iter().map(|Plan { cells, .. }| {
        let (mut order, mut dealt) = (Vec::from_iter(0..cells.len()), vec![0; cells.len()]);
        order.sort_by_key(|&at| &cells[at].id);
        order.into_iter().zip(&mut turns).for_each(|(at, turn)| dealt[at] = turn);
        dealt
    });
    hands.collect()
}
