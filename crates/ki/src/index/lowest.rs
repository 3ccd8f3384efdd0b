//! The few samples of lowest score, for searches that want more than one.

use pulp::Simd;

use super::{Block, Context, FANOUT, LEAF, Priorities, Slot};
use crate::Real;
use crate::real::rounding_margin;
use crate::simd::{SimdArray, Splat};

/// A sample that a search has found. Its place is valid until the tree changes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found<F> {
    pub score: F,
    /// Its tag less that of the next sample, which rises with its number.
    order: u32,
    pub leaf: u32,
    pub lane: u8,
}

/// The lowest scores under a limit, in rising order. Of equal scores the older sample comes first,
/// so the list does not depend on the shape of the tree.
pub(crate) struct Lowest<'a, F> {
    entries: &'a mut [Found<F>],
    len: usize,
    /// No higher score can enter.
    limit: F,
    next_tag: u32,
}

impl<'a, F: Real> Lowest<'a, F> {
    /// An empty list of as many entries as `space` has, which is at least one.
    pub fn new(space: &'a mut [Found<F>], limit: F, next_tag: u32) -> Self {
        Self { entries: space, len: 0, limit: limit.min(F::max_value()), next_tag }
    }

    pub fn found(&self) -> &[Found<F>] {
        &self.entries[..self.len]
    }

    /// The last score, if the list is full.
    pub fn last_score(&self) -> Option<F> {
        (self.len == self.entries.len()).then_some(self.limit)
    }

    /// Negative for each of these lower bounds under which a score could still enter.
    #[inline(always)]
    pub fn open<S: Simd>(&self, bounds: SimdArray<F, S, FANOUT>) -> SimdArray<F, S, FANOUT> {
        bounds - Splat(self.limit + rounding_margin(self.limit.abs()))
    }

    /// Takes the samples of a leaf that are low enough, and whose tags are `wanted`.
    #[inline(always)]
    pub fn offer<S: Simd>(
        &mut self,
        context: &Context<'_, F, S>,
        (leaf, (node, lane)): (Block<'_, F, LEAF>, Slot),
        scores: SimdArray<F, S, LEAF>,
        wanted: impl Fn(u32) -> bool,
    ) {
        let index = context.nodes.tag(node, lane) as u32;
        let mut lanes = 0u64;
        for (lane, &score) in scores.lanes.0.iter().enumerate() {
            lanes |= u64::from(score <= self.limit) << lane;
        }
        lanes &= (1 << leaf.len) - 1;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let score = scores.lanes.0[lane];
            if score <= self.limit && wanted(leaf.tags[lane]) {
                let order = leaf.tags[lane].wrapping_sub(self.next_tag);
                self.insert(Found { score, order, leaf: index, lane: lane as u8 });
            }
        }
    }

    #[inline(always)]
    fn insert(&mut self, new: Found<F>) {
        let precedes = |other: &Found<F>| {
            new.score < other.score || (new.score == other.score && new.order < other.order)
        };
        if self.len < self.entries.len() {
            self.len += 1;
        } else if !precedes(&self.entries[self.len - 1]) {
            return;
        }
        let mut place = self.len - 1;
        while place > 0 && precedes(&self.entries[place - 1]) {
            self.entries[place] = self.entries[place - 1];
            place -= 1;
        }
        self.entries[place] = new;
        if self.len == self.entries.len() {
            self.limit = self.entries[self.len - 1].score;
        }
    }
}

impl<F: Real, S: Simd> Priorities<F, S> {
    /// The open children in the order of `ranks`, which may be any numbers.
    #[inline(always)]
    pub fn in_order_of(ranks: SimdArray<F, S, FANOUT>, open: SimdArray<F, S, FANOUT>) -> Self {
        let tiny = Splat(F::min_positive_value());
        let rank = ranks.abs().if_below(tiny, tiny, ranks);
        Self { open, rank: rank.max(Splat(F::min_value())).min(Splat(F::max_value())) }
    }
}
