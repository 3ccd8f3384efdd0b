//! Bringing the bounds up to date with rows that a model learns after its fit. Those rows tuned nothing, so
//! their errors join the others. Their errors from before they were learnt show whether the function or its
//! noise has drifted.

use runtime::bounds::Errors;
use runtime::function::Value;
use runtime::{Calibration, Predictor};

use crate::validation::{HeldOut, MAX_ERRORS};
use crate::{Error, Task};

/// The test for drift looks at the latest rows, in windows of these lengths.
const WINDOWS: [usize; 4] = [20, 50, 200, 1000];
/// Rows that come singly are tested once in this many.
const TEST_PERIOD: usize = 8;
/// It counts the errors that pass the size which this share of the earlier ones passed.
const TAIL: f64 = 0.1;
/// There is drift if they are at least this share of a window, and this many standard errors too many.
const MIN_SHARE: f64 = 0.25;
const MIN_STANDARD_ERRORS: f64 = 5.5;
/// After drift at least this many errors stay, so that a 95% interval is finite.
const MIN_KEPT: usize = 39;

/// One row of a batch, with its predictions.
#[derive(Clone, Debug)]
struct Check {
    row: usize,
    output: f64,
    /// From before the batch was learnt.
    before: Value,
    /// From after, with the row's unit left out.
    left_out: Value,
}

/// What the bounds need to know of a batch that was learnt.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    /// The number of rows that the model had before it.
    pub first_row: usize,
    inputs: Vec<f64>,
    dimension: usize,
    /// In order of their rows.
    checks: Vec<Check>,
    distinct: usize,
}

impl Update {
    /// The most rows of a batch whose errors are measured.
    pub const MAX_CHECKS: usize = 1000;

    /// `predictor` has learnt the task's rows as its last samples.
    pub fn new(
        predictor: &Predictor,
        task: &Task<'_>,
        held_out: &HeldOut,
        first_row: usize,
    ) -> Result<Self, Error> {
        let held = predictor.function.samples_held() as u64;
        let mut workspace = Default::default();
        let check = |(&row, &left_out): (&usize, &Value)| {
            let before = if task.rows() == 1 {
                left_out
            } else {
                let batch = held - task.rows() as u64..held;
                predictor.predict_without(batch, task.data.input(row), &mut workspace)?
            };
            Ok(Check { row, output: task.data.outputs[row], before, left_out })
        };
        let mut checks = held_out
            .rows
            .iter()
            .zip(&held_out.values)
            .map(check)
            .collect::<Result<Vec<_>, Error>>()?;
        checks.sort_by_key(|check| check.row);
        let inputs = task.data.inputs.to_vec();
        Ok(Self {
            first_row,
            inputs,
            dimension: task.data.dimension,
            checks,
            distinct: held_out.distinct(task),
        })
    }

    /// For rows that `predictor` has not learnt.
    pub fn unlearnt(predictor: &Predictor, task: &Task<'_>) -> Result<Self, Error> {
        task.data.count()?;
        let samples = task.subset(&task.sample("calibration rows", Self::MAX_CHECKS));
        let values = predictor.values(&samples.inputs)?;
        let check = |(row, (&output, value)): (usize, (&f64, Value))| Check {
            row,
            output,
            before: value,
            left_out: value,
        };
        let checks: Vec<Check> =
            samples.outputs.iter().zip(values).enumerate().map(check).collect();
        // With this first row, the test for drift is due however few the rows are.
        let first_row = TEST_PERIOD - 1;
        Ok(Self {
            first_row,
            distinct: checks.len(),
            inputs: samples.inputs,
            dimension: samples.dimension,
            checks,
        })
    }
}

