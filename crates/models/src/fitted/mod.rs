//! A fitted model of one output, in the one form that all five methods take: a weighted sum of trends
//! and of kinky inferences on their residuals.

mod calibration;
mod estimate;
mod learn;
mod process;
mod recipe;
mod summary;
pub(crate) mod trend;
pub(crate) mod validation;

use base::{Progress, check};
use kernels::Scaling;
use ki::Axis;
use serde::{Deserialize, Serialize};

use crate::{Error, LackiMethod, Regressor};
use calibration::Later;
pub use estimate::Estimate;
pub(crate) use estimate::Workspace;
use process::Process;
pub use recipe::{Recipe, TableMethod};
pub use summary::{Envelope, Hyperparameters, Summary};
use trend::Trend;

/// What is known about the function beforehand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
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
        progress: Progress<'_>,
    ) -> Result<ki::Model, Error> {
        let rising = self.rising.iter().map(|&input| (input, Axis::Rising));
        let axes = rising.chain(self.falling.iter().map(|&input| (input, Axis::Falling)));
        let mut index =
            axes.fold(settings, |settings, (input, axis)| settings.axis(input, axis)).build()?;
        index.extend_watched(inputs, outputs, progress)?;
        Ok(index)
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
    pub errors: Later,
    /// For each input, the RMS change of the value when that input is shuffled.
    pub importance: Later,
    /// With the paper's rule: its seed and whether it is validated by stretch, to be calibrated again.
    pub refit: Option<(u64, bool)>,
    /// How it was fitted. This and what follows may be absent from a file.
    pub recipe: Option<Recipe>,
    /// With the method `gp`.
    pub process: Option<Process>,
    /// With the method `gl`: the radius that was chosen.
    pub radius: Option<f64>,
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
        self.calibrate();
        self.parts.serialize(serializer)
    }
}

impl TryFrom<Parts> for Fitted {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self, Error> {
        let dimension = parts.scaling.scales.len();
        check::length("the importances", parts.importance.known().len(), dimension)?;
        parts.indexed(base::UNWATCHED)
    }
}

impl Parts {
    /// Checks the parts, and builds the indexes.
    fn indexed(self, progress: Progress<'_>) -> Result<Fitted, Error> {
        check::row("the scaling", &self.scaling.shifts, self.scaling.scales.len())?;
        self.knowledge.validate()?;
        let indexes = self.kinky.iter().map(|kinky| self.index(kinky, progress));
        let fitted = Fitted { indexes: indexes.collect::<Result<_, _>>()?, parts: self };
        check::row("a prediction", &fitted.predict(&fitted.parts.scaling.shifts)?, 1)?;
        Ok(fitted)
    }

    fn index(&self, kinky: &Kinky, progress: Progress<'_>) -> Result<ki::Model, Error> {
        check::count("the trend of a kinky part", kinky.trend + 1, 1, self.trends.len())?;
        let ((low, high), settings) =
            (self.knowledge.bounds(), kinky.rule.settings(self.scaling.scales.len())?);
        let settings = if self.refit.is_some() { settings.bounds(low, high) } else { settings };
        self.knowledge.index(settings, &self.inputs, &kinky.residuals, progress)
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

    /// The number of samples that it has learnt.
    pub fn rows(&self) -> usize {
        self.parts.rows
    }

    /// How it was fitted. What its file does not say is the default of the method of this name.
    pub(crate) fn recipe(&self, method: &str) -> Recipe {
        let Parts { recipe, kinky, knowledge, refit, .. } = &self.parts;
        let method = match (method, kinky.first()) {
            ("lacki", Some(kinky)) => TableMethod::Lacki(kinky.rule.clone()),
            ("gp", _) => TableMethod::Gp(Default::default()),
            ("gl", _) => TableMethod::Gl(Default::default()),
            ("linear", _) => TableMethod::Linear,
            _ => TableMethod::Auto,
        };
        let (seed, by_stretch) = refit.unwrap_or_default();
        recipe.clone().unwrap_or(Recipe { method, knowledge: knowledge.clone(), by_stretch, seed })
    }
}

impl Regressor for Fitted {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        self.estimates(queries, 0.0, |estimate| estimate.value)
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(self.estimates(queries, 0.0, |estimate| estimate.envelope)?.into_iter().collect())
    }
}
