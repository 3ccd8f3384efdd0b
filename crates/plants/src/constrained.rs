//! The plants for predictive control, and the constants that are true of them.

use std::sync::Arc;

use libm::{exp, sqrt};
use predictive::{ControllerSettings, ModelSettings, Nominal};
use serde::Deserialize;

/// A built-in plant in discrete time, with limits on its states and inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Constrained {
    /// Seville's quadruple tank: four levels in metres, and two flows in cubic metres an hour. A step is 5 s of
    /// Euler's method.
    Tank,
    /// The example of Zuliani, Soloperto and Lygeros, with two states and one input.
    Zuliani,
}

/// The tanks' outlets and their cross-section, in square metres.
const OUTLETS: [f64; 4] = [1.31e-4, 1.51e-4, 0.927e-4, 0.882e-4];
const SECTION: f64 = 0.06;
const GRAVITY: f64 = 9.81;
const TANK_STEP: f64 = 5.0;
/// For each tank, the pump that feeds it and its share of that flow.
const FEEDS: [(usize, f64); 4] = [(0, 0.3), (1, 0.4), (1, 0.6), (0, 0.7)];

/// The fall of a tank's level in one step, through its outlet.
fn outflow(tank: usize, level: f64) -> f64 {
    TANK_STEP * OUTLETS[tank] * sqrt(2.0 * GRAVITY * level.max(0.0)) / SECTION
}

/// The rise of a tank's level in one step, for each unit of its pump's flow.
fn inflow(tank: usize) -> f64 {
    TANK_STEP * FEEDS[tank].1 / 3600.0 / SECTION
}

fn zuliani_nominal(x: &[f64], u: &[f64], next: &mut [f64]) {
    next[0] = x[0] + 0.4 * x[1];
    next[1] = (0.56 + 0.1 * x[0]) * x[1] + 0.4 * u[0];
}

impl Constrained {
    /// The lengths of the state and of the input.
    pub fn sizes(self) -> (usize, usize) {
        if self == Self::Tank { (4, 2) } else { (2, 1) }
    }

    /// In seconds.
    pub fn time_step(self) -> f64 {
        if self == Self::Tank { TANK_STEP } else { 1.0 }
    }

    /// Writes the next state. The slices must have the plant's [`sizes`](Self::sizes).
    pub fn step(self, state: &[f64], input: &[f64], next: &mut [f64]) {
        match self {
            Self::Tank => {
                for tank in 0..4 {
                    let from_above =
                        if tank < 2 { outflow(tank + 2, state[tank + 2]) } else { 0.0 };
                    next[tank] = state[tank] - outflow(tank, state[tank])
                        + from_above
                        + inflow(tank) * input[FEEDS[tank].0];
                }
            }
            Self::Zuliani => {
                zuliani_nominal(state, input, next);
                next[1] += 0.9 * state[0] * exp(-state[0]);
            }
        }
    }

    /// Where a run starts by default.
    pub fn start(self) -> Vec<f64> {
        if self == Self::Tank { vec![0.655; 4] } else { vec![3.0, 0.0] }
    }

    /// The tank's levels at which these flows are steady.
    pub fn steady_levels(flows: [f64; 2]) -> [f64; 4] {
        let fed = |tank: usize| inflow(tank) * flows[FEEDS[tank].0];
        let level = |tank: usize| {
            ((fed(tank) + if tank < 2 { fed(tank + 2) } else { 0.0 }) / outflow(tank, 1.0)).powi(2)
        };
        [0, 1, 2, 3].map(level)
    }

    /// The limits of the plant itself, and the default costs.
    pub fn controller(self) -> ControllerSettings {
        match self {
            Self::Tank => ControllerSettings {
                input_weights: vec![0.01],
                input_reference: vec![1.63, 2.0],
                ..ControllerSettings::new(
                    &[(0.2, 1.36), (0.2, 1.36), (0.2, 1.3), (0.2, 1.3)],
                    &[(0.0, 3.26), (0.0, 4.0)],
                )
            },
            Self::Zuliani => ControllerSettings {
                input_weights: vec![1.0],
                input_reference: vec![0.0],
                ..ControllerSettings::new(&[(f64::NEG_INFINITY, f64::INFINITY); 2], &[(-2.0, 2.0)])
            },
        }
    }

    /// What is known beforehand, while the state is within `limits`. Of the tank, only the slopes of its increments.
    /// Of the other plant, all but its last term.
    pub fn model(self, limits: &[(f64, f64)]) -> ModelSettings {
        match self {
            Self::Tank => tank_model(limits),
            Self::Zuliani => zuliani_model(),
        }
    }

    /// The plant itself, as a model with nothing to learn.
    pub fn true_model(self, limits: &[(f64, f64)]) -> ModelSettings {
        let nominal =
            Nominal::Function(Arc::new(move |state, input, next| self.step(state, input, next)));
        ModelSettings { nominal, slopes: None, ..self.model(limits) }
    }
}

/// The slope of an outflow is greatest at the lowest level, and least at the highest.
fn tank_model(limits: &[(f64, f64)]) -> ModelSettings {
    let mut domain: Vec<_> =
        limits.iter().chain(&Constrained::Tank.controller().input_limits).copied().collect();
    // A little to spare lets a run that has passed a limit go on learning, and find its way back.
    domain
        .iter_mut()
        .take(limits.len())
        .for_each(|(low, high)| (*low, *high) = (0.9 * *low, 1.1 * *high));
    let slope = |tank: usize, level: f64| 0.5 * outflow(tank, level) / level;
    let mut slopes = [[0.0; 6]; 4];
    let mut state_slopes = [[0.0; 4]; 4];
    for (tank, &(low, high)) in domain.iter().enumerate().take(4) {
        slopes[tank][tank] = slope(tank, low);
        slopes[tank][4 + FEEDS[tank].0] = inflow(tank);
        state_slopes[tank][tank] = (1.0 - slope(tank, high)).max(slope(tank, low) - 1.0);
        if let Some(below) = tank.checked_sub(2) {
            slopes[below][tank] = slope(tank, low);
            state_slopes[below][tank] = slope(tank, low);
        }
    }
    ModelSettings {
        state_slopes: Some(state_slopes.as_flattened().into()),
        domain,
        ..ModelSettings::new(4, 2, slopes.as_flattened())
    }
}

/// The slope of `0.9 x exp(−x)` is at most 1.5 from `x = −0.25` on.
fn zuliani_model() -> ModelSettings {
    ModelSettings {
        nominal: Nominal::Function(Arc::new(zuliani_nominal)),
        state_slopes: Some(vec![1.0, 0.4, 1.5 + 0.1 * 4.0, 0.56 + 0.1 * 5.0]),
        domain: vec![(-0.25, 5.0), (-4.0, 4.0), (-2.0, 2.0)],
        ..ModelSettings::new(2, 1, &[0.0, 0.0, 0.0, 1.5, 0.0, 0.0])
    }
}
