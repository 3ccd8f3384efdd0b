//! The methods behind two traits: [`Regressor`] for tables, and `wingrock`'s `AdaptiveElement` for
//! control loops. [`Method`] and [`Element`] list them, each by name with its settings.
//!
//! For a user's own data, a [`Recipe`] gives a [`Fitted`] model with calibrated intervals, and a
//! [`TableModel`] is the content of a model file.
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

mod auto;
mod elements;
mod file;
mod fitted;
mod gl;
mod gp;
mod lacki;
mod linear;
mod method;
mod online;
mod rbfn;
mod schema;
mod stepper;

mod scores;

pub use base::{Progress, UNWATCHED};
pub use elements::{Element, LackiElement, OnlineGpElement, RbfnElement};
pub use file::{MAGIC, TableModel};

pub use fitted::{
    Envelope, Estimate, Fitted, Hyperparameters, Knowledge, Recipe, Summary, TableMethod,
};
pub use gl::{GlKernel, GlMethod, GlSelector};
pub use gp::GpMethod;
pub use kernels::{Scaling, gather, range};
pub use lacki::LackiMethod;
pub use method::{
    Data, LIST_SETTINGS, MAX_INPUTS, MAX_VALUES, Method, NoSettings, Regressor, check_size,
};
pub use online::{Addition, Batch, OnlineModel};
pub use rbfn::RbfnMethod;
pub use schema::{History, MOST_LAGS, Schema};
pub use scores::Scores;
pub use stepper::Stepper;

/// Predicting or learning at most this many rows starts no thread.
pub const FEW_ROWS: usize = 256;

/// Why a method could not be built, fitted or asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] base::InputError),
    #[error(transparent)]
    Ki(#[from] ki::Error),
    #[error(transparent)]
    Gp(#[from] gp_baseline::Error),
    #[error(transparent)]
    Rbfn(#[from] rbfn_baseline::Error),
    #[error(transparent)]
    Gl(#[from] gl_rkhs::Error),
    #[error("`{0}` needs {1}")]
    Needs(&'static str, &'static str),
    #[error(
        "{rows} rows of {inputs} inputs, lags included, are past the limits of {MAX_INPUTS} inputs and \
         {MAX_VALUES} rows × inputs"
    )]
    TooLarge { rows: usize, inputs: usize },
    #[error(
        "{} targets lie beyond `{side}`, which is {bound}; the first is {first_value}, in row {}",
        rows.len(),
        rows.first().unwrap_or(&0)
    )]
    OutOfBounds { side: &'static str, bound: f64, first_value: f64, rows: Vec<usize> },
    #[error("only the methods auto and lacki can do this")]
    NotKinky,
    #[error("the model holds no prior, so it has no variance; fit it again with the method gp")]
    NoPrior,
    #[error("not a LACKI model file")]
    NotAModel,
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    #[error("the model file has format {0}, which needs a newer version of LACKI")]
    Newer(u32),
}
