//! A fitted model of one output, in the one form that all five methods take: a weighted sum of trends
//! and of kinky inferences on their residuals.

mod estimate;
mod recipe;
mod summary;
pub(crate) mod trend;
pub(crate) mod validation;

use base::check;
use kernels::Scaling;
use ki::Axis;
use serde::{Deserialize, Serialize};

use crate::{Data, Error, LackiMethod, Regressor};
pub use estimate::Estimate;
pub(crate) use estimate::Workspace;
pub use recipe::{Recipe, TableMethod};
pub use summary::{Envelope, Summary};
use trend::Trend;

/// What is known about the function beforehand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Knowledge {
    /// Inputs, counted from 0, as which the output never falls.
    pub rising: Vec<usize>,
    /// Inputs as which it never rises.
    pub falling: Vec<usize>,
    /// The least output.
    pub min: Option<f64>,
    /// The greatest output.
    pub max: Option<f64>,
}

impl Knowledge {
    /// Whether any input is monotone.
    pub fn is_monotone(&self) -> bool {
        !self.rising.is_empty() || !self.falling.is_empty()
    }

    fn bounds(&self) -> (f64, f64) {
        (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY))
    }

    fn validate(&self) -> Result<(), Error> {
        self.min.map_or(Ok(()), |min| check::finite("min", min))?;
        self.max.map_or(Ok(()), |max| check::finite("max", max))?;
        check::setting(
            "min",
            self.bounds().0,
            self.bounds().0 <= self.bounds().1,
            "at most `max`",
        )?;
        let both = self.rising.iter().any(|input| self.falling.contains(input));
        if both { Err(Error::Needs("rising", "inputs that are not also falling")) } else { Ok(()) }
    }

    /// An index of some samples, which respects the monotone inputs.
    pub(crate) fn index(
        &self,
        settings: ki::Settings,
        inputs: &[f64],
        outputs: &[f64],
    ) -> Result<ki::Model, Error> {
        let rising = self.rising.iter().map(|&input| (input, Axis::Rising));
        let axes = rising.chain(self.falling.iter().map(|&input| (input, Axis::Falling)));
        Ok(axes
            .fold(settings, |settings, (input, axis)| settings.axis(input, axis))
            .fit(inputs, outputs)?)
    }
}

/// Kinky inference on the residuals of one trend.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kinky {
    pub share: f64,
    pub trend: usize,
    pub rule: LackiMethod,
    pub residuals: Vec<f64>,
}

/// The samples and learnt values, which are all that a model file holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parts {
    pub scaling: Scaling,
    pub knowledge: Knowledge,
    /// Each with its share of the value.
    pub trends: Vec<(f64, Trend)>,
    /// The first gives the envelope.
    pub kinky: Vec<Kinky>,
    /// Scaled, row by row. They are kept only for kinky inference.
    pub inputs: Vec<f64>,
    pub rows: usize,
    /// The sizes of the validation errors, in order.
    pub errors: Vec<f64>,
    /// For each input, the RMS change of the value when that input is shuffled.
    pub importance: Vec<f64>,
    /// With the paper's rule: its seed and whether it is validated by stretch, to be fitted again.
    pub refit: Option<(u64, bool)>,
}

/// A fitted model of one output.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Fitted {
    parts: Parts,
    indexes: Vec<ki::Model>,
}

impl Serialize for Fitted {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}

impl TryFrom<Parts> for Fitted {
    type Error = Error;

    /// Checks the parts, and builds the indexes.
    fn try_from(parts: Parts) -> Result<Self, Error> {
        let dimension = parts.scaling.scales.len();
        check::row("the scaling", &parts.scaling.shifts, dimension)?;
        check::length("the importances", parts.importance.len(), dimension)?;
        parts.knowledge.validate()?;
        let index = |kinky: &Kinky| {
            check::count("the trend of a kinky part", kinky.trend + 1, 1, parts.trends.len())?;
            let ((low, high), settings) =
                (parts.knowledge.bounds(), kinky.rule.settings(dimension)?);
            let settings =
                if parts.refit.is_some() { settings.bounds(low, high) } else { settings };
            parts.knowledge.index(settings, &parts.inputs, &kinky.residuals)
        };
        let indexes = parts.kinky.iter().map(index).collect::<Result<_, Error>>()?;
        let fitted = Self { parts, indexes };
        check::row("a prediction", &fitted.predict(&fitted.parts.scaling.shifts)?, 1)?;
        Ok(fitted)
    }
}

impl Fitted {
    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        self.parts.scaling.scales.len()
    }

    /// Whether it is kinky inference, and so has an envelope and takes new samples.
    pub fn is_kinky(&self) -> bool {
        !self.indexes.is_empty()
    }

    /// The model with more samples. The paper's rule is fitted again to all of them. `auto` keeps its
    /// trends, weights and interval, and learns the samples in its kinky parts.
    pub fn updated(&self, data: Data<'_>) -> Result<Self, Error> {
        check::length("inputs of a sample", data.dimension, self.dimension())?;
        let (count, mut parts) = (data.count()?, self.parts.clone());
        let inputs = parts.scaling.apply(data.inputs);
        for kinky in &mut parts.kinky {
            kinky
                .residuals
                .extend(parts.trends[kinky.trend].1.residuals(Data { inputs: &inputs, ..data })?);
        }
        parts.inputs.extend(inputs);
        parts.rows += count;
        match (parts.refit, parts.kinky.first()) {
            (_, None) => Err(Error::NotKinky),
            (None, _) => parts.try_into(),
            (Some((seed, by_stretch)), Some(Kinky { rule, residuals, .. })) => {
                let recipe = Recipe {
                    method: TableMethod::Lacki(rule.clone()),
                    knowledge: parts.knowledge,
                    by_stretch,
                    seed,
                };
                recipe.fit(
                    Data { inputs: &parts.inputs, dimension: data.dimension, outputs: residuals },
                    base::UNWATCHED,
                )
            }
        }
    }
}

impl Regressor for Fitted {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.estimate(queries, 0.5)?.iter().map(|estimate| estimate.value).collect())
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(self.estimate(queries, 0.5)?.iter().map(|estimate| estimate.envelope).collect())
    }
}
