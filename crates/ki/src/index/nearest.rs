//! The samples that are nearest to a query, or lowest on a paraboloid around it.

use alloc::vec::Vec;

use pulp::Simd;

use super::{Block, Context, FANOUT, Found, LEAF, Lowest, Priorities, Rows, Slot, Tree, Visitor};
use crate::metric::geometry::Input;
use crate::real::rounding_margin;
use crate::simd::{Lanes, Operand, SimdArray, Splat};
use crate::{Axis, Real};

/// One input's part of a score: `(square · δ − slope) · δ`, where `δ` is the sample less the query,
/// the short way round a periodic input. With no slopes the score is a squared distance.
#[derive(Clone, Copy, Default)]
pub(crate) struct Term<F> {
    pub square: F,
    pub slope: F,
}

/// The samples that a search may return.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    /// The first tag to leave out, and how many.
    pub left_out: (u32, u32),
    /// Only tags that leave the second number when they are divided by the first.
    pub class: (u32, u32),
}

impl Selection {
    pub const ALL: Self = Self { left_out: (0, 0), class: (1, 0) };

    #[inline(always)]
    pub fn has(&self, tag: u32) -> bool {
        tag.wrapping_sub(self.left_out.0) >= self.left_out.1
            && (self.class.0 == 1 || tag % self.class.0 == self.class.1)
    }
}

struct NearestSearch<'a, 'b, F> {
    terms: &'a [Term<F>],
    selection: Selection,
    lowest: &'a mut Lowest<'b, F>,
}

impl<F: Real> Input<F> {
    /// A stored value less a query, the short way round.
    #[inline(always)]
    pub fn offset(&self, stored: F, query: F) -> f64 {
        let offset = stored.into() - self.wrap(query).into();
        match self.axis {
            Axis::Periodic(period) if offset.abs() > 0.5 * period.into() => {
                offset - period.into().copysign(offset)
            }
            _ => offset,
        }
    }
}

impl<F: Real> Term<F> {
    /// A lower bound on the term between two offsets.
    #[inline(always)]
    fn least_between<S: Simd>(
        self,
        low: SimdArray<F, S, FANOUT>,
        high: SimdArray<F, S, FANOUT>,
    ) -> SimdArray<F, S, FANOUT> {
        if self.slope == F::zero() {
            let nearest = high.min(low.max(Splat(F::zero())));
            return nearest * Splat(self.square) * nearest;
        }
        let lowest = high.min(low.max(Splat(self.slope / (self.square + self.square))));
        let [square, linear] = [lowest * Splat(self.square) * lowest, lowest * Splat(self.slope)];
        let margin = (square + linear.abs()) * Splat(rounding_margin(F::nearest(4.0)));
        square - linear - margin
    }
}

impl<F: Real> Visitor<F> for NearestSearch<'_, '_, F> {
    type Bounds<S: Simd> = SimdArray<F, S, FANOUT>;

    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S> {
        let distance = &context.distance;
        let mut total = Splat(F::zero()).load(distance.simd);
        let along = distance.inputs.iter().zip(distance.query).zip(self.terms);
        for (((input, &x), term), [low, high]) in along.zip(node.as_chunks().0) {
            let x = Splat(input.wrap(x));
            let [low, high] = [low.load(distance.simd) - x, high.load(distance.simd) - x];
            let mut least = term.least_between(low, high);
            if let Axis::Periodic(period) = input.axis {
                for shift in [Splat(period), Splat(-period)] {
                    least = least.min(term.least_between(low + shift, high + shift));
                }
            }
            total = total + least;
        }
        total
    }

    #[inline(always)]
    fn prioritise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Priorities<F, S> {
        Priorities::in_order_of(*bounds, self.lowest.open(*bounds))
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, context: &Context<'_, F, S>, leaf: Block<'_, F, LEAF>, slot: Slot) {
        let distance = &context.distance;
        let mut scores = Splat(F::zero()).load(distance.simd);
        let along = distance.inputs.iter().zip(distance.query).zip(self.terms);
        for (((input, &x), term), column) in along.zip(leaf.data) {
            let mut offset = column.load(distance.simd) - Splat(input.wrap(x));
            if let Axis::Periodic(period) = input.axis {
                let half = period * F::nearest(0.5);
                offset = offset.if_below(Splat(-half), offset + Splat(period), offset);
                offset = offset.if_below(Splat(half), offset, offset - Splat(period));
            }
            scores = scores + (offset * Splat(term.square) - Splat(term.slope)) * offset;
        }
        let selection = self.selection;
        self.lowest.offer(context, (leaf, slot), scores, |tag| selection.has(tag));
    }
}

impl<F: Real> Tree<F> {
    /// Fills a list with the selected samples whose sums of `terms`, one for each input, are lowest.
    pub fn nearest(
        &self,
        query: &[F],
        terms: &[Term<F>],
        selection: Selection,
        lowest: &mut Lowest<'_, F>,
    ) {
        // Only a user's metric can fail, and this search never calls it.
        let _ = self.search(query, None, &mut NearestSearch { terms, selection, lowest });
    }

    /// One column of a sample that was found.
    #[inline(always)]
    pub fn value_of(&self, sample: &Found<F>, column: usize) -> F {
        self.leaf(sample.leaf as usize).data[column].0[sample.lane as usize]
    }

    /// Copies a sample that was found into `buffer`.
    pub fn unpack<'a>(&self, sample: &Found<F>, buffer: &'a mut Vec<F>) -> Rows<'a, F> {
        self.layout.unpack((self.leaf(sample.leaf as usize), sample.lane as usize), buffer)
    }

    pub fn tag_of(&self, sample: &Found<F>) -> u32 {
        self.leaf(sample.leaf as usize).tags[sample.lane as usize]
    }
}
