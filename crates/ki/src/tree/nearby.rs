//! A shortcut for many searches from one small region: the few leaves that any of them can reach.

use base::math;
use pulp::Simd;

use super::plane::sum_error;
use super::pool::Pool;
use super::summary::Slot;
use super::{Block, FAN, Goal, LEAF, Probe, Promise, Tree};
use crate::geometry::Input;
use crate::lanes::Lanes;
use crate::pack::{All, Op};
use crate::{Axis, Real};

/// Bounding more leaves than this costs as much as a search from the root.
const MOST_LEAVES: usize = 3 * FAN;

/// The summaries of some leaves, as the children of nodes of their own.
pub(crate) struct Nearby<F>(pub(super) Pool<F, FAN>);

/// Lists the leaves that a goal would scan, until there are too many.
struct Listing<G> {
    goal: G,
    slots: [Slot; MOST_LEAVES],
    count: usize,
}

impl<F: Real, G: Goal<F>> Goal<F> for Listing<G> {
    type Bounds<S: Simd> = G::Bounds<S>;

    #[inline(always)]
    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S> {
        self.goal.bound(probe, node)
    }

    #[inline(always)]
    fn promise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Promise<F, S> {
        let Promise { open, rank } = self.goal.promise(bounds);
        Promise {
            open: if self.count > MOST_LEAVES { open.apply(Op::Max, All(F::zero())) } else { open },
            rank,
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, _: &Probe<'_, F, S>, _: Block<'_, F, LEAF>, slot: Slot) {
        if let Some(place) = self.slots.get_mut(self.count) {
            *place = slot;
        }
        self.count += 1;
    }
}

impl<F: Real> Tree<F> {
    /// How far rounding can break the triangle inequality for rises `L dᵅ` that could make two samples
    /// partners, with one more of at most `rise`. A periodic gap is off by a share of its period.
    pub fn rounding_of_rises(&self, lipschitz: F, rise: F) -> F {
        let period = |input: &Input<F>| {
            if let Axis::Periodic(period) = input.axis { input.weight * period } else { F::zero() }
        };
        let (error, periods) = (
            sum_error::<F>(self.layout.inputs),
            self.geometry.inputs.iter().map(period).fold(F::zero(), F::add),
        );
        let lost = error * periods
            + F::min_positive_value().sqrt() * F::nearest(self.layout.inputs as f64);
        let relative = error + F::nearest(4.0 * math::POW_ERROR);
        relative * (self.output_size + rise) * F::nearest(4.0)
            + lipschitz * F::nearest(4.0 * math::pow(lost.into(), self.geometry.exponent.into()))
    }

    /// The leaves that are open to a goal from `query`, if they are few.
    pub fn nearby(&self, query: &[F], goal: impl Goal<F>) -> Option<Nearby<F>> {
        let mut listing = Listing { goal, slots: [(0, 0); MOST_LEAVES], count: 0 };
        self.search(query, None, &mut listing).ok()?;
        let (slots, mut nodes) = (listing.slots.get(..listing.count)?, Pool::new(self.nodes.width));
        nodes.grow(slots.len().div_ceil(FAN));
        for (at, &(node, lane)) in slots.iter().enumerate() {
            let (from, new_lane) =
                (self.nodes.block(node), nodes.push(at / FAN, self.nodes.tag(node, lane) as u32));
            nodes
                .data_mut(at / FAN)
                .iter_mut()
                .zip(from.data)
                .for_each(|(to, from)| to.0[new_lane] = from.0[lane]);
        }
        Some(Nearby(nodes))
    }
}
