//! Kernels, Gram matrices and least squares, beneath the three crates of kernel methods.

mod basis;
mod kernel;
mod least_squares;
mod scaling;

pub use basis::Basis;
pub use kernel::{Kernel, Shape};
pub use least_squares::{NoConvergence, least_squares, lower_products};
pub use scaling::Scaling;

/// Some rows of a row-major matrix, in the order given.
pub fn gather(values: &[f64], columns: usize, rows: &[usize]) -> Vec<f64> {
    rows.iter().flat_map(|row| &values[row * columns..][..columns]).copied().collect()
}

/// The least and the greatest of some values.
pub fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}
