//! Learning from pairs of samples: the constant (Eq. 1 to 3), and the noise that it cannot explain.
//!
//! A sample changes either only if it lies outside the envelope of the others, so the search for
//! such pairs prunes as a prediction does. Both are maxima over pairs, so no order affects them.

mod batch;
mod collinear;

use pulp::Simd;

use crate::index::{Block, Context, FANOUT, LEAF, Priorities, Rows, Slot, Tree, Visitor, rank_by};
use crate::metric::geometry::Side;
use crate::real::{flush_safe, greatest, rounding_margin};
use crate::simd::{Lanes, Operand, SimdArray, Splat};
use crate::{Error, Real};

/// The least constant and noise that are consistent with some pairs of samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Learnt<F> {
    pub lipschitz: F,
    /// The largest difference of outputs, past the pair's allowance, that no constant (or, if it is
    /// fixed, that this constant) explains. The noise bound in force is at least half of it.
    pub gap: F,
}

/// How a pair of samples constrains the constant and the noise bound.
#[derive(Clone, Copy)]
pub(crate) struct PairRule<F> {
    /// The constant never changes, so a pair that contradicts it raises the noise bound.
    pub is_fixed: bool,
    /// The difference of outputs that is put down to noise: `λ`. With `None` it is the sum of the
    /// two samples' own noise bounds.
    pub allowance: Option<F>,
}

/// The search for the samples that, paired with a given one, raise the constant or the noise bound.
pub(crate) struct PairSearch<'a, F> {
    pub rule: PairRule<F>,
    pub outputs: &'a [F],
    pub noise: F,
    /// Whether to look for samples with higher outputs too. Lower ones are always looked for.
    pub both_sides: bool,
    pub learnt: Learnt<F>,
    /// If given, `learnt` is left alone, and each pair's result is joined into this slice instead,
    /// at the other sample's tag minus the given first tag.
    pub per_pair: Option<(u32, &'a mut [Learnt<F>])>,
}

impl<F: Real> PairSearch<'_, F> {
    #[inline(always)]
    fn allowances<S: Simd, const N: usize>(
        &self,
        simd: S,
        own: Option<&Lanes<F, N>>,
    ) -> SimdArray<F, S, N> {
        match (self.rule.allowance, own) {
            (None, Some(own)) => own.load(simd) + Splat(self.noise),
            (allowance, _) => Splat(allowance.unwrap_or_default()).load(simd),
        }
    }

    /// For each pair, the constant that it requires, and the difference of outputs that only noise
    /// can explain. Either is at most 0 where the pair does not constrain it.
    #[inline(always)]
    fn requirements<S: Simd, const N: usize>(
        &self,
        simd: S,
        [differences, allowances, distances]: [SimdArray<F, S, N>; 3],
    ) -> (SimdArray<F, S, N>, SimdArray<F, S, N>) {
        let zero = Splat(F::zero()).load(simd);
        let (slopes, gaps) = if self.rule.is_fixed {
            (zero, differences - distances * Splat(self.learnt.lipschitz))
        } else {
            let slopes = zero.if_below(distances, (differences - allowances) / distances, zero);
            (slopes, zero.if_below(distances, zero, differences))
        };
        (slopes, allowances.if_below(gaps, gaps, zero))
    }

    /// Pairs the sample with each one in a leaf, on one side or, with `None`, on both at once.
    #[inline(always)]
    fn scan_pairs<S: Simd>(
        &mut self,
        context: &Context<'_, F, S>,
        leaf: Block<'_, F, LEAF>,
        side: Option<Side>,
    ) {
        let simd = context.distance.simd;
        let distances = context.distance.to_samples(leaf.data, side.unwrap_or(Side::Ceiling));
        let allowances =
            self.allowances(simd, context.layout.noise.map(|column| &leaf.data[column]));
        for (&y, others) in
            self.outputs[..context.layout.outputs].iter().zip(&leaf.data[context.layout.inputs..])
        {
            let differences = match side {
                None => (Splat(y).load(simd) - others).abs(),
                Some(side) => (Splat(y).load(simd) - others) * Splat(side.signed(F::one())),
            };
            // Most leaves do not raise the constant, and this test shows that without dividing.
            let lipschitz = self.learnt.lipschitz * (F::one() - rounding_margin(F::one()));
            let excess = differences - allowances;
            let excess = (distances * Splat(lipschitz)).if_below(excess, excess, Splat(F::zero()));
            if self.rule.is_fixed || excess.greatest() > F::zero() {
                let (slopes, gaps) = self.requirements(simd, [differences, allowances, distances]);
                let Some((first, pair_maxima)) = &mut self.per_pair else {
                    self.learnt = self
                        .learnt
                        .join(Learnt { lipschitz: slopes.greatest(), gap: gaps.greatest() });
                    continue;
                };
                for ((tag, lipschitz), gap) in
                    leaf.tags[..leaf.len].iter().zip(slopes.lanes.0).zip(gaps.lanes.0)
                {
                    let maxima = &mut pair_maxima[tag.wrapping_sub(*first) as usize];
                    *maxima = maxima.join(Learnt { lipschitz, gap });
                }
            }
        }
    }
}

