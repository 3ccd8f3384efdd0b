//! The bounds around a prediction, from a model's errors on rows that it had not seen.
//!
//! With `s(x)` the local [`Scale`] on each side, `q` a quantile of the errors over their scales, and `gap(x)`
//! the most that the model changes between `x` and its [`Domain`]:
//!
//! ```text
//! interval         value ± (q · s(x) + gap(x))
//! learnt envelope  value ± (c · max(0.7 r, z · s(x)) + 2 · gap(x))
//! ```
//!
//! Here `r` is nearly the largest error, `z` the same for the errors over their scales, and `c` a little over 1.

mod domain;
mod scale;
mod tree;

use alloc::vec::Vec;

use base::check;

pub use domain::{Distance, Domain};
pub use scale::Scale;
pub use tree::Node;

use crate::Error;
use crate::function::Value;

/// Each side gets a quantile of its own if at least this many errors lie beyond it.
const MIN_TAIL: usize = 5;
/// `c` of the envelope is the first of these, plus the second over the root of the number of errors.
const ENVELOPE_FACTOR: (f64, f64) = (1.0, 3.5);
/// The envelope passes over the largest error in each so many, so that a few gross ones do not set it.
const ERRORS_PER_EXCEPTION: usize = 300;
/// The errors of a nearly exact model are rounding, which differs from fit to fit by up to this share.
const ROUNDING: f64 = 1e-13;
/// Where the errors are small, the envelope keeps at least this share of the width that the largest ones give.
const MIN_LOCAL_SHARE: f64 = 0.7;
/// Outside the data the function may move away from the model as quickly as the model moves itself.
const ENVELOPE_GAPS: f64 = 2.0;

/// A model's errors on rows that took no part in its fit. The lists have one entry for each such row.
#[derive(Clone, Debug, Default)]
pub struct Errors {
    /// The row of each among the samples. It is empty if they are not known.
    pub rows: Vec<usize>,
    /// The measured output less the prediction.
    pub residuals: Vec<f64>,
    /// Each residual over the local scale on its side, and widened if the groups are few.
    pub scores: Vec<f64>,
    /// How many of the rows are not copies of one another.
    pub distinct: usize,
    /// The scores of the latest rows that were added after the fit, from before the model learnt them.
    pub latest_scores: Vec<f64>,
    /// Such rows have shown that the function or its noise has changed.
    pub has_drifted: bool,
    /// The number of groups that the rows came from, or 0 if they were not left out by group.
    pub groups: usize,
    /// The rows that the fit passed over as gross errors, in order. Their scores count in full, but their residuals
    /// are cut to the largest of the others.
    pub suspects: Vec<usize>,
    /// The least half-width of the learnt envelope. Errors far below the size of the outputs differ widely from fit to fit.
    pub least_envelope: f64,
}

/// What a model's intervals and its learnt envelope are made from.
#[derive(Clone, Debug, Default)]
pub struct Calibration {
    errors: Errors,
    /// Without it, the scale is 1 everywhere.
    pub scale: Option<Scale>,
    /// Files of format 1 have none, and keep their rule: one width, which is finite however few the errors.
    pub domain: Option<Domain>,
    sorted_scores: Vec<f64>,
    sorted_sizes: Vec<f64>,
    noise_bound: f64,
    /// The same for the scores.
    score_bound: f64,
}

/// The quantiles of the scores for one coverage. They are infinite if the errors are too few for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Level {
    pub below: f64,
    pub above: f64,
    /// What both would be for a normal distribution of deviation 1.
    pub normal: f64,
}

/// The bounds at one query, as distances from the value.
pub(crate) struct Margins {
    pub below: f64,
    pub above: f64,
    pub envelope: f64,
    pub is_outside: Option<bool>,
}

/// The least number of distinct errors that gives a finite interval of this coverage.
pub fn errors_needed(coverage: f64) -> usize {
    let guess = (coverage / (1.0 - coverage)) as usize;
    (guess.max(1)..=guess.saturating_add(1))
        .find(|&count| rank(count, coverage) <= count)
        .unwrap_or(guess)
}

