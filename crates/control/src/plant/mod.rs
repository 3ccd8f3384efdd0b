//! The system under control.

mod second_order;

use base::check;

use crate::{Error, Failure};
pub use second_order::{Knowledge, Linearised, SecondOrderPlant, Terms};

/// The most positions, velocities, inputs or drifts.
pub(crate) const MAX_SIZE: usize = 1024;

/// The lengths of a plant's vectors. Each is at most 1,024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The first entries of the state, at least one. In a first-order plant they are all of it.
    pub positions: usize,
    /// The other entries of the state.
    pub velocities: usize,
    /// The entries of the input.
    pub inputs: usize,
    /// The entries of the drift.
    pub drifts: usize,
}

impl Sizes {
    /// The length of the state.
    #[inline]
    pub fn states(&self) -> usize {
        self.positions + self.velocities
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        check::count("positions", self.positions, 1, MAX_SIZE)?;
        check::count("velocities", self.velocities, 0, MAX_SIZE)?;
        check::count("inputs", self.inputs, 0, MAX_SIZE)?;
        Ok(check::count("drifts", self.drifts, 0, MAX_SIZE)?)
    }
}

/// Why a plant could not be evaluated.
#[derive(Debug)]
pub enum PlantError {
    /// The input gain that is to be inverted has no inverse.
    SingularGain,
    /// The user's code failed.
    Failed(Failure),
}

impl PlantError {
    pub(crate) fn at(self, step: usize) -> Error {
        match self {
            Self::SingularGain => Error::SingularGain(step),
            Self::Failed(cause) => Error::Plant { step, cause },
        }
    }
}

/// A system `ẋ = f(t, x, u)`. Its *drift* is the part of `f` that its controller does not know, and
/// may learn from samples.
pub trait Plant {
    /// They must not change.
    fn sizes(&self) -> Sizes;

    /// Writes every entry of `ẋ` into `rate`, and of the true drift into `drift`.
    fn rate(
        &mut self,
        time: f64,
        state: &[f64],
        input: &[f64],
        rate: &mut [f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError>;

    /// As [`rate`](Self::rate), later in the same step, for an integrator of higher order.
    fn rate_within_step(
        &mut self,
        time: f64,
        state: &[f64],
        input: &[f64],
        rate: &mut [f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError> {
        self.rate(time, state, input, rate, drift)
    }

    /// Writes the drift at a new state while the last input still acts, or none does at step 0.
    /// [`Timing::Original`](crate::Timing::Original) samples this. A plant with no drift needs none.
    fn drift_before_input(
        &mut self,
        _step: usize,
        _time: f64,
        _state: &[f64],
        _drift: &mut [f64],
    ) -> Result<(), PlantError> {
        Ok(())
    }

    /// Whether the drift in the last call of [`rate`](Self::rate) was a function of the state alone.
    /// Otherwise old samples prove nothing, and there is no bound on the tracking error.
    fn is_steady(&self) -> bool {
        false
    }
}
