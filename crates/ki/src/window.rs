//! A learner that keeps only the latest samples.

use alloc::vec::Vec;

use crate::constant::Learnt;
use crate::ring::Ring;
use crate::{Error, Model, Real, Settings};

/// A model of the last so many samples, for a function that changes. It is always the model that a
/// fit to those samples gives, so its constant falls when the samples behind it leave. A step
/// allocates nothing, and takes time in proportion to the window.
#[derive(Clone, Debug)]
pub struct Window<F: Real = f64> {
    model: Model<F>,
    kept: Ring<F>,
    /// What each sample teaches with the later ones, which all outlast it.
    lessons: Vec<Learnt<F>>,
    /// What the newest sample teaches with each, oldest first.
    news: Vec<Learnt<F>>,
}

impl<F: Real> Settings<F> {
    /// A learner that keeps the last `length` samples.
    pub fn window(&self, length: usize) -> Result<Window<F>, Error> {
        let mut model = self.build()?;
        let (kept, lessons) =
            (Ring::new("window", length, &mut model)?, alloc::vec![model.learnt; length]);
        Ok(Window { model, kept, news: lessons.clone(), lessons })
    }
}

impl<F: Real> Window<F> {
    /// The samples in the window, and what they teach.
    pub fn model(&self) -> &Model<F> {
        &self.model
    }

    /// Learns one sample, and forgets the oldest if the window is full.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<(), Error> {
        let (model, length) = (&mut self.model, self.lessons.len());
        let (noise, none) = (
            model.check_sample(input, outputs)?,
            Learnt { lipschitz: model.start, gap: F::zero() },
        );
        let (count, first) = (model.len(), model.next_number - model.len() as u64);
        let (news, expired) = (&mut self.news[..count], usize::from(count == length));
        news.fill(none);
        model.rule.pair_each(&model.tree, (input, outputs, noise), first as u32, none, news)?;
        news[expired..].iter().try_for_each(|lesson| lesson.checked().map(drop))?;

        let slot_of = |number: u64| (number % length as u64) as usize;
        let (slot, oldest) = (slot_of(model.next_number), slot_of(first));
        let (wrapped, older) = self.lessons.split_at_mut(oldest);
        older
            .iter_mut()
            .chain(wrapped)
            .zip(&*news)
            .for_each(|(lesson, new)| *lesson = lesson.join(*new));
        if expired > 0 {
            model.remove(first, self.kept.input(slot))?;
        }
        self.lessons[slot] = none;
        // The tree's cones keep the starting slope, which the constant never falls below.
        model.learnt = self.lessons.iter().fold(none, |all, lesson| all.join(*lesson));
        self.kept.set(slot, model.store(input, outputs, noise), input);
        Ok(())
    }
}
