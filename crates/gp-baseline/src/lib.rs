//! The baselines that LACKI is compared with: an exact Gaussian process, a budgeted online one, and
//! the least-squares linear model.
//!
//! ```
//! use gp_baseline::Prior;
//!
//! let (inputs, outputs) = ([0.0, 0.5, 1.0, 1.5, 2.0], [0.0, 0.48, 0.84, 1.0, 0.91]);
//! let gp = Prior::default().optimised(&inputs, 1, &outputs)?.fit(&inputs, 1, &outputs)?;
//! assert!((gp.mean(&[0.75])?[0] - 0.75_f64.sin()).abs() < 0.02);
//! # Ok::<(), gp_baseline::Error>(())
//! ```

mod exact;
mod likelihood;
mod linear;
mod online;
mod square;

pub use base::{InputError, Progress};
pub use exact::{Gp, MAX_SAMPLES, Prior};
pub use kernels::{Kernel, Shape};
pub use likelihood::Stopping;
pub use linear::LinearModel;
pub use online::{Dropping, OnlineGp, OnlineSettings};

/// Why a call failed. A model is then as it was before the call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    NoConvergence(#[from] kernels::NoConvergence),
    #[error(
        "the covariance matrix is singular, even with a jitter of {0:e}; raise the noise variance"
    )]
    Singular(f64),
    #[error("the fit was cancelled")]
    Cancelled,
}
