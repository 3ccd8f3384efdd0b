//! Which rows are left out together while `auto` tunes itself. These errors choose the weights and the mix,
//! so they flatter the result, and play no part in its bounds.
//!
//! Rows are drawn by a hash of their inputs, so a table with one row more or less is tuned on nearly the same rows.

use std::ops::Range;

use base::math::weight;
use base::random::Stream;
use rayon::prelude::*;
use runtime::function::Trend;

use super::candidates::FittedTrend;
use crate::data::{OwnedData, capped_weights, entries, relative_weights};
use crate::validation::{Units, fingerprint};
use crate::{Data, Error, Task};

const FOLDS: usize = 10;
/// A trend on more rows than this is validated on half as many folds.
const MANY_ROWS: usize = 1500;
/// The mix is chosen on at most this many rows. They come from as many of at least this many folds as hold
/// `MIN_MIXING_ROWS`, since the trees must be fitted without each.
const MIXING_ROWS: usize = 4000;
const MIXING_FOLDS: usize = 5;
const MIN_MIXING_ROWS: usize = 2500;

/// Fewer units than this for each fold are dealt in turn, so that the folds are even.
const UNITS_PER_FOLD: usize = 40;

/// The units and the weights of rows that are sorted by unit.
#[derive(Default)]
pub(super) struct TuningFolds {
    /// For each row. It never falls.
    units: Vec<u32>,
    /// For each row, a hash of its inputs and the seed.
    keys: Vec<u64>,
    /// For each row, or none: its weight in a fit, and that of its error in a score.
    weights: Vec<f64>,
    error_weights: Vec<f64>,
    /// For each row.
    mixing_fold: Vec<u32>,
    /// In order.
    mixing_rows: Vec<usize>,
    seed: u64,
}

impl TuningFolds {
    /// The folds, and the order that the task's rows must be put in.
    pub fn new(units: &Units, task: &Task<'_>) -> (Self, Vec<usize>) {
        let order = units.sorted_rows();
        let rows = order.len();
        let count =
            if units.are_blocks { MIXING_FOLDS } else { MIXING_FOLDS.max(rows / MIXING_ROWS) };
        let used = if units.are_blocks { count } else { (MIN_MIXING_ROWS * count).div_ceil(rows) };
        let weights = relative_weights(&entries(task.weights, &order));
        let mut folds = Self {
            units: entries(&units.of_row, &order),
            keys: order.iter().map(|&row| fingerprint(task.data.input(row), task.seed)).collect(),
            error_weights: capped_weights(&weights),
            weights,
            seed: task.seed,
            ..Self::default()
        };
        let fold_of_unit = folds.deal(&Vec::from_iter(0..rows), count, "mixing folds");
        folds.mixing_fold =
            folds.units.iter().map(|&unit| fold_of_unit[unit as usize] as u32).collect();
        let tested = (0..rows).filter(|&row| folds.mixing_fold(row) < used);
        folds.mixing_rows = folds.sample_of(tested, "mixing", MIXING_ROWS);
        (folds, order)
    }

    pub fn rows(&self) -> usize {
        self.units.len()
    }

