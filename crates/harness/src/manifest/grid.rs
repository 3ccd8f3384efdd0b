//! Expanding a manifest's lists, ranges and draws into cells.

use std::path::Path;
use std::sync::Arc;

use base::random::Stream;

use super::Manifest;
use crate::settings::{Fields, Sweep};
use crate::study::{Cell, Section, Setting};

/// One setting, with all its values.
pub(super) struct Axis {
    pub key: Arc<str>,
    /// The byte offset of the key in the manifest.
    pub offset: usize,
    pub sweep: Sweep,
}

/// The Cartesian product of one section's settings.
pub(super) struct Grid {
    /// The byte offset of the section in the manifest.
    pub offset: usize,
    pub axes: Vec<Axis>,
    /// The settings that the study takes in this section, whether or not the manifest gives them.
    pub fields: Fields,
}

impl Grid {
    pub fn len(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.sweep.len()))
    }

    /// One combination of values. The last axis varies fastest.
    fn point(&self, index: usize, seed: u64, trial: usize) -> Section {
        let mut stride = self.len();
        let setting = |Axis { key, offset, sweep }: &Axis| {
            stride /= sweep.len();
            let draws = || Stream::of_trial(seed, trial, &["draw", key]);
            let value = sweep.value(index / stride % sweep.len(), draws);
            Setting { key: key.clone(), offset: *offset, value, is_swept: sweep.len() > 1 }
        };
        Section { offset: self.offset, settings: self.axes.iter().map(setting).collect() }
    }
}

impl Manifest {
    pub fn cell_count(&self) -> usize {
        let methods =
            self.methods.iter().map(|method| method.grid.len()).fold(0, usize::saturating_add);
        methods.saturating_mul(self.shared.len()).saturating_mul(self.trials())
    }

    /// Every cell, in order of the shared settings, then the trial, then the method.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells_of_trials(self.trials())
    }

    /// The cells of the first `count` trials.
    pub(super) fn cells_of_trials(&self, count: usize) -> impl Iterator<Item = Cell> {
        let seed = self.document.seed;
        let folder: Arc<Path> = self.source.parent().unwrap_or(Path::new("")).into();
        let trials = (0..self.shared.len()).flat_map(move |i| (0..count).map(move |t| (i, t)));
        trials.flat_map(move |(index, trial)| {
            let shared = self.shared.point(index, seed, trial);
            let folder = folder.clone();
            let points = self.methods.iter().flat_map(|m| (0..m.grid.len()).map(move |i| (m, i)));
            points.map(move |(method, index)| {
                let cell = Cell {
                    id: String::new(),
                    seed,
                    trial,
                    label: method.label.clone(),
                    kind: method.kind.clone(),
                    shared: shared.clone(),
                    method: method.grid.point(index, seed, trial),
                    effort: self.document.effort(),
                    folder: folder.clone(),
                    tracker: None,
                    schema: None,
                };
                cell.with_id(self.study.kind())
            })
        })
    }
}
