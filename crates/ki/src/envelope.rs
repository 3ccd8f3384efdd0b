//! The floor, the ceiling and the value at one query (Def. 2.1).

use core::ops::Range;

use pulp::Simd;

use crate::geometry::Side;
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack};
use crate::real::{flush_safe, greatest, least};
use crate::tree::{Block, FAN, Goal, LEAF, Probe, Promise, Slot, rank_by};
use crate::{Error, Model, Real};

/// The inference about one output at one input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Prediction<F = f64> {
    /// The least value that the samples, the constant, the noise bound and the prior bounds allow.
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

/// The lowest cone on each side of `G` outputs at once. The floor's is negated.
#[derive(Clone)]
struct Lowest<F, const G: usize, const TRACES: bool = false> {
    outputs: [usize; G],
    lipschitz: F,
    /// The least noise bound in force, where each sample has its own.
    noise_bound: F,
    /// The first tag to leave out, and how many.
    left_out: (u32, u32),
    best: [[F; 2]; G],
    /// If it `TRACES`, the tag of the sample behind each side's best.
    tags: [u32; 2],
}

impl<F: Real, const G: usize, const TRACES: bool> Lowest<F, G, TRACES> {
    #[inline]
    fn new(model: &Model<F>, left_out: &Range<u64>, outputs: [usize; G]) -> Self {
        let count = left_out.end.min(model.next_number).saturating_sub(left_out.start);
        let left_out = (left_out.start as u32, count.try_into().unwrap_or(u32::MAX));
        let (lipschitz, noise_bound) = (model.lipschitz(), model.noise_bound());
        Self {
            outputs,
            lipschitz,
            noise_bound,
            left_out,
            best: [[F::infinity(); 2]; G],
            tags: [0; 2],
        }
    }

    /// The clamp changes nothing, but tells the compiler which output a model's only one is.
    #[inline(always)]
    fn output<S>(&self, probe: &Probe<'_, F, S>, at: usize) -> usize {
        self.outputs[at].min(probe.layout.outputs - 1)
    }

    #[inline(always)]
    fn with_noise<S: Simd, const N: usize>(
        &self,
        simd: S,
        cones: Pack<F, S, N>,
        own: Option<&Lanes<F, N>>,
    ) -> Pack<F, S, N> {
        match own {
            Some(own) => cones + own.pack(simd).max(All(self.noise_bound)),
            None => cones,
        }
    }

    /// `L dᵅ` to each sample of a leaf, and ∞ to those left out.
    #[inline(always)]
    fn rise<S: Simd>(&self, leaf: Block<'_, F, LEAF>, reach: Pack<F, S, LEAF>) -> Pack<F, S, LEAF> {
        let rise = reach * All(self.lipschitz);
        if self.left_out.1 == 0 { rise } else { rise + &exclusions(leaf.tags, self.left_out) }
    }

