//! The floor, the ceiling and the value at one query (Def. 2.1).

use core::ops::Range;

use pulp::Simd;

use crate::index::{Block, Context, FANOUT, LEAF, Priorities, Slot, Visitor, rank_by};
use crate::metric::geometry::Side;
use crate::real::{flush_safe, greatest, least};
use crate::simd::{Lanes, Operand, SimdArray, Splat};
use crate::{Error, Model, Real};

/// The inference about one output at one input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Prediction<F = f64> {
    /// The least value that the samples and the settings allow.
    pub floor: F,
    /// Midway between floor and ceiling: `f̂`. With no samples it is 0, moved into the prior bounds.
    pub value: F,
    /// The greatest value that they allow.
    pub ceiling: F,
}

impl<F: Real> Prediction<F> {
    /// Half the distance from floor to ceiling: `v̂`.
    pub fn half_width(&self) -> F {
        (self.ceiling - self.floor) * F::nearest(0.5)
    }
}

/// The search for the least `y + L dᵅ` (the ceiling) and the least `−y + L dᵅ` (minus the floor),
/// for `G` outputs at once.
#[derive(Clone)]
struct EnvelopeSearch<F, const G: usize, const TRACK_TAGS: bool = false> {
    outputs: [usize; G],
    lipschitz: F,
    /// The least noise bound in force, where each sample has its own.
    noise_bound: F,
    /// The first tag to leave out, and how many.
    left_out: (u32, u32),
    best: [[F; 2]; G],
    /// With `TRACK_TAGS`, the tag of the sample that gave each side's `best`.
    tags: [u32; 2],
}

impl<F: Real, const G: usize, const TRACK_TAGS: bool> EnvelopeSearch<F, G, TRACK_TAGS> {
    #[inline]
    fn new(model: &Model<F>, left_out: &Range<u64>, outputs: [usize; G]) -> Self {
        let left_out = model.tags_of(left_out);
        let lipschitz = model.lipschitz();
        let noise_bound = model.noise_bound();
        Self {
            outputs,
            lipschitz,
            noise_bound,
            left_out,
            best: [[F::infinity(); 2]; G],
            tags: [0; 2],
        }
    }

    /// The index of an output. The `min` never changes it, but lets the compiler fold it to 0 in a
    /// search that is specialised for one output.
    #[inline(always)]
    fn output<S>(&self, context: &Context<'_, F, S>, at: usize) -> usize {
        self.outputs[at].min(context.layout.outputs - 1)
    }

    #[inline(always)]
    fn with_noise<S: Simd, const N: usize>(
        &self,
        simd: S,
        cones: SimdArray<F, S, N>,
        own: Option<&Lanes<F, N>>,
    ) -> SimdArray<F, S, N> {
        match own {
            Some(own) => cones + own.load(simd).max(Splat(self.noise_bound)),
            None => cones,
        }
    }

    /// `L dᵅ` to each sample of a leaf, and ∞ to those left out.
    #[inline(always)]
    fn rise<S: Simd>(
        &self,
        leaf: Block<'_, F, LEAF>,
        distances: SimdArray<F, S, LEAF>,
    ) -> SimdArray<F, S, LEAF> {
        let rise = distances * Splat(self.lipschitz);
        if self.left_out.1 == 0 { rise } else { rise + &exclusions(leaf.tags, self.left_out) }
    }

    /// Updates `best` on one side with the samples of a leaf.
    #[inline(always)]
    fn update_best<S: Simd>(
        &mut self,
        context: &Context<'_, F, S>,
        leaf: Block<'_, F, LEAF>,
        rise: SimdArray<F, S, LEAF>,
        side: Side,
    ) {
        let noise = context.layout.noise.map(|column| &leaf.data[column]);
        for at in 0..G {
            let cones =
                side.add(rise, &leaf.data[context.layout.inputs + self.output(context, at)]);
            let cones = self.with_noise(context.distance.simd, cones, noise);
            let lowest = cones.least();
            if TRACK_TAGS && lowest < self.best[at][side as usize] {
                let lane = cones.lanes.0.iter().position(|&cone| cone == lowest);
                self.tags[side as usize] = leaf.tags[lane.unwrap_or(0)];
            }
            self.best[at][side as usize] = least(self.best[at][side as usize], lowest);
        }
    }
}

/// ∞ for the tags in a range, given by its first and its length, and 0 for the others.
#[inline(never)]
fn exclusions<F: Real>(tags: &[u32; LEAF], (first, count): (u32, u32)) -> Lanes<F, LEAF> {
    Lanes(tags.map(|tag| if tag.wrapping_sub(first) < count { F::infinity() } else { F::zero() }))
}

