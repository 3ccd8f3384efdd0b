//! From a model's errors on held-out rows to its bounds. `runtime::bounds` says how the parts are used.

mod domain;
mod forest;
mod groups;
mod sensitivity;
mod update;

use runtime::bounds::Errors;
use runtime::function::{Smooth, Trend};
use runtime::{Calibration, Function, Predictor};

pub(crate) use sensitivity::importance;
pub(crate) use update::{Update, shows_drift, updated};

use crate::validation::HeldOut;
use crate::{Error, Task};

/// The trees of the local scale. A function that is very quick has fewer, so that they do not outweigh it.
const TREES: usize = 16;
const FEW_TREES: usize = 8;

pub(crate) fn calibrate(
    predictor: &Predictor,
    task: &Task<'_>,
    held_out: &HeldOut,
) -> Result<Calibration, Error> {
    let residuals = held_out.residuals(task);
    let ranges = task.data.ranges();
    let slopes =
        sensitivity::steepest_slopes(predictor, task, &ranges, &held_out.rows, &residuals)?;
    let spans: Vec<f64> =
        slopes.iter().zip(&ranges).map(|(slope, (low, high))| slope * (high - low)).collect();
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
    scores.iter_mut().for_each(|score| *score *= widening);
    let errors = Errors {
        rows: held_out.rows.clone(),
        residuals,
        scores,
        distinct,
        groups,
        ..Errors::default()
    };
    Ok(Calibration::new(errors, scale, Some(domain::fit(task, &held_out.units, slopes, ranges))))
}

impl HeldOut {
    fn residuals(&self, task: &Task<'_>) -> Vec<f64> {
        self.rows
            .iter()
            .zip(&self.values)
            .map(|(&row, value)| task.data.outputs[row] - value)
            .collect()
    }

    /// The number of the rows that are not copies of one another, output included.
    fn distinct(&self, task: &Task<'_>) -> usize {
        if self.units.are_blocks {
            return self.rows.len();
        }
        let key =
            |&row: &usize| (self.units.of_row[row], (task.data.outputs[row] as f32).to_bits());
        let mut keys: Vec<_> = self.rows.iter().map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.len()
    }
}
