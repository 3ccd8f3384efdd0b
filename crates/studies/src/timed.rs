//! Timing an adaptive element. The calls of a run are recorded and made again on new elements, and
//! each counts at its quickest, so that an interruption by the operating system does not pass for a
//! slow step.

use std::time::Instant;

use control::{AdaptiveElement, Failure, Observation};

/// The runs of each call, unless the manifest gives `replays`.
pub(crate) const REPLAYS: usize = 3;

/// An element that measures its own predictions and updates.
pub(crate) trait SelfTimed: AdaptiveElement {
    /// A prediction whose value is not needed.
    fn repeat_prediction(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        self.predict(state, drift)
    }

    /// The seconds of each prediction and update since this was last called.
    fn take_durations(&mut self) -> Result<Vec<f64>, Failure>;

    /// As [`AdaptiveElement::learnt`].
    fn try_learnt(&mut self) -> Result<Vec<(&'static str, f64)>, Failure> {
        Ok(self.learnt())
    }
}

/// A built-in element, with a clock around each call.
pub(crate) struct Clocked {
    element: Box<dyn AdaptiveElement + Send>,
    durations: Vec<f64>,
}

impl Clocked {
    pub fn new(element: Box<dyn AdaptiveElement + Send>) -> Self {
        Self { element, durations: Vec::new() }
    }

    fn time<R>(&mut self, call: impl FnOnce(&mut dyn AdaptiveElement) -> R) -> R {
        let start = Instant::now();
        let result = call(&mut *self.element);
        self.durations.push(start.elapsed().as_secs_f64());
        result
    }
}

impl AdaptiveElement for Clocked {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        self.time(|element| element.predict(state, drift))
    }

    fn track(&mut self, error: &[f64], time_step: f64) {
        self.element.track(error, time_step);
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        self.time(|element| element.observe(observation))
    }

    fn error_bound(&self) -> f64 {
        self.element.error_bound()
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        self.element.learnt()
    }
}

impl SelfTimed for Clocked {
    fn take_durations(&mut self) -> Result<Vec<f64>, Failure> {
        Ok(std::mem::take(&mut self.durations))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    /// With the time step.
    Track(f64),
    Predict,
    Observe,
}

/// An element whose calls are recorded.
pub(crate) struct Recorded {
    pub element: Box<dyn SelfTimed>,
    log: Log,
}

/// The calls of a run, and the least time that each prediction and update has taken.
#[derive(Default)]
pub(crate) struct Log {
    calls: Vec<Call>,
    /// The vectors of all the calls, one after another.
    arguments: Vec<f64>,
    degrees: usize,
    best: Vec<f64>,
}

impl Recorded {
    /// What the element has done so far, such as training, is not timed.
    pub fn new(mut element: Box<dyn SelfTimed>) -> Result<Self, Failure> {
        element.take_durations()?;
        Ok(Self { element, log: Log::default() })
    }

    /// Ends the recording.
    pub fn take_log(&mut self) -> Result<Log, Failure> {
        Ok(Log { best: self.element.take_durations()?, ..std::mem::take(&mut self.log) })
    }
}

impl AdaptiveElement for Recorded {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        self.log.degrees = drift.len();
        self.log.push(Call::Predict, &[state]);
        self.element.predict(state, drift)
    }

    fn track(&mut self, error: &[f64], time_step: f64) {
        self.log.push(Call::Track(time_step), &[error]);
        self.element.track(error, time_step);
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        self.log.push(Call::Observe, &[observation.state, observation.drift, observation.error]);
        self.element.observe(observation)
    }

    fn error_bound(&self) -> f64 {
        self.element.error_bound()
    }
}

impl Log {
    fn push(&mut self, call: Call, vectors: &[&[f64]]) {
        self.calls.push(call);
        vectors.iter().for_each(|vector| self.arguments.extend_from_slice(vector));
    }

