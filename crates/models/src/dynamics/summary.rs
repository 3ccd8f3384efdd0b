//! What a model says about its simulation.

use runtime::simulation::{Member, Response};
use serde::Serialize;

use crate::{DEFAULT_COVERAGE, TableModel};

/// The shares of a step response whose delays are given.
const SHARES: [f64; 3] = [0.1, 0.5, 0.9];

/// The simulation of one target.
#[derive(Clone, Debug, Serialize)]
pub struct SimulationSummary {
    /// On stretches that were left out. It is infinite if one diverged.
    pub validation_rmse: f64,
    /// The most steps of such a run.
    pub validation_steps: usize,
    /// Some numbers of steps ahead, each with the half-width of the 95% band where the members agree.
    pub band: Vec<(usize, f64)>,
    /// The simulation does not forget its start, so the band goes on growing.
    pub integrates: bool,
    /// What it is mixed from, with the shares.
    pub parts: Vec<(&'static str, f64)>,
    /// The most important first.
    pub inputs: Vec<InputSummary>,
}

/// How the simulation of a target depends on an input.
#[derive(Clone, Debug, Serialize)]
pub struct InputSummary {
    /// Its column.
    pub name: String,
    /// The RMS change of the simulation when the input is held at its median.
    pub effect: f64,
    /// The mean change for each unit of a small step in the input, at the end of the longest validated run.
    pub gain: Option<f64>,
    /// The numbers of steps after which that change has reached 10%, 50% and 90% of its largest size.
    pub delays: Option<[usize; 3]>,
}

impl InputSummary {
    fn new(name: &str, Response { effect, step }: &Response) -> Self {
        let largest = step.iter().fold(0.0, |largest, at| at.1.abs().max(largest));
        let delay =
            |share: f64| step.iter().find(|at| at.1.abs() >= share * largest).map_or(0, |at| at.0);
        Self {
            name: name.into(),
            effect: *effect,
            gain: step.last().map(|at| at.1),
            delays: (largest > 0.0).then(|| SHARES.map(delay)),
        }
    }
}

impl TableModel {
    /// One for each target, or none if the model has no lags or is from before simulations were validated.
    pub fn simulation_summaries(&self) -> Vec<SimulationSummary> {
        let mut parts =
            [("linear models", 0.0), ("networks", 0.0), ("the function for one step", 0.0)];
        for (share, member) in &self.simulation.members {
            parts[match member {
                Member::Network(network) => usize::from(!network.hidden.is_empty()),
                Member::OneStep => 2,
            }]
            .1 += share;
        }
        let summary = |target: &runtime::simulation::SimulatedTarget| {
            let responses = self.schema.inputs.iter().zip(&target.responses);
            let mut inputs: Vec<_> =
                responses.map(|(name, own)| InputSummary::new(name, own)).collect();
            inputs.sort_by(|a, b| b.effect.total_cmp(&a.effect));
            SimulationSummary {
                validation_rmse: target.validation.0,
                validation_steps: target.validation.1,
                band: super::free_run::HORIZONS
                    .map(|steps| (steps, target.band.half_width(steps, 0.0, DEFAULT_COVERAGE)))
                    .into(),
                integrates: target.band.growth > 0.0,
                parts: parts.into_iter().filter(|part| part.1 > 0.0).collect(),
                inputs,
            }
        };
        self.simulation.targets.iter().map(summary).collect()
    }
}
