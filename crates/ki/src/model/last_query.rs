//! One search for each step of a loop that predicts at an input and then learns at it.
//!
//! A sample well inside the envelope changes neither the constant nor the noise bound, so its
//! insertion needs no search of its own.

use alloc::vec::Vec;

use crate::real::{greatest, rounding_margin};
use crate::{Error, Model, Prediction, Real};

/// The last query of [`Model::predict_next`], and its result. Any insertion invalidates it. A
/// removal need not: it only widens the envelope, so a sample inside the cached one is still
/// inside.
#[derive(Clone)]
pub(crate) struct LastQuery<F> {
    is_valid: bool,
    query: Vec<F>,
    predictions: Vec<Prediction<F>>,
}

impl<F: Real> LastQuery<F> {
    pub fn new(inputs: usize, outputs: usize) -> Self {
        let predictions = alloc::vec![Prediction::default(); outputs];
        Self { is_valid: false, query: alloc::vec![F::zero(); inputs], predictions }
    }

    /// The cached predictions, if they are valid and for this input.
    #[inline]
    pub fn get(&self, input: &[F]) -> Option<&[Prediction<F>]> {
        (self.is_valid && self.query == input).then_some(&self.predictions)
    }

    pub fn invalidate(&mut self) {
        self.is_valid = false;
    }
}

impl<F: Real> Model<F> {
    /// As [`predict_into`](Self::predict_into), where the next sample is likely to have this input.
    /// Its [`insert`](Self::insert) is then about twice as quick, with the same result.
    pub fn predict_next(
        &mut self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.predict_into(query, predictions)?;
        self.last_query.query.copy_from_slice(query);
        self.last_query.predictions.copy_from_slice(predictions);
        self.last_query.is_valid = true;
        Ok(())
    }

    /// Whether the cached envelope proves that a sample changes neither the constant nor the noise
    /// bound.
    #[inline]
    pub(crate) fn is_inside_cached_envelope(&self, input: &[F], outputs: &[F]) -> bool {
        let noise = self.noise_bound();
        let allowance = self.rule.allowance.unwrap_or_default();
        let is_inside = |(&y, at): (&F, &Prediction<F>)| {
            let size = y.abs() + self.tree.output_size + noise + allowance;
            let margin = greatest(noise - allowance, F::zero()) + rounding_margin(size);
            at.floor < y - margin && y + margin < at.ceiling
        };
        self.noise_fn.is_none()
            && self
                .last_query
                .get(input)
                .is_some_and(|predictions| outputs.iter().zip(predictions).all(is_inside))
    }
}
