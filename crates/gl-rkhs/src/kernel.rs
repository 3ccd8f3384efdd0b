use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::sync::Arc;

use base::check;
use faer::Mat;
use kernels::{Basis, Shape};

use crate::Error;

type Function = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;

/// A reproducing kernel.
#[derive(Clone)]
pub enum Kernel {
    /// One of the Gaussian process's kernels, of height 1.
    Stationary(kernels::Kernel),
    /// The product over the inputs of `1 + min(x, x')`, for inputs of at least 0. With one input, a
    /// fit takes time in proportion to the samples.
    Sobolev,
    /// Your own. It must be symmetric and positive semi-definite.
    Custom(Arc<Function>),
}

impl Kernel {
    /// `exp(−r² / width²)`.
    pub fn gaussian(width: f64) -> Self {
        Self::stationary(Shape::SquaredExponential, width * FRAC_1_SQRT_2)
    }

    /// A Matérn or squared-exponential kernel with one length scale.
    pub fn stationary(shape: Shape, length_scale: f64) -> Self {
        Self::Stationary(kernels::Kernel { shape, length_scales: vec![length_scale] })
    }

    /// Your own kernel.
    pub fn custom(kernel: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(Arc::new(kernel))
    }

    /// `κ`: the greatest `k(x, x)` over some points, given row by row.
    pub fn height(&self, points: &[f64], dimension: usize) -> Result<f64, Error> {
        check::rows("inputs", points, dimension)?;
        Ok(self.diagonal(points, dimension)?.into_iter().fold(0.0, f64::max))
    }

    /// `k(x, x)` at each of some points.
    pub(crate) fn diagonal(&self, points: &[f64], dimension: usize) -> Result<Vec<f64>, Error> {
        if let (Self::Sobolev, Some(&x)) = (self, points.iter().find(|&&x| x < 0.0)) {
            check::setting("an input of the Sobolev kernel", x, false, "at least 0")?;
        }
        let at = |x| match self {
            Self::Stationary(_) => 1.0,
            Self::Sobolev => sobolev(x, x),
            Self::Custom(kernel) => kernel(x, x),
        };
        let diagonal: Vec<f64> = points.chunks_exact(dimension).map(at).collect();
        let is_sound = diagonal.iter().all(|value| (0.0..=check::LIMIT).contains(value));
        is_sound.then_some(diagonal).ok_or(Error::NotAKernel)
    }

    pub(crate) fn at(&self, centres: &[f64], dimension: usize) -> Result<PlacedKernel, Error> {
        let plain =
            |kernel| PlacedKernel::Function { kernel, centres: centres.to_vec(), dimension };
        Ok(match self {
            Self::Stationary(kernel) => {
                PlacedKernel::Basis(Basis::new(kernel, centres, dimension)?)
            }
            Self::Sobolev => plain(Arc::new(sobolev)),
            Self::Custom(kernel) => plain(kernel.clone()),
        })
    }
}

/// A query below 0 gets the value at 0.
fn sobolev(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| 1.0 + a.min(*b).max(0.0)).product()
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stationary(kernel) => kernel.fmt(formatter),
            Self::Sobolev => formatter.write_str("Sobolev"),
            Self::Custom(_) => formatter.write_str("Custom"),
        }
    }
}

/// A kernel placed at each of some centres.
#[derive(Clone)]
pub(crate) enum PlacedKernel {
    Basis(Basis),
    Function { kernel: Arc<Function>, centres: Vec<f64>, dimension: usize },
}

impl PlacedKernel {
    /// The kernel between each centre (by row) and each of some points (by column).
    pub fn cross(&self, points: &[f64]) -> Result<Mat<f64>, Error> {
        match self {
            Self::Basis(basis) => Ok(basis.cross(points)),
            Self::Function { kernel, centres, dimension: d } => {
                let value = |i, j| kernel(&centres[i * d..][..*d], &points[j * d..][..*d]);
                let cross = Mat::from_fn(centres.len() / d, points.len() / d, value);
                if cross.is_all_finite() { Ok(cross) } else { Err(Error::NotAKernel) }
            }
        }
    }
}
