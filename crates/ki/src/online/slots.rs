//! The bookkeeping that lets a learner of bounded size remove its samples.

use alloc::vec::Vec;

use base::check;

use crate::{Error, Model, Real};

/// The most samples of a budget or a window.
const MAX_SLOTS: usize = 10_000_000;

/// A fixed number of slots, each with the number and input by which a sample can be removed.
#[derive(Clone, Debug)]
pub(crate) struct Slots<F> {
    pub numbers: Vec<u64>,
    inputs: Vec<F>,
    dimension: usize,
}

impl<F: Real> Slots<F> {
    /// Empty slots. It also reserves room for as many samples in the model.
    pub fn new(name: &'static str, slots: usize, model: &mut Model<F>) -> Result<Self, Error> {
        check::count(name, slots, 1, MAX_SLOTS)?;
        if slots <= model.gross_errors.allowed {
            return Err(Error::Needs(name, "room for more samples than there may be outliers"));
        }
        model.reserve(slots)?;
        let dimension = model.inputs();
        Ok(Self {
            numbers: alloc::vec![u64::MAX; slots],
            inputs: alloc::vec![F::zero(); slots * dimension],
            dimension,
        })
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn number(&self, slot: usize) -> u64 {
        self.numbers[slot]
    }

    pub fn input(&self, slot: usize) -> &[F] {
        &self.inputs[slot * self.dimension..][..self.dimension]
    }

    pub fn slot_of(&self, number: u64) -> Option<usize> {
        self.numbers.iter().position(|&other| other == number)
    }

    pub fn set(&mut self, slot: usize, number: u64, input: &[F]) {
        self.numbers[slot] = number;
        self.inputs[slot * self.dimension..][..self.dimension].copy_from_slice(input);
    }
}
