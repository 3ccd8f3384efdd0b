//! Corrections at inputs that were measured several times. The mix sees each such input as one sample, and may
//! smooth it away, though its mean is known far better than that of any other.

use rayon::prelude::*;
use runtime::Function;
use runtime::function::Anchor;

use crate::validation::Averages;
use crate::{Error, Task};

/// Repeats that all agree may be copies of one measurement, unless there are this many.
const MIN_EQUAL_REPEATS: usize = 10;
/// Each costs a little in every prediction.
const MAX_ANCHORS: usize = 256;
/// A correction that would be shrunk below this share is mostly noise.
const MIN_SHARE: f64 = 0.2;

/// Replaces a mixture's anchors. Each moves the value towards the mean at its input, as far as the scatter
/// of the repeats allows (empirical Bayes).
pub(super) fn set(
    function: &mut Function,
    averages: &Averages,
    task: &Task<'_>,
) -> Result<(), Error> {
    let Averages { samples, counts, variance } = averages;
    let min_repeats = if averages.are_copies() { MIN_EQUAL_REPEATS } else { 2 };
    let mut rows: Vec<usize> =
        (0..counts.len()).filter(|&row| counts[row] >= min_repeats).collect();
    rows.sort_by_key(|&row| std::cmp::Reverse(counts[row]));
    rows.truncate(MAX_ANCHORS);
    let Function::Mixture(mixture) = function else { return Ok(()) };
    mixture.anchors.clear();
    // A bump would break monotonicity. With groups, the mean of one group says little about the next.
    if rows.is_empty() || task.knowledge.is_monotone() || !task.groups.is_empty() {
        return Ok(());
    }
    let scaled = mixture.scaling.apply(&samples.inputs);
    let anchored = samples.data().subset(&rows, &[], &[]);
    let values = function.values(&anchored.inputs)?;
    let misfits: Vec<f64> =
        anchored.outputs.iter().zip(values).map(|(y, at)| y - at.value).collect();
    let noise = |row: usize| variance / counts[row] as f64;
    let excess = rows.iter().zip(&misfits).map(|(&row, misfit)| misfit * misfit - noise(row));
    let signal = (excess.sum::<f64>() / rows.len() as f64).max(0.0);

    let anchor = |(&row, misfit): (&usize, &f64)| {
        let centre = &scaled[row * samples.dimension..][..samples.dimension];
        let distance = |other: &[f64]| {
            centre.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
        };
        let nearest =
            scaled.chunks(samples.dimension).map(distance).filter(|&d| d > 0.0).reduce(f64::min)?;
        let share = signal / (signal + noise(row));
        (share >= MIN_SHARE).then(|| Anchor {
            centre: centre.to_vec(),
            radius: nearest,
            correction: share * misfit,
        })
    };
    let anchors = rows.par_iter().zip(&misfits).filter_map(anchor).collect();
    if let Function::Mixture(mixture) = function {
        mixture.anchors = anchors;
    }
    Ok(())
}
