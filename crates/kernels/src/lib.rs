//! Kernels, Gram matrices and least squares, beneath the three crates of kernel methods.
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod basis;
mod kernel;
#[cfg(feature = "std")]
mod least_squares;
#[cfg(feature = "std")]
mod matrices;
mod scaling;

use alloc::vec::Vec;

pub use basis::Basis;
pub use kernel::{Kernel, Shape};
#[cfg(feature = "std")]
pub use least_squares::{NoConvergence, Regression, least_squares, lower_products, regress};
pub use scaling::Scaling;

/// Some rows of a row-major matrix, in the order given.
pub fn gather(values: &[f64], columns: usize, rows: &[usize]) -> Vec<f64> {
    rows.iter().flat_map(|row| &values[row * columns..][..columns]).copied().collect()
}

/// The least and the greatest of some values.
pub fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}
