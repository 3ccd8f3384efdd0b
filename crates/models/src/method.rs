use base::Progress;
use base::check::NoEffect;
use serde::Deserialize;

use crate::{Error, GlMethod, GpMethod, LackiMethod, RbfnMethod};

/// Samples of one output, with the inputs row by row.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Data<'a> {
    pub inputs: &'a [f64],
    pub dimension: usize,
    pub outputs: &'a [f64],
}

/// Settings of the methods whose one value is a list.
pub const LIST_SETTINGS: &[&str] =
    &["weights", "length_scales", "widths", "radii", "paper_radii", "geometric_radii"];

/// The most inputs of a model, lags included.
pub const MAX_INPUTS: usize = 20_000;
/// The most rows times inputs of a fit.
pub const MAX_VALUES: usize = 100_000_000;

/// Refuses samples that are too many or too wide to fit.
pub fn check_size(rows: usize, inputs: usize) -> Result<(), Error> {
    let fits = inputs <= MAX_INPUTS && rows.saturating_mul(inputs) <= MAX_VALUES;
    fits.then_some(()).ok_or(Error::TooLarge { rows, inputs })
}

impl Data<'_> {
    pub(crate) fn count(&self) -> Result<usize, Error> {
        Ok(base::check::samples(self.inputs, self.dimension, self.outputs, usize::MAX)?)
    }
}

/// At most `most` of the rows, evenly spread through them.
pub(crate) fn thinned(rows: &[f64], columns: usize, most: usize) -> Vec<f64> {
    let (count, kept) = (rows.len() / columns, most.min(rows.len() / columns));
    (0..kept).flat_map(|row| &rows[row * count / kept * columns..][..columns]).copied().collect()
}

/// A fitted model of one output. Queries are given row by row.
pub trait Regressor: Send + Sync {
    /// The value at each query.
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error>;

    /// The floor and the ceiling at each query, if the method has them.
    fn envelope(&self, _queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(None)
    }

    /// Learnt values that are worth reporting, by name.
    fn learnt(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

/// The settings of a method that has none.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

/// The regression methods. A variant's name, in lower case, is its `kind` in a manifest.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The default for users' data: see [`TableMethod::Auto`](crate::TableMethod::Auto).
    Auto(NoSettings),
    /// Kinky inference.
    Lacki(LackiMethod),
    /// An exact Gaussian process.
    Gp(GpMethod),
    /// Kernel regression with Goldenshluger–Lepski selection.
    Gl(Box<GlMethod>),
    /// Least squares with an intercept.
    Linear(NoSettings),
    /// A radial basis function network, by least squares.
    Rbfn(RbfnMethod),
}

impl Method {
    /// Fits the method to samples.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Box<dyn Regressor>, Error> {
        Ok(match self {
            Self::Auto(_) => Box::new(crate::Recipe::default().fit(data, progress)?),
            Self::Lacki(method) => Box::new(method.fit(data, progress)?),
            Self::Gp(method) => Box::new(method.fit(data, progress)?),
            Self::Gl(method) => Box::new(method.fit(data, progress)?.predictor),
            Self::Linear(_) => Box::new(crate::linear::fit(data)?),
            Self::Rbfn(method) => Box::new(method.fit(data)?),
        })
    }

    /// The settings that would change nothing, given the others.
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        match self {
            Self::Gp(method) => method.ineffective_settings(),
            Self::Gl(method) => method.ineffective_settings(),
            _ => Vec::new(),
        }
    }

    /// Checks the settings for this many inputs, mostly by fitting one sample.
    pub fn validate(&self, dimension: usize) -> Result<(), Error> {
        base::check::count("dimension", dimension, 1, 65_536)?;
        let data = Data { inputs: &vec![0.0; dimension], dimension, outputs: &[1.0] };
        match self {
            Self::Gl(method) => Ok(method.settings(data)?.validate()?),
            _ => self.fit(data, base::UNWATCHED).map(drop),
        }
    }
}
