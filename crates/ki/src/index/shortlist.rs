//! A shortcut for many searches from one small region: the few leaves that any of them can reach.

use base::math;
use pulp::Simd;

use super::plane::sum_error;
use super::pool::Pool;
use super::summary::Slot;
use super::{Block, Context, FANOUT, LEAF, Priorities, Tree, Visitor};
use crate::metric::geometry::Input;
use crate::simd::{Lanes, Op, Splat};
use crate::{Axis, Real};

/// Bounding more leaves than this costs as much as a search from the root.
const MAX_LEAVES: usize = 3 * FANOUT;

/// Copies of the summaries of some leaves, packed into nodes from which a search can start.
pub(crate) struct Shortlist<F>(pub(super) Pool<F, FANOUT>);

/// Lists the leaves that a visitor would scan, and stops once there are too many.
struct LeafCollector<G> {
    visitor: G,
    slots: [Slot; MAX_LEAVES],
    count: usize,
}

impl<F: Real, G: Visitor<F>> Visitor<F> for LeafCollector<G> {
    type Bounds<S: Simd> = G::Bounds<S>;

    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S> {
        self.visitor.bound(context, node)
    }

    #[inline(always)]
    fn prioritise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Priorities<F, S> {
        let Priorities { open, rank } = self.visitor.prioritise(bounds);
        Priorities {
            open: if self.count > MAX_LEAVES {
                open.apply(Op::Max, Splat(F::zero()))
            } else {
                open
            },
            rank,
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, _: &Context<'_, F, S>, _: Block<'_, F, LEAF>, slot: Slot) {
        if let Some(place) = self.slots.get_mut(self.count) {
            *place = slot;
        }
        self.count += 1;
    }
}

impl<F: Real> Tree<F> {
    /// A bound on how far rounding can violate the triangle inequality among terms `L dᵅ`, where
    /// one is at most `rise` and the others are small enough for their pair to matter. The error of
    /// a periodic difference is relative to its period.
    pub fn triangle_margin(&self, lipschitz: F, rise: F) -> F {
        let period = |input: &Input<F>| {
            if let Axis::Periodic(period) = input.axis { input.weight * period } else { F::zero() }
        };
        let error = sum_error::<F>(self.layout.inputs);
        let periods = self.geometry.inputs.iter().map(period).fold(F::zero(), F::add);
        let lost = error * periods
            + F::min_positive_value().sqrt() * F::nearest(self.layout.inputs as f64);
        let relative = error + F::nearest(4.0 * math::POW_ERROR);
        relative * (self.output_size + rise) * F::nearest(4.0)
            + lipschitz * F::nearest(4.0 * math::pow(lost.into(), self.geometry.exponent.into()))
    }

    /// The leaves that a visitor would scan from `query`, if they are few.
    pub fn shortlist(&self, query: &[F], visitor: impl Visitor<F>) -> Option<Shortlist<F>> {
        let mut collector = LeafCollector { visitor, slots: [(0, 0); MAX_LEAVES], count: 0 };
        self.search(query, None, &mut collector).ok()?;
        let slots = collector.slots.get(..collector.count)?;
        let mut nodes = Pool::new(self.nodes.width);
        nodes.grow(slots.len().div_ceil(FANOUT));
        for (at, &(node, lane)) in slots.iter().enumerate() {
            let from = self.nodes.block(node);
            let new_lane = nodes.push(at / FANOUT, self.nodes.tag(node, lane) as u32);
            nodes
                .data_mut(at / FANOUT)
                .iter_mut()
                .zip(from.data)
                .for_each(|(to, from)| to.0[new_lane] = from.0[lane]);
        }
        Some(Shortlist(nodes))
    }
}
