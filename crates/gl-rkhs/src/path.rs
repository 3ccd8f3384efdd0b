//! Constrained (Ivanov) least squares along a path of radii.
//!
//! The fit within radius `r` is the ridge fit `(K + tI)⁻¹y` whose norm is `r`, or that of `t = 0` if
//! its norm is smaller. So one factorisation of `K` serves every radius.

use faer::Mat;

const MAX_STEPS: usize = 100;
const TOLERANCE: f64 = 1e-13;

/// The fits of one kernel, with a column for each radius.
pub(crate) struct Path {
    /// The rows of the samples on which the fits have weights.
    pub centres: Vec<usize>,
    pub weights: Mat<f64>,
    /// The values at the samples.
    pub fitted: Mat<f64>,
    pub balls: Vec<Ball>,
}

/// The ridge parameter, norm and degrees of freedom of the fit within one radius.
#[derive(Clone, Copy)]
pub(crate) struct Ball {
    /// `t = nμ`. It is infinite at radius 0.
    pub ridge: f64,
    pub norm: f64,
    pub degrees_of_freedom: f64,
}

/// Ridge regression of fixed outputs, on a kernel that is factorised once for every ridge
/// parameter.
pub(crate) trait Ridge {
    /// The squared norm of the fit at a ridge `t`, and minus half its derivative by `t`.
    fn squared_norm(&self, ridge: f64) -> (f64, f64);

    /// A ridge at which the norm is at least `radius`, or else 0.
    fn lower_bound(&self, _radius: f64) -> f64 {
        0.0
    }

    fn degrees_of_freedom(&self, ridge: f64) -> f64;

    /// Solves for each of some rising radii. The reciprocal of the norm is concave in `t`, so Newton's
    /// method rises to the root from any lower bound, such as the last radius's root.
    fn balls(&self, radii: &[f64]) -> Vec<Ball> {
        let mut ridge: f64 = 0.0;
        let ball = |&radius: &f64| {
            if radius == 0.0 {
                return Ball { ridge: f64::INFINITY, norm: 0.0, degrees_of_freedom: 0.0 };
            }
            ridge = ridge.max(self.lower_bound(radius));
            let (mut squared, mut slope) = self.squared_norm(ridge);
            for _ in 0..MAX_STEPS {
                let step = (squared.sqrt() / radius - 1.0) * (squared / slope);
                if squared.sqrt() <= radius * (1.0 + TOLERANCE) || !step.is_finite() {
                    break;
                }
                ridge += step;
                (squared, slope) = self.squared_norm(ridge);
            }
            Ball { ridge, norm: squared.sqrt(), degrees_of_freedom: self.degrees_of_freedom(ridge) }
        };
        let mut balls: Vec<Ball> = radii.iter().rev().map(ball).collect();
        balls.reverse();
        balls
    }
}
