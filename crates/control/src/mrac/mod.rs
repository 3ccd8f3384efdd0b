//! Model-reference adaptive control (Calliess, Sec. 3.1).

mod bounds;
mod element;

use base::check;

use crate::linear::{max_norm, row_times};
use crate::plant::MAX_SIZE;
use crate::{Controller, Error, Failure, InputError, Observation, Sizes, Snapshot};
pub use bounds::ErrorDynamics;
use bounds::RunningBound;
pub use element::{AdaptiveElement, Hold, Pd, Pid};

/// The feedback gains: two square matrices, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Gains {
    /// `K₁`.
    pub position: Vec<f64>,
    /// `K₂`.
    pub velocity: Vec<f64>,
}

impl Gains {
    /// The same two gains for each degree of freedom, with no coupling.
    pub fn diagonal(degrees: usize, position: f64, velocity: f64) -> Self {
        // A side past the limit is refused by `degrees`, and must not exhaust the memory first.
        let side = degrees.min(MAX_SIZE + 1);
        let entry = |gain, at: usize| if at.is_multiple_of(side + 1) { gain } else { 0.0 };
        let matrix = |gain| (0..side * side).map(|at| entry(gain, at)).collect();
        Self { position: matrix(position), velocity: matrix(velocity) }
    }

    /// Checks the gains, and returns their side: the degrees of freedom.
    pub fn degrees(&self) -> Result<usize, InputError> {
        let degrees = self.position.len().isqrt();
        check::count("degrees", degrees, 1, MAX_SIZE)?;
        for (name, gain) in [("position_gain", &self.position), ("velocity_gain", &self.velocity)] {
            check::length(name, gain.len(), degrees * degrees)?;
            gain.iter().try_for_each(|&entry| check::finite(name, entry))?;
        }
        Ok(degrees)
    }
}

/// The controller `ν = ν_r + K₁e₁ + K₂e₂ − ν_ad` of a [`Linearised`](crate::Linearised) plant, where
/// `ν_r` is the reference's acceleration and `ν_ad` is the element's prediction of the drift.
///
/// Its bound on the tracking error starts from the measured error when the element first bounds a
/// prediction, and from then on is known a step ahead. It needs stable gains and a steady drift.
pub struct Mrac<'a> {
    gains: Gains,
    time_step: f64,
    element: &'a mut dyn AdaptiveElement,
    bound: Option<RunningBound>,
}

impl<'a> Mrac<'a> {
    /// A controller for a loop with this time step, in seconds.
    pub fn new(
        gains: &Gains,
        time_step: f64,
        element: &'a mut dyn AdaptiveElement,
    ) -> Result<Self, Error> {
        let bound = ErrorDynamics::new(gains, time_step)?.running_bound();
        Ok(Self { gains: gains.clone(), time_step, element, bound })
    }
}

impl Controller for Mrac<'_> {
    fn check(&self, sizes: Sizes, time_step: f64) -> Result<(), Error> {
        let degrees = self.gains.degrees()?;
        for size in [sizes.positions, sizes.velocities, sizes.inputs, sizes.drifts] {
            check::length("the plant's vectors, by the side of the gains", size, degrees)?;
        }
        let is_same = time_step == self.time_step;
        Ok(check::setting("time_step", time_step, is_same, "that of the controller")?)
    }

    #[inline(always)]
    fn command(
        &mut self,
        now: &Snapshot<'_>,
        input: &mut [f64],
        prediction: &mut [f64],
    ) -> Result<(), Failure> {
        self.element.track(now.error, self.time_step);
        self.element.predict(now.state, prediction)?;
        let degrees = input.len();
        let (position, velocity) = now.error.split_at(degrees);
        for i in 0..degrees {
            let feedback = row_times(&self.gains.position, i, position)
                + row_times(&self.gains.velocity, i, velocity);
            input[i] = now.reference_rate[degrees + i] + feedback - prediction[i];
        }
        Ok(())
    }

    #[inline(always)]
    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        self.element.observe(observation)
    }

    #[inline(always)]
    fn error_bound(&mut self, now: &Snapshot<'_>, input: &[f64], is_steady: bool) -> Option<f64> {
        let bound = self.bound.as_mut()?;
        if now.step == 0 {
            bound.reset();
        }
        let prediction_error = if is_steady { self.element.error_bound() } else { f64::INFINITY };
        if prediction_error == f64::INFINITY {
            return bound.step(now.error, prediction_error);
        }
        // The loop's own rounding counts as an error of the prediction.
        let [state, input] = [now.state, input].map(|values| max_norm(values.iter().copied()));
        let rounding = 16.0 * f64::EPSILON * (state / self.time_step + input);
        bound.step(now.error, prediction_error + rounding)
    }
}
