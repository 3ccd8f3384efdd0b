//! Finding outputs that are too wrong to be noise, such as a slipped decimal point.
//!
//! A robust pilot fit predicts each row from the others. A row is a suspect if it misses by far more than the tail
//! of the other errors leads one to expect, and nothing else in the table supports it.

use base::math::weight;
use kernels::Scaling;
use rayon::prelude::*;

use crate::boosting::{Boosting, Settings};
use crate::coding::Coded;
use crate::data::{quantile, relative_weights};
use crate::validation::independent_folds;
use crate::{Data, Error, Knowledge, Task};

/// Fewer rows than this cannot show what their noise is like.
const MIN_ROWS: usize = 20;
const FOLDS: usize = 4;
const PILOT_ROWS: usize = 4000;
const PILOT_TREES: usize = 40;
const PILOT: Settings = Settings { depth: 4, rate: 0.3, is_robust: true };
/// The tail of the errors is judged from these two quantiles of their sizes, as if it fell like a power.
const TAIL: [f64; 2] = [0.7, 0.9];
/// A suspect's error is at least this many times the second of them.
const MIN_FACTOR: f64 = 6.0;
/// The tail is followed to where one row in the table is expected, but no further than this share of the rows.
const RAREST: f64 = 1e-3;
/// A row is supported by any of this many neighbours whose output is beyond halfway from the pilot's value to its own. If
/// those are in doubt themselves, they must be all but two.
const NEIGHBOURS: usize = 6;
/// Neighbours are sought among at most so many rows that this is the number of inputs that are compared.
const MAX_COMPARISONS: usize = 400_000_000;
/// It is also supported if trees on the inputs give it this chance of missing so far, and give such rows as much on
/// average. Otherwise it needs the second.
const PREDICTABLE: f64 = 0.25;
const CERTAIN: f64 = 0.8;
/// Outputs have a pole or a long tail if they reach this many times their middle half's range beyond it. A row is
/// then supported if the pilot puts it among this share of the most extreme.
const LONG_TAIL: f64 = 5.0;
const EXTREME_SHARE: f64 = 0.03;

/// The rows whose outputs look like gross errors, in order.
pub(crate) fn suspects(task: &Task<'_>) -> Result<Vec<usize>, Error> {
    let (folds, units) = independent_folds(task, FOLDS);
    if units.max(task.groups.len()) < MIN_ROWS {
        return Ok(Vec::new());
    }
    // A gross error must not set the code of its own level.
    let outputs = task.data.outputs;
    let [low, high] = [0.05, 0.95].map(|share| quantile(&mut outputs.to_vec(), share));
    let reach = high - low;
    let clamped =
        |reach: f64| Vec::from_iter(outputs.iter().map(|y| y.clamp(low - reach, high + reach)));
    let tame = clamped(0.0);
    let tame = Task { data: Data { outputs: &tame, ..task.data }, ..*task };
    let coded = Coded::new(&tame, 0)?;
    let data = Data { outputs, ..coded.task(task).data };
    let values = pilot_values(Data { outputs: &clamped(1e3 * reach), ..data }, task, &folds, PILOT);
    let errors: Vec<f64> = outputs.iter().zip(&values).map(|(y, value)| y - value).collect();

    let Some(limit) = greatest_expected(&errors).filter(|_| reach > 0.0) else {
        return Ok(Vec::new());
    };
    let mut rows: Vec<usize> = (0..task.rows()).filter(|&row| errors[row].abs() > limit).collect();
    if rows.is_empty() {
        return Ok(rows);
    }
    let mut signs = vec![0.0; task.rows()];
    rows.iter().for_each(|&row| signs[row] = errors[row].signum());
    let chances = pilot_values(
        Data { outputs: &signs, ..data },
        task,
        &folds,
        Settings { is_robust: false, ..PILOT },
    );
    let extremes = [-1.0, 1.0].map(|side| start_of_long_tail(side, outputs, &values, &signs));
    // Where gross errors are common, a few lie together by chance.
    let mean_chance =
        rows.iter().map(|&row| signs[row] * chances[row]).sum::<f64>() / rows.len() as f64;
    let predictable = if mean_chance >= PREDICTABLE { PREDICTABLE } else { CERTAIN };
    rows.retain(|&row| {
        let is_extreme = signs[row] * values[row] >= extremes[usize::from(signs[row] > 0.0)];
        signs[row] * chances[row] < predictable && !is_extreme
    });
    without_like_neighbours(&rows, data, &errors, task)
}

