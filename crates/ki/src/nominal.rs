//! A known model of the function, of which only the remainder is learnt.

use alloc::vec::Vec;

use base::check;

use crate::{Error, Learner, Prediction, Real};

/// A learner of what a nominal model leaves over. Its settings describe that remainder, which is
/// often far flatter than the function, and the envelope narrows in proportion.
///
/// ```
/// // A spring of nominal stiffness 50, whose true force has a slope within 2 of that.
/// let remainder = ki::Settings::new(1).slopes(&[2.0]).build()?;
/// let mut spring = ki::WithNominal::new(remainder, |x: &[f64], _output| 50.0 * x[0]);
/// spring.insert(&[1.0], &[51.0])?;
/// let at = spring.predict(&[1.5])?;
/// assert_eq!((at.floor, at.ceiling), (75.0, 77.0));
/// # Ok::<(), ki::Error>(())
/// ```
#[derive(Clone)]
pub struct WithNominal<N, F: Real = f64> {
    remainder: Learner<F>,
    nominal: N,
    scratch: Vec<F>,
}

impl<F: Real> Prediction<F> {
    /// The inference about a function that is higher by this much.
    pub fn shifted(self, by: F) -> Self {
        Self { floor: self.floor + by, value: self.value + by, ceiling: self.ceiling + by }
    }
}

impl<F: Real> Learner<F> {
    /// Says that this value was subtracted from an output, so that what rounding leaves in the remainder is
    /// not taken for a contradiction. [`WithNominal`] does so itself.
    pub fn note_subtracted(&mut self, nominal: F) {
        let model = self.model_mut();
        model.subtracted = model.subtracted.max(nominal.abs()).min(F::at_most(F::LIMIT));
    }
}

impl<F: Real, N: Fn(&[F], usize) -> F> WithNominal<N, F> {
    /// `nominal` takes an input and the index of an output.
    pub fn new(remainder: impl Into<Learner<F>>, nominal: N) -> Self {
        let remainder = remainder.into();
        Self { scratch: alloc::vec![F::zero(); remainder.outputs()], remainder, nominal }
    }

    /// The learner of the remainder.
    pub fn remainder(&self) -> &Learner<F> {
        &self.remainder
    }

    /// Learns one sample of the whole function.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<(), Error> {
        self.remainder.check_sample(input, outputs)?;
        for (output, &y) in outputs.iter().enumerate() {
            let nominal = self.nominal_at(input, output)?;
            self.remainder.note_subtracted(nominal);
            self.scratch[output] = y - nominal;
        }
        self.remainder.insert(input, &self.scratch)
    }

    /// Predicts the only output of the whole function.
    pub fn predict(&self, query: &[F]) -> Result<Prediction<F>, Error> {
        Ok(self.remainder.predict(query)?.shifted(self.nominal_at(query, 0)?))
    }

    /// Predicts each output of the whole function.
    pub fn predict_into(
        &self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.remainder.predict_into(query, predictions)?;
        for (output, at) in predictions.iter_mut().enumerate() {
            *at = at.shifted(self.nominal_at(query, output)?);
        }
        Ok(())
    }

    fn nominal_at(&self, input: &[F], output: usize) -> Result<F, Error> {
        let value = (self.nominal)(input, output);
        check::rows_within("the nominal model", &[value], 1, F::LIMIT)?;
        Ok(value)
    }
}
