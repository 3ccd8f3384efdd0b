//! The aircraft, and the paper's nominal run.

use crate::{Matrix, Mrac, Plant, Pulse, Reference, State, Timing, Vector};

/// The roll of a delta wing (Eq. 28 and 29). The state is in degrees and degrees a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WingRock {
    /// `W`: the drift's weights on 1, `x₁`, `x₂`, `|x₁|x₂`, `|x₂|x₂` and `x₁³`.
    pub weights: [f64; 6],
    /// `b`.
    pub input_gain: f64,
}

impl Default for WingRock {
    fn default() -> Self {
        Self { weights: [0.8, 0.2314, 0.6918, -0.6245, 0.0095, 0.0214], input_gain: 3.0 }
    }
}

impl Plant<1> for WingRock {
    fn drift(&self, _time: f64, state: &State<1>) -> Vector<1> {
        let (angle, rate) = (state[0], state[1]);
        let terms =
            [1.0, angle, rate, angle.abs() * rate, rate.abs() * rate, angle * angle * angle];
        Vector::<1>::new(base::math::dot(&self.weights, &terms))
    }

    fn input_gain(&self, _state: &State<1>) -> Matrix<1> {
        Matrix::<1>::new(self.input_gain)
    }

    fn is_steady(&self) -> bool {
        true
    }
}

impl Mrac<1> {
    /// The nominal wing-rock run of Chowdhary and Kingravi's program, with causal timing.
    pub fn nominal() -> Self {
        let pulses =
            [(2999, 2.0), (4999, -3.0), (6999, 3.0), (8999, -2.0)].map(|(first, level)| Pulse {
                steps: first..first + 401,
                level: Vector::<1>::new(level),
            });
        Self {
            reference: Reference { frequency: 3.0, damping: 0.5, pulses: pulses.into() },
            position_gain: Matrix::<1>::new(1.2),
            velocity_gain: Matrix::<1>::new(1.2),
            start: State::<1>::new(3.0, 6.0),
            time_step: 0.005,
            steps: 10_001,
            timing: Timing::Causal,
            process_noise: None,
        }
    }
}
