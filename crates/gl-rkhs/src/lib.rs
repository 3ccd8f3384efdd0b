//! Kernel regression that picks its own radius and width (Page and Grünewälder, *The
//! Goldenshluger–Lepski Method for Constrained Least-Squares Estimators over RKHSs*, arXiv 1811.01061).
//!
//! Each *candidate* is the least-squares fit within a ball of a reproducing-kernel Hilbert space. The
//! method keeps the smoothest one that differs from the rougher ones by no more than noise explains.
//!
//! ```
//! let inputs: Vec<f64> = (0..100).map(|i| f64::from(i) / 10.0).collect();
//! let outputs: Vec<f64> = inputs.iter().map(|x| x.sin() + 0.1 * (977.0 * x).sin()).collect();
//! let fit = gl_rkhs::Settings::default().fit(&inputs, 1, &outputs)?;
//! assert!((fit.predictor.predict(&[4.0])?[0] - 4.0_f64.sin()).abs() < 0.1);
//! # Ok::<(), gl_rkhs::Error>(())
//! ```

mod brownian;
mod candidates;
mod criterion;
mod family;
mod fit;
mod kernel;
mod low_rank;
mod path;
mod predictor;
mod settings;
mod spectrum;
mod validation;

pub use base::{InputError, Progress};
pub use candidates::{Candidates, geometric_radii, paper_radii};
pub use criterion::{Criterion, theory_tau, theory_tau_for_widths};
pub use fit::{Candidate, Fit};
pub use kernel::Kernel;
pub use kernels::Shape;
pub use predictor::Predictor;
pub use settings::{Selector, Settings, Solver};

/// Why a fit or a prediction failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    NoConvergence(#[from] kernels::NoConvergence),
    #[error(
        "{samples} samples of these inputs do not fit in the memory limit of {limit} MB; \
         up to {would_fit} samples fit whatever the inputs"
    )]
    TooLarge { samples: usize, limit: usize, would_fit: usize },
    #[error("the kernel is not finite and positive semi-definite on these inputs")]
    NotAKernel,
    #[error(
        "the factor γ^(−d/2) of the width {width} overflows at {dimension} inputs; \
         the automatic candidates do without it"
    )]
    WidthOverflows { width: f64, dimension: usize },
    #[error("the fit was cancelled")]
    Cancelled,
}