    /// The timings of a run of so many steps. The run was the first of the `replays`, and `build`
    /// makes the element for each of the others.
    pub fn timings(
        mut self,
        steps: usize,
        replays: usize,
        build: impl Fn() -> Result<Box<dyn SelfTimed>, Failure>,
    ) -> Result<[(&'static str, f64); 5], Failure> {
        for _ in 1..replays {
            let durations = self.replay(&mut *build()?)?;
            self.best.iter_mut().zip(durations).for_each(|(best, now)| *best = best.min(now));
        }
        let [(slowest_prediction, predictions), (slowest_update, updates)] =
            [Call::Predict, Call::Observe].map(|wanted| {
                let timed = self.calls.iter().filter(|call| !matches!(call, Call::Track(_)));
                let seconds = timed.zip(&self.best).filter(|(call, _)| **call == wanted);
                seconds.fold((0.0, 0.0), |(slowest, total), (_, &x)| (x.max(slowest), total + x))
            });
        let steps = steps as f64;
        Ok([
            ("mean_step_seconds", (predictions + updates) / steps),
            ("slowest_prediction_seconds", slowest_prediction),
            ("slowest_update_seconds", slowest_update),
            ("mean_prediction_seconds", predictions / steps),
            ("mean_update_seconds", updates / steps),
        ])
    }

    fn replay(&self, element: &mut dyn SelfTimed) -> Result<Vec<f64>, Failure> {
        element.take_durations()?;
        let mut rest = &self.arguments[..];
        let mut next =
            |degrees: usize| rest.split_off(..degrees * self.degrees).unwrap_or_default();
        let mut drift = vec![0.0; self.degrees];
        for &call in &self.calls {
            match call {
                Call::Track(time_step) => element.track(next(2), time_step),
                Call::Predict => {
                    drift.fill(0.0);
                    element.repeat_prediction(next(2), &mut drift)?;
                }
                Call::Observe => {
                    element.observe(&Observation {
                        state: next(2),
                        drift: next(1),
                        error: next(2),
                    })?;
                }
            }
        }
        element.take_durations()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// A prediction takes the state's first entry and an update the drift, but for one interrupted call.
    struct Scripted {
        interrupted: usize,
        durations: Vec<f64>,
    }

    impl AdaptiveElement for Scripted {
        fn predict(&mut self, state: &[f64], _: &mut [f64]) -> Result<(), Failure> {
            self.durations.push(state[0]);
            Ok(())
        }

        fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
            self.durations.push(observation.drift[0]);
            Ok(())
        }
    }

    impl SelfTimed for Scripted {
        fn take_durations(&mut self) -> Result<Vec<f64>, Failure> {
            self.durations.get_mut(self.interrupted).into_iter().for_each(|x| *x += 100.0);
            Ok(std::mem::take(&mut self.durations))
        }
    }

    #[test]
    fn each_call_counts_at_its_quickest() {
        let timings = |replays| {
            let built = Cell::new(0);
            let build = || -> Result<Box<dyn SelfTimed>, Failure> {
                let interrupted = built.replace(built.get() + 1);
                Ok(Box::new(Scripted { interrupted, durations: Vec::new() }))
            };
            let mut element = Recorded::new(build().unwrap()).unwrap();
            for (prediction, update) in [(1.0, 8.0), (3.0, 4.0)] {
                let (state, error) = (&[prediction, 0.0], &[0.5; 2]);
                element.track(error, 0.1);
                element.predict(state, &mut [0.0]).unwrap();
                element.observe(&Observation { state, drift: &[update], error }).unwrap();
            }
            element.take_log().unwrap().timings(2, replays, build).unwrap().map(|timing| timing.1)
        };
        assert_eq!(timings(1), [58.0, 101.0, 8.0, 52.0, 6.0]);
        assert_eq!(timings(3), [8.0, 3.0, 8.0, 2.0, 6.0]);
    }
}
