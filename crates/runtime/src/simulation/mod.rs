//! Simulating a model with lags: it is fed its own outputs.
//!
//! The best function for one step is seldom the best for many, so a [`Simulation`] has members of its own. Each
//! builds on its own outputs, and the value is their weighted mean. A [`Band`] lies around it, which widens with
//! the number of steps and where the members disagree.

mod band;
mod free_run;
mod network;

use alloc::vec;
use alloc::vec::Vec;

use base::check;

pub use band::{Band, Bin};
pub use free_run::FreeRun;
pub use network::Network;

use crate::{Error, Schema};

/// A simulation fills in a missing input for at most this many steps in a row. Its band does not allow for more.
pub const MAX_GAP: usize = 2;
/// A simulation has diverged if it passes the range of the samples by this many times its width.
const FAR: f64 = 30.0;

/// How a model with lags simulates.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// Each with its share.
    pub members: Vec<(f64, Member)>,
    /// One for each target. A file from before format 3 has none, and so no band.
    pub targets: Vec<SimulatedTarget>,
}

/// One way to get the next outputs from the lags.
#[derive(Clone, Debug)]
pub enum Member {
    /// The model's own functions for one step.
    OneStep,
    /// A network that was fitted by its error in simulation.
    Network(Network),
}

/// What is known about the simulation of one target.
#[derive(Clone, Debug, Default)]
pub struct SimulatedTarget {
    /// It rests on simulations of stretches that the members had not seen.
    pub band: Band,
    /// The RMS error of the longest of those, and their number of steps.
    pub validation: (f64, usize),
    /// The least and the greatest sample.
    pub range: (f64, f64),
    /// The largest change from one sample to the next.
    pub max_step: f64,
    /// One for each input column.
    pub responses: Vec<Response>,
}

/// How the simulation of a target depends on one input.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// The RMS change of the simulation when the input is held at a typical value.
    pub effect: f64,
    /// Some delays, each with the mean change per unit of a small step in the input. A category has none.
    pub step: Vec<(usize, f64)>,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { members: vec![(1.0, Member::OneStep)], targets: Vec::new() }
    }
}

impl Simulation {
    pub(crate) fn check(&self, schema: &Schema) -> Result<(), Error> {
        check::count("the members of the simulation", self.members.len(), 1, usize::MAX)?;
        for (_, member) in &self.members {
            if let Member::Network(network) = member {
                network.check(schema)?;
            }
        }
        if !self.targets.is_empty() {
            check::length("the simulated targets", self.targets.len(), schema.targets.len())?;
        }
        let responses = |target: &SimulatedTarget| {
            check::length("the responses", target.responses.len(), schema.inputs.len())
        };
        Ok(self.targets.iter().try_for_each(responses)?)
    }
}

impl SimulatedTarget {
    /// Whether a value that changed by `step` is absurd. A plant that integrates may go anywhere at a usual pace.
    pub fn has_diverged(&self, value: f64, step: f64) -> bool {
        let (low, high) = self.range;
        let reach = FAR * (high - low).max(1e-6 * high.abs());
        let is_near = (low - reach..=high + reach).contains(&value);
        !(is_near || (self.band.growth > 0.0 && step.abs() <= FAR * self.max_step))
    }
}
