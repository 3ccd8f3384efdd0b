//! The one way from samples to a fitted model.

use base::random::Stream;
use base::{Progress, check};
use kernels::Scaling;
use runtime::{Coding, Predictor};
use serde::{Deserialize, Serialize};

use crate::validation::{CodedFunction, HeldOut, Purpose, fit_and_validate};
use crate::{
    Data, Error, Fitted, Kind, Knowledge, Metadata, Method, Task, calibration, gross_errors,
};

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
    /// Neighbouring inputs may be lags of one signal, so the importance of each is measured with those as they are.
    pub has_lags: bool,
    /// For the random samples and folds.
    pub seed: u64,
    /// Which of a table's targets it is for, counted from 0, where the method has settings for each.
    pub target: usize,
}

/// A fit before it is calibrated. The paper's rule has only a predictor, since it takes the inputs as they are and
/// can leave its samples out at any time.
pub(crate) struct Run {
    pub coding: Option<Coding>,
    pub predictor: Predictor,
    /// The held-out rows, and the suspected gross errors.
    validation: Option<(HeldOut, Vec<usize>)>,
}

impl Recipe {
    /// Fits samples, and calibrates the bounds. The work is bounded by counts, so the result depends on
    /// neither the clock nor the threads.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Fitted, Error> {
        self.fit_with(data, Metadata::default(), progress)
    }

    /// As [`fit`](Self::fit), with the samples' groups and weights, and the kinds of their inputs.
    pub fn fit_with(
        &self,
        data: Data<'_>,
        metadata: Metadata<'_>,
        progress: Progress<'_>,
    ) -> Result<Fitted, Error> {
        self.check(data, metadata)?;
        let task = self.task(data, metadata, progress);
        let kept: Vec<usize> =
            (0..task.weights.len()).filter(|&row| task.weights[row] > 0.0).collect();
        if kept.len() == task.weights.len() {
            return self.fit_task(&task, |row| row);
        }
        self.fit_task(&task.on(&task.subset(&kept)), |row| kept[row])
    }

    /// The same recipe for one of a table's targets.
    pub fn for_target(&self, target: usize) -> Self {
        Self { target, ..self.clone() }
    }

    pub(crate) fn random(&self, purpose: &str) -> Stream {
        Stream::named([&self.seed.to_string(), purpose])
    }

    /// All weights are positive. `original_row` gives each row's number among the user's.
    fn fit_task(
        &self,
        task: &Task<'_>,
        original_row: impl Fn(usize) -> usize,
    ) -> Result<Fitted, Error> {
        let is_weighted = task.weights.iter().any(|&weight| weight != 1.0);
        let task = Task { weights: if is_weighted { task.weights } else { &[] }, ..*task };
        let Run { coding, predictor, validation } = self.run(&task, Purpose::Calibration)?;
        let Some((mut coding, (held_out, suspects))) = coding.zip(validation) else {
            return Ok(Fitted::calibrated_on_demand(self, predictor, task.groups));
        };
        let mut calibration =
            calibration::calibrate_coded(&predictor, &mut coding, &task, &held_out, &suspects)?;
        calibration.renumber_rows(original_row);
        let importance = calibration::importance(&predictor, Some(&coding), &task)?;
        Ok(Fitted::new(self, Some(coding), predictor, task.rows(), calibration, importance))
    }

    pub(crate) fn task<'a>(
        &'a self,
        data: Data<'a>,
        metadata: Metadata<'a>,
        progress: Progress<'a>,
    ) -> Task<'a> {
        let Self { knowledge, is_series, has_lags, seed, .. } = self;
        let Metadata { groups, weights, kinds } = metadata;
        Task {
            data,
            groups,
            weights,
            kinds,
            knowledge,
            is_series: *is_series,
            has_lags: *has_lags,
            seed: *seed,
            target: self.target,
            progress,
        }
    }

    /// Fits samples that have been checked.
    pub(crate) fn run(&self, task: &Task<'_>, purpose: Purpose) -> Result<Run, Error> {
        let predictor = |function| Predictor { function, knowledge: self.knowledge.clone() };
        if !self.method.codes_inputs() {
            let predictor = predictor(self.method.fit_function(task)?);
            return Ok(Run { coding: None, predictor, validation: None });
        }
        let spread = Scaling::standard(task.data.outputs, 1)?.scales[0];
        let is_usable = spread == 0.0 || spread >= 1e-150;
        check::setting("the spread of the outputs", spread, is_usable, "0, or at least 1e-150")?;
        let inputs = task.data.without_rounding_noise();
        let task = Task { data: Data { inputs: &inputs, ..task.data }, ..*task };
        let suspects = match self.method.profile(task.data.dimension).skips_gross_errors {
            true => gross_errors::suspects(&task)?,
            false => Vec::new(),
        };
        let (CodedFunction { coding, function }, held_out) =
            fit_and_validate(&self.method, &task, &suspects, purpose)?;
        Ok(Run {
            coding: Some(coding),
            predictor: predictor(function),
            validation: Some((held_out, suspects)),
        })
    }

    pub(crate) fn check(
        &self,
        data: Data<'_>,
        Metadata { groups, weights, kinds }: Metadata<'_>,
    ) -> Result<(), Error> {
        crate::check_size(data.outputs.len(), data.dimension)?;
        let rows = if self.method.codes_inputs() { data.count_with_gaps()? } else { data.count()? };
        for (what, length, expected) in [
            ("groups", groups.len(), rows),
            ("weights", weights.len(), rows),
            ("kinds", kinds.len(), data.dimension),
        ] {
            check::length(what, if length == 0 { expected } else { length }, expected)?;
        }
        weights.iter().try_for_each(|&weight| check::non_negative("weight", weight))?;
        if !weights.is_empty() && weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::ZeroWeights);
        }
        let profile = self.method.profile(data.dimension);
        if !weights.is_empty() && !profile.takes_weights {
            return Err(Error::Unweighted(self.method.name()));
        }
        if self.knowledge.is_monotone() && !profile.takes_monotone {
            return Err(Error::NotMonotone(self.method.name()));
        }
        for &input in self.knowledge.rising.iter().chain(&self.knowledge.falling) {
            check::count("a monotone input", input, 0, data.dimension - 1)?;
            if matches!(kinds.get(input), Some(Kind::Category(_) | Kind::Periodic(_))) {
                return Err(Error::Unordered(input));
            }
        }
        for kind in kinds {
            match kind {
                Kind::Category(_) if !self.method.codes_inputs() => {
                    return Err(Error::NumbersOnly);
                }
                &Kind::Periodic(period) => check::positive("period", period)?,
                _ => {}
            }
        }
        self.check_bounds(data.outputs)
    }

    /// Refuses outputs that lie beyond the given bounds by more than a given noise bound explains, unless
    /// they are so few that they may be the gross errors that it allows for.
    pub fn check_bounds(&self, outputs: &[f64]) -> Result<(), Error> {
        let (noise, outliers) = match &self.method {
            Method::Lacki(rule) => {
                (rule.noise_bound.max(0.5 * rule.threshold.unwrap_or(0.0)), rule.outliers)
            }
            _ => (0.0, 0),
        };
        self.knowledge.validate()?;
        for (side, bound, sign) in
            [("min", self.knowledge.min, -1.0), ("max", self.knowledge.max, 1.0)]
        {
            let Some(bound) = bound else { continue };
            let is_beyond = |&row: &usize| sign * (outputs[row] - bound) > noise;
            let rows: Vec<usize> = (0..outputs.len()).filter(is_beyond).collect();
            if let Some(&first) = rows.first().filter(|_| rows.len() > outliers) {
                return Err(Error::OutOfBounds { side, bound, first_value: outputs[first], rows });
            }
        }
        Ok(())
    }
}
