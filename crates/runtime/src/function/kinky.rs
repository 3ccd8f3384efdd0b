//! Kinky inference on one output.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use base::{Progress, check};
use ki::{Axis, Learner, Prediction};

use super::{Rule, Value};
use crate::{Error, Knowledge};

/// An index of samples, and the settings that it was built with.
#[derive(Clone, Debug)]
pub struct Kinky {
    rule: Rule,
    knowledge: Knowledge,
    /// With a nominal model, its outputs are the remainders.
    learner: Learner,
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
        let mut settings = knowledge.apply(rule.settings(dimension)?);
        // What is known of the whole function does not hold of a remainder. The predictor applies the bounds.
        if rule.nominal.is_none() {
            let (low, high) = knowledge.bounds();
            settings = settings.bounds(low, high);
        } else if knowledge.is_monotone() {
            return Err(ki::Error::Needs("nominal", "a model without monotone inputs").into());
        }
        let mut kinky = Self { learner: rule.learner(&settings)?, rule, knowledge };
        kinky.learn(inputs, outputs, progress)?;
        Ok(kinky)
    }

    /// From a learner as it was stored.
    pub(crate) fn restored(
        rule: Rule,
        knowledge: Knowledge,
        learner: Learner,
        dimension: usize,
    ) -> Result<Self, Error> {
        rule.settings(dimension)?.build()?;
        check::length("the learner's inputs", learner.inputs(), dimension)?;
        check::length("the learner's outputs", learner.outputs(), 1)?;
        Ok(Self { rule, knowledge, learner })
    }

    /// The same settings on other samples, all of which it keeps.
    pub fn with_samples(&self, inputs: &[f64], outputs: &[f64]) -> Result<Self, Error> {
        let rule = Rule { budget: None, window: None, ..self.rule.clone() };
        let samples = (inputs, self.learner.inputs(), outputs);
        Self::new(rule, self.knowledge.clone(), samples, base::UNWATCHED)
    }

    /// Its settings.
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// Its samples less any nominal model, and what it has learnt from them. They are numbered from 0,
    /// and only a budget or a window leaves gaps.
    pub fn index(&self) -> &ki::Model {
        &self.learner
    }

    pub(crate) fn learner(&self) -> &Learner {
        &self.learner
    }

    /// The inputs and the outputs of the samples held, oldest first.
    pub fn samples(&self) -> (Vec<f64>, Vec<f64>) {
        let (inputs, mut outputs) = self.learner.samples();
        if let Some(nominal) = self.rule.nominal {
            let rows = outputs.iter_mut().zip(inputs.chunks(self.learner.inputs()));
            rows.for_each(|(output, input)| *output += input[nominal]);
        }
        (inputs, outputs)
    }

    /// Whether a sample that it has learnt, under this number, contradicts the given constants.
    pub fn is_contradicted_by(
        &self,
        number: u64,
        input: &[f64],
        output: f64,
    ) -> Result<bool, Error> {
        Ok(self.learner.contradicts(Some(number), input, &[self.remainder(input, output)])?)
    }

    /// Queries with each periodic input in its first period, as the samples are held.
    pub fn wrapped<'a>(&self, queries: &'a [f64]) -> Cow<'a, [f64]> {
        let mut queries = Cow::from(queries);
        for &(input, period) in &self.rule.periods {
            let column = queries.to_mut().iter_mut().skip(input).step_by(self.learner.inputs());
            column.for_each(|x| *x = Axis::Periodic(period).wrap(*x));
        }
        queries
    }

    /// The gradient at a query. With a nominal model it is the remainder's, and 1 along that model's input.
    pub fn gradient(&self, query: &[f64]) -> Result<Vec<f64>, Error> {
        let mut gradient = self.learner.gradient(query)?;
        self.rule.nominal.into_iter().for_each(|input| gradient[input] = 1.0);
        Ok(gradient)
    }

    /// What the nominal model leaves of an output. The round trip makes it a number that adding the
    /// nominal value and subtracting it again leaves as it is, so a saved model has the same bits.
    fn remainder(&self, input: &[f64], output: f64) -> f64 {
        self.rule.nominal.map_or(output, |at| ((output - input[at]) + input[at]) - input[at])
    }

    pub(crate) fn predict_batch(&self, queries: &[f64]) -> Result<Vec<Prediction>, Error> {
        let mut predictions = self.learner.predict_batch(queries)?;
        if let Some(nominal) = self.rule.nominal {
            let rows = predictions.iter_mut().zip(queries.chunks(self.learner.inputs()));
            rows.for_each(|(at, query)| *at = at.shifted(query[nominal]));
        }
        Ok(predictions)
    }

    pub(super) fn predict(&self, query: &[f64], left_out: Range<u64>) -> Result<Prediction, Error> {
        let mut predictions = [Prediction::default()];
        self.learner.predict_without(left_out, query, &mut predictions)?;
        Ok(self.rule.nominal.map_or(predictions[0], |input| predictions[0].shifted(query[input])))
    }

    pub(super) fn learn(
        &mut self,
        inputs: &[f64],
        outputs: &[f64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let mut outputs = Cow::from(outputs);
        if self.rule.nominal.is_some() {
            for (output, input) in
                outputs.to_mut().iter_mut().zip(inputs.chunks_exact(self.learner.inputs()))
            {
                *output = self.note_nominal(input, *output);
            }
        }
        Ok(self.learner.extend_watched(inputs, &outputs, progress)?)
    }

    pub(super) fn learn_one(&mut self, input: &[f64], output: f64) -> Result<(), Error> {
        let remainder = self.note_nominal(input, output);
        Ok(self.learner.insert(input, &[remainder])?)
    }

    /// As [`remainder`](Self::remainder), for a sample that is about to be learnt.
    fn note_nominal(&mut self, input: &[f64], output: f64) -> f64 {
        self.rule.nominal.into_iter().for_each(|at| self.learner.note_subtracted(input[at]));
        self.remainder(input, output)
    }

    pub(crate) fn reserve(&mut self, samples: usize) -> Result<(), Error> {
        Ok(self.learner.reserve(samples)?)
    }

    /// A constant never falls, so the index is built again. A budget or a window cannot bring back the
    /// samples that it has dropped, and stays as it is.
    pub(super) fn forget(&mut self, samples: &Range<usize>) -> Result<(), Error> {
        let [start, end] = [samples.start, samples.end].map(|at| at.min(self.learner.len()));
        if start < end && !self.rule.is_bounded() {
            let (mut inputs, mut outputs) = self.samples();
            inputs.drain(start * self.learner.inputs()..end * self.learner.inputs());
            outputs.drain(start..end);
            *self = self.with_samples(&inputs, &outputs)?;
        }
        Ok(())
    }
}
