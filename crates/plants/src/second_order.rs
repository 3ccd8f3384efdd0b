//! The plants for adaptive control.

use control::{Failure, Faults, Knowledge, SecondOrderPlant, Terms};
use libm::{cos, exp, sin, tanh};
use serde::{Deserialize, Serialize};
use wingrock::{FlightPlan, Plant, State, WingRock};

use crate::TrackingPlan;

/// A built-in second-order plant. Its controller knows the input gain, and nothing of the drift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SecondOrder {
    /// The paper's aircraft, in degrees.
    Wingrock,
    /// A motor with dry, Stribeck and viscous friction, and with cogging, in radians.
    Servo,
    /// Two links of 1 m in a vertical plane, with 1 kg and 1.5 kg at their ends, in radians.
    Arm,
}

fn servo_drift(angle: f64, speed: f64) -> f64 {
    let dry_friction = (2.0 + exp(-100.0 * speed * speed)) * tanh(speed / 0.05);
    -dry_friction - 1.5 * speed - 3.0 * sin(12.0 * angle)
}

fn arm(state: &[f64], terms: Terms<'_>) {
    const GRAVITY: f64 = 9.81;
    const MASSES: [f64; 2] = [1.0, 1.5];
    const FRICTION: f64 = 0.5;
    let [first, second] = MASSES;
    let (angles, rates) = state.split_at(2);
    let coupling = second * (1.0 + cos(angles[1]));
    let shoulder = first + 2.0 * coupling;
    let determinant = shoulder * second - coupling * coupling;
    let inverse_inertia = [second, -coupling, -coupling, shoulder].map(|entry| entry / determinant);
    let outer = second * GRAVITY * cos(angles[0] + angles[1]);
    let swing = second * sin(angles[1]);
    let torques = [
        (first + second) * GRAVITY * cos(angles[0]) + outer
            - swing * rates[1] * (2.0 * rates[0] + rates[1])
            + FRICTION * rates[0],
        outer + swing * rates[0] * rates[0] + FRICTION * rates[1],
    ];
    for (drift, row) in terms.drift.iter_mut().zip(inverse_inertia.chunks(2)) {
        *drift = -(row[0] * torques[0] + row[1] * torques[1]);
    }
    terms.input_gain.copy_from_slice(&inverse_inertia);
}

impl SecondOrderPlant for SecondOrder {
    fn degrees(&self) -> usize {
        if *self == Self::Arm { 2 } else { 1 }
    }

    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        match self {
            Self::Wingrock => {
                let aircraft = WingRock::default();
                terms.drift[0] = aircraft.drift(time, &State::<1>::new(state[0], state[1]))[0];
                terms.input_gain[0] = aircraft.input_gain;
            }
            Self::Servo => {
                terms.drift[0] = servo_drift(state[0], state[1]);
                terms.input_gain[0] = 1.0;
            }
            Self::Arm => arm(state, terms),
        }
        Ok(Knowledge { is_steady: true, ..Knowledge::default() })
    }
}

impl SecondOrder {
    /// The default run on this plant.
    pub fn plan(self) -> TrackingPlan {
        match self {
            Self::Wingrock => {
                let flight = FlightPlan::default();
                TrackingPlan {
                    start: vec![flight.angle0, flight.rate0],
                    position_gain: vec![flight.position_gain],
                    velocity_gain: vec![flight.velocity_gain],
                    frequency: flight.frequency,
                    damping: flight.damping,
                    command_steps: flight.command_steps,
                    time_step: flight.time_step,
                    steps: flight.steps,
                    command_starts: flight.command_starts,
                    command_levels: flight.command_levels,
                    ..TrackingPlan::base(Faults::default())
                }
            }
            // No move is repeated, so a learner has to generalise.
            Self::Servo => TrackingPlan {
                position_gain: vec![400.0],
                velocity_gain: vec![40.0],
                frequency: 6.0,
                command_starts: (0..10).map(|turn| 1000 * turn).collect(),
                command_levels: vec![0.8, -0.5, 0.3, -0.9, 0.6, -0.2, 0.7, -0.7, 0.1, 0.9],
                command_steps: 1000,
                time_step: 0.001,
                steps: 10_000,
                ..TrackingPlan::base(Faults {
                    samples_until: 6.0,
                    change_time: 5.0,
                    state_noise: [1e-4, 1e-3],
                    input_limit: 30.0,
                    ..Faults::default()
                })
            },
            Self::Arm => TrackingPlan {
                position_gain: vec![25.0, 36.0],
                velocity_gain: vec![10.0, 12.0],
                command_starts: (0..5).map(|turn| 800 * turn).collect(),
                command_levels: vec![0.8, -0.6, -0.4, 0.9, 0.5, 0.3, 0.7, -0.2, -0.2, 0.6],
                command_steps: 400,
                ..TrackingPlan::base(Faults {
                    samples_until: 12.0,
                    change_time: 10.0,
                    input_limit: 90.0,
                    ..Faults::default()
                })
            },
        }
    }
}
