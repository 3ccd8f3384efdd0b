//! The methods behind two traits: [`Regressor`] for tables, and `wingrock`'s `AdaptiveElement` for
//! control loops. [`Method`] and [`Element`] list them, each by name with its settings.

mod elements;
mod gl;
mod gp;
mod lacki;
mod linear;
mod method;
mod rbfn;

mod scores;

pub use base::{Progress, UNWATCHED};
pub use elements::{Element, OnlineGpElement, RbfnElement};
pub use gl::{GlKernel, GlMethod, GlSelector};
pub use gp::GpMethod;
pub use kernels::{Scaling, gather};
pub use lacki::LackiMethod;
pub use method::{Data, LIST_SETTINGS, Method, NoSettings, Regressor};
pub use rbfn::RbfnMethod;
pub use scores::Scores;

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
}
