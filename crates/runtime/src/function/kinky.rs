//! Kinky inference on one output.

use alloc::vec::Vec;
use core::ops::Range;

use base::{Progress, check};
use ki::{Norm, Prediction};

use super::Value;
use crate::{Error, Knowledge};

/// The settings of kinky inference. [`ki::Settings`] has their meanings.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Rule {
    pub lipschitz0: f64,
    pub fixed: bool,
    pub noise_bound: f64,
    pub threshold: Option<f64>,
    pub exponent: f64,
    pub norm: Norm,
    pub weights: Option<Vec<f64>>,
}

impl Rule {
    /// The settings of an index of this many inputs.
    pub fn settings(&self, inputs: usize) -> Result<ki::Settings, Error> {
        check::non_negative("lipschitz0", self.lipschitz0)?;
        if self.fixed && self.threshold.is_some() {
            return Err(ki::Error::Conflict("threshold", "fixed").into());
        }
        let start =
            if self.fixed { ki::Settings::fixed_lipschitz } else { ki::Settings::lipschitz };
        let mut settings = start(ki::Settings::new(inputs), self.lipschitz0);
        if let Some(threshold) = self.threshold {
            settings = settings.threshold(threshold);
        }
        if let Some(weights) = &self.weights {
            settings = settings.weights(weights);
        }
        Ok(settings.noise_bound(self.noise_bound).exponent(self.exponent).norm(self.norm))
    }
}

/// An index of samples, and the settings that it was built with.
#[derive(Clone, Debug)]
pub struct Kinky {
    rule: Rule,
    knowledge: Knowledge,
    index: ki::Model,
}

impl From<Prediction> for Value {
    fn from(Prediction { floor, value, ceiling }: Prediction) -> Self {
        Self { envelope: Some((floor + 0.0, ceiling + 0.0)), ..value.into() }
    }
}

impl Kinky {
    /// Learns samples of this many inputs, given row by row.
    pub fn new(
        rule: Rule,
        knowledge: Knowledge,
        (inputs, dimension, outputs): (&[f64], usize, &[f64]),
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let (low, high) = knowledge.bounds();
        let index = knowledge.apply(rule.settings(dimension)?).bounds(low, high).build()?;
        let mut kinky = Self { rule, knowledge, index };
        kinky.learn(inputs, outputs, progress)?;
        Ok(kinky)
    }

    /// The same settings on other samples.
    pub fn with_samples(&self, inputs: &[f64], outputs: &[f64]) -> Result<Self, Error> {
        let samples = (inputs, self.index.inputs(), outputs);
        Self::new(self.rule.clone(), self.knowledge.clone(), samples, base::UNWATCHED)
    }

    /// Its settings.
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// Its samples, which are numbered from 0 without gaps, and what it has learnt from them.
    pub fn index(&self) -> &ki::Model {
        &self.index
    }

    pub(super) fn predict(&self, query: &[f64], left_out: Range<u64>) -> Result<Prediction, Error> {
        let mut predictions = [Prediction::default()];
        self.index.predict_without(left_out, query, &mut predictions)?;
        Ok(predictions[0])
    }

    pub(super) fn learn(
        &mut self,
        inputs: &[f64],
        outputs: &[f64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        Ok(self.index.extend_watched(inputs, outputs, progress)?)
    }

    pub(super) fn learn_one(&mut self, input: &[f64], output: f64) -> Result<(), Error> {
        Ok(self.index.insert(input, &[output]).map(drop)?)
    }

    pub(crate) fn reserve(&mut self, samples: usize) -> Result<(), Error> {
        Ok(self.index.reserve(samples)?)
    }

    /// A constant never falls, so the index is built again.
    pub(super) fn forget(&mut self, samples: &Range<usize>) -> Result<(), Error> {
        let [start, end] = [samples.start, samples.end].map(|at| at.min(self.index.len()));
        if start < end {
            let (mut inputs, mut outputs) = self.index.samples();
            inputs.drain(start * self.index.inputs()..end * self.index.inputs());
            outputs.drain(start..end);
            *self = self.with_samples(&inputs, &outputs)?;
        }
        Ok(())
    }
}