/// The calibration after some batches. It does not depend on how they are split between calls.
pub(crate) fn updated(calibration: &Calibration, updates: &[Update]) -> Calibration {
    let mut errors = calibration.errors().clone();
    let mut domain = calibration.domain.clone();
    for update in updates {
        let knows_rows = errors.rows.len() == errors.residuals.len();
        for check in &update.checks {
            let input = &update.inputs[check.row * update.dimension..][..update.dimension];
            let score = |residual: f64, value: Value| {
                residual / calibration.scales(input, value)[usize::from(residual > 0.0)]
            };
            // The interval had already allowed for the row's distance from the data.
            let gap = domain.as_ref().map_or(0.0, |domain| domain.distance(input).gap);
            let surprise = check.output - check.before.value;
            let surprise = score((surprise.abs() - gap).max(0.0).copysign(surprise), check.before);
            let residual = check.output - check.left_out.value;
            let now = score(residual, check.left_out);
            // A row that the model cannot fit even after learning its neighbours counts too.
            let is_unfitted =
                check.left_out.value != check.before.value && now.abs() > surprise.abs();
            errors.latest_scores.push(if is_unfitted { now } else { surprise });
            // More rows of a known group would flatter the bounds for a new one.
            if errors.groups == 0 {
                errors.residuals.push(residual);
                errors.scores.push(now);
                errors.rows.extend(knows_rows.then_some(update.first_row + check.row));
            }
        }
        errors.distinct += if errors.groups == 0 { update.distinct } else { 0 };
        let excess = errors.latest_scores.len().saturating_sub(WINDOWS[WINDOWS.len() - 1]);
        errors.latest_scores.drain(..excess);
        let last_row = update.first_row + update.inputs.len() / update.dimension;
        if update.first_row / TEST_PERIOD != last_row / TEST_PERIOD {
            drifted_rows(&errors).into_iter().for_each(|rows| restart(&mut errors, rows));
            keep_latest(&mut errors, MAX_ERRORS);
        }
        for domain in domain.iter_mut() {
            update.inputs.chunks(update.dimension).for_each(|input| domain.add(input));
        }
    }
    Calibration::new(errors, calibration.scale.clone(), domain)
}

/// Whether a batch fails the test for drift.
pub(crate) fn shows_drift(calibration: &Calibration, update: &Update) -> bool {
    let errors = Errors { has_drifted: false, ..calibration.errors().clone() };
    let fresh = Calibration::new(errors, calibration.scale.clone(), calibration.domain.clone());
    updated(&fresh, std::slice::from_ref(update)).errors().has_drifted
}

/// The length of the window in which far too many errors are large, if there is one.
fn drifted_rows(Errors { scores, latest_scores, groups, .. }: &Errors) -> Option<usize> {
    let evidence = |window: usize| {
        let rows = window.min(latest_scores.len());
        let earlier = &scores[..scores.len().checked_sub(if *groups == 0 { rows } else { 0 })?];
        let mut sizes: Vec<f64> = earlier
            .iter()
            .step_by(earlier.len().div_ceil(500).max(1))
            .map(|score| score.abs())
            .collect();
        let count = sizes.len();
        let rank = ((1.0 - TAIL) * count as f64) as usize;
        let usual =
            *(rank < count).then(|| sizes.select_nth_unstable_by(rank, f64::total_cmp).1)?;
        let large =
            latest_scores.iter().rev().take(rows).filter(|score| score.abs() > usual).count();
        let share = large as f64 / rows as f64;
        let standard_errors = (share - TAIL)
            / (TAIL * (1.0 - TAIL) * (1.0 / rows as f64 + 1.0 / count as f64)).sqrt();
        (share >= MIN_SHARE && standard_errors >= MIN_STANDARD_ERRORS)
            .then_some((standard_errors, rows))
    };
    WINDOWS.into_iter().filter_map(evidence).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// Drops the errors from before the drift. Where the model has learnt nothing new, it is still as wrong as it
/// was before these rows, so each takes the larger of its two scores, on alternate sides.
fn restart(errors: &mut Errors, rows: usize) {
    if errors.groups > 0 {
        let latest = &errors.latest_scores[errors.latest_scores.len() - rows..];
        errors.residuals.extend(latest);
        errors.scores.extend(latest);
        errors.distinct += rows;
        errors.rows.clear();
    }
    let pairs = errors.scores.iter_mut().rev().zip(errors.latest_scores.iter().rev());
    for (turn, (score, before)) in pairs.take(rows).enumerate() {
        *score = score.abs().max(before.abs()) * if turn % 2 == 0 { 1.0 } else { -1.0 };
    }
    keep_latest(errors, rows.max(MIN_KEPT));
    errors.latest_scores.clear();
    errors.has_drifted = true;
}

fn keep_latest(errors: &mut Errors, count: usize) {
    let dropped = errors.scores.len().saturating_sub(count);
    errors.distinct -= errors.distinct * dropped / errors.scores.len().max(1);
    errors.rows.drain(..dropped.min(errors.rows.len()));
    errors.residuals.drain(..dropped);
    errors.scores.drain(..dropped);
}
