//! Kinky inference on the drift, and the bounds that it gives while its constants can be trusted.

use alloc::vec;
use alloc::vec::Vec;

use base::check;
use ki::{Learner, Prediction};

use crate::Error;

/// The constant and the noise bound that the user declared to be true, and the box on which they are.
#[derive(Clone, Debug)]
struct DeclaredBounds {
    limits: Vec<f64>,
    lipschitz: f64,
    noise_bound: f64,
}

/// A learner of the drift with an envelope.
#[derive(Clone, Debug)]
pub struct Enclosure {
    learner: Learner,
    predictions: Vec<Prediction>,
    /// Dropped for good once a sample is outside the box or contradicts them, since the envelope may
    /// then be false.
    declared_bounds: Option<DeclaredBounds>,
    /// Whether the last predictions are a guarantee.
    is_guaranteed: bool,
}

impl Enclosure {
    /// The learner has no samples yet. `true_within` declares that its constant and its noise bound are true
    /// while each state is within this of 0.
    pub fn new(learner: Learner, true_within: Option<&[f64]>) -> Result<Self, Error> {
        true_within
            .map_or(Ok(()), |limits| check::row("`true_within`", limits, learner.inputs()))?;
        let declared_bounds = true_within.map(|limits| DeclaredBounds {
            limits: limits.into(),
            lipschitz: learner.lipschitz(),
            noise_bound: learner.noise_bound(),
        });
        let predictions = vec![Prediction::default(); learner.outputs()];
        Ok(Self { learner, predictions, declared_bounds, is_guaranteed: false })
    }

    /// Its samples, and what it has learnt from them.
    pub fn learner(&self) -> &Learner {
        &self.learner
    }

    /// Whether it can still give a guarantee anywhere.
    pub fn is_trusted(&self) -> bool {
        self.declared_bounds.is_some()
    }

    /// Predicts each drift at a state.
    pub fn predict(&mut self, state: &[f64]) -> Result<&[Prediction], Error> {
        self.learner.predict_next(state, &mut self.predictions)?;
        self.is_guaranteed = self.assumptions_hold(state);
        Ok(&self.predictions)
    }

    /// The last predictions, if they are a guarantee.
    pub fn guarantee(&self) -> Option<&[Prediction]> {
        self.is_guaranteed.then_some(&self.predictions)
    }

    /// The most by which any of these values can differ from the drift at the last state.
    pub fn error_bound(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        self.guarantee().map_or(f64::INFINITY, |predictions| {
            let errors = predictions
                .iter()
                .zip(values)
                .map(|(at, value)| (at.ceiling - value).max(value - at.floor));
            errors.fold(0.0, f64::max)
        })
    }

    /// Learns a sample.
    pub fn observe(&mut self, state: &[f64], drift: &[f64]) -> Result<(), Error> {
        self.learner.insert(state, drift)?;
        if !self.assumptions_hold(state) {
            self.declared_bounds = None;
            self.is_guaranteed = false;
        }
        Ok(())
    }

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
