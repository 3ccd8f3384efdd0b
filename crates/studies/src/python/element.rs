//! An object with `predict` and `observe`.

use control::{AdaptiveElement, Failure, Observation};
use harness::python_worker::Object;

use crate::timed::SelfTimed;

/// A sample is only queued, so a step costs one exchange with Python.
pub(crate) struct PythonElement(pub Object);

impl AdaptiveElement for PythonElement {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        drift.iter_mut().zip(self.0.ask("predict", &[state])?).for_each(|(drift, x)| *drift = x);
        Ok(())
    }

    fn observe(
        &mut self,
        &Observation { state, drift, error }: &Observation<'_>,
    ) -> Result<(), Failure> {
        self.0.tell("observe", &[state, drift, error]);
        Ok(())
    }
}

impl SelfTimed for PythonElement {
    fn repeat_prediction(&mut self, state: &[f64], _drift: &mut [f64]) -> Result<(), Failure> {
        self.0.tell("repeat_prediction", &[state]);
        Ok(())
    }

    fn take_durations(&mut self) -> Result<Vec<f64>, Failure> {
        Ok(self.0.ask("durations", &[])?)
    }

    fn try_learnt(&mut self) -> Result<Vec<(&'static str, f64)>, Failure> {
        Ok(self.0.ask_for::<super::Learnt>("learnt", &[])?.named())
    }
}
