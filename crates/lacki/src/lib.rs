//! Regression with calibrated intervals and worst-case envelopes.
//!
//! ```
//! let inputs: Vec<f64> = (0..100).flat_map(|i| [f64::from(i % 10), f64::from(i / 10)]).collect();
//! let outputs: Vec<f64> = inputs.chunks(2).map(|x| x[0] * x[1]).collect();
//! let model = lacki::fit(&inputs, 2, &outputs)?;
//! let estimate = model.estimate(&[2.5, 4.0], 0.95)?[0];
//! assert!((estimate.value - 10.0).abs() < 0.01 && estimate.is_outside == Some(false));
//! # Ok::<(), lacki::Error>(())
//! ```
//!
//! A [`Recipe`] chooses another [`Method`], and takes what you know about the function. A [`TableModel`] is
//! what a model file holds, and gives a [`Stepper`] for a real-time loop. [`ki`] has the paper's learners by
//! themselves, [`adaptive`] and [`predictive`] control with them, and [`control`] and [`plants`] simulate the loop.
//!
//! The default feature `command` builds the `lacki` command. A library that turns it off compiles far less.

#[cfg(feature = "command")]
#[doc(hidden)]
pub mod command;

pub use models::*;
pub use {adaptive, control, ki, plants, predictive, runtime};

/// Fits the method `auto` to samples of this many inputs, given row by row.
pub fn fit(inputs: &[f64], dimension: usize, outputs: &[f64]) -> Result<Fitted, Error> {
    Recipe::default().fit(Data { inputs, dimension, outputs }, UNWATCHED)
}
