//! The behaviour that a controller is to follow.

use std::ops::Range;

use base::check;

use crate::{Error, Sizes};

/// A system whose state `ξ` is to be tracked. It starts where the plant does.
pub trait Reference {
    /// Checks its settings, and that it suits a plant of these sizes. A run calls this first.
    fn check(&self, sizes: Sizes) -> Result<(), Error>;

    /// Writes every entry of `dξ/dt`.
    fn rate(&self, step: usize, state: &[f64], rate: &mut [f64]);
}

/// A command that is held for some steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Pulse {
    /// The steps at which it applies.
    pub steps: Range<usize>,
    /// The commanded positions. Pulses that overlap add up.
    pub level: Vec<f64>,
}

/// For each degree of freedom, `ξ̈ = ω² (r − ξ) − 2ζω ξ̇` (Eq. 24 and 25).
#[derive(Clone, Debug, PartialEq)]
pub struct ReferenceModel {
    /// `ω`, in radians a second.
    pub frequency: f64,
    /// `ζ`.
    pub damping: f64,
    /// The command `r`, which is 0 between pulses.
    pub pulses: Vec<Pulse>,
}

impl Reference for ReferenceModel {
    fn check(&self, sizes: Sizes) -> Result<(), Error> {
        check::positive("frequency", self.frequency)?;
        check::non_negative("damping", self.damping)?;
        check::length("velocities, one for each position", sizes.velocities, sizes.positions)?;
        for Pulse { level, .. } in &self.pulses {
            check::length("level", level.len(), sizes.positions)?;
            level.iter().try_for_each(|&level| check::finite("level", level))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn rate(&self, step: usize, state: &[f64], rate: &mut [f64]) {
        let degrees = state.len() / 2;
        for i in 0..degrees {
            let active = self.pulses.iter().filter(|pulse| pulse.steps.contains(&step));
            let command = active.fold(0.0, |sum, pulse| sum + pulse.level[i]);
            rate[i] = state[degrees + i];
            rate[degrees + i] = (command - state[i]) * (self.frequency * self.frequency)
                - state[degrees + i] * (2.0 * self.damping * self.frequency);
        }
    }
}
