//! A learner that keeps the samples that tighten its envelope most.

use alloc::vec::Vec;
use core::ops::Deref;

use super::slots::Slots;
use crate::{Error, Model, Prediction, Real, Settings};

/// The most stale utilities that one insertion recomputes while it looks for the lowest.
const MAX_RECOMPUTED: usize = 8;

/// After each so many samples, those that are over twice as old get new numbers.
const RENEWAL: u64 = 1 << 30;

/// A model of at most so many samples. Its steps allocate nothing, but for one in a billion.
///
/// A sample's *utility* is the half-width that the envelope would have at its input without it.
/// When the model is full, a new sample replaces the one of lowest utility, or is dropped if its
/// own is no higher. Utilities are recomputed a few at a time, so the lowest is found
/// approximately. Every sample updates the constant, even one that is dropped, and the constant
/// never falls. With a true constant and noise bound, the envelope holds whichever samples are
/// kept.
///
/// It dereferences to its [`Model`], for `predict` and the other methods that only read.
#[derive(Clone, Debug)]
pub struct Budgeted<F: Real = f64> {
    pub(super) model: Model<F>,
    pub(super) slots: Slots<F>,
    /// The utility of each slot's sample, when it was last computed.
    pub(super) utilities: Vec<F>,
    /// The first slot of lowest utility.
    lowest: usize,
    /// The slot whose utility was last recomputed in round-robin order.
    pub(super) cursor: usize,
    scratch: Vec<Prediction<F>>,
}

fn width<F: Real>(predictions: &[Prediction<F>]) -> F {
    predictions.iter().fold(F::zero(), |width, at| width.max(at.half_width()))
}

impl<F: Real> Settings<F> {
    /// A learner that keeps at most `budget` samples: those that tighten its envelope most.
    pub fn budgeted(&self, budget: usize) -> Result<Budgeted<F>, Error> {
        let mut model = self.build()?;
        let slots = Slots::new("budget", budget, &mut model)?;
        let scratch = alloc::vec![Prediction::default(); model.outputs()];
        Ok(Budgeted {
            model,
            slots,
            utilities: alloc::vec![F::zero(); budget],
            lowest: 0,
            cursor: 0,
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
        if self.model.next_number.is_multiple_of(RENEWAL) {
            self.renumber_old_samples();
        }
        let lipschitz = self.model.lipschitz();
        let count = self.model.len();
        match self.model.last_query.get(input) {
            Some(predictions) => self.scratch.copy_from_slice(predictions),
            None => self.model.predict_next(input, &mut self.scratch)?,
        }
        let noise = self.model.learn_from(input, outputs)?;
        if self.model.lipschitz() > lipschitz {
            self.model.predict_into(input, &mut self.scratch)?;
        }
        let utility = width(&self.scratch);
        let slot = match count == self.utilities.len() {
            false => count,
            true if !self.beats_lowest(utility)? => {
                self.model.next_number += 1;
                return Ok(());
            }
            true => {
                self.model.remove(self.slots.number(self.lowest), self.slots.input(self.lowest))?;
                self.lowest
            }
        };
        let neighbours = self.model.witnesses(0..0, input)?;
        self.slots.set(slot, self.model.store(input, outputs, noise), input);
        self.utilities[slot] = utility;
        // The samples that set the envelope at the new input lose the most utility.
        for number in neighbours.into_iter().flat_map(<[u64; 2]>::from) {
            self.slots.slot_of(number).map_or(Ok(()), |slot| self.recompute(slot))?;
        }
        self.cursor = (self.cursor + 1) % self.model.len();
        self.recompute(self.cursor)?;
        self.find_lowest();
        Ok(())
    }

    /// The index tells samples apart by the low 32 bits of their numbers, so very old ones get new numbers.
    #[cold]
    fn renumber_old_samples(&mut self) {
        let now = self.model.next_number;
        let Some(limit) = now.checked_sub(2 * RENEWAL) else { return };
        let mut old = self.model.numbers();
        old.retain(|&number| number < limit);
        let renumbered =
            |number: u64| old.binary_search(&number).map_or(number, |at| now + at as u64);
        let number_of = |tag: u32| now - u64::from((now as u32).wrapping_sub(tag));
        self.model.tree.retag(|tag| renumbered(number_of(tag)) as u32);
        let numbers = self.slots.numbers.iter_mut().chain(&mut self.model.gross_errors.numbers);
        numbers.for_each(|number| *number = renumbered(*number));
        self.model.next_number += old.len() as u64;
        self.model.last_query.invalidate();
    }

    /// Whether `utility` exceeds the lowest one held. A stored utility may be stale, so the lowest
    /// is recomputed before its sample is given up.
    fn beats_lowest(&mut self, utility: F) -> Result<bool, Error> {
        for _ in 0..MAX_RECOMPUTED {
            let slot = self.lowest;
            let stored = self.utilities[self.lowest];
            if utility <= stored {
                return Ok(false);
            }
            self.recompute(slot)?;
            if self.utilities[slot] <= stored {
                return Ok(true);
            }
            self.find_lowest();
        }
        Ok(utility > self.utilities[self.lowest])
    }

    fn recompute(&mut self, slot: usize) -> Result<(), Error> {
        let number = self.slots.number(slot);
        self.model.predict_without(
            number..number + 1,
            self.slots.input(slot),
            &mut self.scratch,
        )?;
        self.utilities[slot] = width(&self.scratch);
        Ok(())
    }

    pub(super) fn find_lowest(&mut self) {
        let utilities = &self.utilities[..self.model.len()];
        self.lowest = (1..utilities.len()).fold(0, |lowest, slot| {
            if utilities[slot] < utilities[lowest] { slot } else { lowest }
        });
    }
}

impl<F: Real> Deref for Budgeted<F> {
    type Target = Model<F>;

    fn deref(&self) -> &Model<F> {
        &self.model
    }
}