/// The conformal rank, from 1: a new error is at most that one of `count` with this probability.
pub(crate) fn rank(count: usize, probability: f64) -> usize {
    libm::ceil((count as f64 + 1.0) * probability) as usize
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

impl Calibration {
    /// Sorts the errors, so that any quantile is then found at once.
    pub fn new(mut errors: Errors, scale: Option<Scale>, domain: Option<Domain>) -> Self {
        errors.distinct = errors.distinct.min(errors.scores.len());
        let factor =
            ENVELOPE_FACTOR.0 + ENVELOPE_FACTOR.1 / libm::sqrt(errors.distinct.max(1) as f64);
        let sorted_sizes = sorted(errors.scores.iter().map(|score| score.abs()));
        let with_room = |sizes: &[f64]| {
            let large = sizes.iter().rev().nth(errors.distinct / ERRORS_PER_EXCEPTION);
            large.map_or(f64::INFINITY, |size| factor * size)
        };
        // A gross error says nothing about where the function is.
        let is_trusted = |&(at, _): &(usize, &f64)| {
            errors.rows.get(at).is_none_or(|row| errors.suspects.binary_search(row).is_err())
        };
        let trusted = errors.scores.iter().enumerate().filter(is_trusted);
        Self {
            score_bound: with_room(&sorted(trusted.map(|(_, score)| score.abs()))),
            sorted_scores: sorted(errors.scores.iter().copied()),
            noise_bound: with_room(&sorted(errors.residuals.iter().map(|error| error.abs())))
                .max(errors.least_envelope),
            sorted_sizes,
            errors,
            scale,
            domain,
        }
    }

    /// The errors behind it.
    pub fn errors(&self) -> &Errors {
        &self.errors
    }

    /// Gives the rows that the errors name other numbers.
    pub fn renumber_rows(&mut self, number: impl Fn(usize) -> usize) {
        let Errors { rows, suspects, .. } = &mut self.errors;
        rows.iter_mut().chain(suspects).for_each(|row| *row = number(*row));
    }

    /// The root of their mean square, or NaN if there are none.
    pub fn rms_error(&self) -> f64 {
        let residuals = &self.errors.residuals;
        libm::sqrt(base::math::dot(residuals, residuals) / residuals.len() as f64)
    }

    /// Half the width of the learnt envelope among the data, before it follows the local scale.
    pub fn noise_bound(&self) -> f64 {
        self.noise_bound
    }

    /// The quantiles of an interval that covers this share of new measurements.
    pub fn level(&self, coverage: f64) -> Result<Level, Error> {
        check::fraction("coverage", coverage)?;
        let (count, distinct) = (self.sorted_scores.len(), self.errors.distinct);
        // Ranks count distinct errors, and copies take up several places each.
        let place =
            |rank: usize| (rank as u64 * count as u64).div_ceil(distinct as u64) as usize - 1;
        let one_side = rank(distinct, 0.5 * (1.0 + coverage));
        // Tukey's lambda distribution gives the normal quantile to 1%.
        let [upper, lower] = [1.0 + coverage, 1.0 - coverage].map(|p| libm::pow(0.5 * p, 0.14));
        let normal = 4.91 * (upper - lower);
        if self.domain.is_some() && one_side + MIN_TAIL <= distinct + 1 {
            let [below, above] =
                [count - 1 - place(one_side), place(one_side)].map(|at| self.sorted_scores[at]);
            return Ok(Level { below: (-below).max(0.0), above: above.max(0.0), normal });
        }
        let size = match rank(distinct, coverage) {
            both_sides if both_sides <= distinct => self.sorted_sizes[place(both_sides)],
            _ => *self
                .sorted_sizes
                .last()
                .filter(|_| self.domain.is_none())
                .unwrap_or(&f64::INFINITY),
        };
        Ok(Level { below: size, above: size, normal })
    }

    /// The local scale below and above a value that was predicted at a query.
    pub fn scales(&self, query: &[f64], at: Value) -> [f64; 2] {
        self.scale.as_ref().map_or([1.0; 2], |scale| scale.at(query, at))
    }

    pub(crate) fn margins(&self, query: &[f64], at: Value, level: Level) -> Margins {
        let distance = self.domain.as_ref().map(|domain| domain.distance(query));
        let rounding = if self.noise_bound > 0.0 { ROUNDING * at.value.abs() } else { 0.0 };
        let gap = distance.map_or(0.0, |distance| distance.gap + rounding);
        let [below, above] = self.scales(query, at);
        Margins {
            below: level.below * below + gap,
            above: level.above * above + gap,
            envelope: (MIN_LOCAL_SHARE * self.noise_bound)
                .max(self.score_bound * below.midpoint(above))
                + ENVELOPE_GAPS * gap,
            is_outside: distance.map(|distance| distance.is_far),
        }
    }
}
