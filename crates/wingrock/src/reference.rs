use std::ops::Range;

use crate::{State, Vector};

/// A command that is held for some steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Pulse<const M: usize> {
    /// The steps at which it applies.
    pub steps: Range<usize>,
    /// The commanded positions. Pulses that overlap add up.
    pub level: Vector<M>,
}

/// The behaviour asked of each degree of freedom: `ξ̈ = ω² (r − ξ) − 2ζω ξ̇` (Eq. 24 and 25).
#[derive(Clone, Debug, PartialEq)]
pub struct Reference<const M: usize> {
    /// `ω`, in radians a second.
    pub frequency: f64,
    /// `ζ`.
    pub damping: f64,
    /// The command `r`, which is 0 between pulses.
    pub pulses: Vec<Pulse<M>>,
}

impl<const M: usize> Reference<M> {
    /// `ν_r`.
    pub(crate) fn acceleration(&self, step: usize, state: &State<M>) -> Vector<M> {
        let active = self.pulses.iter().filter(|pulse| pulse.steps.contains(&step));
        let command: Vector<M> = active.map(|pulse| pulse.level).sum();
        (command - state.column(0)) * (self.frequency * self.frequency)
            - state.column(1) * (2.0 * self.damping * self.frequency)
    }
}
