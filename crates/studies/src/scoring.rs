//! Fitting a regression method, and measuring its errors and times.

use std::time::{Duration, Instant};

use harness::{Outcome, StudyError};
use models::{Data, Estimate, Evaluation, Regressor, Scores};

/// Unless the manifest gives `replays`, a fit or a batch of predictions is repeated until it has run
/// this many times or for this long. A cold cache matters little to longer work.
const MAX_REPLAYS: usize = 5;
const REPLAY_TIME: Duration = Duration::from_millis(1);

type Fit = Result<Box<dyn Regressor>, models::Error>;

/// The quickest of some runs of the same work.
struct Stopwatch {
    replays: Option<usize>,
    runs: usize,
    spent: Duration,
    best: f64,
}

impl Stopwatch {
    fn new(replays: Option<usize>) -> Self {
        Self { replays, runs: 0, spent: Duration::ZERO, best: f64::INFINITY }
    }

    /// Notes a run that began at `start`. A model that times itself is believed.
    fn stop(&mut self, start: Instant, model: &dyn Regressor) {
        let taken = start.elapsed();
        self.runs += 1;
        self.spent += taken;
        self.best = self.best.min(model.own_seconds().unwrap_or(taken.as_secs_f64()));
    }

    fn wants_more(&self) -> bool {
        let by_default = self.runs < MAX_REPLAYS && self.spent < REPLAY_TIME;
        self.replays.map_or(by_default, |replays| self.runs < replays)
    }

    fn predict(
        &mut self,
        model: &dyn Regressor,
        queries: &[f64],
    ) -> Result<Vec<f64>, models::Error> {
        let start = Instant::now();
        model.predict(queries).inspect(|_| self.stop(start, model))
    }
}

/// Fits a model and scores it on test data. Only the method's own work is timed, and brief work
/// counts at the quickest of several runs.
pub fn score(
    fit: impl FnMut(Data<'_>) -> Fit,
    training: Data<'_>,
    test: Data<'_>,
) -> Result<(Box<dyn Regressor>, Outcome), StudyError> {
    score_and(None, fit, [training, test], |_, _, _| Ok(()))
}

/// As [`score`]. `measure` gets the model and its predictions, and may add to the outcome. It comes
/// before the predictions are replayed, so that a random model's results do not depend on the clock.
pub(crate) fn score_and(
    replays: Option<usize>,
    mut fit: impl FnMut(Data<'_>) -> Fit,
    [training, test]: [Data<'_>; 2],
    measure: impl FnOnce(&dyn Regressor, &[f64], &mut Outcome) -> Result<(), StudyError>,
) -> Result<(Box<dyn Regressor>, Outcome), StudyError> {
    let mut fits = Stopwatch::new(replays);
    let model = loop {
        let start = Instant::now();
        let model = fit(training)?;
        fits.stop(start, &*model);
        if !fits.wants_more() {
            break model;
        }
    };
    let mut batches = Stopwatch::new(replays);
    let predictions = batches.predict(&*model, test.inputs)?;
    let mut outcome = Outcome::default();
    outcome.add(model.learnt());
    measure(&*model, &predictions, &mut outcome)?;
    while batches.wants_more() {
        batches.predict(&*model, test.inputs)?;
    }

    let Scores { rms_error, max_error } = Scores::of(&predictions, test.outputs);
    let values = [rms_error, max_error, fits.best, batches.best / predictions.len() as f64];
    let names = MEASURES.map(|[name, ..]| name);
    outcome.measures.splice(..0, names.into_iter().zip(values.map(Into::into)));
    Ok((model, outcome))
}

pub(crate) fn check_coverage(coverage: Option<f64>) -> Result<(), base::InputError> {
    coverage.map_or(Ok(()), |share| base::check::fraction("coverage", share))
}

/// Predictions with their intervals, if the model has those.
pub(crate) fn with_intervals(
    model: &dyn Regressor,
    (queries, predictions): (&[f64], &[f64]),
    coverage: f64,
) -> Result<Option<Vec<Estimate>>, StudyError> {
    let estimate =
        |(&value, interval)| Estimate { value, interval, envelope: None, is_outside: None };
    let intervals = model.interval(queries, coverage)?;
    Ok(intervals.map(|intervals| predictions.iter().zip(intervals).map(estimate).collect()))
}

/// Adds the measures of a model's interval on new measurements, if it has one.
pub(crate) fn score_interval(
    model: &dyn Regressor,
    (test, predictions): (Data<'_>, &[f64]),
    coverage: f64,
    outcome: &mut Outcome,
) -> Result<(), StudyError> {
    let Some(estimates) = with_intervals(model, (test.inputs, predictions), coverage)? else {
        outcome.notes.push("a method without `predict_interval` has no interval to score".into());
        return Ok(());
    };
    let evaluation =
        Evaluation { nominal_coverage: coverage, estimates, measured: test.outputs.to_vec() };
    outcome.add([
        ("covered", evaluation.coverage()),
        ("interval_score", evaluation.interval_score()),
        ("interval_width", 2.0 * evaluation.half_width()),
    ]);
    Ok(())
}

/// The columns of [`score`], each with its name in a figure and its unit.
pub const MEASURES: [[&str; 3]; 4] = [
    ["rms_error", "RMS error", "error"],
    ["max_error", "Maximum error", "error"],
    ["fit_seconds", "Training time", "time (s)"],
    ["query_seconds", "Prediction time for each query", "time (s)"],
];

/// Those, and the interval's if some row has them.
pub(crate) fn measures_in(results: &harness::View<'_>) -> Vec<[&'static str; 3]> {
    let of_interval = [
        ["covered", "Interval coverage", "share of new measurements"],
        ["interval_score", "Interval score", "score"],
    ];
    let is_present = |measure: &[&str; 3]| !results.values(measure[0]).is_empty();
    MEASURES.into_iter().chain(of_interval.into_iter().filter(is_present)).collect()
}
