//! How much a model's value changes with each input.

use base::math::dot;
use gp_baseline::LinearModel;
use kernels::gather;
use rayon::prelude::*;
use runtime::{Coding, Predictor};

use crate::{Error, Kind, Scores, Task};

/// Each input is varied on at most this many rows, and on fewer where there are so many inputs that the rows
/// times the inputs would pass `MAX_QUERIES`.
const MAX_ROWS: usize = 200;
const MIN_ROWS: usize = 8;
const MAX_QUERIES: usize = 40_000;
/// A slope is taken over this share of the input's range, so that noise in the fit does not set it.
const STEP: f64 = 0.1;
/// What the model has missed may have a slope too. It is taken to be this many RMS errors over the range.
const UNSEEN_RISE: f64 = 0.5;

/// Residuals are averaged in this many bins of an input's range, if there are `ROWS_PER_BIN` for each.
const BINS: (usize, usize) = (4, 10);
const ROWS_PER_BIN: usize = 20;
/// This many standard errors of the step between two bins may be noise.
const NOISE: f64 = 2.0;

/// With lags, an input is shuffled only as far as this many inputs on each side leave it free.
const NEIGHBOURS: usize = 3;

/// For each query, the part of an input that shuffling keeps. A lag that was shuffled whole would make a row unlike
/// any that a signal can give, where a model may do anything.
fn part_given_by_neighbours(
    queries: &[f64],
    input: usize,
    task: &Task<'_>,
) -> Result<Vec<f64>, Error> {
    let dimension = task.data.dimension;
    let is_number =
        |input: &usize| !matches!(task.kind(*input), Kind::Category(_) | Kind::Periodic(_));
    let near = input.saturating_sub(NEIGHBOURS)..dimension.min(input + NEIGHBOURS + 1);
    let others: Vec<usize> = near.filter(|other| *other != input && is_number(other)).collect();
    let rows = queries.chunks(dimension);
    let is_complete = |row: &&[f64]| others.iter().chain([&input]).all(|&at| !row[at].is_nan());
    let complete = rows.clone().filter(is_complete);
    if !task.has_lags
        || !is_number(&input)
        || others.is_empty()
        || complete.clone().count() <= 2 * others.len()
    {
        return Ok(vec![0.0; rows.len()]);
    }
    let inputs: Vec<f64> = complete.clone().flat_map(|row| gather(row, 1, &others)).collect();
    let line =
        LinearModel::fit(&inputs, others.len(), &Vec::from_iter(complete.map(|row| row[input])))?;
    Ok(rows
        .map(|row| line.intercept + dot(&line.slopes, &gather(row, 1, &others)))
        .map(|x| if x.is_nan() { line.intercept } else { x })
        .collect())
}

pub(super) fn random_inputs(task: &Task<'_>) -> Vec<f64> {
    let mut rows =
        task.sample("sensitivity", (MAX_QUERIES / task.data.dimension).clamp(MIN_ROWS, MAX_ROWS));
    task.random("sensitivity order").shuffle(&mut rows);
    gather(task.data.inputs, task.data.dimension, &rows)
}

/// For each input, the RMS change of the value when that input is shuffled.
pub(crate) fn importance(
    predictor: &Predictor,
    coding: Option<&Coding>,
    task: &Task<'_>,
) -> Result<Vec<f64>, Error> {
    let dimension = task.data.dimension;
    let queries = random_inputs(task);
    let predict = |queries: &[f64]| match coding {
        Some(coding) => predictor.predict(&coding.apply(queries)?),
        None => predictor.predict(queries),
    };
    let values = predict(&queries)?;
    let change = |input: usize| {
        let mut mixed = queries.clone();
        let kept = part_given_by_neighbours(&queries, input, task)?;
        for (row, own) in kept.iter().enumerate() {
            let other = (row + 1) % kept.len();
            mixed[row * dimension + input] =
                queries[other * dimension + input] + (own - kept[other]);
        }
        Ok(Scores::of(&predict(&mixed)?, &values).rms_error)
    };
    (0..dimension).into_par_iter().map(change).collect()
}

/// The steepest slope along each input among the samples: the model's, plus any that it has clearly missed. It is 0 for an input that never varied.
pub(super) fn steepest_slopes(
    predictor: &Predictor,
    task: &Task<'_>,
    ranges: &[(f64, f64)],
    held_out_rows: &[usize],
    residuals: &[f64],
) -> Result<Vec<f64>, Error> {
    let queries = random_inputs(task);
    let values = predictor.predict(&queries)?;
    let rms_error = (dot(residuals, residuals) / residuals.len().max(1) as f64).sqrt();
    let varying = task.data.without_rounding_noise();
    let steepest = |(input, &(low, high)): (usize, &(f64, f64))| {
        let mut column = varying[input..].iter().step_by(ranges.len());
        if column.all(|&x| x == varying[input]) {
            return Ok(0.0);
        }
        let step = STEP * (high - low);
        let mut moved = queries.clone();
        for x in moved[input..].iter_mut().step_by(ranges.len()) {
            *x += if *x < low.midpoint(high) { step } else { -step };
        }
        let rise = Scores::of(&predictor.predict(&moved)?, &values).max_error;
        let places =
            held_out_rows.iter().map(|&row| (task.data.input(row)[input] - low) / (high - low));
        let missed = slope_of_residuals(places, residuals) / (high - low);
        Ok((rise / step + missed)
            .max(UNSEEN_RISE * rms_error / (high - low))
            .min(base::check::LIMIT))
    };
    ranges.par_iter().enumerate().map(steepest).collect()
}

/// The steepest slope of the mean residual that noise does not explain, against places from 0 to 1.
fn slope_of_residuals(places: impl Iterator<Item = f64>, residuals: &[f64]) -> f64 {
    let count = (residuals.len() / ROWS_PER_BIN).clamp(BINS.0, BINS.1);
    // Each has its number of rows, and the sums of their residuals and of their squares.
    let mut bins = vec![[0.0; 3]; count];
    for (place, residual) in places.zip(residuals) {
        let [rows, sum, squares] = &mut bins[((place * count as f64) as usize).min(count - 1)];
        *rows += 1.0;
        *sum += residual;
        *squares += residual * residual;
    }
    let filled = || bins.iter().filter(|bin| bin[0] > 0.0);
    let scatter: f64 = filled().map(|[rows, sum, squares]| squares - sum * sum / rows).sum();
    let variance = scatter.max(0.0) / (residuals.len() - filled().count()) as f64;
    let rise = |pair: &[[f64; 3]]| {
        let step = pair[1][1] / pair[1][0] - pair[0][1] / pair[0][0];
        step.abs() - NOISE * (variance / pair[0][0] + variance / pair[1][0]).sqrt()
    };
    // An empty bin gives NaN, which `max` passes over.
    bins.windows(2).map(rise).fold(0.0, f64::max) * count as f64
}
