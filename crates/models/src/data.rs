//! Samples, and the limits on their size.

use std::borrow::Cow;

use base::column::Kind;
use kernels::{gather, range};

use crate::Error;

/// The most inputs of a model, lags included.
pub const MAX_INPUTS: usize = 20_000;
/// The most rows times inputs of a fit.
pub const MAX_VALUES: usize = 100_000_000;

/// A weight is taken to be within this factor of the median.
const MAX_WEIGHT_RATIO: f64 = 1e12;
const HEAVY_ROWS: f64 = 20.0;

/// Refuses samples that are too many or too wide to fit.
pub fn check_size(rows: usize, inputs: usize) -> Result<(), Error> {
    let fits = inputs <= MAX_INPUTS && rows.saturating_mul(inputs) <= MAX_VALUES;
    fits.then_some(()).ok_or(Error::TooLarge { rows, inputs })
}

/// Samples of one output, with the inputs row by row. NaN is a missing input, which every method but `lacki` takes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Data<'a> {
    pub inputs: &'a [f64],
    pub dimension: usize,
    pub outputs: &'a [f64],
}

/// What is known about samples besides their numbers. Each list may be empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata<'a> {
    /// A label for each sample. Samples of one label are left out together, so the bounds are those for a new group.
    pub groups: &'a [u64],
    /// For each sample, at least 0. A weight of 2 is like the row twice, and 0 leaves it out.
    pub weights: &'a [f64],
    /// What each input holds. By default they are numbers.
    pub kinds: &'a [Kind],
}

/// Samples that own their numbers.
#[derive(Clone, Debug)]
pub(crate) struct OwnedData {
    pub inputs: Vec<f64>,
    pub dimension: usize,
    pub outputs: Vec<f64>,
    /// The group of each, or none.
    pub groups: Vec<u64>,
    /// The weight of each, or none.
    pub weights: Vec<f64>,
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

    /// As [`count`](Self::count), but an input may be missing.
    pub(crate) fn count_with_gaps(&self) -> Result<usize, Error> {
        let rows = base::check::rows_with_gaps("inputs", self.inputs, self.dimension)?;
        base::check::length("outputs", base::check::rows("outputs", self.outputs, 1)?, rows)?;
        base::check::count("samples", rows, 1, usize::MAX)?;
        Ok(rows)
    }

    pub(crate) fn column(&self, input: usize) -> impl Iterator<Item = f64> + Clone + use<'a> {
        self.inputs[input..].iter().step_by(self.dimension).copied()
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

    /// Some of the rows. `groups` and `weights` have one entry for each sample, or none.
    pub(crate) fn subset(&self, rows: &[usize], groups: &[u64], weights: &[f64]) -> OwnedData {
        OwnedData {
            inputs: gather(self.inputs, self.dimension, rows),
            dimension: self.dimension,
            outputs: gather(self.outputs, 1, rows),
            groups: entries(groups, rows),
            weights: entries(weights, rows),
        }
    }

    /// The inputs that are plain numbers, with each gap filled by its column's median, and their places. With these
    /// the paper's rule can be judged on the same rows as the other methods.
    pub fn numbers_only(&self, kinds: &[Kind]) -> (Vec<f64>, Vec<usize>) {
        let is_number = |&input: &usize| {
            matches!(kinds.get(input), None | Some(Kind::Number | Kind::Periodic(_)))
        };
        let places: Vec<usize> = (0..self.dimension).filter(is_number).collect();
        let median = |&input: &usize| {
            let mut known: Vec<f64> = self.column(input).filter(|x| !x.is_nan()).collect();
            if known.is_empty() { 0.0 } else { quantile(&mut known, 0.5) }
        };
        let fills: Vec<f64> = places.iter().map(median).collect();
        let cells = self
            .inputs
            .chunks(self.dimension)
            .flat_map(|row| places.iter().map(|&input| row[input]));
        (
            cells
                .zip(fills.iter().cycle())
                .map(|(x, &fill)| if x.is_nan() { fill } else { x })
                .collect(),
            places,
        )
    }

    /// The inputs, with one value for all the gaps of a column, below its others.
    pub(crate) fn with_gaps_below_range(&self) -> Cow<'a, [f64]> {
        if !self.inputs.iter().any(|x| x.is_nan()) {
            return self.inputs.into();
        }
        let below = |(low, high): (f64, f64)| {
            if low <= high {
                (low - (high - low).max(0.5 * low.abs()) - 1e-100).max(-base::check::LIMIT)
            } else {
                0.0
            }
        };
        let fills: Vec<f64> = self.ranges().into_iter().map(below).collect();
        self.inputs
            .iter()
            .zip(fills.iter().cycle())
            .map(|(&x, &fill)| if x.is_nan() { fill } else { x })
            .collect()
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
                && values().all(|&x| x == low || x == high || x.is_nan());
            if low < high && (is_last_digits || is_single_and_double) {
                inputs.to_mut()[column..]
                    .iter_mut()
                    .step_by(self.dimension)
                    .filter(|x| !x.is_nan())
                    .for_each(|x| *x = low);
            }
        }
        inputs
    }
}

/// Some rows' entries in a list that has one for each row, or none.
pub(crate) fn entries<T: Copy>(list: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map_while(|&row| list.get(row).copied()).collect()
}

/// The value that this share of some values lie below. There is at least one, and they are left in another order.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((share * values.len() as f64) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// Weights over their median, or none if they are all alike.
pub(crate) fn relative_weights(weights: &[f64]) -> Vec<f64> {
    if weights.iter().all(|&weight| weight == weights[0]) {
        return Vec::new();
    }
    let median = quantile(&mut weights.to_vec(), 0.5);
    weights
        .iter()
        .map(|weight| (weight / median).clamp(1.0 / MAX_WEIGHT_RATIO, MAX_WEIGHT_RATIO))
        .collect()
}

/// The weight that a few rows reach. Errors count for no more than this when they are averaged, since one of them
/// would otherwise stand for all.
pub(crate) fn heavy_weight(weights: &[f64]) -> f64 {
    let share = (HEAVY_ROWS / weights.len() as f64).min(0.25);
    if weights.is_empty() { 1.0 } else { quantile(&mut weights.to_vec(), 1.0 - share) }
}

/// Weights over the heavy one, and at most 1.
pub(crate) fn capped_weights(weights: &[f64]) -> Vec<f64> {
    let heavy = heavy_weight(weights);
    weights.iter().map(|weight| (weight / heavy).min(1.0)).collect()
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
