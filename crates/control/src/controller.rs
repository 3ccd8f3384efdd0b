//! What a controller sees and does.

use crate::{Error, Failure, Sizes};

/// The loop at the start of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snapshot<'a> {
    /// Counted from 0.
    pub step: usize,
    /// In seconds.
    pub time: f64,
    /// `x`.
    pub state: &'a [f64],
    /// `ξ`: the state to track.
    pub reference: &'a [f64],
    /// `dξ/dt`.
    pub reference_rate: &'a [f64],
    /// `e = ξ − x`.
    pub error: &'a [f64],
}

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

/// Chooses a plant's input at each step. It keeps its state from one run to the next.
pub trait Controller {
    /// Checks that it suits a plant of these sizes and this time step. A run calls this first.
    fn check(&self, sizes: Sizes, time_step: f64) -> Result<(), Error>;

    /// Writes the plant's input, and the drift that it expects. Both start as zeros.
    fn command(
        &mut self,
        now: &Snapshot<'_>,
        input: &mut [f64],
        prediction: &mut [f64],
    ) -> Result<(), Failure>;

    /// Learns from a sample of the drift. By default it learns nothing.
    fn observe(&mut self, _observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// A bound on every entry of `now.error`, if it has one. This is called once after each command.
    /// `is_steady` says that the drift depends on the state alone, and that the loop has no noise and uses
    /// Euler's method.
    fn error_bound(
        &mut self,
        _now: &Snapshot<'_>,
        _input: &[f64],
        _is_steady: bool,
    ) -> Option<f64> {
        None
    }
}
