use base::Progress;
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
    /// The samples are a time series, so neighbours are alike.
    pub is_series: bool,
    /// Monotone inputs, and bounds on the output. Predictions are kept within the bounds afterwards.
    pub knowledge: &'a Knowledge,
    /// For any random choice.
    pub seed: u64,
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

    pub(crate) fn subset(&self, rows: &[usize]) -> OwnedData {
        self.data.subset(rows, self.groups)
    }

    /// The same task on other samples.
    pub(crate) fn on(&self, samples: &'a OwnedData) -> Self {
        Self { data: samples.data(), groups: &samples.groups, ..*self }
    }
}
