//! The one way from samples to a fitted model.

use base::{Progress, check};
use kernels::Scaling;
use runtime::Predictor;
use serde::{Deserialize, Serialize};

use crate::validation::{HeldOut, Purpose, fit_and_validate};
use crate::{Data, Error, Fitted, Knowledge, Method, Task, calibration};

/// How to fit one output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// By default `auto`.
    pub method: Method,
    /// Only `auto` and `lacki` take monotone inputs.
    pub knowledge: Knowledge,
    /// The rows are a time series, so neighbours are alike, and whole stretches are left out together.
    pub is_series: bool,
    /// For the random samples and folds.
    pub seed: u64,
}

impl Recipe {
    /// Fits samples, and calibrates the bounds. The work is bounded by counts, so the result depends on
    /// neither the clock nor the threads.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Fitted, Error> {
        self.fit_groups(data, &[], progress)
    }

    /// As [`fit`](Self::fit), with a label for each sample. Samples of one label are left out together, so the
    /// bounds are those for a new group.
    pub fn fit_groups(
        &self,
        data: Data<'_>,
        groups: &[u64],
        progress: Progress<'_>,
    ) -> Result<Fitted, Error> {
        let (predictor, held_out) = self.run(data, groups, Purpose::Calibration, progress)?;
        let Some(held_out) = held_out else {
            return Ok(Fitted::calibrated_on_demand(self, predictor, groups));
        };
        let task = self.task(data, groups, progress);
        let calibration = calibration::calibrate(&predictor, &task, &held_out)?;
        let importance = calibration::importance(&predictor, &task)?;
        Ok(Fitted::new(self, predictor, data.outputs.len(), calibration, importance))
    }

    /// The predictor of [`fit`](Self::fit), with no work for its bounds.
    pub(crate) fn fit_unvalidated(
        &self,
        data: Data<'_>,
        progress: Progress<'_>,
    ) -> Result<Predictor, Error> {
        Ok(self.run(data, &[], Purpose::FunctionOnly, progress)?.0)
    }

    pub(crate) fn task<'a>(
        &'a self,
        data: Data<'a>,
        groups: &'a [u64],
        progress: Progress<'a>,
    ) -> Task<'a> {
        let Self { knowledge, is_series, seed, .. } = self;
        Task { data, groups, knowledge, is_series: *is_series, seed: *seed, progress }
    }

    /// The paper's rule has no held-out rows, since it can leave its samples out at any time.
    fn run(
        &self,
        data: Data<'_>,
        groups: &[u64],
        purpose: Purpose,
        progress: Progress<'_>,
    ) -> Result<(Predictor, Option<HeldOut>), Error> {
        self.check(data, groups)?;
        let predictor = |function| Predictor { function, knowledge: self.knowledge.clone() };
        if let Method::Lacki(_) = self.method {
            let function = self.method.fit_function(&self.task(data, groups, progress))?;
            return Ok((predictor(function), None));
        }
        let spread = Scaling::standard(data.outputs, 1)?.scales[0];
        let is_usable = spread == 0.0 || spread >= 1e-150;
        check::setting("the spread of the outputs", spread, is_usable, "0, or at least 1e-150")?;
        let inputs = data.without_rounding_noise();
        let task = self.task(Data { inputs: &inputs, ..data }, groups, progress);
        let (function, held_out) = fit_and_validate(&self.method, &task, purpose)?;
        Ok((predictor(function), Some(held_out)))
    }

    pub(crate) fn check(&self, data: Data<'_>, groups: &[u64]) -> Result<(), Error> {
        crate::check_size(data.outputs.len(), data.dimension)?;
        let rows = data.count()?;
        if !groups.is_empty() {
            check::length("groups", groups.len(), rows)?;
        }
        if self.knowledge.is_monotone() && !self.method.profile(data.dimension).takes_monotone {
            return Err(Error::NotMonotone(self.method.name()));
        }
        self.check_bounds(data.outputs)
    }

    /// Refuses outputs that lie beyond the given bounds by more than a given noise bound explains.
    pub fn check_bounds(&self, outputs: &[f64]) -> Result<(), Error> {
        let noise = match &self.method {
            Method::Lacki(rule) => rule.noise_bound.max(0.5 * rule.threshold.unwrap_or(0.0)),
            _ => 0.0,
        };
        self.knowledge.validate()?;
        for (side, bound, sign) in
            [("min", self.knowledge.min, -1.0), ("max", self.knowledge.max, 1.0)]
        {
            let Some(bound) = bound else { continue };
            let is_beyond = |&row: &usize| sign * (outputs[row] - bound) > noise;
            let rows: Vec<usize> = (0..outputs.len()).filter(is_beyond).collect();
            if let Some(&first) = rows.first() {
                return Err(Error::OutOfBounds { side, bound, first_value: outputs[first], rows });
            }
        }
        Ok(())
    }
}