    /// The units and the errors' weights of some rows, given in order.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let (units, error_weights) =
            (entries(&self.units, rows), entries(&self.error_weights, rows));
        Self {
            units,
            keys: entries(&self.keys, rows),
            error_weights,
            seed: self.seed,
            ..Self::default()
        }
    }

    /// Some of the samples, with their weights.
    pub fn samples(&self, data: Data<'_>, rows: &[usize]) -> OwnedData {
        data.subset(rows, &[], &self.weights)
    }

    /// The errors' weights, scaled so that a row that is drawn by weight has 1 on average.
    pub fn tree_weights(&self) -> Vec<f64> {
        let typical = base::math::weighted_mean(&self.error_weights, &self.error_weights);
        self.error_weights.iter().map(|weight| weight / typical).collect()
    }

    /// A row's error, times the root of its weight.
    pub fn weighted(&self, row: usize, error: f64) -> f64 {
        weight(&self.error_weights, row).sqrt() * error
    }

    /// The rows on which the mix is chosen.
    pub fn mixing_rows(&self) -> &[usize] {
        &self.mixing_rows
    }

    /// The weighted mean square at those rows, of errors that are given for all.
    pub fn mean_square(&self, errors: &[f64]) -> f64 {
        let squares: Vec<f64> = self.mixing_rows.iter().map(|&row| errors[row].powi(2)).collect();
        base::math::weighted_mean(&squares, &entries(&self.error_weights, &self.mixing_rows))
    }

    pub fn mixing_fold(&self, row: usize) -> usize {
        self.mixing_fold[row] as usize
    }

    /// The mixing rows of each fold that has any.
    pub fn mixing_folds(&self) -> Vec<Vec<usize>> {
        let mut folds = Vec::new();
        for &row in &self.mixing_rows {
            folds.resize(folds.len().max(self.mixing_fold(row) + 1), Vec::new());
            folds[self.mixing_fold(row)].push(row);
        }
        folds
    }

    pub fn random(&self, purpose: &str) -> Stream {
        Stream::named([&self.seed.to_string(), purpose])
    }

    /// Each of some rows with its random number for one purpose.
    fn draws(&self, rows: impl Iterator<Item = usize>, purpose: &str) -> Vec<(u64, usize)> {
        let salt = [base::random::label(purpose.as_bytes()) as f64];
        rows.map(|row| (fingerprint(&salt, self.keys[row]), row)).collect()
    }

    /// The rows in a random order.
    pub fn shuffled(&self, purpose: &str) -> Vec<usize> {
        let mut draws = self.draws(0..self.rows(), purpose);
        draws.sort_unstable();
        draws.into_iter().map(|draw| draw.1).collect()
    }

    /// At most `limit` random rows, in order.
    pub fn sample(&self, purpose: &str, limit: usize) -> Vec<usize> {
        self.sample_of(0..self.rows(), purpose, limit)
    }

    fn sample_of(
        &self,
        rows: impl Iterator<Item = usize>,
        purpose: &str,
        limit: usize,
    ) -> Vec<usize> {
        let mut draws = self.draws(rows, purpose);
        if draws.len() > limit {
            draws.select_nth_unstable(limit);
        }
        let mut rows: Vec<usize> = draws.into_iter().take(limit).map(|draw| draw.1).collect();
        rows.sort_unstable();
        rows
    }

    /// A fold for each unit that some of the `rows` belong to. All others get the number `folds`.
    fn deal(&self, rows: &[usize], folds: usize, purpose: &str) -> Vec<usize> {
        let first_rows = rows.chunk_by(|&a, &b| self.units[a] == self.units[b]).map(|unit| unit[0]);
        let mut draws = self.draws(first_rows, purpose);
        if draws.len() < UNITS_PER_FOLD * folds {
            draws.sort_unstable();
            draws.iter_mut().zip(0..).for_each(|(draw, turn)| draw.0 = turn);
        }
        let mut fold_of_unit = vec![folds; self.units.last().map_or(0, |&last| last as usize + 1)];
        for (draw, row) in draws {
            fold_of_unit[self.units[row] as usize] = (draw % folds as u64) as usize;
        }
        fold_of_unit
    }

    /// The rows that are hidden while one is predicted.
    pub fn left_out(&self, row: usize) -> Range<u64> {
        crate::validation::run_around(&self.units, row)
    }

    /// Fits a trend to the `training_rows`, and gives each `tested` row's residual from a fit that has not seen its unit.
    pub fn fit_trend(
        &self,
        data: Data<'_>,
        training_rows: &[usize],
        tested: &[usize],
        fit: impl Fn(Data<'_>, &[f64]) -> Result<Trend, Error> + Sync,
    ) -> Result<FittedTrend, Error> {
        let fit = |rows: &[usize]| {
            let samples = self.samples(data, rows);
            fit(samples.data(), &samples.weights)
        };
        let trend = fit(training_rows)?;
        let units = training_rows.chunk_by(|&a, &b| self.units[a] == self.units[b]).count();
        let folds =
            if training_rows.len() > MANY_ROWS && units > FOLDS { FOLDS / 2 } else { FOLDS };
        // The units that the trend has not seen are one more fold, which needs no further fit.
        let fold_of_unit = self.deal(training_rows, folds, "folds");
        let fold_of = |row: usize| fold_of_unit[self.units[row] as usize];

        let residuals = |fold: usize| {
            let tested: Vec<usize> =
                tested.iter().copied().filter(|&row| fold_of(row) == fold).collect();
            let mut others = training_rows.to_vec();
            others.retain(|&row| fold_of(row) != fold);
            let needs_fit = fold < folds && !tested.is_empty() && !others.is_empty();
            let refitted = needs_fit.then(|| fit(&others)).transpose()?;
            let tested = self.samples(data, &tested);
            let trend = refitted.as_ref().unwrap_or(&trend);
            Ok(trend.residuals(&tested.inputs, data.dimension, &tested.outputs).into_iter())
        };
        let mut by_fold =
            (0..=folds).into_par_iter().map(residuals).collect::<Result<Vec<_>, Error>>()?;
        let mut out_of_fold = vec![0.0; self.rows()];
        tested
            .iter()
            .for_each(|&row| out_of_fold[row] = by_fold[fold_of(row)].next().unwrap_or(0.0));
        Ok(FittedTrend { trend, out_of_fold, is_noiseless: false })
    }

    /// An index's value at each of some of its own rows, with that row's unit left out.
    pub fn left_out_values(
        &self,
        index: &ki::Model,
        inputs: &[f64],
        rows: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let value = |&row: &usize| {
            let query = &inputs[row * index.inputs()..][..index.inputs()];
            let mut prediction = [ki::Prediction::default()];
            index.predict_without(self.left_out(row), query, &mut prediction)?;
            Ok(prediction[0].value)
        };
        rows.par_iter().with_min_len(crate::FEW_ROWS).map(value).collect()
    }
}
