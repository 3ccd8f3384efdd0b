//! A learner that keeps the samples that tighten its envelope most.

use alloc::vec::Vec;

use crate::ring::Ring;
use crate::{Error, Model, Prediction, Real, Settings};

/// The most stale worths that are renewed in search of the least.
const MOST_RENEWALS: usize = 8;

/// A model of at most so many samples. Its steps allocate nothing.
///
/// A sample's *worth* is the width that the envelope would have at its input without it. When the
/// model is full, a new sample takes the place of the one of least worth, or is dropped if it is worth
/// less itself. Worths are renewed a few at a time, so the least is found approximately. Every sample
/// teaches the constant before it is dropped, and the constant never falls. With a true constant and
/// noise bound, the envelope holds whichever samples are kept.
#[derive(Clone, Debug)]
pub struct Budgeted<F: Real = f64> {
    model: Model<F>,
    kept: Ring<F>,
    worths: Vec<F>,
    /// The slot of least worth.
    least: usize,
    /// The slot whose worth is renewed next.
    turn: usize,
    scratch: Vec<Prediction<F>>,
}

fn width<F: Real>(predictions: &[Prediction<F>]) -> F {
    predictions.iter().fold(F::zero(), |width, at| width.max(at.half_width()))
}

impl<F: Real> Settings<F> {
    /// A learner that keeps at most `budget` samples: those that tighten its envelope most.
    pub fn budgeted(&self, budget: usize) -> Result<Budgeted<F>, Error> {
        let mut model = self.build()?;
        let kept = Ring::new("budget", budget, &mut model)?;
        let scratch = alloc::vec![Prediction::default(); model.outputs()];
        Ok(Budgeted {
            model,
            kept,
            worths: alloc::vec![F::zero(); budget],
            least: 0,
            turn: 0,
            scratch,
        })
    }
}

impl<F: Real> Budgeted<F> {
    /// The samples kept, and what was learnt from all of them.
    pub fn model(&self) -> &Model<F> {
        &self.model
    }

    /// As [`Model::predict_next`].
    pub fn predict_next(
        &mut self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.model.predict_next(query, predictions)
    }

    /// Learns one sample.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<(), Error> {
        let (lipschitz, count) = (self.model.lipschitz(), self.model.len());
        match self.model.foresight.about(input) {
            Some(predictions) => self.scratch.copy_from_slice(predictions),
            None => self.model.predict_next(input, &mut self.scratch)?,
        }
        let noise = self.model.learn_from(input, outputs)?;
        if self.model.lipschitz() > lipschitz {
            self.model.predict_into(input, &mut self.scratch)?;
        }
        let worth = width(&self.scratch);
        let slot = match count == self.worths.len() {
            false => count,
            true if !self.is_worth_more(worth)? => return Ok(()),
            true => {
                self.model.remove(self.kept.number(self.least), self.kept.input(self.least))?;
                self.least
            }
        };
        let neighbours = self.model.witnesses(0..0, input)?;
        self.kept.set(slot, self.model.store(input, outputs, noise), input);
        self.worths[slot] = worth;
        // The samples that bounded the new one are those that it makes least needed.
        for number in neighbours.into_iter().flat_map(<[u64; 2]>::from) {
            self.kept.slot_of(number).map_or(Ok(()), |slot| self.renew(slot))?;
        }
        self.turn = (self.turn + 1) % self.model.len();
        self.renew(self.turn)?;
        self.find_least();
        Ok(())
    }

    /// Whether a worth beats the least. That may have grown since it was noted.
    fn is_worth_more(&mut self, worth: F) -> Result<bool, Error> {
        for _ in 0..MOST_RENEWALS {
            let (slot, noted) = (self.least, self.worths[self.least]);
            if worth <= noted {
                return Ok(false);
            }
            self.renew(slot)?;
            if self.worths[slot] <= noted {
                return Ok(true);
            }
            self.find_least();
        }
        Ok(worth > self.worths[self.least])
    }

    fn renew(&mut self, slot: usize) -> Result<(), Error> {
        let number = self.kept.number(slot);
        self.model.predict_without(number..number + 1, self.kept.input(slot), &mut self.scratch)?;
        self.worths[slot] = width(&self.scratch);
        Ok(())
    }

    fn find_least(&mut self) {
        let worths = &self.worths[..self.model.len()];
        self.least = (1..worths.len())
            .fold(0, |least, slot| if worths[slot] < worths[least] { slot } else { least });
    }
}
