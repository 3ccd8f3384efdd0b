//! Telling exact outputs from noisy ones, and making the mix pass through them.

use base::UNWATCHED;
use base::math::dot;
use runtime::Function;
use runtime::function::{Kinky, Rule};

use crate::data::quantile;
use crate::validation::Averages;
use crate::{Error, Knowledge, Task};

/// If this many inputs came back with the same output, and most came only once, more will come back so.
const MIN_REPEATED: usize = 20;
/// Errors come from a few kinks or steps, and not from noise, if their median is under this share of their RMS.
const CONCENTRATED: f64 = 0.2;
/// A median under the first of these shares is enough, if their RMS is under the second of the outputs' range.
const SMALL_AND_UNEVEN: (f64, f64) = (0.4, 0.01);
/// The search for the steepest pair takes up to the rows squared times the inputs, so larger tables go without.
const MAX_WORK: f64 = 4e10;
/// Residuals below this share of the outputs' size are rounding.
const ROUNDING: f64 = 1e-13;

/// `is_noiseless` is the finding of a Gaussian process, and `errors` are those of the mix on left-out rows.
pub(super) fn is_exact(
    averages: &Averages,
    is_noiseless: bool,
    errors: &[f64],
    task: &Task<'_>,
) -> bool {
    // A correction would break monotonicity, and what is exact for one group is not so for the next.
    if task.knowledge.is_monotone()
        || !task.groups.is_empty()
        || task.is_series
        || !averages.are_copies()
    {
        return false;
    }
    let repeated = averages.counts.iter().filter(|&&count| count > 1).count();
    let rms = (dot(errors, errors) / errors.len() as f64).sqrt();
    let median = quantile(&mut Vec::from_iter(errors.iter().map(|error| error.abs())), 0.5);
    let (low, high) = kernels::range(task.data.outputs.iter().copied());
    is_noiseless
        || (median < SMALL_AND_UNEVEN.0 * rms && rms < SMALL_AND_UNEVEN.1 * (high - low))
        || median < CONCENTRATED * rms
        || (MIN_REPEATED..averages.counts.len() / 2).contains(&repeated)
}

/// Adds the least correction that has the least Lipschitz constant and takes a mixture through its samples.
pub(super) fn interpolate(function: &mut Function) -> Result<(), Error> {
    let (rows, dimension) = (function.samples_held(), function.dimension());
    if (rows as f64).powi(2) * dimension as f64 > MAX_WORK {
        return Ok(());
    }
    let (inputs, outputs) = function.samples()?;
    let values = function.values(&inputs)?;
    let residuals: Vec<f64> = outputs.iter().zip(values).map(|(y, at)| y - at.value).collect();
    let largest =
        |values: &[f64]| values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let Function::Mixture(mixture) = function else { return Ok(()) };
    let Some(first) =
        mixture.parts.first().filter(|_| largest(&residuals) > ROUNDING * largest(&outputs))
    else {
        return Ok(());
    };
    let scaled = first.kinky.index().samples().0;
    let index =
        |rule| Kinky::new(rule, Knowledge::default(), (&scaled, dimension, &residuals), UNWATCHED);
    let lipschitz0 = index(Rule::default())?.index().lipschitz();
    // With a noise bound that explains everything, opening the model needs no such search.
    mixture.interpolation = Some(index(Rule {
        lipschitz0,
        fixed: true,
        noise_bound: 2.0 * largest(&residuals),
        ..Rule::default()
    })?);
    Ok(())
}
