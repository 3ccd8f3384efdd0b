//! The records of a simulation, and the way to and from them. No name here may change.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::coding::Input;
use super::numbers::Numbers;
use crate::Coding;
use crate::simulation::{self, Band, Bin, Member, Response, SimulatedTarget};

#[derive(Serialize, Deserialize)]
pub(super) struct Simulation {
    /// Each with its share. One without a network is the model's functions for one step.
    members: Vec<(f64, Option<Network>)>,
    targets: Vec<Target>,
}

#[derive(Serialize, Deserialize)]
struct Network {
    coding: Option<Vec<Input>>,
    hidden: Numbers,
    output: Numbers,
    limits: Vec<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
struct Target {
    /// Each with its horizon, scale, rows and scores.
    bins: Vec<(f64, f64, usize, Numbers)>,
    growth: f64,
    validation: (f64, usize),
    range: (f64, f64),
    max_step: f64,
    /// Each with its effect and its step response.
    responses: Vec<(f64, Vec<(usize, f64)>)>,
}

impl From<simulation::Simulation> for Simulation {
    fn from(simulation::Simulation { members, targets }: simulation::Simulation) -> Self {
        let network = |member| match member {
            Member::OneStep => None,
            Member::Network(simulation::Network { coding, hidden, output, limits }) => {
                Some(Network {
                    coding: coding
                        .map(|coding| coding.inputs.into_iter().map(Into::into).collect()),
                    hidden: Numbers(hidden),
                    output: Numbers(output),
                    limits,
                })
            }
        };
        let bin = |Bin { horizon, scale, rows, scores }| (horizon, scale, rows, Numbers(scores));
        let target = |SimulatedTarget { band, validation, range, max_step, responses }| Target {
            bins: band.bins.into_iter().map(bin).collect(),
            growth: band.growth,
            validation,
            range,
            max_step,
            responses: responses.into_iter().map(|own| (own.effect, own.step)).collect(),
        };
        Self {
            members: members.into_iter().map(|(share, own)| (share, network(own))).collect(),
            targets: targets.into_iter().map(target).collect(),
        }
    }
}

impl From<Simulation> for simulation::Simulation {
    fn from(Simulation { members, targets }: Simulation) -> Self {
        let network = |Network { coding, hidden, output, limits }| {
            let coding = coding
                .map(|inputs| Coding { inputs: inputs.into_iter().map(Into::into).collect() });
            Member::Network(simulation::Network {
                coding,
                hidden: hidden.0,
                output: output.0,
                limits,
            })
        };
        let member =
            |(share, own): (f64, Option<Network>)| (share, own.map_or(Member::OneStep, network));
        let bin = |(horizon, scale, rows, Numbers(scores))| Bin { horizon, scale, rows, scores };
        let target =
            |Target { bins, growth, validation, range, max_step, responses }| SimulatedTarget {
                band: Band { bins: bins.into_iter().map(bin).collect(), growth },
                validation,
                range,
                max_step,
                responses: responses
                    .into_iter()
                    .map(|(effect, step)| Response { effect, step })
                    .collect(),
            };
        Self {
            members: members.into_iter().map(member).collect(),
            targets: targets.into_iter().map(target).collect(),
        }
    }
}
