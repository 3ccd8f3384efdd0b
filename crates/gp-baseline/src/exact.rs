//! Exact regression (Rasmussen and Williams, *Gaussian Processes for Machine Learning*, Alg. 2.1).

use std::f64::consts::TAU;

use base::{check, math};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{ColMut, Mat, Par};
use kernels::{Basis, Kernel};
use rayon::prelude::*;

use crate::Error;

/// The most samples of an exact fit. Their covariance matrix takes 3.2 GB.
pub const MAX_SAMPLES: usize = 20_000;
/// Tried in turn, times the signal variance, until the factorisation succeeds.
const JITTERS: [f64; 5] = [0.0, 1e-12, 1e-10, 1e-8, 1e-6];
/// Queries whose variances are solved for together.
const VARIANCE_BLOCK: usize = 256;

/// A Gaussian process with zero mean, before it sees data.
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    /// The correlation between inputs. By default squared-exponential, with a length scale of 1.
    pub kernel: Kernel,
    /// The standard deviation of the function. Positive; by default 1.
    pub amplitude: f64,
    /// The variance of the observation noise. At least 0; by default 0.01.
    pub noise_variance: f64,
}

impl Default for Prior {
    fn default() -> Self {
        Self { kernel: Kernel::squared_exponential(1.0), amplitude: 1.0, noise_variance: 0.01 }
    }
}

/// A Gaussian process conditioned on samples.
#[derive(Clone, Debug)]
pub struct Gp {
    prior: Prior,
    pub(crate) basis: Basis,
    /// The lower Cholesky factor of the covariance over the signal variance.
    pub(crate) factor: Mat<f64>,
    /// The mean's weights on the kernels of height 1.
    pub(crate) weights: Vec<f64>,
    pub(crate) sample_weights: Vec<f64>,
    jitter: f64,
    log_likelihood: f64,
}

impl Prior {
    /// Conditions on samples, with the inputs given row by row.
    pub fn fit(&self, inputs: &[f64], dimension: usize, outputs: &[f64]) -> Result<Gp, Error> {
        self.fit_weighted(inputs, dimension, outputs, &[])
    }

    /// As [`fit`](Self::fit), with each sample's noise variance divided by its positive weight, if it has one.
    pub fn fit_weighted(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        sample_weights: &[f64],
    ) -> Result<Gp, Error> {
        let count = check::samples(inputs, dimension, outputs, MAX_SAMPLES)?;
        check::weights(sample_weights, count)?;
        check::positive("amplitude", self.amplitude)?;
        check::non_negative("noise_variance", self.noise_variance)?;
        let (basis, signal) =
            (Basis::new(&self.kernel, inputs, dimension)?, self.amplitude.powi(2));
        let ratio = self.noise_variance / signal;
        check::non_negative("noise_variance / amplitude²", ratio)?;
        let noise = |sample: usize| ratio / math::weight(sample_weights, sample);
        let (factor, jitter) = JITTERS
            .into_iter()
            .find_map(|jitter| Some((cholesky(&basis, |at| noise(at) + jitter)?, jitter * signal)))
            .ok_or(Error::Singular(JITTERS[JITTERS.len() - 1] * signal))?;

        let mut weights = outputs.to_vec();
        let column = ColMut::from_slice_mut(&mut weights).as_mat_mut();
        solve::solve_in_place(factor.as_ref(), column, Par::Seq, MemStack::new(&mut []));
        let half_log_determinant: f64 =
            (0..count).map(|i| (factor[(i, i)] * self.amplitude).ln()).sum();
        let misfit = math::dot(outputs, &weights) / signal;
        let log_likelihood = -0.5 * (misfit + count as f64 * TAU.ln()) - half_log_determinant;
        Ok(Gp {
            prior: self.clone(),
            basis,
            factor,
            weights,
            sample_weights: sample_weights.into(),
            jitter,
            log_likelihood,
        })
    }
}

/// The factor of the Gram matrix with `ridge` added to its diagonal, unless a pivot is no larger
/// than its own rounding error.
fn cholesky(basis: &Basis, ridge: impl Fn(usize) -> f64) -> Option<Mat<f64>> {
    let (mut matrix, size) = (basis.lower_gram(), basis.len());
    (0..size).for_each(|i| matrix[(i, i)] += ridge(i));
    let scratch = factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    factor::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    (0..size).all(|i| matrix[(i, i)].powi(2) > size as f64 * f64::EPSILON).then_some(matrix)
}

impl Gp {
    /// The settings that it was fitted with.
    pub fn prior(&self) -> &Prior {
        &self.prior
    }

    /// The mean's weight on the kernel of height 1 at each sample.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// What had to be added to the noise variance: 0, or up to 1e-6 of the signal variance.
    pub fn jitter(&self) -> f64 {
        self.jitter
    }

    /// The log marginal likelihood of the samples.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// Each sample's output less the mean there of the process that has not seen it (Rasmussen and
    /// Williams, Eq. 5.12).
    pub fn left_out_errors(&self) -> Vec<f64> {
        let mut inverse = Mat::zeros(self.weights.len(), self.weights.len());
        invert_lower_triangular(inverse.as_mut(), self.factor.as_ref(), Par::Seq);
        let precisions = inverse.col_iter().map(|column| column.squared_norm_l2());
        self.weights.iter().zip(precisions).map(|(weight, precision)| weight / precision).collect()
    }

    /// The posterior mean at queries given row by row.
    pub fn mean(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.basis.combine(&self.weights, queries)?)
    }

    /// The posterior variance of the function, without the noise of a new observation.
    pub fn variance(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        check::rows("queries", queries, self.basis.dimension())?;
        let variances = |queries: &[f64]| -> Vec<f64> {
            let mut whitened = self.basis.cross(queries);
            solve_lower_triangular_in_place(self.factor.as_ref(), whitened.as_mut(), Par::Seq);
            let unexplained = whitened.col_iter().map(|column| 1.0 - column.squared_norm_l2());
            unexplained.map(|share| share.max(0.0) * self.prior.amplitude.powi(2)).collect()
        };
        Ok(queries
            .par_chunks(VARIANCE_BLOCK * self.basis.dimension())
            .flat_map_iter(variances)
            .collect())
    }
}
