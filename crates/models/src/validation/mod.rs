//! A model's errors on rows that took no part in its fit or its tuning.

mod copies;
mod cross;
mod held_out;
mod merged;
mod own_errors;
mod scores;
mod units;

use std::collections::HashSet;
use std::ops::Range;

use base::random::Stream;

pub(crate) use copies::Averages;
pub use cross::cross_validate;
pub(crate) use held_out::{
    CodedFunction, HeldOut, MAX_ERRORS, Purpose, fit_and_validate, leave_out,
};
pub(crate) use merged::{fingerprint, independent_folds};
pub use scores::{Evaluation, Scores};
pub(crate) use units::Units;

/// At most `limit` random numbers below `count`, in order.
pub(crate) fn sample(count: usize, limit: usize, random: &mut Stream) -> Vec<usize> {
    if count <= limit {
        return (0..count).collect();
    }
    // Floyd's algorithm takes time in proportion to the sample.
    let mut chosen = HashSet::with_capacity(limit);
    for last in count - limit..count {
        if !chosen.insert(random.below(last + 1)) {
            chosen.insert(last);
        }
    }
    let mut rows = Vec::from_iter(chosen);
    rows.sort_unstable();
    rows
}

/// The places in a sorted list that have the same value as this one.
pub(crate) fn run_around(sorted: &[u32], place: usize) -> Range<u64> {
    let value = sorted[place];
    let is_at = |place: usize| sorted.get(place) == Some(&value);
    if !is_at(place.wrapping_sub(1)) && !is_at(place + 1) {
        return place as u64..place as u64 + 1;
    }
    sorted.partition_point(|&other| other < value) as u64
        ..sorted.partition_point(|&other| other <= value) as u64
}
