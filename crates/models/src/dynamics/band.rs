//! From the errors of simulating held-out stretches to the band for each number of steps ahead.

use std::collections::HashSet;

use runtime::simulation::{Band, Bin};

use crate::calibration::student_factor;

/// A bin keeps at most this many quantiles.
const QUANTILES: usize = 400;
/// Each bin is an octave of horizons. The last has at least this share of the rows of the fullest.
const MIN_SHARE: f64 = 0.4;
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
    /// The measurement looks like a gross error.
    pub is_suspect: bool,
}

/// The bin of some errors, and their RMS.
fn bin(misses: &[Miss]) -> (Bin, f64) {
    let trusted = || misses.iter().filter(|miss| !miss.is_suspect);
    let count = trusted().count().max(1) as f64;
    let scale = (trusted().map(|miss| miss.size * miss.size).sum::<f64>() / count).sqrt();

    // Neighbouring errors are alike, so it is the scatter among the folds that tells how well their size is known.
    let mut folds: Vec<(f64, f64)> = Vec::new();
    for miss in trusted() {
        folds.resize(folds.len().max(miss.fold + 1), (0.0, 0.0));
        folds[miss.fold] = (folds[miss.fold].0 + 1.0, folds[miss.fold].1 + miss.size.powi(2));
    }
    folds.retain(|fold| fold.0 > 0.0);
    let total: f64 = folds.iter().map(|fold| fold.1).sum();
    let scatter: f64 = folds.iter().map(|(own, squares)| (squares / total - own / count).powi(2)).sum();
    let variance = scatter * folds.len() as f64 / (folds.len() as f64 - 1.0);
    // An estimate of a variance on n degrees of freedom has a relative variance of 2 / n.
    let widening = student_factor(if total.is_normal() { (0.5 * variance).min(0.5) } else { 0.0 });

    let mut sizes: Vec<f64> = misses.iter().map(|miss| widening * miss.size).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    let kept = sizes.len().min(QUANTILES);
    let bin = Bin {
        horizon: misses.iter().map(|miss| miss.steps as f64).sum::<f64>() / misses.len() as f64,
        rows: misses.iter().map(|miss| miss.row).collect::<HashSet<_>>().len(),
        sizes: (1..=kept).map(|rank| sizes[rank * sizes.len() / kept - 1]).collect(),
    };
    (bin, scale)
}

/// The band of a plant that `forgets` its start within the runs, or does not.
pub(super) fn calibrate(mut misses: Vec<Miss>, forgets: bool) -> Band {
    let octave = |miss: &Miss| miss.steps.ilog2();
    misses.sort_by_key(octave);
    let mut bins: Vec<(Bin, f64)> = misses.chunk_by(|a, b| octave(a) == octave(b)).map(bin).collect();
    let is_full = |at: &usize| {
        bins[..*at].iter().all(|earlier| bins[*at].0.rows as f64 >= MIN_SHARE * earlier.0.rows as f64)
    };
    bins.truncate((0..bins.len()).take_while(is_full).count());
    let slope = match &bins[..] {
        [.., earlier, _, last] => (last.1 / earlier.1).ln() / (last.0.horizon / earlier.0.horizon).ln(),
        _ => GROWTH.1,
    };
    Band { bins: bins.into_iter().map(|bin| bin.0).collect(), growth: if forgets { 0.0 } else { slope.max(GROWTH.0).min(GROWTH.1) } }
}

/// The RMS error over the rows, each in the run that had come furthest when it reached it.
pub(super) fn long_run_error(misses: &[Miss]) -> f64 {
    let mut misses: Vec<&Miss> = misses.iter().filter(|miss| !miss.is_suspect).collect();
    misses.sort_unstable_by_key(|miss| (miss.row, std::cmp::Reverse(miss.steps)));
    misses.dedup_by_key(|miss| miss.row);
    (misses.iter().map(|miss| miss.size * miss.size).sum::<f64>() / misses.len() as f64).sqrt()
}
