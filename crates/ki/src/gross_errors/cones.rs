//! The few lowest upper cones and highest lower cones at a query.

use pulp::Simd;

use crate::index::{
    Block, Context, FANOUT, Found, LEAF, Lowest, Priorities, Selection, Slot, Visitor,
};
use crate::metric::geometry::Side;
use crate::simd::{Lanes, Operand, SimdArray, Splat};
use crate::{Error, Model, Real};

/// The most gross errors that a model can allow for.
pub(crate) const MAX_GROSS_ERRORS: usize = 1000;
/// Lists up to this length take little of the stack.
const SHORT: usize = 16;

/// Cones of one output. A score is `±y + L dᵅ + e`, with `+` for the ceiling and `−` for the floor.
#[derive(Clone, Copy)]
pub(crate) struct Cones<F> {
    pub output: usize,
    pub lipschitz: F,
    pub noise_bound: F,
    pub selection: Selection,
    /// For the ceiling and for the floor, the highest score that is wanted.
    pub limits: [F; 2],
    /// The most samples that are wanted on each side.
    pub count: usize,
}

struct ConeSearch<'a, F> {
    cones: Cones<F>,
    /// The tree's own cones bound only those that are at least as steep.
    uses_slope_bounds: bool,
    lists: [Lowest<'a, F>; 2],
}

impl<F: Real> ConeSearch<'_, F> {
    #[inline(always)]
    fn noise<S: Simd, const N: usize>(
        &self,
        simd: S,
        own: Option<&Lanes<F, N>>,
    ) -> SimdArray<F, S, N> {
        let least = Splat(self.cones.noise_bound).load(simd);
        match own {
            Some(own) => least.max(own),
            None => least,
        }
    }
}

impl<F: Real> Visitor<F> for ConeSearch<'_, F> {
    /// A lower bound on the scores of each side, and the distance to each box.
    type Bounds<S: Simd> = ([SimdArray<F, S, FANOUT>; 2], SimdArray<F, S, FANOUT>);

    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S> {
        let Cones { output, lipschitz, .. } = self.cones;
        let distances = context.distance.to_boxes(node);
        let own_noise = context.layout.noise.map(|column| &node[2 * column]);
        let noise = self.noise(context.distance.simd, own_noise);
        let by_slope = context.slope_bounds(node, output, lipschitz, distances);
        let mut bounds = distances;
        for side in Side::BOTH {
            let at = side as usize;
            let extreme = &node[context.layout.extreme_row(output, side)];
            let by_box = side.add(distances[at] * Splat(lipschitz), extreme);
            bounds[at] =
                if self.uses_slope_bounds { by_box.max(by_slope[at]) } else { by_box } + noise;
        }
        (bounds, distances[0] + distances[1])
    }

    #[inline(always)]
    fn prioritise<S: Simd>(&self, (bounds, distances): &Self::Bounds<S>) -> Priorities<F, S> {
        let open = self.lists[0].open(bounds[0]).min(self.lists[1].open(bounds[1]));
        Priorities::in_order_of(*distances, open)
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, context: &Context<'_, F, S>, leaf: Block<'_, F, LEAF>, slot: Slot) {
        let Cones { output, lipschitz, selection, .. } = self.cones;
        let own_noise = context.layout.noise.map(|column| &leaf.data[column]);
        let noise = self.noise(context.distance.simd, own_noise);
        let mut distances = context.distance.to_samples(leaf.data, Side::Ceiling);
        for side in Side::BOTH {
            if side == Side::Floor && context.distance.one_sided {
                distances = context.distance.any_to_samples(leaf.data, side);
            }
            let outputs = &leaf.data[context.layout.inputs + output];
            let scores = side.add(distances * Splat(lipschitz), outputs) + noise;
            self.lists[side as usize]
                .offer(context, (leaf, slot), scores, |tag| selection.has(tag));
        }
    }
}

impl<F: Real> Model<F> {
    /// Calls `work` with the lowest cones of the ceiling, and those of the floor.
    pub(crate) fn with_cones<R>(
        &self,
        query: &[F],
        cones: Cones<F>,
        work: impl FnOnce(&[Lowest<'_, F>; 2]) -> R,
    ) -> Result<R, Error> {
        match cones.count {
            ..=SHORT => self.with_cones_in::<SHORT, R>(query, cones, work),
            _ => self.with_cones_in::<{ MAX_GROSS_ERRORS + 1 }, R>(query, cones, work),
        }
    }

    #[inline(never)]
    fn with_cones_in<const SPACE: usize, R>(
        &self,
        query: &[F],
        cones: Cones<F>,
        work: impl FnOnce(&[Lowest<'_, F>; 2]) -> R,
    ) -> Result<R, Error> {
        let [upper, lower] = &mut [[Found::default(); SPACE]; 2];
        let lists = [(upper, cones.limits[0]), (lower, cones.limits[1])].map(|(space, limit)| {
            Lowest::new(&mut space[..cones.count], limit, self.next_number as u32)
        });
        let uses_slope_bounds = cones.lipschitz >= self.tree.slope;
        let mut search = ConeSearch { cones, uses_slope_bounds, lists };
        self.tree.search(query, None, &mut search)?;
        Ok(work(&search.lists))
    }
}
