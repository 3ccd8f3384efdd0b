use base::Progress;
use ki::{Model, Norm, Settings};
use serde::{Deserialize, Serialize};

use crate::{Data, Error, Regressor};

/// The paper's rule, on the inputs as they are.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LackiMethod {
    /// The constant to start from, `L_start`. By default 0.
    pub lipschitz0: f64,
    /// Keep the constant where it starts.
    pub fixed: bool,
    /// `e`. By default 0.
    pub noise_bound: f64,
    /// `λ`. By default `2e`.
    pub threshold: Option<f64>,
    /// `α`. By default 1.
    pub exponent: f64,
    /// By default the max norm.
    pub norm: Norm,
    /// One for each input. By default all 1.
    pub weights: Option<Vec<f64>>,
}

impl Default for LackiMethod {
    fn default() -> Self {
        let (norm, threshold, weights) = (Norm::Max, None, None);
        Self {
            lipschitz0: 0.0,
            fixed: false,
            noise_bound: 0.0,
            threshold,
            exponent: 1.0,
            norm,
            weights,
        }
    }
}

impl LackiMethod {
    pub(crate) fn settings(&self, inputs: usize) -> Result<Settings, Error> {
        base::check::non_negative("lipschitz0", self.lipschitz0)?;
        let start = if self.fixed { Settings::fixed_lipschitz } else { Settings::lipschitz };
        let mut settings = start(Settings::new(inputs), self.lipschitz0);
        if let Some(threshold) = self.threshold {
            settings = settings.threshold(threshold);
        }
        if let Some(weights) = &self.weights {
            settings = settings.weights(weights);
        }
        Ok(settings.noise_bound(self.noise_bound).exponent(self.exponent).norm(self.norm))
    }

    pub(crate) fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Model, Error> {
        let mut model = self.settings(data.dimension)?.build()?;
        model.extend_watched(data.inputs, data.outputs, progress)?;
        Ok(model)
    }
}

impl Regressor for Model {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predict_batch(queries)?.iter().map(|at| at.value).collect())
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(Some(self.predict_batch(queries)?.iter().map(|at| (at.floor, at.ceiling)).collect()))
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        vec![("lipschitz", self.lipschitz())]
    }
}
