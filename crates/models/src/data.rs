//! Samples, and the limits on their size.

use std::borrow::Cow;

use kernels::{gather, range};

use crate::Error;

/// The most inputs of a model, lags included.
pub const MAX_INPUTS: usize = 20_000;
/// The most rows times inputs of a fit.
pub const MAX_VALUES: usize = 100_000_000;

/// Refuses samples that are too many or too wide to fit.
pub fn check_size(rows: usize, inputs: usize) -> Result<(), Error> {
    let fits = inputs <= MAX_INPUTS && rows.saturating_mul(inputs) <= MAX_VALUES;
    fits.then_some(()).ok_or(Error::TooLarge { rows, inputs })
}

/// Samples of one output, with the inputs row by row.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Data<'a> {
    pub inputs: &'a [f64],
    pub dimension: usize,
    pub outputs: &'a [f64],
}

/// Samples that own their numbers.
#[derive(Clone, Debug)]
pub(crate) struct OwnedData {
    pub inputs: Vec<f64>,
    pub dimension: usize,
    pub outputs: Vec<f64>,
    /// The group of each, or none.
    pub groups: Vec<u64>,
}

impl OwnedData {
    pub fn data(&self) -> Data<'_> {
        Data { inputs: &self.inputs, dimension: self.dimension, outputs: &self.outputs }
    }
}

impl<'a> Data<'a> {
    /// Checks the samples, and counts them.
    pub(crate) fn count(&self) -> Result<usize, Error> {
        Ok(base::check::samples(self.inputs, self.dimension, self.outputs, usize::MAX)?)
    }

    pub(crate) fn input(&self, row: usize) -> &'a [f64] {
        &self.inputs[row * self.dimension..][..self.dimension]
    }

    /// The least and the greatest value of each input.
    pub(crate) fn ranges(&self) -> Vec<(f64, f64)> {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); self.dimension];
        for row in self.inputs.chunks_exact(self.dimension) {
            for ((low, high), &x) in ranges.iter_mut().zip(row) {
                *low = if x < *low { x } else { *low };
                *high = if x > *high { x } else { *high };
            }
        }
        ranges
    }

    /// The range of the outputs, widened by half its length on each side.
    pub(crate) fn plausible_outputs(&self) -> (f64, f64) {
        let (low, high) = range(self.outputs.iter().copied());
        (low - 0.5 * (high - low), high + 0.5 * (high - low))
    }

    /// Some of the rows. `groups` has one entry for each sample, or none.
    pub(crate) fn subset(&self, rows: &[usize], groups: &[u64]) -> OwnedData {
        OwnedData {
            inputs: gather(self.inputs, self.dimension, rows),
            dimension: self.dimension,
            outputs: gather(self.outputs, 1, rows),
            groups: rows.iter().map_while(|&row| groups.get(row).copied()).collect(),
        }
    }

    /// The inputs, with each column that varies only by rounding made constant. Standardising would blow
    /// that rounding up to the size of a real input.
    pub(crate) fn without_rounding_noise(&self) -> Cow<'a, [f64]> {
        let mut inputs = Cow::Borrowed(self.inputs);
        for (column, (low, high)) in self.ranges().into_iter().enumerate() {
            let values = || self.inputs[column..].iter().step_by(self.dimension);
            let is_last_digits = high - low <= 16.0 * f64::EPSILON * high.abs();
            let single = f64::from(low as f32);
            let is_single_and_double = (single == low || single == high)
                && single == f64::from(high as f32)
                && values().all(|&x| x == low || x == high);
            if low < high && (is_last_digits || is_single_and_double) {
                inputs.to_mut()[column..].iter_mut().step_by(self.dimension).for_each(|x| *x = low);
            }
        }
        inputs
    }
}

/// At most `limit` of the rows, evenly spread through them.
pub(crate) fn thinned(rows: &[f64], columns: usize, limit: usize) -> Vec<f64> {
    let count = rows.len() / columns;
    let kept = limit.min(count);
    (0..kept).flat_map(|row| &rows[row * count / kept * columns..][..columns]).copied().collect()
}

/// Appends the groups of `new_rows` to those of `old_rows`. Either list may be empty. Among rows that have
/// groups, a row without one is a group of its own.
pub(crate) fn append_groups(
    groups: &mut Vec<u64>,
    old_rows: usize,
    new_groups: &[u64],
    new_rows: usize,
) {
    if !(groups.is_empty() && new_groups.is_empty()) {
        groups.extend(groups.len() as u64..old_rows as u64);
        groups.extend(new_groups);
        groups.extend(groups.len() as u64..(old_rows + new_rows) as u64);
    }
}
