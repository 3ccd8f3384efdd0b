//! The learner within an adaptive controller, and two baselines.

use crate::{Failure, Observation};

/// A learner of the drift that the controller does not know.
pub trait AdaptiveElement {
    /// Writes `ν_ad`, the expected drift at `state`, into `drift`, which starts as zeros.
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure>;

    /// Learns from one step.
    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure>;

    /// The most by which the last prediction can be wrong in any degree of freedom. By default it is
    /// infinite.
    fn error_bound(&self) -> f64 {
        f64::INFINITY
    }

    /// Learnt values that are worth reporting, by name.
    fn learnt(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

/// No adaptation, which leaves a PD controller.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pd;

impl AdaptiveElement for Pd {
    fn predict(&mut self, _state: &[f64], _drift: &mut [f64]) -> Result<(), Failure> {
        Ok(())
    }

    fn observe(&mut self, _observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Repeats the last drift seen. A learner that does no better has learnt nothing of use.
#[derive(Clone, Debug, Default)]
pub struct Hold(Vec<f64>);

impl AdaptiveElement for Hold {
    fn predict(&mut self, _state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        drift.iter_mut().zip(&self.0).for_each(|(drift, last)| *drift = *last);
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        observation.drift.clone_into(&mut self.0);
        Ok(())
    }
}
