//! Kinky inference as an adaptive element.

use adaptive::Enclosure;
use control::{AdaptiveElement, Failure, Observation};
use runtime::function::Rule;
use serde::Deserialize;

use crate::Error;

/// The settings of LACKI in a control loop. [`LackiMethod`](crate::LackiMethod) has the meanings of the first seven.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct LackiElement {
    pub lipschitz0: f64,
    pub fixed: bool,
    pub noise_bound: f64,
    pub threshold: Option<f64>,
    pub exponent: Option<f64>,
    pub norm: ki::Norm,
    pub weights: Option<Vec<f64>>,
    /// Keep at most this many samples: those that tighten the envelope most.
    pub budget: Option<usize>,
    /// Keep only this many of the latest samples.
    pub window: Option<usize>,
    /// Declares that `lipschitz0` and `noise_bound` are true bounds while each state, positions first,
    /// is within this of 0. The loop then bounds its tracking error.
    pub true_within: Option<Vec<f64>>,
}

pub(super) struct Lacki {
    enclosure: Enclosure,
    error_bound: f64,
}

impl LackiElement {
    /// It has room for so many `steps`.
    pub(super) fn enclosure(&self, degrees: usize, steps: usize) -> Result<Enclosure, Error> {
        let Self { lipschitz0, fixed, noise_bound, threshold, norm, budget, window, .. } = *self;
        let exponent = self.exponent.unwrap_or(1.0);
        let weights = self.weights.clone();
        let rule = Rule {
            lipschitz0,
            fixed,
            noise_bound,
            threshold,
            exponent,
            norm,
            weights,
            budget,
            window,
            ..Rule::default()
        };
        let mut learner = rule.learner(&rule.settings(2 * degrees)?.outputs(degrees))?;
        learner.reserve(steps)?;
        Ok(Enclosure::new(learner, self.true_within.as_deref())?)
    }

    pub(super) fn build(&self, degrees: usize, steps: usize) -> Result<Lacki, Error> {
        Ok(Lacki { enclosure: self.enclosure(degrees, steps)?, error_bound: f64::INFINITY })
    }
}

impl AdaptiveElement for Lacki {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        drift
            .iter_mut()
            .zip(self.enclosure.predict(state)?)
            .for_each(|(drift, at)| *drift = at.value);
        self.error_bound = self.enclosure.error_bound(drift.iter().copied());
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(self.enclosure.observe(observation.state, observation.drift)?)
    }

    fn error_bound(&self) -> f64 {
        self.error_bound
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        vec![("lipschitz", self.enclosure.learner().lipschitz())]
    }
}