    #[inline(always)]
    fn lower<S: Simd>(
        &mut self,
        probe: &Probe<'_, F, S>,
        leaf: Block<'_, F, LEAF>,
        rise: Pack<F, S, LEAF>,
        side: Side,
    ) {
        let noise = probe.layout.noise.map(|column| &leaf.data[column]);
        for at in 0..G {
            let cones = side.add(rise, &leaf.data[probe.layout.inputs + self.output(probe, at)]);
            let cones = self.with_noise(probe.ruler.simd, cones, noise);
            let lowest = cones.least();
            if TRACES && lowest < self.best[at][side as usize] {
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

impl<F: Real, const G: usize, const TRACES: bool> Goal<F> for Lowest<F, G, TRACES> {
    const IS_COMMON: bool = G == 1 && !TRACES;

    /// On each side of each output, and the reach on both sides together.
    type Bounds<S: Simd> = ([[Pack<F, S, FAN>; 2]; G], Pack<F, S, FAN>);

    #[inline(always)]
    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S> {
        let (reach, noise) =
            (probe.ruler.to_boxes(node), probe.layout.noise.map(|column| &node[2 * column]));
        let mut bounds = [reach; G];
        for (at, bounds) in bounds.iter_mut().enumerate() {
            let output = self.output(probe, at);
            let tilted = probe.tilted(node, output, self.lipschitz, reach);
            for side in Side::BOTH {
                let at = side as usize;
                let by_box = side.add(
                    reach[at] * All(self.lipschitz),
                    &node[probe.layout.extreme(output, side)],
                );
                bounds[at] = self.with_noise(probe.ruler.simd, by_box.max(tilted[at]), noise);
            }
        }
        (bounds, reach[0] + reach[1])
    }

    #[inline(always)]
    fn first_ranks<S: Simd>(&self, (_, reach): &Self::Bounds<S>) -> Option<Pack<F, S, FAN>> {
        (self.best[0][0] == F::infinity()).then_some(rank_by(*reach))
    }

    #[inline(always)]
    fn promise<S: Simd>(&self, (bounds, _): &Self::Bounds<S>) -> Promise<F, S> {
        let mut promise = bounds[0][0] - All(flush_safe(self.best[0][0]));
        for at in 1..2 * G {
            promise =
                promise.min(bounds[at / 2][at % 2] - All(flush_safe(self.best[at / 2][at % 2])));
        }
        // The child that could gain the most comes first.
        Promise { open: promise, rank: promise.max(All(F::min_value())) }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, probe: &Probe<'_, F, S>, leaf: Block<'_, F, LEAF>, _: Slot) {
        let mut rise = self.rise(leaf, probe.ruler.to_samples(leaf.data, Side::Ceiling));
        self.lower(probe, leaf, rise, Side::Ceiling);
        if probe.ruler.one_sided {
            rise = self.rise(leaf, probe.ruler.any_to_samples(leaf.data, Side::Floor));
        }
        self.lower(probe, leaf, rise, Side::Floor);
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
        let mut lowest = Lowest::<F, 1, true>::new(self, &left_out, [0]);
        self.tree.search(query, None, &mut lowest)?;
        let age = |tag: u32| u64::from((self.next_number as u32).wrapping_sub(tag));
        let [ceiling, floor] = lowest.tags.map(|tag| self.next_number.wrapping_sub(age(tag)));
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
        let mut lowest = Lowest::<F, G>::new(self, left_out, outputs);
        let noise = if self.noise_fn.is_some() { F::zero() } else { lowest.noise_bound };
        let conclude = |query: &[F], lowest: &Lowest<F, G>, row: &mut [Prediction<F>]| {
            for ([ceiling, floor], output) in lowest.best.into_iter().zip(outputs) {
                row[output] = settle(
                    F::zero() - floor - noise,
                    ceiling + noise,
                    self.prior.at(query, output)?,
                );
            }
            Ok(())
        };
        if queries.len() == self.inputs() {
            self.tree.search(queries, None, &mut lowest)?;
            return conclude(queries, &lowest, predictions);
        }
        let mut goals = alloc::vec![lowest; queries.len() / self.inputs()];
        self.tree.search_all(queries, None, &mut goals)?;
        let rows =
            queries.chunks_exact(self.inputs()).zip(predictions.chunks_exact_mut(self.outputs()));
        rows.zip(&goals).try_for_each(|((query, row), lowest)| conclude(query, lowest, row))
    }
}

/// Mends a crossing that rounding left, applies the prior bounds, and takes the midpoint.
#[inline]
fn settle<F: Real>(floor: F, ceiling: F, (low, high): (F, F)) -> Prediction<F> {
    let middle = |a: F, b: F| (a + b) * F::nearest(0.5);
    let clamp = |value: F| least(greatest(value, low), high);
    if ceiling == F::infinity() {
        return Prediction { floor: low, value: clamp(F::zero()), ceiling: high };
    }
    let mean = middle(floor, ceiling);
    let (floor, ceiling) = (clamp(least(floor, mean)), clamp(greatest(ceiling, mean)));
    Prediction { floor, value: middle(floor, ceiling), ceiling }
}
