//! The smooth functions that several methods fit. All take standardised inputs.

use gp_baseline::{Gp, LinearModel, Prior};
use kernels::Scaling;
use runtime::function::{KernelSum, Polynomial, Tails, Trend};

use crate::{Data, Error};

/// A slope within this many standard errors of 0 may be due to chance.
const SIGNIFICANT: f64 = 3.0;
const UNLIMITED: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// For each input, its range widened by `reach` times its length if its slope may be due to chance. A column
/// that hardly varies can have a huge such slope, which must not be followed far.
fn limits(line: &LinearModel, ranges: &[(f64, f64)], reach: f64) -> Vec<(f64, f64)> {
    let limit = |((slope, error), (low, high)): ((&f64, &f64), &(f64, f64))| {
        let is_doubtful = slope.abs() < SIGNIFICANT * error;
        if is_doubtful {
            (low - reach * (high - low), high + reach * (high - low))
        } else {
            UNLIMITED
        }
    };
    line.slopes.iter().zip(&line.standard_errors).zip(ranges).map(limit).collect()
}

/// Least squares. A doubtful slope is followed for `reach` times the range of its input beyond the data, if
/// at least `min_spare_rows` are left to judge it by.
pub(super) fn linear(data: Data<'_>, reach: f64, min_spare_rows: usize) -> Result<Trend, Error> {
    let line = LinearModel::fit(data.inputs, data.dimension, data.outputs)?;
    let limits = limits(&line, &data.ranges(), reach);
    let has_limits =
        line.degrees_of_freedom >= min_spare_rows && limits.iter().any(|&ends| ends != UNLIMITED);
    let tails = has_limits.then_some(Tails { limits, slopes: Vec::new(), clip: UNLIMITED });
    let LinearModel { intercept, slopes, .. } = line;
    Ok(Trend::Polynomial(Polynomial { intercept, slopes, ranges: Vec::new(), tails }))
}

/// Least squares of the second degree. Beyond the data it goes on with the slopes of the linear fit.
pub(super) fn quadratic(data: Data<'_>, reach: f64) -> Result<Trend, Error> {
    let ranges = data.ranges();
    let mut terms = Vec::new();
    for row in data.inputs.chunks(data.dimension) {
        Polynomial::terms(row.iter().copied(), &ranges, &mut terms);
    }
    let LinearModel { intercept, slopes, .. } =
        LinearModel::fit(&terms, terms.len() / data.outputs.len(), data.outputs)?;
    let line = LinearModel::fit(data.inputs, data.dimension, data.outputs)?;
    let limits = limits(&line, &ranges, reach);
    let tails = Some(Tails { limits, slopes: line.slopes, clip: data.plausible_outputs() });
    Ok(Trend::Polynomial(Polynomial { intercept, slopes, ranges, tails }))
}

/// The posterior mean of a Gaussian process, and the process itself, which sees the outputs scaled.
pub(super) fn posterior_mean(
    data: Data<'_>,
    prior: &Prior,
    output: &Scaling,
) -> Result<(Trend, Gp), Error> {
    let gp = prior.fit(data.inputs, data.dimension, &output.apply(data.outputs))?;
    let weights = gp.weights().iter().map(|weight| weight * output.scales[0]).collect();
    let mut sum = KernelSum::new(prior.kernel.clone(), data.inputs, data.dimension, weights)?;
    sum.offset = output.shifts[0];
    Ok((Trend::Kernels(sum), gp))
}
