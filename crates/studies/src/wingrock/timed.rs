use std::time::{Duration, Instant};

use wingrock::{AdaptiveElement, ElementError, Observation};

/// An adaptive element with a stopwatch on each call.
pub(crate) struct Timed {
    element: Box<dyn AdaptiveElement + Send>,
    predictions: Stopwatch,
    updates: Stopwatch,
}

#[derive(Default)]
struct Stopwatch {
    slowest: Duration,
    total: Duration,
}

impl Stopwatch {
    fn time<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        let taken = start.elapsed();
        (self.slowest, self.total) = (self.slowest.max(taken), self.total + taken);
        result
    }
}

impl Timed {
    pub fn new(element: Box<dyn AdaptiveElement + Send>) -> Self {
        Self { element, predictions: Stopwatch::default(), updates: Stopwatch::default() }
    }

    pub fn timings(&self, steps: usize) -> [(&'static str, f64); 5] {
        [
            (
                "mean_step_seconds",
                (self.predictions.total + self.updates.total).as_secs_f64() / steps as f64,
            ),
            ("slowest_prediction_seconds", self.predictions.slowest.as_secs_f64()),
            ("slowest_update_seconds", self.updates.slowest.as_secs_f64()),
            ("mean_prediction_seconds", self.predictions.total.as_secs_f64() / steps as f64),
            ("mean_update_seconds", self.updates.total.as_secs_f64() / steps as f64),
        ]
    }
}

impl AdaptiveElement for Timed {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        self.predictions.time(|| self.element.predict(state, drift))
    }

    fn track(&mut self, error: &[f64], time_step: f64) {
        self.element.track(error, time_step);
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError> {
        self.updates.time(|| self.element.observe(observation))
    }

    fn error_bound(&self) -> f64 {
        self.element.error_bound()
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        self.element.learnt()
    }
}
