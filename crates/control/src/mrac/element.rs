//! The learner within an adaptive controller, and three baselines.

use crate::{Failure, InputError, Observation};

/// A learner of the drift that the controller does not know.
pub trait AdaptiveElement {
    /// Writes `ν_ad`, the expected drift at `state`, into `drift`, which starts as zeros.
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure>;

    /// Sees the tracking error and the time step, before each prediction. By default it ignores them.
    fn track(&mut self, _error: &[f64], _time_step: f64) {}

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

/// The integral of the position error, which makes the controller a PID. It uses no samples.
#[derive(Clone, Debug)]
pub struct Pid {
    integral_gain: f64,
    integrals: Vec<f64>,
}

impl Pid {
    /// For so many degrees of freedom. The loop is stable while the gain is below the product of the other two.
    pub fn new(degrees: usize, integral_gain: f64) -> Result<Self, InputError> {
        base::check::non_negative("integral_gain", integral_gain)?;
        Ok(Self { integral_gain, integrals: vec![0.0; degrees] })
    }
}

impl AdaptiveElement for Pid {
    fn track(&mut self, error: &[f64], time_step: f64) {
        base::math::add_scaled(&mut self.integrals, time_step, error);
    }

    fn predict(&mut self, _state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        base::math::add_scaled(drift, -self.integral_gain, &self.integrals);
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
