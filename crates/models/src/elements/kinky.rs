//! Kinky inference as an adaptive element.

use base::check;
use control::{AdaptiveElement, Failure, Observation};
use ki::{Learner, Prediction};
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

/// The constant and the noise bound that the user declared to be true, and the box on which they are.
struct DeclaredBounds {
    limits: Vec<f64>,
    lipschitz: f64,
    noise_bound: f64,
}

pub(crate) struct Lacki {
    learner: Learner,
    predictions: Vec<Prediction>,
    /// Dropped for good once a sample is outside the box or contradicts them, since the envelope may
    /// then be false.
    declared_bounds: Option<DeclaredBounds>,
    error_bound: f64,
}

impl LackiElement {
    pub(crate) fn build(&self, degrees: usize, steps: usize) -> Result<Lacki, Error> {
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
        if let Some(limits) = &self.true_within {
            check::row("`true_within`", limits, 2 * degrees)?;
        }
        let declared_bounds = self.true_within.clone().map(|limits| DeclaredBounds {
            limits,
            lipschitz: lipschitz0,
            noise_bound: noise_bound.max(0.5 * threshold.unwrap_or(0.0)),
        });
        let predictions = vec![Prediction::default(); degrees];
        Ok(Lacki { learner, predictions, declared_bounds, error_bound: f64::INFINITY })
    }
}

impl Lacki {
    /// Whether a state is in the declared box, and no sample has contradicted the declared bounds by
    /// more than rounding does.
    fn assumptions_hold(&self, state: &[f64]) -> bool {
        let is_within = |learnt: f64, declared: f64| learnt <= declared * (1.0 + 1e-9) + 1e-12;
        self.declared_bounds.as_ref().is_some_and(|declared| {
            state.iter().zip(&declared.limits).all(|(x, limit)| x.abs() <= *limit)
                && is_within(self.learner.lipschitz(), declared.lipschitz)
                && is_within(self.learner.noise_bound(), declared.noise_bound)
        })
    }
}

impl AdaptiveElement for Lacki {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        self.learner.predict_next(state, &mut self.predictions)?;
        drift.iter_mut().zip(&self.predictions).for_each(|(drift, at)| *drift = at.value);
        let errors =
            self.predictions.iter().map(|at| (at.ceiling - at.value).max(at.value - at.floor));
        self.error_bound =
            if self.assumptions_hold(state) { errors.fold(0.0, f64::max) } else { f64::INFINITY };
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        self.learner.insert(observation.state, observation.drift)?;
        if !self.assumptions_hold(observation.state) {
            self.declared_bounds = None;
        }
        Ok(())
    }

    fn error_bound(&self) -> f64 {
        self.error_bound
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        vec![("lipschitz", self.learner.lipschitz())]
    }
}
