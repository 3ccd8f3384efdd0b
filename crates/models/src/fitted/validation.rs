//! Errors on rows that a model has not seen, from which it is tuned and its interval is calibrated.

use std::ops::Range;

use base::random::Stream;
use kernels::gather;
use rayon::prelude::*;

use super::trend::Trend;
use crate::{Data, Error};

const FOLDS: usize = 10;
/// A trend on more rows than this is validated on half as many folds.
const MANY_ROWS: usize = 1500;
/// The most rows whose errors calibrate an interval.
pub(crate) const MOST_CHECKED: usize = 4000;

/// Which rows are left out together.
#[derive(Clone, Copy)]
pub(crate) struct Validation {
    pub rows: usize,
    /// Neighbouring rows are alike, as in a time series, so whole stretches are left out.
    pub by_stretch: bool,
    pub seed: u64,
}

impl Validation {
    /// The rows in a random order.
    pub fn shuffled(&self, name: &str) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows).collect();
        Stream::named([&self.seed.to_string(), name]).shuffle(&mut rows);
        rows
    }

    /// At most `most` random rows, in order.
    pub fn sample(&self, name: &str, most: usize) -> Vec<usize> {
        let mut rows = self.shuffled(name);
        rows.truncate(most);
        rows.sort_unstable();
        rows
    }

    /// The rows that are hidden while one is predicted.
    pub fn left_out(&self, row: usize) -> Range<u64> {
        let (stretch, start) = (row * FOLDS / self.rows, |stretch: usize| {
            (stretch * self.rows).div_ceil(FOLDS) as u64
        });
        if self.by_stretch {
            start(stretch)..start(stretch + 1)
        } else {
            row as u64..row as u64 + 1
        }
    }

    /// Fits a trend to the rows `own`, and gives its residual at each of `wanted` from a fit that has
    /// not seen that row. Both lists are in order.
    pub fn honest(
        &self,
        data: Data<'_>,
        (own, wanted): (&[usize], &[usize]),
        trend: &Trend,
        fit: impl Fn(&[usize]) -> Result<Trend, Error> + Sync,
    ) -> Result<Vec<f64>, Error> {
        let folds = if own.len() > MANY_ROWS && !self.by_stretch { FOLDS / 2 } else { FOLDS };
        let mut fold_of = vec![folds; self.rows];
        if self.by_stretch {
            fold_of.iter_mut().enumerate().for_each(|(row, fold)| *fold = row * FOLDS / self.rows);
        } else {
            let order = Self { rows: own.len(), ..*self }.shuffled("folds");
            order.into_iter().enumerate().for_each(|(turn, at)| fold_of[own[at]] = turn % folds);
        }
        let residuals = |fold: usize| {
            let tested: Vec<usize> =
                wanted.iter().copied().filter(|&row| fold_of[row] == fold).collect();
            let others: Vec<usize> =
                own.iter().copied().filter(|&row| fold_of[row] != fold).collect();
            let (inputs, outputs) =
                (gather(data.inputs, data.dimension, &tested), gather(data.outputs, 1, &tested));
            let tested = Data { inputs: &inputs, dimension: data.dimension, outputs: &outputs };
            let is_unseen = fold == folds || outputs.is_empty() || others.is_empty();
            Ok(if is_unseen {
                trend.residuals(tested)?
            } else {
                fit(&others)?.residuals(tested)?
            }
            .into_iter())
        };
        let mut by_fold =
            (0..=folds).into_par_iter().map(residuals).collect::<Result<Vec<_>, Error>>()?;
        Ok(wanted.iter().filter_map(|&row| by_fold[fold_of[row]].next()).collect())
    }

    /// An index's value at each of some of its own rows, with that row left out.
    pub fn values(
        &self,
        index: &ki::Model,
        inputs: &[f64],
        rows: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let value = |&row: &usize| {
            let (query, mut prediction) =
                (&inputs[row * index.inputs()..][..index.inputs()], [ki::Prediction::default()]);
            index.predict_without(self.left_out(row), query, &mut prediction)?;
            Ok(prediction[0].value)
        };
        rows.par_iter().with_min_len(256).map(value).collect()
    }
}

/// The sizes of some errors, in order. One row has no error to judge by.
pub(crate) fn sizes(errors: Vec<f64>) -> Vec<f64> {
    let mut sizes: Vec<f64> =
        errors.iter().filter(|_| errors.len() > 1).map(|error| error.abs()).collect();
    sizes.sort_by(f64::total_cmp);
    sizes
}