impl<F: Real, const G: usize, const TRACK_TAGS: bool> Visitor<F>
    for EnvelopeSearch<F, G, TRACK_TAGS>
{
    const SPECIALISE: bool = G == 1 && !TRACK_TAGS;

    /// Lower bounds for each output and side, and the sum of the two sides' distances to the boxes.
    type Bounds<S: Simd> = ([[SimdArray<F, S, FANOUT>; 2]; G], SimdArray<F, S, FANOUT>);

    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S> {
        let distances = context.distance.to_boxes(node);
        let noise = context.layout.noise.map(|column| &node[2 * column]);
        let mut bounds = [distances; G];
        for (at, bounds) in bounds.iter_mut().enumerate() {
            let output = self.output(context, at);
            let slope_bounds = context.slope_bounds(node, output, self.lipschitz, distances);
            for side in Side::BOTH {
                let at = side as usize;
                let by_box = side.add(
                    distances[at] * Splat(self.lipschitz),
                    &node[context.layout.extreme_row(output, side)],
                );
                bounds[at] =
                    self.with_noise(context.distance.simd, by_box.max(slope_bounds[at]), noise);
            }
        }
        (bounds, distances[0] + distances[1])
    }

    #[inline(always)]
    fn first_ranks<S: Simd>(
        &self,
        (_, distances): &Self::Bounds<S>,
    ) -> Option<SimdArray<F, S, FANOUT>> {
        (self.best[0][0] == F::infinity()).then_some(rank_by(*distances))
    }

    #[inline(always)]
    fn prioritise<S: Simd>(&self, (bounds, _): &Self::Bounds<S>) -> Priorities<F, S> {
        let mut priorities = bounds[0][0] - Splat(flush_safe(self.best[0][0]));
        for at in 1..2 * G {
            priorities = priorities
                .min(bounds[at / 2][at % 2] - Splat(flush_safe(self.best[at / 2][at % 2])));
        }
        // The child whose bound is furthest below the best so far comes first.
        Priorities { open: priorities, rank: priorities.max(Splat(F::min_value())) }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, context: &Context<'_, F, S>, leaf: Block<'_, F, LEAF>, _: Slot) {
        let mut rise = self.rise(leaf, context.distance.to_samples(leaf.data, Side::Ceiling));
        self.update_best(context, leaf, rise, Side::Ceiling);
        if context.distance.one_sided {
            rise = self.rise(leaf, context.distance.any_to_samples(leaf.data, Side::Floor));
        }
        self.update_best(context, leaf, rise, Side::Floor);
    }
}

impl<F: Real> Model<F> {
    /// Predicts every output at one or more queries that have been checked. One query allocates nothing.
    #[inline]
    pub(crate) fn infer(
        &self,
        queries: &[F],
        left_out: Range<u64>,
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        if self.is_curved() || self.gross_errors.unidentified() > 0 {
            return self.infer_with_more_knowledge(queries, left_out, predictions);
        }
        self.infer_from_cones(queries, left_out, predictions)
    }

    #[inline(never)]
    fn infer_with_more_knowledge(
        &self,
        queries: &[F],
        left_out: Range<u64>,
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        let has_errors = self.gross_errors.unidentified() > 0;
        if !has_errors {
            self.infer_from_cones(queries, left_out.clone(), predictions)?;
        }
        for (query, row) in
            queries.chunks(self.inputs()).zip(predictions.chunks_mut(self.outputs()))
        {
            if has_errors {
                self.infer_despite_errors(query, &left_out, row)?;
            }
            if self.is_curved() {
                self.narrow_by_curvature(query, &left_out, row);
            }
        }
        Ok(())
    }

    #[inline]
    fn infer_from_cones(
        &self,
        queries: &[F],
        left_out: Range<u64>,
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        (0..self.outputs()).step_by(4).try_for_each(|first| match self.outputs() - first {
            1 => self.infer_group::<1>(queries, &left_out, first, predictions),
            2 => self.infer_group::<2>(queries, &left_out, first, predictions),
            3 => self.infer_group::<3>(queries, &left_out, first, predictions),
            _ => self.infer_group::<4>(queries, &left_out, first, predictions),
        })
    }

    pub(crate) fn find_witnesses(
        &self,
        query: &[F],
        left_out: Range<u64>,
    ) -> Result<Option<(u64, u64)>, Error> {
        let mut lowest = EnvelopeSearch::<F, 1, true>::new(self, &left_out, [0]);
        self.tree.search(query, None, &mut lowest)?;
        let [ceiling, floor] = lowest.tags.map(|tag| self.number_of(tag));
        Ok((lowest.best[0][0] < F::infinity()).then_some((floor, ceiling)))
    }

    /// Predicts `G` outputs, from the `first`.
    #[inline]
    fn infer_group<const G: usize>(
        &self,
        queries: &[F],
        left_out: &Range<u64>,
        first: usize,
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        let outputs = core::array::from_fn(|at| first + at);
        let mut lowest = EnvelopeSearch::<F, G>::new(self, left_out, outputs);
        let noise = if self.noise_fn.is_some() { F::zero() } else { lowest.noise_bound };
        let finish = |query: &[F], lowest: &EnvelopeSearch<F, G>, row: &mut [Prediction<F>]| {
            for ([ceiling, floor], output) in lowest.best.into_iter().zip(outputs) {
                row[output] = finish_prediction(
                    F::zero() - floor - noise,
                    ceiling + noise,
                    self.prior.at(query, output)?,
                );
            }
            Ok(())
        };
        if queries.len() == self.inputs() {
            self.tree.search(queries, None, &mut lowest)?;
            return finish(queries, &lowest, predictions);
        }
        let mut visitors = alloc::vec![lowest; queries.len() / self.inputs()];
        self.tree.search_batch(queries, None, &mut visitors)?;
        let rows =
            queries.chunks_exact(self.inputs()).zip(predictions.chunks_exact_mut(self.outputs()));
        rows.zip(&visitors).try_for_each(|((query, row), lowest)| finish(query, lowest, row))
    }
}

/// Uncrosses a floor and ceiling that rounding has crossed, applies the prior bounds, and takes the
/// midpoint.
#[inline]
pub(crate) fn finish_prediction<F: Real>(
    floor: F,
    ceiling: F,
    (low, high): (F, F),
) -> Prediction<F> {
    let middle = |a: F, b: F| (a + b) * F::nearest(0.5);
    let clamp = |value: F| least(greatest(value, low), high);
    if ceiling == F::infinity() {
        return Prediction { floor: low, value: clamp(F::zero()), ceiling: high };
    }
    let mean = middle(floor, ceiling);
    let (floor, ceiling) = (clamp(least(floor, mean)), clamp(greatest(ceiling, mean)));
    Prediction { floor, value: middle(floor, ceiling), ceiling }
}
