//! A fitted model as data. This crate loads a model file, predicts with its bounds, steps through a log and
//! learns new samples. It needs only `alloc`, and knows nothing of how a model is fitted.
//!
//! ```
//! # let bytes = include_bytes!("../../lacki/tests/fixtures/v1-options/auto-lags.lacki");
//! let mut stepper = runtime::Model::from_bytes(bytes)?.into_stepper(0.95)?;
//! for (input, targets) in [(0.1, [0.4, 2.0]), (0.2, [0.7, 3.0])] {
//!     assert!(stepper.step(&[input])?.is_none()); // its two lags are not known yet
//!     stepper.measure(&targets)?;
//! }
//! let estimates = stepper.step(&[0.3])?.unwrap();
//! assert!(estimates[0].interval.0 < estimates[0].value);
//! # Ok::<(), runtime::Error>(())
//! ```
//!
//! A [`Model`] has a [`Schema`], which turns a table's rows into inputs, and for each target a
//! [`Coding`], a [`Predictor`] and a [`Calibration`]. The coding makes numbers of levels, times and gaps, the
//! predictor's [`Function`] gives the value, and the calibration puts the bounds around it. A model with lags also
//! has a [`Simulation`], for when it is fed its own outputs.
#![no_std]

extern crate alloc;

pub mod bounds;
pub mod coding;
mod error;
pub mod file;
pub mod function;
mod history;
mod knowledge;
mod model;
mod predictor;
mod schema;
pub mod simulation;
mod stepper;
mod threads;

pub use base::column::Kind;
pub use bounds::{Calibration, Level};
pub use coding::Coding;
pub use error::Error;
pub use function::Function;
pub use history::History;
pub use knowledge::Knowledge;
pub use model::{Model, Origin, Target};
pub use predictor::{Estimate, Predictor};
pub use schema::{MAX_LAGS, Schema};
pub use simulation::Simulation;
pub use stepper::Stepper;
pub use threads::FEW_ROWS;
