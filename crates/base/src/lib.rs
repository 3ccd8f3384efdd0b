//! What every numerical crate of LACKI needs: checks on input, the kinds of column, arithmetic that gives the same bits
//! on every processor, the choice of vector instructions, and seeded random streams.
#![no_std]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

pub mod check;
pub mod column;
pub mod math;
#[cfg(feature = "random")]
pub mod random;
pub mod simd;

use core::ops::ControlFlow;

pub use check::InputError;

/// The callback of a long fit. It gets the fraction done, and returns `Break` to cancel.
pub type Progress<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// A [`Progress`] that never cancels.
pub const UNWATCHED: Progress<'static> = &|_| ControlFlow::Continue(());
