//! A memory and observers together, as an adaptive element.

use control::{AdaptiveElement, Failure, Observation};
use serde::Deserialize;

use crate::{Error, LackiElement};

/// The samples behind a guarantee, unless another budget is given.
const BUDGET: usize = 500;

/// The element `auto` needs no settings. With `true_within`, it keeps inside the envelope of a [`LackiElement`] with
/// these, so that the loop bounds its tracking error.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct AutoElement {
    pub true_within: Option<Vec<f64>>,
    pub lipschitz0: f64,
    pub noise_bound: f64,
    pub norm: ki::Norm,
    pub weights: Option<Vec<f64>>,
    /// By default 500.
    pub budget: Option<usize>,
}

pub(super) struct Auto(adaptive::Auto);

impl AutoElement {
    pub(super) fn build(&self, degrees: usize) -> Result<Auto, Error> {
        let Self { true_within, lipschitz0, noise_bound, norm, weights, budget } = self.clone();
        if true_within.is_some() {
            let budget = budget.or(Some(BUDGET));
            let envelope = LackiElement {
                true_within,
                lipschitz0,
                noise_bound,
                norm,
                weights,
                budget,
                ..LackiElement::default()
            };
            return Ok(Auto(adaptive::Auto::within(envelope.enclosure(degrees, 0)?)?));
        } else if *self != Self::default() {
            return Err(Error::Needs(
                "auto",
                "`true_within` for its other settings to have an effect",
            ));
        }
        Ok(Auto(adaptive::Auto::new(2 * degrees, degrees)?))
    }
}

impl AdaptiveElement for Auto {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        Ok(self.0.predict(state, drift)?)
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(self.0.observe(observation.state, observation.drift)?)
    }

    fn error_bound(&self) -> f64 {
        self.0.error_bound()
    }
}
