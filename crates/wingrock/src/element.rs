//! What plugs into the loop: the learner, and the sensor that feeds it.

/// Any failure of a learner.
pub type ElementError = Box<dyn std::error::Error + Send + Sync>;

/// What a learner is shown after a step. States and errors hold positions, then velocities.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// Where the drift was measured.
    pub state: &'a [f64],
    /// The measured error of the controller's model, `ã`, for each degree of freedom.
    pub drift: &'a [f64],
    /// The reference less the state, at the start of the step.
    pub error: &'a [f64],
}

/// A learner of the drift that the controller does not know.
pub trait AdaptiveElement {
    /// Writes `ν_ad`, the expected drift at `state`, into `drift`, which starts as zeros.
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError>;

    /// Learns from one step.
    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError>;

    /// The most by which the last prediction can be wrong in any degree of freedom. By default nothing
    /// is promised.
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
    fn predict(&mut self, _state: &[f64], _drift: &mut [f64]) -> Result<(), ElementError> {
        Ok(())
    }

    fn observe(&mut self, _observation: &Observation<'_>) -> Result<(), ElementError> {
        Ok(())
    }
}

/// Repeats the last drift seen. A learner that does no better has learnt nothing of use.
#[derive(Clone, Debug, Default)]
pub struct Hold(Vec<f64>);

impl AdaptiveElement for Hold {
    fn predict(&mut self, _state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        drift.iter_mut().zip(&self.0).for_each(|(drift, last)| *drift = *last);
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError> {
        observation.drift.clone_into(&mut self.0);
        Ok(())
    }
}

/// Stands between the plant and the learner. Any closure of the same form is one.
pub trait Sensor {
    /// Turns the true drift into the measured one, and says whether there is a sample at this step.
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool;
}

impl<F: FnMut(usize, &mut [f64]) -> bool> Sensor for F {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        self(step, drift)
    }
}
