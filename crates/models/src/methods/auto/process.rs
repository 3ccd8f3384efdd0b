//! The Gaussian process among `auto`'s trends.

use gp_baseline::{Kernel, Prior, Shape, Stopping};
use kernels::{Scaling, range};
use runtime::function::{Monotone, Trend, Warp, Warped};

use super::candidates::{FittedTrend, Problem};
use crate::data::{heavy_weight, quantile};
use crate::methods::trends;
use crate::{Data, Error, Knowledge};

/// Rows to which it is fitted.
const ROWS: usize = 1300;
/// Rows on which it is tuned: more if it is fitted to the whole table, where it has a larger share in the mix.
const TUNING_ROWS: [usize; 2] = [500, 700];
/// The last digits of the likelihood make no better trend, so its search ends early. With many inputs it takes at
/// most `SEARCH_WORK` evaluations over their number, or `MIN_EVALUATIONS`.
const STOPPING: Stopping = Stopping { max_evaluations: 200, patience: 3, min_gain: 1e-3 };
const SEARCH_WORK: usize = 1200;
const MIN_EVALUATIONS: usize = 20;
/// Outputs are nearly exact if their noise has less than this share of their variance. The process then tries the
/// smoothest kernel too, and more rows unless it is already within `SETTLED` of their deviation.
const NEARLY_EXACT: f64 = 1e-4;
/// That is worth its time if the rows are this few, or their left-out errors have under this share of the variance.
const FEW_ROWS: usize = 200;
const CLOSE: f64 = 0.02;
const EXACT_ROWS: usize = 4000;
const SETTLED: f64 = 1e-7;
/// Exact outputs may bear less noise than the search for the likelihood allows, by one of these factors.
const NOISE_CUTS: [f64; 2] = [1e-2, 1e-4];
/// Noise is negligible if it is under this share of the squared error on left-out rows, or that of the variance.
const NEGLIGIBLE_NOISE: (f64, f64) = (0.05, 1e-6);
/// Values are skewed if their upper tail is this many times as long as their lower one.
const SKEWED: f64 = 2.5;
/// A monotone process has this many knots along each of one, two or three monotone inputs.
const KNOTS: [usize; 3] = [24, 9, 5];
/// A prediction of a monotone process evaluates at most about this many kernels.
const MAX_KERNELS: usize = 32_000;

/// An input, and its knots with their weights.
type Axis = (usize, Vec<(f64, f64)>);

/// The logarithm that makes values least skewed, if they are.
fn warp_of(values: impl Iterator<Item = f64>) -> Option<Warp> {
    let mut values: Vec<f64> = values.collect();
    let (least, greatest) = range(values.iter().copied());
    let [low, middle, high] = [0.02, 0.5, 0.98].map(|share| quantile(&mut values, share));
    let has_levels = values.iter().any(|&x| least < x && x < greatest);
    if !has_levels || high - middle <= SKEWED * (middle - low) {
        return None;
    }
    // About this origin, the three quantiles have evenly spaced logarithms.
    let origin = low - (middle - low).powi(2) / ((high - middle) - (middle - low));
    let scale = if middle > low { low - origin } else { 0.1 * (high - low) };
    let plain = Warp { origin, scale: scale.max(1e-6 * (high - low)), shift: 0.0, unit: 1.0 };
    values.iter_mut().for_each(|x| *x = plain.apply(*x));
    let standard = Scaling::standard(&values, 1).ok()?;
    Some(Warp { shift: standard.shifts[0], unit: standard.scales[0], ..plain })
}

/// The knots of each monotone input that varies, if they are few enough. They lie halfway between evenly spaced
/// values and evenly spaced quantiles, unless the input has no more values than knots. Each is weighted by its samples.
fn knots(data: Data<'_>, knowledge: &Knowledge) -> Option<Vec<Axis>> {
    let mut inputs = [&knowledge.rising[..], &knowledge.falling].concat();
    inputs.sort_unstable();
    inputs.dedup();
    inputs.retain(|&input| data.column(input).any(|x| x != 0.0));
    let count = *KNOTS.get(inputs.len().saturating_sub(1))?;
    let axis = |input: usize| {
        let mut values: Vec<f64> = data.column(input).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        if values.len() > count {
            let last = values.len() - 1;
            let even = |knot: usize| {
                values[0] + (values[last] - values[0]) * knot as f64 / (count - 1) as f64
            };
            values = (0..count)
                .map(|knot| even(knot).midpoint(values[knot * last / (count - 1)]))
                .collect();
        }
        let mut knots: Vec<(f64, f64)> = values.iter().map(|&knot| (knot, 1.0)).collect();
        let edges: Vec<f64> = values.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        data.column(input).for_each(|x| knots[edges.partition_point(|&edge| edge < x)].1 += 1.0);
        if knowledge.falling.contains(&input) {
            knots.reverse();
        }
        (input, knots)
    };
    Some(inputs.into_iter().map(axis).collect())
}

