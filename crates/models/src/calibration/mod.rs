//! From a model's errors on held-out rows to its bounds. `runtime::bounds` says how the parts are used.

mod domain;
mod forest;
mod gaps;
mod groups;
mod sensitivity;
mod update;

use std::collections::BTreeSet;

use runtime::bounds::Errors;
use runtime::coding::Form;
use runtime::function::{Smooth, Trend};
use runtime::{Calibration, Coding, Function, Predictor};

pub(crate) use groups::student_factor;
pub(crate) use sensitivity::importance;
pub(crate) use update::{Update, shows_drift, updated};

use crate::validation::HeldOut;
use crate::{Error, Task};

/// The trees of the local scale. A function that is very quick has fewer, so that they do not outweigh it.
const TREES: usize = 16;
const FEW_TREES: usize = 8;

/// The code of a category with more levels than this says too much about the outputs of its own rows to be a
/// guide to their errors.
const MAX_SCALE_LEVELS: usize = 30;

/// The learnt envelope has at least this share of the range of the predictions on each side.
const LEAST_ENVELOPE: f64 = 2e-6;

/// An input is remote if it lies beyond those of all the other rows by this many times their range.
const REMOTE: f64 = 10.0;
const MIN_ROWS_FOR_REMOTE: usize = 20;

/// The rows with a remote input, such as a typo. A fit without such a row knows it to be outside, and widens its
/// bounds there, so its error must not widen them everywhere.
fn remote_rows(task: &Task<'_>) -> BTreeSet<usize> {
    let ranges = task.data.ranges().into_iter().enumerate();
    let remote = |(input, (low, high)): (usize, (f64, f64))| {
        let cells = || task.data.column(input).enumerate();
        let alone_beyond = |end: f64| {
            let mut near =
                cells().filter(|(_, x)| (x - end).abs() < (high - low) * REMOTE / (1.0 + REMOTE));
            let row = near.next()?.0;
            let others = || kernels::range(cells().filter(|cell| cell.0 != row).map(|cell| cell.1));
            (near.next().is_none() && others().0 < others().1).then_some(row)
        };
        alone_beyond(low).or_else(|| alone_beyond(high))
    };
    ranges.filter(|_| task.rows() >= MIN_ROWS_FOR_REMOTE).filter_map(remote).collect()
}

/// Calibrates a predictor on the task's inputs as they are coded, and sets what the coding allows for gaps.
pub(crate) fn calibrate_coded(
    predictor: &Predictor,
    coding: &mut Coding,
    task: &Task<'_>,
    held_out: &HeldOut,
    suspects: &[usize],
) -> Result<Calibration, Error> {
    let has_many_levels = |&input: &usize| matches!(&coding.inputs[input].form, Form::Category { codes, .. } if codes.len() > MAX_SCALE_LEVELS);
    let unfit: Vec<usize> = (0..coding.inputs.len()).filter(has_many_levels).collect();
    let inputs = coding.apply(task.data.inputs)?;
    let calibration = calibrate(predictor, &task.with_inputs(&inputs), held_out, suspects, &unfit)?;
    gaps::set_spreads(coding, predictor, &calibration, task)?;
    gaps::set_shares(coding, &calibration, task)?;
    Ok(calibration)
}

/// The local scale does not depend on the `unfit` inputs.
pub(crate) fn calibrate(
    predictor: &Predictor,
    task: &Task<'_>,
    held_out: &HeldOut,
    suspects: &[usize],
    unfit: &[usize],
) -> Result<Calibration, Error> {
    let in_full = held_out.residuals(task);
    let remote = remote_rows(task);
    let is_suspect = |row: &usize| suspects.binary_search(row).is_ok();
    let trusted = held_out
        .rows
        .iter()
        .zip(&in_full)
        .filter(|(row, _)| !is_suspect(row) && !remote.contains(row));
    let largest = trusted.fold(0.0, |largest, (_, residual)| residual.abs().max(largest));
    let residuals: Vec<f64> =
        in_full.iter().map(|residual| residual.clamp(-largest, largest)).collect();
    let ranges = task.data.ranges();
    let slopes =
        sensitivity::steepest_slopes(predictor, task, &ranges, &held_out.rows, &residuals)?;
    let mut spans: Vec<f64> =
        slopes.iter().zip(&ranges).map(|(slope, (low, high))| slope * (high - low)).collect();
    unfit.iter().for_each(|&input| spans[input] = 0.0);
    let distinct = held_out.distinct(task);
    let trees = match &predictor.function {
        Function::Kinky(_) | Function::Smooth(Smooth { trend: Trend::Polynomial(_), .. }) => {
            FEW_TREES
        }
        _ => TREES,
    };
    let (scale, mut scores) =
        match forest::fit(task, held_out, &residuals, distinct, &spans, trees)? {
            Some((scale, scores)) => (Some(scale), scores),
            None => (None, residuals.clone()),
        };
    let (groups, widening) = groups::count_and_widening(task, &held_out.rows, &residuals);
    for ((score, residual), row) in scores.iter_mut().zip(in_full).zip(&held_out.rows) {
        let was_cut = is_suspect(row) && residual.abs() > largest && largest > 0.0;
        let uncut = if was_cut { residual.abs() / largest } else { 1.0 };
        *score *= widening * uncut;
    }
    let (low, high) = kernels::range(held_out.values.iter().map(|at| at.value));
    let errors = Errors {
        rows: held_out.rows.clone(),
        residuals,
        scores,
        distinct,
        groups,
        suspects: suspects.into(),
        least_envelope: if low < high { LEAST_ENVELOPE * (high - low) } else { 0.0 },
        ..Errors::default()
    };
    Ok(Calibration::new(errors, scale, Some(domain::fit(task, &held_out.units, slopes, ranges))))
}

impl HeldOut {
    fn residuals(&self, task: &Task<'_>) -> Vec<f64> {
        self.rows
            .iter()
            .zip(&self.values)
            .map(|(&row, at)| task.data.outputs[row] - at.value)
            .collect()
    }

    /// The number of the rows that are not copies of one another, output included.
    fn distinct(&self, task: &Task<'_>) -> usize {
        if self.units.are_blocks {
            return self.rows.chunk_by(|a, b| a == b).count();
        }
        let key =
            |&row: &usize| (self.units.of_row[row], (task.data.outputs[row] as f32).to_bits());
        let mut keys: Vec<_> = self.rows.iter().map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.len()
    }
}
