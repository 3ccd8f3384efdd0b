//! The rows of a series in order, cut where the lags restart, and dealt into folds of whole stretches.

use std::ops::Range;

use base::math::weight;
use kernels::range;

use crate::data::OwnedData;
use crate::table::{Order, Rows};
use crate::{Error, Schema};

const FOLDS: usize = 5;

/// Some neighbouring rows of one log.
pub(super) type Stretch = Range<usize>;

pub(super) struct Logs {
    pub inputs: usize,
    pub targets: usize,
    /// Row by row, the inputs and then the targets. A target that is not to be trusted is NaN.
    values: Vec<f64>,
    /// Row by row, the targets as they were measured.
    measured: Vec<f64>,
    /// One for each row, or none.
    pub weights: Vec<f64>,
    /// In order. Each starts where the lags restart.
    pub logs: Vec<Stretch>,
    /// The rows of each fold. They are neighbours, so that most are far from the rows of the others.
    pub folds: Vec<Range<usize>>,
}

impl Logs {
    pub fn new(schema: &Schema, rows: Rows<'_>, order: &Order) -> Result<Self, Error> {
        rows.check(schema)?;
        base::check::length("the order of the rows", order.rows.len(), rows.positions.len())?;
        let (inputs, targets) = (schema.inputs.len(), schema.targets.len());
        base::check::count("targets", targets, 1, usize::MAX)?;
        base::check::rows_with_gaps("rows", rows.values, inputs + targets)?;
        let (mut values, mut measured, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let mut logs: Vec<Stretch> = Vec::new();
        let mut last_time = None;
        for (row, position) in order.positions(rows.positions) {
            let cells = rows.row(row);
            if !schema.takes_gaps && cells[..inputs].iter().any(|x| x.is_nan()) {
                last_time = None;
                continue;
            }
            let goes_on = last_time.replace(position.time).is_some_and(|last| {
                !position.starts_log && schema.is_usual_step(position.time - last)
            });
            let place = measured.len() / targets;
            match logs.last_mut().filter(|_| goes_on) {
                Some(log) => log.end += 1,
                None => logs.push(place..place + 1),
            }
            let is_used = weight(rows.weights, row) > 0.0;
            values.extend(cells);
            measured.extend(cells[inputs..].iter().map(|&y| if is_used { y } else { f64::NAN }));
            weights.extend(rows.weights.get(row));
        }
        let folds = folds(&logs);
        Ok(Self { inputs, targets, values, measured, weights, logs, folds })
    }

    pub fn rows(&self) -> usize {
        self.measured.len() / self.targets
    }

    /// A column counts among the inputs and then the targets.
    pub fn cell(&self, row: usize, column: usize) -> f64 {
        self.values[row * (self.inputs + self.targets) + column]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        (0..self.rows()).map(move |row| self.cell(row, column))
    }

    /// A target that can be trusted, or NaN.
    pub fn output(&self, row: usize, target: usize) -> f64 {
        self.cell(row, self.inputs + target)
    }

    pub fn measured(&self, row: usize, target: usize) -> f64 {
        self.measured[row * self.targets + target]
    }

    pub fn distrust(&mut self, row: usize, target: usize) {
        self.values[row * (self.inputs + self.targets) + self.inputs + target] = f64::NAN;
    }

    pub fn range(&self, target: usize) -> (f64, f64) {
        range(self.column(self.inputs + target).filter(|y| !y.is_nan()))
    }

    /// The known changes of a target from one of some rows to the next.
    pub fn changes(&self, stretches: &[Stretch], target: usize) -> Vec<f64> {
        let rows = stretches.iter().flat_map(|stretch| stretch.clone().skip(1));
        let changes = rows.map(|row| self.output(row, target) - self.output(row - 1, target));
        changes.filter(|change| !change.is_nan()).collect()
    }

    /// The parts of some rows that lie at least `lags` rows into their logs.
    pub fn stretches(&self, rows: Range<usize>, lags: usize) -> Vec<Stretch> {
        let part = |log: &Stretch| rows.start.max(log.start + lags)..rows.end.min(log.end);
        self.logs.iter().map(part).filter(|part| !part.is_empty()).collect()
    }

    /// Likewise for all rows but those of one fold, unless there are no others.
    pub fn training_stretches(&self, fold: usize, lags: usize) -> Vec<Stretch> {
        let Range { start, end } = self.folds[fold];
        let others = [0..start, end..self.rows()].map(|rows| self.stretches(rows, lags)).concat();
        if others.is_empty() { self.stretches(start..end, lags) } else { others }
    }

    /// Appends the schema's inputs at a row, which lies far enough into its log.
    pub fn push_features(&self, schema: &Schema, row: usize, features: &mut Vec<f64>) {
        features.extend(schema.features().map(|(column, lag)| self.cell(row - lag, column)));
    }

    /// Whether the targets are known in this many rows before one.
    pub fn can_start(&self, row: usize, lags: usize) -> bool {
        (row - lags..row)
            .all(|row| (0..self.targets).all(|target| !self.output(row, target).is_nan()))
    }

    /// The rows of some stretches that are samples of a target for one step.
    pub fn sample_rows(&self, schema: &Schema, stretches: &[Stretch], target: usize) -> Vec<usize> {
        let is_sample = |&row: &usize| {
            !(self.output(row, target) + self.measured(row, target)).is_nan()
                && self.can_start(row, schema.output_lags())
        };
        stretches.iter().cloned().flatten().filter(is_sample).collect()
    }

    pub fn samples(&self, schema: &Schema, rows: &[usize], target: usize) -> OwnedData {
        let mut inputs = Vec::new();
        rows.iter().for_each(|&row| self.push_features(schema, row, &mut inputs));
        OwnedData {
            inputs,
            dimension: schema.dimension(),
            outputs: rows.iter().map(|&row| self.output(row, target)).collect(),
            groups: Vec::new(),
            weights: crate::data::entries(&self.weights, rows),
        }
    }

    /// The length of the log that the median row is in.
    pub fn usual_length(&self) -> usize {
        let mut lengths: Vec<usize> = self.logs.iter().map(Stretch::len).collect();
        lengths.sort_unstable();
        let mut rows = 0;
        let is_past_half = |length: &usize| {
            rows += length;
            2 * rows >= self.rows()
        };
        lengths.into_iter().find(is_past_half).unwrap_or(0)
    }
}

/// Cuts the rows into even parts, and moves each cut to the start of a log if one is near.
fn folds(logs: &[Stretch]) -> Vec<Range<usize>> {
    let rows = logs.last().map_or(0, |log| log.end);
    let cut = |fold: usize| {
        let even = fold * rows / FOLDS;
        let starts = logs.iter().map(|log| log.start);
        let nearest = starts.min_by_key(|start| start.abs_diff(even));
        nearest.filter(|start| 2 * FOLDS * start.abs_diff(even) < rows).unwrap_or(even)
    };
    (0..FOLDS).map(|fold| cut(fold)..cut(fold + 1)).filter(|fold| !fold.is_empty()).collect()
}
