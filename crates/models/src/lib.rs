//! The methods behind two traits: [`Regressor`] for tables, and `wingrock`'s `AdaptiveElement` for
//! control loops. [`Method`] and [`Element`] list them, each by name with its settings.

mod elements;
mod gp;
mod lacki;
mod linear;
mod method;
mod rbfn;
mod scaling;
mod scores;

pub use base::{Progress, UNWATCHED};
pub use elements::{Element, OnlineGpElement, RbfnElement};
pub use gp::GpMethod;
pub use lacki::LackiMethod;
pub use method::{Data, Method, NoSettings, Regressor};
pub use rbfn::RbfnMethod;
pub use scaling::Scaling;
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
}
