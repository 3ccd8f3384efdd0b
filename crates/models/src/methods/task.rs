use base::Progress;
use base::column::Kind;
use base::random::Stream;

use crate::data::OwnedData;
use crate::{Data, Knowledge};

/// What a method is given to fit.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// At least one sample. All numbers are finite.
    pub data: Data<'a>,
    /// A label for each sample, or none. Samples of one label are alike, so tuning leaves them out together.
    pub groups: &'a [u64],
    /// A positive weight for each sample, or none. Only a method whose [`Profile`](super::Profile) takes them gets any.
    pub weights: &'a [f64],
    /// What each input holds, before it is coded. A method whose inputs are coded gets this list empty.
    pub kinds: &'a [Kind],
    /// The samples are a time series, so neighbours are alike.
    pub is_series: bool,
    /// Neighbouring inputs may be lags of one signal.
    pub has_lags: bool,
    /// Monotone inputs, and bounds on the output. Predictions are kept within the bounds afterwards.
    pub knowledge: &'a Knowledge,
    /// For any random choice.
    pub seed: u64,
    /// Which of a table's targets this is, counted from 0, for settings that differ among them.
    pub target: usize,
    /// It takes the share that is done, and may ask to stop.
    pub progress: Progress<'a>,
}

impl<'a> Task<'a> {
    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.data.outputs.len()
    }

    /// The random numbers for one purpose.
    pub fn random(&self, purpose: &str) -> Stream {
        Stream::named([&self.seed.to_string(), purpose])
    }

    /// At most `limit` random rows, in order.
    pub fn sample(&self, purpose: &str, limit: usize) -> Vec<usize> {
        crate::validation::sample(self.rows(), limit, &mut self.random(purpose))
    }

    /// At most `limit` random ones among some rows, in their order.
    pub(crate) fn sample_of(&self, rows: &[usize], purpose: &str, limit: usize) -> Vec<usize> {
        crate::data::entries(
            rows,
            &crate::validation::sample(rows.len(), limit, &mut self.random(purpose)),
        )
    }

    pub(crate) fn subset(&self, rows: &[usize]) -> OwnedData {
        self.data.subset(rows, self.groups, self.weights)
    }

    pub(crate) fn kind(&self, input: usize) -> &'a Kind {
        self.kinds.get(input).unwrap_or(&Kind::Number)
    }

    pub(crate) fn is_monotone_in(&self, input: usize) -> bool {
        self.knowledge.rising.contains(&input) || self.knowledge.falling.contains(&input)
    }

    /// The same task with its inputs coded.
    pub(crate) fn with_inputs(&self, inputs: &'a [f64]) -> Self {
        let dimension = inputs.len() / self.rows();
        Self { data: Data { inputs, dimension, ..self.data }, kinds: &[], ..*self }
    }

    /// The same task on other samples.
    pub(crate) fn on(&self, samples: &'a OwnedData) -> Self {
        Self { data: samples.data(), groups: &samples.groups, weights: &samples.weights, ..*self }
    }
}
