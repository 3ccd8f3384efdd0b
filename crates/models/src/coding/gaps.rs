//! What takes the place of a missing number, and how much a row with a gap should count.

use std::collections::HashSet;

use base::column::Kind;
use base::math::{dot, weight, weighted_mean};
use gp_baseline::{Kernel, Prior, Shape};
use kernels::Scaling;
use runtime::Coding;
use runtime::coding::{Form, Surrogate};

use crate::data::quantile;
use crate::{Error, Task};

/// Medians and correlations are taken on at most this many rows.
const SAMPLE_ROWS: usize = 1000;
/// An input with this many gaps gets an indicator of them, unless another has the same, or `MAX_MARKED` have one.
const MIN_GAPS: usize = 5;
const MAX_MARKED: usize = 64;
/// A surrogate has at least this squared correlation, on at least this many rows.
const MIN_EXPLAINED: f64 = 0.4;
const MIN_PAIRS: usize = 20;
/// With more inputs than this, none has a surrogate.
const MAX_SURROGATE_INPUTS: usize = 200;
/// The noise that gaps add is measured with a Gaussian process on this many complete rows, at least and at most.
const PILOT_ROWS: (usize, usize) = (20, 200);
const MAX_PILOT_INPUTS: usize = 30;
/// Rows with gaps keep their weights unless they deserve less than the first share of them. They keep the second.
const GAP_WEIGHT: (f64, f64) = (0.2, 1e-6);

/// Sets all that concerns gaps, except in categories.
pub(super) fn set_fills(coding: &mut Coding, task: &Task<'_>) {
    let dimension = task.data.dimension;
    let mut gaps = vec![Vec::new(); dimension];
    for (at, _) in task.data.inputs.iter().enumerate().filter(|cell| cell.1.is_nan()) {
        gaps[at % dimension].push((at / dimension) as u32);
    }
    let sample = task.subset(&task.sample("gaps", SAMPLE_ROWS));
    let columns: Vec<Vec<f64>> =
        (0..dimension).map(|input| sample.data().column(input).collect()).collect();
    // A monotone input as a surrogate would also move the function through the input that it stands for.
    let is_number = |input: &usize| matches!(task.kind(*input), Kind::Number | Kind::Duration);
    let candidates: Vec<usize> = (0..dimension)
        .filter(|input| {
            dimension <= MAX_SURROGATE_INPUTS && is_number(input) && !task.is_monotone_in(*input)
        })
        .collect();
    let mut marked = HashSet::new();
    for (place, input) in
        coding.inputs.iter_mut().enumerate().filter(|entry| !matches!(entry.1.form, Form::Unused))
    {
        input.had_gaps = !gaps[place].is_empty();
        input.marks_gaps = gaps[place].len() >= MIN_GAPS
            && marked.len() < MAX_MARKED
            && marked.insert(&gaps[place]);
        let mut known = columns[place].clone();
        if input.had_gaps {
            known = task.data.column(place).filter(|x| !x.is_nan()).collect();
        }
        input.fill = if known.is_empty() { 0.0 } else { quantile(&mut known, 0.5) };
        let others = candidates.iter().filter(|&&other| other != place && is_number(&place));
        let lines = others.filter_map(|&other| line(other, &columns[other], &columns[place]));
        input.surrogate = lines.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1);
    }
}

/// The line that gives `ys` from the input `xs`, with the share of their variance that it explains.
fn line(input: usize, xs: &[f64], ys: &[f64]) -> Option<(f64, Surrogate)> {
    let pairs = || xs.iter().zip(ys).filter(|(x, y)| !(*x + *y).is_nan());
    let (count, x_sum, y_sum) =
        pairs().fold((0.0, 0.0, 0.0), |sums, (x, y)| (sums.0 + 1.0, sums.1 + x, sums.2 + y));
    let (x_mean, y_mean) = (x_sum / count, y_sum / count);
    let offsets = pairs().map(|(x, y)| (x - x_mean, y - y_mean));
    let [xx, xy, yy] =
        offsets.fold([0.0; 3], |[xx, xy, yy], (x, y)| [xx + x * x, xy + x * y, yy + y * y]);
    let slope = xy / xx;
    let explained = slope * (xy / yy);
    let varies = xx.sqrt() > 1e-9 * x_mean.abs() * count;
    let line = Surrogate { input, intercept: y_mean - slope * x_mean, slope, spread: 0.0 };
    (count >= MIN_PAIRS as f64 && explained >= MIN_EXPLAINED && varies).then_some((explained, line))
}

/// New weights, if rows with gaps miss a function of the complete rows by far more than those do themselves. They
/// would otherwise blur the fit everywhere.
pub(super) fn weights(task: &Task<'_>, coded: &Task<'_>) -> Result<Option<Vec<f64>>, Error> {
    let dimension = coded.data.dimension;
    if dimension > MAX_PILOT_INPUTS || !task.data.inputs.iter().any(|x| x.is_nan()) {
        return Ok(None);
    }
    let has_gap = |row: &usize| task.data.input(*row).iter().any(|x| x.is_nan());
    let (gapped, complete): (Vec<usize>, Vec<usize>) = (0..task.rows()).partition(has_gap);
    if complete.len() < PILOT_ROWS.0 {
        return Ok(None);
    }
    let [gapped, complete] = [gapped, complete]
        .map(|rows| coded.subset(&task.sample_of(&rows, "gap pilot", PILOT_ROWS.1)));
    let scaling = Scaling::standard(&complete.inputs, dimension)?;
    let output = Scaling::standard(&complete.outputs, 1)?;
    let (inputs, outputs) = (scaling.apply(&complete.inputs), output.apply(&complete.outputs));
    let kernel = Kernel {
        shape: Shape::Matern52,
        length_scales: vec![(dimension as f64).sqrt(); dimension],
    };
    let start = Prior { kernel, amplitude: 1.0, noise_variance: 0.1 };
    let pilot = start.optimised(&inputs, dimension, &outputs)?.fit(&inputs, dimension, &outputs)?;

    let mean_square = |errors: &[f64]| dot(errors, errors) / errors.len() as f64;
    let values = pilot.mean(&scaling.apply(&gapped.inputs))?;
    let mut errors: Vec<f64> =
        output.scaled(&gapped.outputs).zip(values).map(|(y, value)| y - value).collect();
    // The indicator of the gaps will take care of an offset.
    let offset = if errors.len() >= MIN_GAPS { weighted_mean(&errors, &[]) } else { 0.0 };
    errors.iter_mut().for_each(|error| *error -= offset);
    let share = mean_square(&pilot.left_out_errors()) / mean_square(&errors);
    let weigh =
        |row| weight(task.weights, row) * if has_gap(&row) { share.max(GAP_WEIGHT.1) } else { 1.0 };
    Ok((share < GAP_WEIGHT.0).then(|| (0..task.rows()).map(weigh).collect()))
}
