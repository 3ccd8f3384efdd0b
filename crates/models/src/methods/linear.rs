use runtime::function::Smooth;
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task, trends};
use crate::{Data, Error, Scaling};

/// A slope that may be due to chance is followed for this many times the range of its input.
const REACH: f64 = 3.0;
/// With fewer rows to spare than this, no slope can be told from chance, and all are followed.
const MIN_SPARE_ROWS: usize = 10;

/// Least squares with an intercept. It has no settings.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinearMethod {}

impl Fit for LinearMethod {
    type Function = Function;
    const ABOUT: &'static str = "Least squares";

    fn fit(&self, &Task { data, weights, .. }: &Task<'_>) -> Result<Function, Error> {
        let scaling = Scaling::standard(data.inputs, data.dimension)?;
        let scaled = Data { inputs: &scaling.apply(data.inputs), ..data };
        let trend = trends::linear(scaled, weights, REACH, MIN_SPARE_ROWS)?;
        Ok(Function::Smooth(Smooth::new(scaling, trend)))
    }

    fn profile(&self, _dimension: usize) -> Profile {
        Profile { calibration_rows: 4000, max_indicators: 400, ..Profile::weighted() }
    }
}
