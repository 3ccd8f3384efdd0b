//! The level of the interval, and what the user should know about the bounds at some rows.

use anyhow::Result;
use models::{DEFAULT_COVERAGE, TableModel};

use crate::command::output::note;

#[derive(Clone, Copy, clap::Args)]
pub struct Coverage {
    /// The share of new measurements that an interval should cover
    #[arg(long = "coverage", value_name = "SHARE", default_value_t = DEFAULT_COVERAGE, value_parser = share)]
    pub share: f64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0)
        .ok_or("it must lie between 0 and 1, such as 0.9")
}

/// As a percentage, with all the digits that were given.
pub fn percent(share: f64) -> String {
    format!("{}%", tables::Value::rounded(100.0 * share, 12))
}

impl Coverage {
    /// Says why any interval is infinite, and if the model is from before its bounds held.
    pub fn note_limits(self, model: &TableModel) -> Result<()> {
        for (fit, target) in model.fits.iter().zip(&model.schema.targets) {
            if let Some(reason) = fit.why_infinite(self.share)? {
                note(format!(
                    "{target}: the interval is infinite, as {reason}; lower --coverage, or fit more rows"
                ));
            }
        }
        if model.fits[0].calibration()?.domain.is_none() {
            note(OLD_BOUNDS);
        }
        Ok(())
    }
}

pub const OLD_BOUNDS: &str = "this model was fitted by an earlier version, whose bounds can be too narrow and flag no rows; fit it again";

/// Counts the rows of a target that are far from the model's samples.
pub fn note_outside(target: &str, outside: usize, rows: usize) {
    if outside > 0 {
        note(format!(
            "{target}: {outside} of {rows} rows are far from the data that the model has learnt"
        ));
    }
}