/// Each row's value from trees on the other folds.
fn pilot_values(data: Data<'_>, task: &Task<'_>, folds: &[u32], settings: Settings) -> Vec<f64> {
    let relative = relative_weights(task.weights);
    let weights: Vec<f64> = (0..task.rows()).map(|row| weight(&relative, row).min(1.0)).collect();
    let boosting = Boosting::new(data, &weights, &Knowledge::default(), settings);
    let of_fold = |fold: u32| {
        let (tested, others): (Vec<usize>, Vec<usize>) =
            (0..task.rows()).partition(|&row| folds[row] == fold);
        let training = task.sample_of(&others, "pilot", PILOT_ROWS);
        let mut booster = boosting.start(&training, &tested, task.random("pilot trees"));
        booster.grow(if training.is_empty() { 0 } else { PILOT_TREES });
        Vec::from_iter(booster.tested_values())
    };
    let mut values = vec![0.0; task.rows()];
    let by_fold: Vec<_> = (0..FOLDS as u32).into_par_iter().map(of_fold).collect();
    by_fold.into_iter().flatten().for_each(|(row, value)| values[row] = value);
    values
}

/// The size that honest errors stay within, unless most are 0.
fn greatest_expected(errors: &[f64]) -> Option<f64> {
    let mut sizes: Vec<f64> = errors.iter().map(|error| error.abs()).collect();
    let [usual, large] = TAIL.map(|share| quantile(&mut sizes, share));
    let rarest = RAREST.max(1.0 / errors.len() as f64);
    let steps = libm::log((1.0 - TAIL[1]) / rarest) / libm::log((1.0 - TAIL[0]) / (1.0 - TAIL[1]));
    (usual > 0.0).then(|| large * base::math::pow(large / usual, steps).max(MIN_FACTOR))
}

/// If the other rows' outputs have a long tail on one `side`, the value times `side` from which a row lies in it.
fn start_of_long_tail(side: f64, outputs: &[f64], values: &[f64], signs: &[f64]) -> f64 {
    let others = outputs.iter().zip(signs).filter(|row| *row.1 == 0.0);
    let mut others: Vec<f64> = others.map(|row| side * row.0).collect();
    let [low, high, last] = [0.25, 0.75, 1.0].map(|share| quantile(&mut others, share));
    if last - high < LONG_TAIL * (high - low) {
        return f64::INFINITY;
    }
    let share = EXTREME_SHARE.max(FOLDS as f64 / values.len() as f64);
    quantile(&mut Vec::from_iter(values.iter().map(|value| side * value)), 1.0 - share)
}

fn without_like_neighbours(
    rows: &[usize],
    data: Data<'_>,
    errors: &[f64],
    task: &Task<'_>,
) -> Result<Vec<usize>, Error> {
    let others = task.sample(
        "neighbours",
        (MAX_COMPARISONS / (rows.len() * data.dimension).max(1)).max(MIN_ROWS),
    );
    let scaled = Scaling::standard(data.inputs, data.dimension)?.apply(data.inputs);
    let scaled = Data { inputs: &scaled, ..data };
    let is_alone = |&row: &usize| {
        let distance = |&other: &usize| {
            let gaps = scaled.input(row).iter().zip(scaled.input(other));
            (gaps.map(|(a, b)| (a - b) * (a - b)).sum::<f64>(), other)
        };
        // A copy of the row is no witness.
        let mut nearest: Vec<(f64, usize)> = others
            .iter()
            .map(distance)
            .filter(|&(distance, other)| distance > 0.0 || data.outputs[other] != data.outputs[row])
            .collect();
        if nearest.len() > NEIGHBOURS {
            nearest.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0));
        }
        let is_like =
            |other: &usize| (data.outputs[row] - data.outputs[*other]) / errors[row] <= 0.5;
        let alike: Vec<usize> =
            nearest.iter().take(NEIGHBOURS).map(|other| other.1).filter(is_like).collect();
        alike.len() < NEIGHBOURS - 2 && alike.iter().all(|other| rows.binary_search(other).is_ok())
    };
    Ok(rows.par_iter().copied().filter(is_alone).collect())
}
