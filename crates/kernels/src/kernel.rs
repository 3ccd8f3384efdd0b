use alloc::vec;
use alloc::vec::Vec;

use base::math::exp;
use base::{InputError, check};
use num_traits::Float;

/// How a kernel falls with the scaled distance `r` (Rasmussen and Williams, *Gaussian Processes for
/// Machine Learning*, Sec. 4.2). Each is 1 at `r = 0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// `exp(−r²/2)`
    #[default]
    SquaredExponential,
    /// `exp(−r)`
    Matern12,
    /// `(1 + √3 r) exp(−√3 r)`
    Matern32,
    /// `(1 + √5 r + 5r²/3) exp(−√5 r)`
    Matern52,
}

/// Keeps a polynomial in `r` finite where the exponential beside it is already 0.
const FARTHEST: f64 = 1e6;

#[inline(always)]
fn replace(squares: &mut [f64], with: impl Fn(f64) -> f64) {
    for square in squares {
        *square = with(if *square < FARTHEST { *square } else { FARTHEST });
    }
}

/// Replaces each `r²` by `factor(s) · exp(−s)`, where `s = √order · r`.
#[inline(always)]
fn replace_matern(squares: &mut [f64], order: f64, factor: impl Fn(f64) -> f64) {
    replace(
        squares,
        #[inline(always)]
        |square| {
            let s = Float::sqrt(order * square);
            factor(s) * exp(-s)
        },
    );
}

impl Shape {
    /// Replaces each `r²` by the kernel's value.
    #[inline(always)]
    pub fn values(self, squares: &mut [f64]) {
        match self {
            Self::SquaredExponential => replace(
                squares,
                #[inline(always)]
                |square| exp(-0.5 * square),
            ),
            Self::Matern12 => replace_matern(squares, 1.0, |_| 1.0),
            Self::Matern32 => replace_matern(squares, 3.0, |s| 1.0 + s),
            Self::Matern52 => replace_matern(squares, 5.0, |s| 1.0 + s + s * s / 3.0),
        }
    }

    /// Replaces each `r²` by `−2 dk/d(r²)`. Times an input's share of `r²`, this is the derivative
    /// of the kernel by the logarithm of that input's length scale.
    #[inline(always)]
    pub fn slopes(self, squares: &mut [f64]) {
        match self {
            Self::SquaredExponential => self.values(squares),
            Self::Matern12 => replace_matern(squares, 1.0, |s| if s > 0.0 { 1.0 / s } else { 0.0 }),
            Self::Matern32 => replace_matern(squares, 3.0, |_| 3.0),
            Self::Matern52 => replace_matern(squares, 5.0, |s| 5.0 / 3.0 * (1.0 + s)),
        }
    }
}

/// A stationary kernel of height 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// How it falls with distance.
    pub shape: Shape,
    /// One for all inputs, or one for each.
    pub length_scales: Vec<f64>,
}

impl Kernel {
    /// `exp(−r² / 2ℓ²)`.
    pub fn squared_exponential(length_scale: f64) -> Self {
        Self { shape: Shape::SquaredExponential, length_scales: vec![length_scale] }
    }

    /// The reciprocal of each input's length scale.
    pub(crate) fn rates(&self, dimension: usize) -> Result<Vec<f64>, InputError> {
        check::count("dimension", dimension, 1, 65_536)?;
        if self.length_scales.len() != 1 {
            check::length("length_scales", self.length_scales.len(), dimension)?;
        }
        let rate = |&scale: &f64| check::positive("length_scale", scale).map(|()| 1.0 / scale);
        self.length_scales.iter().cycle().take(dimension).map(rate).collect()
    }
}