impl<F: Real> Visitor<F> for PairSearch<'_, F> {
    const SPECIALISE: bool = true;

    type Bounds<S: Simd> = Priorities<F, S>;

    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S> {
        let simd = context.distance.simd;
        let Learnt { lipschitz, gap } = self.learnt;
        let zero = Splat(F::zero()).load(simd);
        let distances = context.distance.to_boxes(node);
        let allowances =
            self.allowances(simd, context.layout.noise.map(|column| &node[2 * column]));
        let tolerated = if self.rule.is_fixed { allowances.max(Splat(gap)) } else { allowances };
        let tolerated = tolerated * Splat(F::one() - rounding_margin(F::one()));
        let mut open = zero;
        for (output, &y) in self.outputs[..context.layout.outputs].iter().enumerate() {
            let slope_bounds = context.slope_bounds(node, output, lipschitz, distances);
            for &side in &Side::BOTH[..1 + usize::from(self.both_sides)] {
                // A box at distance 0 may hold a sample near enough to raise the constant. So the
                // known gap may prune it only if all its samples have exactly this sample's input.
                let mut known_gap = Splat(-flush_safe(-gap)).load(simd);
                if !self.rule.is_fixed && gap > F::zero() {
                    known_gap =
                        zero.if_below(context.distance.across_boxes(node, side), zero, known_gap);
                }
                let extreme = &node[context.layout.extreme_row(output, side)];
                let differences = (Splat(y).load(simd) - extreme) * Splat(side.signed(F::one()));
                let (slopes, gaps) =
                    self.requirements(simd, [differences, allowances, distances[side as usize]]);
                let by_box = (Splat(lipschitz).load(simd) - slopes).min(known_gap - gaps);
                let by_slope = slope_bounds[side as usize]
                    - Splat(side.signed(y) + rounding_margin(y.abs()))
                    + tolerated;
                open = open.min(by_box.max(by_slope));
            }
        }
        Priorities { open, rank: rank_by(distances[0]) }
    }

    #[inline(always)]
    fn prioritise<S: Simd>(&self, priorities: &Self::Bounds<S>) -> Priorities<F, S> {
        *priorities
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, context: &Context<'_, F, S>, leaf: Block<'_, F, LEAF>, _: Slot) {
        let sides: &[_] = match (context.distance.one_sided, self.both_sides) {
            (false, _) => &[None],
            (true, false) => &[Some(Side::Ceiling)],
            (true, true) => &[Some(Side::Ceiling), Some(Side::Floor)],
        };
        for &side in sides {
            self.scan_pairs(context, leaf, side);
        }
    }
}

impl<F: Real> Learnt<F> {
    /// Refuses a constant past [`Real::LIMIT`].
    pub fn checked(self) -> Result<Self, Error> {
        let lipschitz = self.lipschitz.into();
        if lipschitz > F::LIMIT { Err(Error::Constant(lipschitz)) } else { Ok(self) }
    }

    /// The maximum of each field.
    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        let lipschitz = greatest(other.lipschitz, self.lipschitz);
        Self { lipschitz, gap: greatest(other.gap, self.gap) }
    }
}

impl<F: Real> PairRule<F> {
    /// Raises `learnt` to cover the pairs of one sample with each sample of `tree`.
    #[inline]
    pub fn pair(
        self,
        tree: &Tree<F>,
        sample: &Rows<'_, F>,
        learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let outputs = sample.outputs;
        let noise = sample.noise.first().copied().unwrap_or_default();
        let mut search =
            PairSearch { rule: self, outputs, noise, both_sides: true, learnt, per_pair: None };
        tree.search(sample.inputs, None, &mut search)?;
        search.learnt.checked()
    }

    /// As [`pair`](Self::pair), but keeps each pair's result apart: that with the sample of tag `t`
    /// is joined into `pair_maxima[t − first_tag]`.
    pub fn pair_each(
        self,
        tree: &Tree<F>,
        (input, outputs, noise): (&[F], &[F], F),
        first_tag: u32,
        learnt: Learnt<F>,
        pair_maxima: &mut [Learnt<F>],
    ) -> Result<(), Error> {
        let mut search = PairSearch {
            rule: self,
            outputs,
            noise,
            both_sides: true,
            learnt,
            per_pair: Some((first_tag, pair_maxima)),
        };
        tree.search(input, None, &mut search)
    }
}
