//! Kinky inference as an adaptive element.

use base::check;
use ki::{Budgeted, Model, Prediction, Window};
use serde::Deserialize;
use wingrock::{AdaptiveElement, ElementError, Observation};

use crate::{Error, LackiMethod, Regressor};

/// The settings of LACKI in a control loop. [`LackiMethod`] has the meanings of the first seven.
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
    /// Your word that `lipschitz0` and `noise_bound` are true bounds while each state, positions first,
    /// is within this of 0. The loop then bounds its tracking error.
    pub true_within: Option<Vec<f64>>,
}

enum Learner {
    Every(Model),
    Budgeted(Budgeted),
    Window(Window),
}

pub(crate) struct Lacki<const M: usize> {
    learner: Learner,
    /// The box of the user's word, with the constant and the noise bound that it is about.
    word: Option<(Vec<f64>, f64, f64)>,
    /// A sample from outside the box may have bent the envelope.
    has_strayed: bool,
    error_bound: f64,
}

impl LackiElement {
    pub(crate) fn build<const M: usize>(&self, steps: usize) -> Result<Lacki<M>, Error> {
        let Self { lipschitz0, fixed, noise_bound, threshold, exponent, norm, weights, .. } =
            self.clone();
        let rule = LackiMethod {
            lipschitz0,
            fixed,
            noise_bound,
            threshold,
            exponent: exponent.unwrap_or(1.0),
            norm,
            weights,
        };
        let settings = rule.settings(2 * M)?.outputs(M);
        let learner = match (self.budget, self.window) {
            (None, None) => {
                let mut model = settings.build()?;
                model.reserve(steps)?;
                Learner::Every(model)
            }
            (Some(budget), None) => Learner::Budgeted(settings.budgeted(budget)?),
            (None, Some(length)) => Learner::Window(settings.window(length)?),
            _ => return Err(ki::Error::Conflict("budget", "window").into()),
        };
        self.true_within
            .iter()
            .try_for_each(|limits| check::row("`true_within`", limits, 2 * M))?;
        let word = self
            .true_within
            .clone()
            .map(|limits| (limits, lipschitz0, noise_bound.max(0.5 * threshold.unwrap_or(0.0))));
        Ok(Lacki { learner, word, has_strayed: false, error_bound: f64::INFINITY })
    }
}

impl<const M: usize> Lacki<M> {
    fn model(&self) -> &Model {
        match &self.learner {
            Learner::Every(model) => model,
            Learner::Budgeted(learner) => learner.model(),
            Learner::Window(learner) => learner.model(),
        }
    }

    /// Whether the user's word covers a state, and the samples have not contradicted it by more than
    /// rounding does.
    fn is_vouched_for(&self, state: &[f64]) -> bool {
        let (model, is_within) =
            (self.model(), |learnt: f64, given: f64| learnt <= given * (1.0 + 1e-9) + 1e-12);
        self.word.as_ref().is_some_and(|(limits, lipschitz, noise_bound)| {
            state.iter().zip(limits).all(|(x, limit)| x.abs() <= *limit)
                && is_within(model.lipschitz(), *lipschitz)
                && is_within(model.noise_bound(), *noise_bound)
        })
    }
}

impl<const M: usize> AdaptiveElement for Lacki<M> {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        let mut predictions = [Prediction::default(); M];
        match &mut self.learner {
            Learner::Every(model) => model.predict_next(state, &mut predictions),
            Learner::Budgeted(learner) => learner.predict_next(state, &mut predictions),
            Learner::Window(learner) => learner.model().predict_into(state, &mut predictions),
        }?;
        drift.iter_mut().zip(predictions).for_each(|(drift, at)| *drift = at.value);
        let width = predictions
            .iter()
            .map(|at| (at.ceiling - at.value).max(at.value - at.floor))
            .fold(0.0, f64::max);
        self.error_bound =
            if !self.has_strayed && self.is_vouched_for(state) { width } else { f64::INFINITY };
        Ok(())
    }

    fn observe(
        &mut self,
        &Observation { state, drift, .. }: &Observation<'_>,
    ) -> Result<(), ElementError> {
        match &mut self.learner {
            Learner::Every(model) => model.insert(state, drift).map(drop),
            Learner::Budgeted(learner) => learner.insert(state, drift),
            Learner::Window(learner) => learner.insert(state, drift),
        }?;
        self.has_strayed |= !self.is_vouched_for(state);
        Ok(())
    }

    fn error_bound(&self) -> f64 {
        self.error_bound
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        self.model().learnt()
    }
}
