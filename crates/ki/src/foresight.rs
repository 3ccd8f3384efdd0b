//! One search for each step of a loop that predicts at an input and then learns at it.
//!
//! A sample well inside the envelope changes neither the constant nor the noise bound, so its
//! insertion needs no search of its own.

use alloc::vec::Vec;

use crate::real::{greatest, rounding};
use crate::{Error, Model, Prediction, Real};

/// The last query of [`Model::predict_next`] and its answer, while they still hold. Removing a sample
/// only widens the envelope, and so leaves them good enough.
#[derive(Clone)]
pub(crate) struct Foresight<F> {
    holds: bool,
    query: Vec<F>,
    predictions: Vec<Prediction<F>>,
}

impl<F: Real> Foresight<F> {
    pub fn new(inputs: usize, outputs: usize) -> Self {
        let predictions = alloc::vec![Prediction::default(); outputs];
        Self { holds: false, query: alloc::vec![F::zero(); inputs], predictions }
    }

    /// The predictions at an input, if it is the one foreseen.
    #[inline]
    pub fn about(&self, input: &[F]) -> Option<&[Prediction<F>]> {
        (self.holds && self.query == input).then_some(&self.predictions)
    }

    pub fn forget(&mut self) {
        self.holds = false;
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
        self.foresight.query.copy_from_slice(query);
        self.foresight.predictions.copy_from_slice(predictions);
        self.foresight.holds = true;
        Ok(())
    }

    /// Whether a sample is known to teach nothing.
    #[inline]
    pub(crate) fn is_foreseen(&self, input: &[F], outputs: &[F]) -> bool {
        let (noise, allowance) = (self.noise_bound(), self.rule.allowance.unwrap_or_default());
        let is_inside = |(&y, at): (&F, &Prediction<F>)| {
            let size = y.abs() + self.tree.output_size + noise + allowance;
            let margin = greatest(noise - allowance, F::zero()) + rounding(size);
            at.floor < y - margin && y + margin < at.ceiling
        };
        self.noise_fn.is_none()
            && self
                .foresight
                .about(input)
                .is_some_and(|predictions| outputs.iter().zip(predictions).all(is_inside))
    }
}
