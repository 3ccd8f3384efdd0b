//! Kernels, Gram matrices and least squares, beneath the Gaussian process and the RBF network.

mod basis;
mod kernel;
mod least_squares;

pub use basis::Basis;
pub use kernel::{Kernel, Shape};
pub use least_squares::{NoConvergence, least_squares};
