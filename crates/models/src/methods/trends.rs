//! The smooth functions that several methods fit. All take standardised inputs.

use gp_baseline::{Gp, LinearModel, Prior};
use kernels::Scaling;
use runtime::function::{KernelSum, Polynomial, Tails, Trend};

use crate::{Data, Error, Knowledge};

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
pub(super) fn linear(
    data: Data<'_>,
    weights: &[f64],
    reach: f64,
    min_spare_rows: usize,
) -> Result<Trend, Error> {
    let line = LinearModel::fit_weighted(data.inputs, data.dimension, data.outputs, weights)?;
    let limits = limits(&line, &data.ranges(), reach);
    let has_limits =
        line.degrees_of_freedom >= min_spare_rows && limits.iter().any(|&ends| ends != UNLIMITED);
    let tails = has_limits.then_some(Tails { limits, slopes: Vec::new(), clip: UNLIMITED });
    let LinearModel { intercept, slopes, .. } = line;
    Ok(Trend::Polynomial(Polynomial { intercept, slopes, ranges: Vec::new(), tails }))
}

/// Least squares without the inputs whose slopes would go against what is known.
pub(super) fn monotone_linear(
    data: Data<'_>,
    weights: &[f64],
    reach: f64,
    knowledge: &Knowledge,
) -> Result<Trend, Error> {
    let mut inputs = std::borrow::Cow::Borrowed(data.inputs);
    loop {
        let trend = linear(Data { inputs: &inputs, ..data }, weights, reach, 1)?;
        let Trend::Polynomial(Polynomial { slopes, .. }) = &trend else { return Ok(trend) };
        let rising = knowledge.rising.iter().filter(|&&input| slopes[input] < 0.0);
        let wrong = rising.chain(knowledge.falling.iter().filter(|&&input| slopes[input] > 0.0));
        let Some(&worst) = wrong.max_by(|&&a, &&b| slopes[a].abs().total_cmp(&slopes[b].abs()))
        else {
            return Ok(trend);
        };
        inputs.to_mut().chunks_mut(data.dimension).for_each(|row| row[worst] = 0.0);
    }
}

/// Least squares of the second degree. Beyond the data it goes on with the slopes of the linear fit.
pub(super) fn quadratic(data: Data<'_>, weights: &[f64], reach: f64) -> Result<Trend, Error> {
    let ranges = data.ranges();
    let mut terms = Vec::new();
    for row in data.inputs.chunks(data.dimension) {
        Polynomial::terms(row.iter().copied(), &ranges, &mut terms);
    }
    let LinearModel { intercept, slopes, .. } =
        LinearModel::fit_weighted(&terms, terms.len() / data.outputs.len(), data.outputs, weights)?;
    let line = LinearModel::fit_weighted(data.inputs, data.dimension, data.outputs, weights)?;
    let limits = limits(&line, &ranges, reach);
    let tails = Some(Tails { limits, slopes: line.slopes, clip: data.plausible_outputs() });
    Ok(Trend::Polynomial(Polynomial { intercept, slopes, ranges, tails }))
}

/// The posterior mean of a Gaussian process, and the process itself, which sees the outputs scaled.
pub(super) fn posterior_mean(
    data: Data<'_>,
    weights: &[f64],
    prior: &Prior,
    output: &Scaling,
) -> Result<(Trend, Gp), Error> {
    let gp =
        prior.fit_weighted(data.inputs, data.dimension, &output.apply(data.outputs), weights)?;
    let weights = gp.weights().iter().map(|weight| weight * output.scales[0]).collect();
    let mut sum = KernelSum::new(prior.kernel.clone(), data.inputs, data.dimension, weights)?;
    sum.offset = output.shifts[0];
    Ok((Trend::Kernels(sum), gp))
}
