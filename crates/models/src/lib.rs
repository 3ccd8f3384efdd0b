//! Fitting. A sample takes one way from a table to a model, whoever asks:
//!
//! 1. [`table`] puts a table's rows in order, and builds their lags.
//! 2. A [`Recipe`] names one of the [`methods`], which fits a function to them. Before that, `coding` makes
//!    numbers of levels, times and gaps, and `gross_errors` finds outputs to pass over.
//! 3. [`validation`] repeats that whole fit without some of the rows, and keeps its errors on them.
//! 4. `calibration` turns those errors into the interval and the learnt envelope.
//! 5. The result is a [`Fitted`] model. A [`TableModel`] has one for each target, and is what a file holds.
//!
//! ```
//! use lacki_models::{Data, Recipe, UNWATCHED};
//!
//! let inputs: Vec<f64> = (0..50).map(f64::from).collect();
//! let outputs: Vec<f64> = inputs.iter().map(|x| x.sqrt()).collect();
//! let data = Data { inputs: &inputs, dimension: 1, outputs: &outputs };
//! let estimates = Recipe::default().fit(data, UNWATCHED)?.estimate(&[12.25], 0.95)?;
//! assert!((estimates[0].value - 3.5).abs() < 0.01);
//! # Ok::<(), lacki_models::Error>(())
//! ```
//!
//! With lags, [`dynamics`] first chooses them and fits a simulation. [`Element`] lists the learners that a control loop can use.

mod boosting;
mod calibration;
mod coding;
mod data;
pub mod dynamics;
mod elements;
mod error;
mod fitted;
mod gross_errors;
pub mod methods;
mod online;
mod recipe;
mod regressor;
pub mod table;
pub mod validation;

pub use base::{Progress, UNWATCHED};
pub use data::{Data, MAX_INPUTS, MAX_VALUES, Metadata, check_size};
pub use dynamics::LagChoice;
pub use elements::{
    AutoElement, Element, LackiElement, ObserverElement, OnlineGpElement, PidElement, RbfnElement,
};
pub use error::Error;
pub use fitted::{Constants, Envelope, EnvelopeKind, Fitted, Hyperparameters, Summary};
pub use kernels::{Scaling, gather, range};
pub use ki::{Contradictions, Goal, RangeBounds, Suggestion};
pub use methods::*;
pub use online::{Addition, Batch, OnlineModel};
pub use recipe::Recipe;
pub use regressor::{Regressor, code_inputs};
pub use runtime::bounds::errors_needed;
pub use runtime::file::MAGIC;
pub use runtime::simulation::Member;
pub use runtime::{
    Coding, Estimate, FEW_ROWS, Kind, Knowledge, MAX_LAGS, Schema, Simulation, Stepper,
};
pub use table::TableModel;
pub use validation::{Evaluation, Scores};

/// The coverage of an interval, unless another is asked for.
pub const DEFAULT_COVERAGE: f64 = 0.95;

/// The settings of something that has none.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}
