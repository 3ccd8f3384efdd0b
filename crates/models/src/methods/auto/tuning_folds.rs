//! Which rows are left out together while `auto` tunes itself. These errors choose the weights and the mix,
//! so they flatter the result, and play no part in its bounds.

use std::ops::Range;

use base::random::Stream;
use rayon::prelude::*;
use runtime::function::Trend;

use crate::validation::{Units, sample};
use crate::{Data, Error};

const FOLDS: usize = 10;
/// A trend on more rows than this is validated on half as many folds.
const MANY_ROWS: usize = 1500;

/// The units of rows that are sorted by unit.
pub(super) struct TuningFolds {
    /// For each row. It never falls.
    units: Vec<u32>,
    seed: u64,
}

impl TuningFolds {
    /// The folds, and the order that the rows must be put in.
    pub fn new(units: &Units, seed: u64) -> (Self, Vec<usize>) {
        let order = units.sorted_rows();
        (Self { units: order.iter().map(|&row| units.of_row[row]).collect(), seed }, order)
    }

    pub fn rows(&self) -> usize {
        self.units.len()
    }

    /// The folds of some rows, given in order.
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self { units: rows.iter().map(|&row| self.units[row]).collect(), seed: self.seed }
    }

    fn random(&self, purpose: &str) -> Stream {
        Stream::named([&self.seed.to_string(), purpose])
    }

    /// The rows in a random order.
    pub fn shuffled(&self, purpose: &str) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        self.random(purpose).shuffle(&mut rows);
        rows
    }

    /// At most `limit` random rows, in order.
    pub fn sample(&self, purpose: &str, limit: usize) -> Vec<usize> {
        sample(self.rows(), limit, &mut self.random(purpose))
    }

    /// The rows that are hidden while one is predicted.
    pub fn left_out(&self, row: usize) -> Range<u64> {
        crate::validation::run_around(&self.units, row)
    }

    /// Fits a trend to the `training_rows`, and gives every row's residual from a fit that has not seen its unit.
    pub fn fit_trend(
        &self,
        data: Data<'_>,
        training_rows: &[usize],
        fit: impl Fn(Data<'_>) -> Result<Trend, Error> + Sync,
    ) -> Result<(Trend, Vec<f64>), Error> {
        let trend = fit(data.subset(training_rows, &[]).data())?;
        let mut seen: Vec<u32> = training_rows.iter().map(|&row| self.units[row]).collect();
        seen.dedup();
        self.random("folds").shuffle(&mut seen);
        let folds =
            if training_rows.len() > MANY_ROWS && seen.len() > FOLDS { FOLDS / 2 } else { FOLDS };
        // The units that the trend has not seen are one more fold, which needs no further fit.
        let mut fold_of_unit = vec![folds; self.units.last().map_or(0, |&last| last as usize + 1)];
        seen.iter()
            .enumerate()
            .for_each(|(turn, &unit)| fold_of_unit[unit as usize] = turn % folds);
        let fold_of = |row: usize| fold_of_unit[self.units[row] as usize];

        let residuals = |fold: usize| {
            let tested: Vec<usize> = (0..self.rows()).filter(|&row| fold_of(row) == fold).collect();
            let mut others = training_rows.to_vec();
            others.retain(|&row| fold_of(row) != fold);
            let needs_fit = fold < folds && !tested.is_empty() && !others.is_empty();
            let refitted = needs_fit.then(|| fit(data.subset(&others, &[]).data())).transpose()?;
            let tested = data.subset(&tested, &[]);
            let trend = refitted.as_ref().unwrap_or(&trend);
            Ok(trend.residuals(&tested.inputs, data.dimension, &tested.outputs).into_iter())
        };
        let mut by_fold =
            (0..=folds).into_par_iter().map(residuals).collect::<Result<Vec<_>, Error>>()?;
        let residuals = (0..self.rows()).filter_map(|row| by_fold[fold_of(row)].next()).collect();
        Ok((trend, residuals))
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