/// The prior of greatest likelihood for standardised samples.
fn tuned_prior(data: Data<'_>, problem: Problem<'_>) -> Result<Prior, Error> {
    let rows = TUNING_ROWS[usize::from(problem.folds.rows() <= ROWS)];
    let samples = problem.folds.samples(data, &problem.folds.sample("trend", rows));
    let (inputs, dimension, weights) = (&samples.inputs, data.dimension, &samples.weights);
    let max_evaluations =
        (SEARCH_WORK / dimension).clamp(MIN_EVALUATIONS, STOPPING.max_evaluations);
    let stopping = Stopping { max_evaluations, ..STOPPING };
    let tune = |start: Prior| {
        let prior = start.optimised_watched(
            inputs,
            dimension,
            &samples.outputs,
            weights,
            stopping,
            problem.progress,
        )?;
        Ok::<_, Error>(prior.fit_weighted(inputs, dimension, &samples.outputs, weights)?)
    };
    let start = |shape, length_scale: f64, noise: f64| {
        let kernel = Kernel { shape, length_scales: vec![length_scale; dimension] };
        Prior { kernel, amplitude: 1.0, noise_variance: noise * heavy_weight(weights) }
    };
    let length_scale = (dimension as f64).sqrt();
    let mut best = tune(start(Shape::Matern52, length_scale, 0.1))?;
    let is_close = || {
        let errors = best.left_out_errors();
        errors.len() < FEW_ROWS || base::math::dot(&errors, &errors) < CLOSE * errors.len() as f64
    };
    if best.prior().noise_variance < NEARLY_EXACT * best.prior().amplitude.powi(2).max(1.0)
        && is_close()
    {
        for share in [1.0, 0.3] {
            let smooth =
                tune(start(Shape::SquaredExponential, share * length_scale, NEARLY_EXACT))?;
            best = if smooth.log_likelihood() > best.log_likelihood() { smooth } else { best };
        }
    }
    Ok(best.prior().clone())
}

/// The process, unless it `is_warped` and nothing is skewed, or there are too many monotone inputs.
pub(super) fn fit(
    problem: Problem<'_>,
    tested: &[usize],
    is_warped: bool,
) -> Result<Option<FittedTrend>, Error> {
    let Problem { data, knowledge, folds, .. } = problem;
    let sample = folds.samples(data, &folds.sample("trend", ROWS));
    let input_warp = |input| warp_of(sample.data().column(input)).filter(|_| is_warped);
    let input_warps: Vec<Option<Warp>> = (0..data.dimension).map(input_warp).collect();
    let output_warp = warp_of(sample.outputs.iter().copied()).filter(|_| is_warped);
    let Some(axes) = knots(data, knowledge)
        .filter(|_| !is_warped || input_warps.iter().chain([&output_warp]).any(Option::is_some))
    else {
        return Ok(None);
    };
    let warped = |data: Data<'_>| -> (Vec<f64>, Vec<f64>) {
        (
            Warped::rows(&input_warps, data.inputs).collect(),
            Warped::rows(&[output_warp], data.outputs).collect(),
        )
    };
    let (inputs, outputs) = warped(data);
    let output = Scaling::standard(&outputs, 1)?;
    let prior =
        tuned_prior(Data { inputs: &inputs, outputs: &output.apply(&outputs), ..data }, problem)?;
    drop(inputs);

    // The mean depends on the ratio of noise to amplitude, and so not on the output's unit.
    let centring = Scaling { scales: vec![1.0], shifts: output.shifts.clone() };
    let clip = data.plausible_outputs();
    let fit_on = |rows: usize, prior: &Prior, tested: &[usize]| {
        let points: usize = axes.iter().map(|axis| axis.1.len()).product();
        let fit = |data: Data<'_>, weights: &[f64]| {
            let (inputs, outputs) = warped(data);
            let mut trend = trends::posterior_mean(
                Data { inputs: &inputs, outputs: &outputs, ..data },
                weights,
                prior,
                &centring,
            )?
            .0;
            if is_warped {
                trend = Trend::Warped(
                    Warped { inputs: input_warps.clone(), output: output_warp, clip, trend }.into(),
                );
            }
            if !axes.is_empty() {
                trend = Trend::Monotone(Monotone { axes: axes.clone(), trend }.into());
            }
            Ok(trend)
        };
        folds.fit_trend(data, &folds.sample("trend", rows.min(MAX_KERNELS / points)), tested, fit)
    };
    let variance = Scaling::standard(data.outputs, 1)?.scales[0].powi(2);
    let error = |fitted: &FittedTrend| folds.mean_square(&fitted.out_of_fold) / variance;
    let mut fitted = fit_on(ROWS, &prior, tested)?;
    let noise = prior.noise_variance;
    let is_noiseless =
        noise < (NEGLIGIBLE_NOISE.0 * error(&fitted)).max(NEGLIGIBLE_NOISE.1) && !is_warped;
    if prior.kernel.shape == Shape::SquaredExponential
        && axes.is_empty()
        && !is_warped
        && error(&fitted) < CLOSE
    {
        let mut best = prior.clone();
        for cut in NOISE_CUTS {
            let trial = Prior { noise_variance: cut * noise, ..prior.clone() };
            match fit_on(ROWS, &trial, tested)? {
                finer if error(&finer) < error(&fitted) => (fitted, best) = (finer, trial),
                _ => break,
            }
        }
        if folds.rows() > ROWS && error(&fitted) > SETTLED * SETTLED {
            fitted = fit_on(EXACT_ROWS, &best, tested)?;
        }
    }
    Ok(Some(FittedTrend { is_noiseless, ..fitted }))
}
