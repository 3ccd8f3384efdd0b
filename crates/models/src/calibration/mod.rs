//! From a model's errors on held-out rows to its bounds. `runtime::bounds` says how the parts are used.

mod domain;
mod forest;
mod sensitivity;
mod update;

use runtime::bounds::Errors;
use runtime::{Calibration, Predictor};

pub(crate) use sensitivity::importance;
pub(crate) use update::{Update, shows_drift, updated};

use crate::validation::HeldOut;
use crate::{Error, Task};

pub(crate) fn calibrate(
    predictor: &Predictor,
    task: &Task<'_>,
    held_out: &HeldOut,
) -> Result<Calibration, Error> {
    let residuals = held_out.residuals(task);
    let rms_error =
        (base::math::dot(&residuals, &residuals) / residuals.len().max(1) as f64).sqrt();
    let ranges = task.data.ranges();
    let slopes = sensitivity::steepest_slopes(predictor, task, &ranges, rms_error)?;
    let spans: Vec<f64> =
        slopes.iter().zip(&ranges).map(|(slope, (low, high))| slope * (high - low)).collect();
    let distinct = held_out.distinct(task);
    let (scale, scores) = match forest::fit(task, held_out, &residuals, distinct, &spans)? {
        Some((scale, scores)) => (Some(scale), scores),
        None => (None, residuals.clone()),
    };
    let errors =
        Errors { rows: held_out.rows.clone(), residuals, scores, distinct, ..Errors::default() };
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
