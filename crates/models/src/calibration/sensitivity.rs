//! How much a model's value changes with each input.

use kernels::gather;
use runtime::Predictor;

use crate::{Error, Scores, Task};

/// Each input is varied on at most this many rows, and on fewer where there are so many inputs that the rows
/// times the inputs would pass `MAX_QUERIES`.
const MAX_ROWS: usize = 200;
const MIN_ROWS: usize = 8;
const MAX_QUERIES: usize = 40_000;
/// A slope is taken over this share of the input's range, so that noise in the fit does not set it.
const STEP: f64 = 0.1;
/// What the model has missed may have a slope too. It is taken to be this many RMS errors over the range.
const UNSEEN_RISE: f64 = 0.5;

fn random_inputs(task: &Task<'_>) -> Vec<f64> {
    let mut rows =
        task.sample("sensitivity", (MAX_QUERIES / task.data.dimension).clamp(MIN_ROWS, MAX_ROWS));
    task.random("sensitivity order").shuffle(&mut rows);
    gather(task.data.inputs, task.data.dimension, &rows)
}

/// For each input, the RMS change of the value when that input is shuffled.
pub(crate) fn importance(predictor: &Predictor, task: &Task<'_>) -> Result<Vec<f64>, Error> {
    let dimension = task.data.dimension;
    let queries = random_inputs(task);
    let values = predictor.predict(&queries)?;
    let change = |input: usize| {
        let mut mixed = queries.clone();
        for at in (input..queries.len()).step_by(dimension) {
            mixed[at] = queries[(at + dimension) % queries.len()];
        }
        Ok(Scores::of(&predictor.predict(&mixed)?, &values).rms_error)
    };
    (0..dimension).map(change).collect()
}

/// The model's steepest slope along each input, among the samples. It is 0 for an input that never varied.
pub(super) fn steepest_slopes(
    predictor: &Predictor,
    task: &Task<'_>,
    ranges: &[(f64, f64)],
    rms_error: f64,
) -> Result<Vec<f64>, Error> {
    let queries = random_inputs(task);
    let values = predictor.predict(&queries)?;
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
        Ok((rise / step).max(UNSEEN_RISE * rms_error / (high - low)).min(base::check::LIMIT))
    };
    ranges.iter().enumerate().map(steepest).collect()
}
