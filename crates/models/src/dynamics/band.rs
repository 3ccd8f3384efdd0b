//! From the errors of simulating held-out stretches to the band for each number of steps ahead.

use std::collections::HashSet;

use runtime::simulation::{Band, Bin};

use crate::calibration::student_factor;
use crate::data::quantile;

/// A bin keeps at most this many quantiles.
const QUANTILES: usize = 400;
/// Each bin is an octave of horizons. The last has at least this share of the rows of the fullest.
const MIN_SHARE: f64 = 0.4;
/// The members share much of their error, so their spread counts this many times beside the usual error.
const SPREAD: f64 = 2.0;
/// A plant that does not forget its start has errors that grow like a power of the steps in this range.
const GROWTH: (f64, f64) = (0.5, 1.0);

/// One error of a simulation.
#[derive(Clone, Copy)]
pub(super) struct Miss {
    pub fold: usize,
    pub row: usize,
    pub steps: usize,
    /// Infinite if the simulation had diverged.
    pub size: f64,
    /// That of the members.
    pub spread: f64,
    /// The measurement looks like a gross error.
    pub is_suspect: bool,
}

/// For each fold that has some of the errors, their number and the mean square of a function of them.
fn by_fold(misses: &[Miss], size: impl Fn(&Miss) -> f64) -> Vec<(f64, f64)> {
    let mut folds: Vec<(f64, f64)> = Vec::new();
    for miss in misses.iter().filter(|miss| !miss.is_suspect) {
        folds.resize(folds.len().max(miss.fold + 1), (0.0, 0.0));
        folds[miss.fold] = (folds[miss.fold].0 + 1.0, folds[miss.fold].1 + size(miss).powi(2));
    }
    folds
        .into_iter()
        .filter(|fold| fold.0 > 0.0)
        .map(|(count, squares)| (count, squares / count))
        .collect()
}

/// The RMS in the median fold.
fn usual(folds: &[(f64, f64)]) -> f64 {
    let mut squares: Vec<f64> = folds.iter().map(|fold| fold.1).collect();
    if squares.is_empty() { 0.0 } else { quantile(&mut squares, 0.5).sqrt() }
}

/// The factor on the scores that allows for how well their size is known. Neighbouring errors are alike, so it is the
/// scatter among the folds that tells.
fn widening(folds: &[(f64, f64)]) -> f64 {
    let count: f64 = folds.iter().map(|fold| fold.0).sum();
    let total: f64 = folds.iter().map(|fold| fold.0 * fold.1).sum();
    let scatter: f64 =
        folds.iter().map(|(own, square)| (own * square / total - own / count).powi(2)).sum();
    let spare = (folds.len().max(3) - 1) as f64;
    // A variance on n degrees of freedom has a relative variance of 2 / n. Each fold but one gives at least one.
    let factor = student_factor((0.5 * scatter * (spare + 1.0) / spare).min(1.0 / spare));
    // A fold with far larger errors than the others has widened the quantiles already.
    (factor * (usual(folds) / (total / count).sqrt()).min(1.0)).max(1.0)
}

fn bin(misses: &[Miss]) -> Bin {
    let scale = (usual(&by_fold(misses, |miss| miss.size)) / SPREAD).max(f64::MIN_POSITIVE);
    let score = |miss: &Miss| {
        if miss.size.is_finite() { miss.size / scale.hypot(miss.spread) } else { miss.size }
    };
    let widening = widening(&by_fold(misses, score));
    let mut scores: Vec<f64> = misses.iter().map(|miss| widening * score(miss)).collect();
    scores.sort_unstable_by(f64::total_cmp);
    let kept = scores.len().min(QUANTILES);
    Bin {
        horizon: misses.iter().map(|miss| miss.steps as f64).sum::<f64>() / misses.len() as f64,
        scale,
        rows: misses.iter().map(|miss| miss.row).collect::<HashSet<_>>().len(),
        scores: (1..=kept).map(|rank| scores[rank * scores.len() / kept - 1]).collect(),
    }
}

/// The band of a plant that `forgets` its start within the runs, or does not.
pub(super) fn calibrate(mut misses: Vec<Miss>, forgets: bool) -> Band {
    let octave = |miss: &Miss| miss.steps.ilog2();
    misses.sort_by_key(octave);
    let mut bins: Vec<Bin> = misses.chunk_by(|a, b| octave(a) == octave(b)).map(bin).collect();
    let is_full = |at: &usize| {
        bins[..*at].iter().all(|earlier| bins[*at].rows as f64 >= MIN_SHARE * earlier.rows as f64)
    };
    bins.truncate((0..bins.len()).take_while(is_full).count());
    let slope = match &bins[..] {
        [.., earlier, _, last] => {
            (last.scale / earlier.scale).ln() / (last.horizon / earlier.horizon).ln()
        }
        _ => GROWTH.1,
    };
    Band { bins, growth: if forgets { 0.0 } else { slope.max(GROWTH.0).min(GROWTH.1) } }
}

/// The RMS error over the rows, each in the run that had come furthest when it reached it.
pub(super) fn long_run_error(misses: &[Miss]) -> f64 {
    let mut misses: Vec<&Miss> = misses.iter().filter(|miss| !miss.is_suspect).collect();
    misses.sort_unstable_by_key(|miss| (miss.row, std::cmp::Reverse(miss.steps)));
    misses.dedup_by_key(|miss| miss.row);
    (misses.iter().map(|miss| miss.size * miss.size).sum::<f64>() / misses.len() as f64).sqrt()
}
