//! A learner that keeps only the latest samples.

use alloc::vec::Vec;
use core::ops::Deref;

use super::slots::Slots;
use crate::constant::Learnt;
use crate::{Error, Model, Prediction, Real, Settings};

/// A model of a fixed number of the latest samples, for a function that changes. It always equals a
/// fit to those samples, so its constant falls when the samples that set it leave. A step allocates
/// nothing, and takes time in proportion to the window.
///
/// It dereferences to its [`Model`], for `predict` and the other methods that only read.
#[derive(Clone, Debug)]
pub struct Window<F: Real = f64> {
    pub(super) model: Model<F>,
    pub(super) slots: Slots<F>,
    /// For each slot, the maxima over the pairs of its sample with later ones. Later samples leave
    /// later, so an entry stays valid until its own sample leaves. Sample `n` is in slot
    /// `n % length`.
    pub(super) pair_maxima: Vec<Learnt<F>>,
    /// Scratch space: what the pair of the new sample with each older one requires, oldest first.
    new_pairs: Vec<Learnt<F>>,
}

impl<F: Real> Settings<F> {
    /// A learner that keeps the last `length` samples.
    pub fn window(&self, length: usize) -> Result<Window<F>, Error> {
        let mut model = self.build()?;
        let slots = Slots::new("window", length, &mut model)?;
        let pair_maxima = alloc::vec![model.learnt; length];
        Ok(Window { model, slots, new_pairs: pair_maxima.clone(), pair_maxima })
    }
}

impl<F: Real> Window<F> {
    /// The samples in the window, and what was learnt from them.
    pub fn model(&self) -> &Model<F> {
        &self.model
    }

    /// The same as [`Model::predict_into`]: a window has to pair each sample with all the others.
    pub fn predict_next(
        &mut self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        self.model.predict_into(query, predictions)
    }

    /// Before `count` insertions, counts as seen those that would leave no trace, and returns their number.
    pub(super) fn skip_ahead(&mut self, count: usize) -> usize {
        let length = self.pair_maxima.len();
        // What is set aside as a gross error depends on the samples that came before.
        if !self.model.is_empty() || self.model.gross_errors.allowed > 0 {
            return 0;
        }
        let skipped = count.saturating_sub(length);
        self.model.next_number += skipped as u64;
        skipped
    }

    /// Learns one sample, and forgets the oldest if the window is full.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<(), Error> {
        let model = &mut self.model;
        let length = self.pair_maxima.len();
        let noise = model.check_sample(input, outputs)?;
        let initial = Learnt { lipschitz: model.start, gap: F::zero() };
        let count = model.len();
        let first = model.next_number - model.len() as u64;
        let new_pairs = &mut self.new_pairs[..count];
        let expired = usize::from(count == length);
        new_pairs.fill(initial);
        if model.gross_errors.allowed == 0 {
            let sample = (input, outputs, noise);
            model.rule.pair_each(&model.tree, sample, first as u32, initial, new_pairs)?;
        }
        new_pairs[expired..].iter().try_for_each(|maxima| maxima.checked().map(drop))?;

        let slot_of = |number: u64| (number % length as u64) as usize;
        let slot = slot_of(model.next_number);
        let oldest = slot_of(first);
        let (wrapped, older) = self.pair_maxima.split_at_mut(oldest);
        older
            .iter_mut()
            .chain(wrapped)
            .zip(&*new_pairs)
            .for_each(|(maxima, new)| *maxima = maxima.join(*new));
        if expired > 0 {
            model.remove(first, self.slots.input(slot))?;
        }
        self.pair_maxima[slot] = initial;
        // `tree.slope` stays at `L_start`, so it is never above the constant, even when that falls.
        model.learnt = self.pair_maxima.iter().fold(initial, |all, maxima| all.join(*maxima));
        self.slots.set(slot, model.store(input, outputs, noise), input);
        Ok(())
    }
}

impl<F: Real> Deref for Window<F> {
    type Target = Model<F>;

    fn deref(&self) -> &Model<F> {
        &self.model
    }
}
