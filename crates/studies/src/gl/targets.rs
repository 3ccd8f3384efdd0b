use std::f64::consts::{PI, TAU};

use libm::{cos, exp, exp2, sin};
use serde::Deserialize;

/// Functions on the unit cube, from smooth to discontinuous and from one input to ten.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Target {
    Sine,
    Kinks,
    Bump,
    Step,
    Chirp,
    Waves,
    Cone,
    Ridge,
    Friedman,
    Sparse,
    Weierstrass,
}

impl Target {
    pub fn dimension(self) -> usize {
        match self {
            Self::Waves | Self::Cone => 2,
            Self::Ridge => 3,
            Self::Friedman => 5,
            Self::Sparse => 10,
            _ => 1,
        }
    }

    pub fn at(self, x: &[f64], beta: f64) -> f64 {
        let square = |x: f64| x * x;
        match self {
            Self::Sine => sin(TAU * x[0]),
            Self::Kinks => cos(TAU * x[0]).abs() + x[0],
            Self::Bump => x[0] + 2.0 * exp(-square((x[0] - 0.5) / 0.06)),
            Self::Step => f64::from(x[0] > 0.4),
            Self::Chirp => sin(6.0 * PI * x[0] * x[0]),
            Self::Waves => sin(TAU * x[0]) * cos(PI * x[1]),
            Self::Cone => 4.0 * (square(x[0] - 0.5) + square(x[1] - 0.5)).sqrt(),
            Self::Ridge => sin(2.0 * (x[0] + x[1] + x[2])),
            // A tenth of Friedman's first test function (Annals of Statistics 19, 1991).
            Self::Friedman => sin(PI * x[0] * x[1]) + 2.0 * square(x[2] - 0.5) + x[3] + 0.5 * x[4],
            Self::Sparse => sin(PI * x[0]) + 2.0 * x[1] * x[2],
            Self::Weierstrass => {
                // Doubling the phase within its period is exact, and keeps the cosine quick.
                let phases = std::iter::successors(Some(x[0]), |phase| Some((2.0 * phase).fract()));
                (0..30)
                    .zip(phases)
                    .map(|(j, phase)| exp2(-f64::from(j) * beta) * cos(TAU * phase))
                    .sum()
            }
        }
    }
}
