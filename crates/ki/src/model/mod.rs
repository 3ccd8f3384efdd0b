//! The model that keeps every sample.

mod batch;
mod envelope;
mod gradient;
mod last_query;
#[cfg(feature = "serde")]
pub(crate) mod record;
mod rounding;
mod samples;

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use base::{Progress, check};

use crate::constant::{Learnt, PairRule};
use crate::gross_errors::GrossErrors;
use crate::index::{Rows, Tree};
use crate::metric::geometry::Input;
use crate::settings::{self, NoiseFn, Prior};
use crate::{Error, Real};
pub use envelope::Prediction;
pub(crate) use envelope::finish_prediction;
pub(crate) use last_query::LastQuery;

/// The most samples that a model may hold at once.
const MAX_SAMPLES: usize = i32::MAX as usize;

/// Samples, and what was learnt from them. [`Settings`](crate::Settings) builds one.
///
/// Samples are numbered from 0 in the order of their arrival. A call that fails changes nothing.
#[derive(Clone)]
pub struct Model<F = f64> {
    pub(crate) tree: Tree<F>,
    pub(crate) rule: PairRule<F>,
    pub(crate) learnt: Learnt<F>,
    /// `L_start`. The constant is never below it.
    pub(crate) start: F,
    /// The noise bound before any sample raises it: the larger of `e` and `λ/2`.
    pub(crate) least_noise_bound: F,
    pub(crate) noise_fn: Option<NoiseFn<F>>,
    pub(crate) prior: Prior<F>,
    /// `K` for each input, or none.
    pub(crate) curvatures: Vec<F>,
    pub(crate) gross_errors: GrossErrors<F>,
    /// The largest magnitude of a nominal value that was subtracted from an output.
    pub(crate) subtracted: F,
    /// The largest magnitude of an input that is accepted.
    pub(crate) input_limit: f64,
    pub(crate) next_number: u64,
    pub(crate) last_query: LastQuery<F>,
}

impl<F: Real> Model<F> {
    /// The number of samples held.
    pub fn len(&self) -> usize {
        self.tree.len + self.gross_errors.numbers.len()
    }

    /// The number of samples that it has been given, including any that it no longer holds.
    pub fn samples_seen(&self) -> u64 {
        self.next_number
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.tree.layout.inputs
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.tree.layout.outputs
    }

    /// The constant in force: `L`.
    pub fn lipschitz(&self) -> F {
        self.learnt.lipschitz
    }

    /// The noise bound in force: the given one, raised as far as the samples contradict it. Where
    /// the bound depends on the input, each sample has the larger of its own and this.
    pub fn noise_bound(&self) -> F {
        self.least_noise_bound.max(self.learnt.gap * F::nearest(0.5))
    }

    /// Predicts the only output of the model.
    pub fn predict(&self, query: &[F]) -> Result<Prediction<F>, Error> {
        let mut predictions = [Prediction::default()];
        self.predict_into(query, &mut predictions)?;
        Ok(predictions[0])
    }

    /// Predicts each output.
    pub fn predict_into(
        &self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.predict_without(0..0, query, predictions)
    }

    /// Predicts each output as if some samples were absent. What was learnt from them stays.
    pub fn predict_without(
        &self,
        numbers: Range<u64>,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.check_input("query", query)?;
        check::length("predictions (one for each output)", predictions.len(), self.outputs())?;
        self.infer(query, numbers, predictions)
    }

    /// The numbers of the samples that set the floor and the ceiling of the first output, among
    /// those not left out. Where several tie, it is any of them.
    pub fn witnesses(
        &self,
        left_out: Range<u64>,
        query: &[F],
    ) -> Result<Option<(u64, u64)>, Error> {
        self.check_input("query", query)?;
        self.find_witnesses(query, left_out)
    }

