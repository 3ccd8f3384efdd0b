//! Rows that are exactly the same. A row twice and a row of weight 2 must give one fit, in whatever order they come.

use base::math::weight;

use super::units::number_by_value;
use crate::Task;
use crate::data::{OwnedData, relative_weights};

/// A number that differs for different values, but for a chance in 2⁶⁴. It is the same on every machine.
pub(crate) fn fingerprint<'a>(values: impl IntoIterator<Item = &'a f64>, salt: u64) -> u64 {
    // The finaliser of SplitMix64.
    let mix = |bits: u64| {
        let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    };
    let bits = |x: &f64| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits() };
    values.into_iter().fold(mix(!salt), |state, x| mix(state ^ bits(x)).wrapping_add(1))
}

/// Each row's fingerprint with its number, sorted.
fn sorted_fingerprints(task: &Task<'_>) -> Vec<(u64, usize)> {
    let of_row = |row: usize| {
        let values = task.data.input(row).iter().chain([&task.data.outputs[row]]);
        (fingerprint(values, task.groups.get(row).copied().unwrap_or(0)), row)
    };
    let mut rows: Vec<(u64, usize)> = (0..task.rows()).map(of_row).collect();
    rows.sort_unstable();
    rows
}

/// The distinct rows with their relative weights, in an order that depends on their values alone. There are none
/// if every row is distinct and has no weight.
pub(super) fn merged(task: &Task<'_>) -> Option<OwnedData> {
    let sorted = sorted_fingerprints(task);
    let runs = || sorted.chunk_by(|a, b| a.0 == b.0);
    if task.weights.is_empty() && runs().count() == task.rows() {
        return None;
    }
    let total = |run: &[(u64, usize)]| run.iter().map(|&(_, row)| weight(task.weights, row)).sum();
    let weights = relative_weights(&Vec::from_iter(runs().map(total)));
    Some(OwnedData { weights, ..task.subset(&Vec::from_iter(runs().map(|run| run[0].1))) })
}

/// A random fold for each row, which its copies and its group share, and the number of distinct rows or groups.
pub(crate) fn independent_folds(task: &Task<'_>, folds: usize) -> (Vec<u32>, usize) {
    let (groups, count) = number_by_value(task.groups.iter());
    if count >= folds {
        return (groups.into_iter().map(|group| group % folds as u32).collect(), count);
    }
    let sorted = sorted_fingerprints(task);
    let mut fold_of_row = vec![0; task.rows()];
    let mut count = 0;
    for run in sorted.chunk_by(|a, b| a.0 == b.0) {
        run.iter().for_each(|&(_, row)| fold_of_row[row] = (count % folds) as u32);
        count += 1;
    }
    (fold_of_row, count)
}
