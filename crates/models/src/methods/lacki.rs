use ki::{Norm, Settings};
use runtime::function::{Kinky, Rule};
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task};
use crate::Error;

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
        Self {
            lipschitz0: 0.0,
            fixed: false,
            noise_bound: 0.0,
            threshold: None,
            exponent: 1.0,
            norm: Norm::Max,
            weights: None,
        }
    }
}

impl LackiMethod {
    pub(crate) fn rule(&self) -> Rule {
        let Self { lipschitz0, fixed, noise_bound, threshold, exponent, norm, weights } =
            self.clone();
        Rule { lipschitz0, fixed, noise_bound, threshold, exponent, norm, weights }
    }

    pub(crate) fn settings(&self, inputs: usize) -> Result<Settings, Error> {
        Ok(self.rule().settings(inputs)?)
    }
}

impl Fit for LackiMethod {
    type Function = Function;
    const ABOUT: &'static str = "The paper's rule, on the inputs as they are";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        let samples = (task.data.inputs, task.data.dimension, task.data.outputs);
        Ok(Function::Kinky(Kinky::new(
            self.rule(),
            task.knowledge.clone(),
            samples,
            task.progress,
        )?))
    }

    fn profile(&self, _dimension: usize) -> Profile {
        // A row twice tells the rule no more than the row once, so all positive weights are alike to it.
        Profile { takes_monotone: true, takes_weights: true, ..Profile::default() }
    }
}