    /// Learns one sample (Eq. 2), and returns its number.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<u64, Error> {
        let noise = self.learn_from(input, outputs)?;
        Ok(self.store(input, outputs, noise))
    }

    /// Checks a sample, and returns its own noise bound.
    pub(crate) fn check_sample(&self, input: &[F], outputs: &[F]) -> Result<F, Error> {
        self.check_input("input", input)?;
        check::length("outputs", outputs.len(), self.outputs())?;
        check::rows_within("outputs", outputs, self.outputs(), F::LIMIT)?;
        check::count("samples", self.len() + 1, 0, MAX_SAMPLES)?;
        self.noise_at(input, 0)
    }

    /// As [`check_sample`](Self::check_sample), and raises the constant and the noise bound until
    /// they are consistent with the sample. It does not store the sample.
    pub(crate) fn learn_from(&mut self, input: &[F], outputs: &[F]) -> Result<F, Error> {
        let noise = self.check_sample(input, outputs)?;
        if self.gross_errors.allowed == 0 && !self.is_inside_cached_envelope(input, outputs) {
            let sample = Rows { inputs: input, outputs, noise: &[noise], first_tag: 0 };
            self.learnt = self.rule.pair(&self.tree, &sample, self.learnt)?;
            self.tree.slope = self.learnt.lipschitz;
            self.last_query.invalidate();
        }
        Ok(noise)
    }

    /// Puts a sample that has been checked into the tree, and returns its number.
    pub(crate) fn store(&mut self, input: &[F], outputs: &[F], noise: F) -> u64 {
        self.last_query.invalidate();
        let sample =
            Rows { inputs: input, outputs, noise: &[noise], first_tag: self.next_number as u32 };
        self.next_number += 1;
        match self.gross_errors.allowed {
            0 => self.tree.insert(&sample),
            _ => self.screen_and_store(&sample),
        }
        self.next_number - 1
    }

    /// Learns many samples, given row by row (Eq. 2 and 3). The result is that of inserting each.
    pub fn extend(&mut self, inputs: &[F], outputs: &[F]) -> Result<(), Error> {
        self.extend_watched(inputs, outputs, base::UNWATCHED)
    }

    /// As [`extend`](Self::extend), with a callback that sees the progress and may cancel.
    pub fn extend_watched(
        &mut self,
        inputs: &[F],
        outputs: &[F],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let count = self.check_samples(inputs, outputs)?;
        if count == 0 {
            return Ok(());
        }
        let noisy_rows =
            inputs.chunks(self.inputs()).enumerate().take_while(|_| self.noise_fn.is_some());
        let noise: Vec<F> =
            noisy_rows.map(|(row, x)| self.noise_at(x, row)).collect::<Result<_, _>>()?;
        if self.gross_errors.allowed > 0 {
            // Each sample is screened against those before it. This is not cancelled, as it could not be undone.
            let samples = inputs.chunks(self.inputs()).zip(outputs.chunks(self.outputs()));
            for (row, (input, outputs)) in samples.enumerate() {
                self.store(input, outputs, noise.get(row).copied().unwrap_or_default());
            }
            return Ok(());
        }
        let rows = Rows { inputs, outputs, noise: &noise, first_tag: self.next_number as u32 };
        let mut new = self.tree.empty_like();
        new.build(&rows, count);
        self.learnt = self.rule.pair_all(&mut new, &self.tree, self.learnt, progress)?;
        if count > self.len() {
            new.raise_slope(self.learnt.lipschitz);
            core::mem::swap(&mut self.tree, &mut new);
        }
        self.tree.slope = self.learnt.lipschitz;
        self.tree.insert_all(new);
        self.last_query.invalidate();
        self.next_number += count as u64;
        Ok(())
    }

    /// Checks samples that are given row by row, and counts them.
    pub(crate) fn check_samples(&self, inputs: &[F], outputs: &[F]) -> Result<usize, Error> {
        let count = check::rows_within("inputs", inputs, self.inputs(), self.input_limit)?;
        check::length("outputs", outputs.len(), count * self.outputs())?;
        check::rows_within("outputs", outputs, self.outputs(), F::LIMIT)?;
        check::count("samples", self.len() + count, 0, MAX_SAMPLES)?;
        Ok(count)
    }

    /// Forgets a sample, given by its number and its input. What was learnt from it stays.
    pub fn remove(&mut self, number: u64, input: &[F]) -> Result<(), Error> {
        self.check_input("input", input)?;
        let found = self.gross_errors.remove(number)
            || (number < self.next_number && self.tree.remove(number as u32, input));
        found.then_some(()).ok_or(Error::NoSuchSample(number))
    }

    /// Changes the weights, and learns the constant and the noise bound afresh from the samples
    /// held. The tree keeps its shape, so after a large change a new fit answers more quickly.
    pub fn reweigh(&mut self, weights: &[F]) -> Result<(), Error> {
        if self.tree.geometry.metric.is_some() {
            return Err(Error::Conflict("metric", "weights"));
        } else if self.gross_errors.allowed > 0 {
            return Err(Error::Conflict("outliers", "reweigh"));
        }
        let mut tree = self.tree.clone();
        tree.geometry.inputs = settings::weighted(&tree.geometry.inputs, weights)?;
        for (input, &weight) in weights.iter().enumerate() {
            settings::non_negative("weight × input", weight * tree.size_of(input))?;
        }
        tree.refresh(self.start);
        let fresh = Learnt { lipschitz: self.start, gap: F::zero() };
        let none = tree.empty_like();
        self.learnt = self.rule.pair_all(&mut tree, &none, fresh, base::UNWATCHED)?;
        tree.raise_slope(self.learnt.lipschitz);
        self.last_query.invalidate();
        (self.tree, self.input_limit) = (tree, settings::input_limit(weights.iter().copied()));
        Ok(())
    }

    /// For each noise bound, the least constant that the samples held allow. It is infinite where
    /// samples at distance 0 differ by more than that noise explains.
    pub fn least_constants(&self, noise_bounds: &[F]) -> Result<Vec<F>, Error> {
        let mut tree = self.tree.clone();
        let none = self.tree.empty_like();
        let least = |&bound: &F| {
            let bound = settings::non_negative("noise_bounds", bound)?;
            let rule = PairRule { is_fixed: false, allowance: Some(bound + bound) };
            tree.refresh(F::zero());
            let fresh = Learnt { lipschitz: F::zero(), gap: F::zero() };
            let learnt = rule.pair_all(&mut tree, &none, fresh, base::UNWATCHED)?;
            Ok(if learnt.gap > F::zero() { F::infinity() } else { learnt.lipschitz })
        };
        noise_bounds.iter().map(least).collect()
    }

    /// Makes room for this many more samples, so that inserting them allocates nothing.
    pub fn reserve(&mut self, additional: usize) -> Result<(), Error> {
        let samples = self.len().saturating_add(additional);
        check::count("samples", samples, 0, MAX_SAMPLES)?;
        self.gross_errors.reserve(self.tree.layout.columns());
        self.tree.reserve(samples).map_err(|_| Error::Memory(samples))
    }

    /// The first tag of a range of numbers, and how many there are.
    #[inline]
    pub(crate) fn tags_of(&self, numbers: &Range<u64>) -> (u32, u32) {
        let count = numbers.end.min(self.next_number).saturating_sub(numbers.start);
        (numbers.start as u32, count.try_into().unwrap_or(u32::MAX))
    }

    #[inline]
    pub(crate) fn axes(&self) -> &[Input<F>] {
        &self.tree.geometry.inputs
    }

    #[inline]
    pub(crate) fn is_curved(&self) -> bool {
        !self.curvatures.is_empty()
    }

    /// The number of the latest sample that has this tag.
    pub(crate) fn number_of(&self, tag: u32) -> u64 {
        let latest = self.next_number.wrapping_sub(1);
        latest.wrapping_sub((latest as u32).wrapping_sub(tag).into())
    }

    #[inline]
    pub(crate) fn check_input(&self, what: &'static str, input: &[F]) -> Result<(), Error> {
        check::length(what, input.len(), self.inputs())?;
        check::rows_within(what, input, self.inputs(), self.input_limit)?;
        Ok(())
    }

    fn noise_at(&self, input: &[F], row: usize) -> Result<F, Error> {
        let noise = self.noise_fn.as_ref().map_or(F::zero(), |bound| bound(input));
        settings::non_negative("", noise)
            .map_err(|_| Error::NoiseBound { row, value: noise.into() })
    }
}

impl<F: Real> fmt::Debug for Model<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Model")
            .field("samples", &self.len())
            .field("lipschitz", &self.lipschitz())
            .field("noise_bound", &self.noise_bound())
            .finish_non_exhaustive()
    }
}
