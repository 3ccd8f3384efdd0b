//! Fitting a regression method, and measuring its errors and times.

use std::time::Instant;

use harness::{Outcome, StudyError};
use models::{Data, Estimate, Evaluation, Regressor, Scores};

/// Fits a model and scores it on test data. Only the method's own work is timed.
pub fn score(
    fit: impl FnOnce(Data<'_>) -> Result<Box<dyn Regressor>, models::Error>,
    training: Data<'_>,
    test: Data<'_>,
) -> Result<(Box<dyn Regressor>, Outcome), StudyError> {
    let start = Instant::now();
    let model = fit(training)?;
    let fitted = Instant::now();
    let predictions = model.predict(test.inputs)?;
    let query_seconds = fitted.elapsed().as_secs_f64() / predictions.len() as f64;

    let Scores { rms_error, max_error } = Scores::of(&predictions, test.outputs);
    let mut outcome = Outcome::default();
    outcome.add([("rms_error", rms_error), ("max_error", max_error)]);
    outcome
        .add([("fit_seconds", (fitted - start).as_secs_f64()), ("query_seconds", query_seconds)]);
    outcome.add(model.learnt());
    Ok((model, outcome))
}

pub(crate) fn check_coverage(coverage: Option<f64>) -> Result<(), base::InputError> {
    coverage.map_or(Ok(()), |share| base::check::fraction("coverage", share))
}

/// Adds the measures of a model's interval on test data, if it has one.
pub(crate) fn score_interval(
    model: &dyn Regressor,
    test: Data<'_>,
    coverage: f64,
    outcome: &mut Outcome,
) -> Result<(), StudyError> {
    let Some(intervals) = model.interval(test.inputs, coverage)? else { return Ok(()) };
    let estimate =
        |(value, interval)| Estimate { value, interval, envelope: None, is_outside: None };
    let estimates = model.predict(test.inputs)?.into_iter().zip(intervals).map(estimate).collect();
    let evaluation =
        Evaluation { nominal_coverage: coverage, estimates, measured: test.outputs.to_vec() };
    outcome
        .add([("covered", evaluation.coverage()), ("interval_score", evaluation.interval_score())]);
    Ok(())
}

/// The columns of [`score`], each with its name in a figure and its unit.
pub const MEASURES: [[&str; 3]; 4] = [
    ["rms_error", "RMS error", "error"],
    ["max_error", "Maximum error", "error"],
    ["fit_seconds", "Training time", "time (s)"],
    ["query_seconds", "Prediction time for each query", "time (s)"],
];
