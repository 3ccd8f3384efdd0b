//! What pairs of samples teach: the constant (Eq. 1 to 3), and the noise that it cannot explain.
//!
//! A sample changes either only if it lies outside the envelope of the others, so the search for its
//! partners prunes as a prediction does. Both are maxima, and so depend on no order.

use pulp::Simd;

use crate::geometry::Side;
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack};
use crate::real::{flush_safe, greatest, rounding};
use crate::tree::{Block, FAN, Goal, LEAF, Probe, Promise, Rows, Slot, Tree, rank_by};
use crate::{Error, Real};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Learnt<F> {
    pub lipschitz: F,
    /// The largest difference of outputs, past the pair's allowance, that no constant (or, if it is
    /// fixed, that this constant) explains. The noise bound in force is at least half of it.
    pub gap: F,
}

/// How pairs are judged.
#[derive(Clone, Copy)]
pub(crate) struct Rule<F> {
    pub is_fixed: bool,
    /// The difference of outputs that is put down to noise: `λ`. With `None` it is the sum of the
    /// two samples' own noise bounds.
    pub allowance: Option<F>,
}

/// The search for one sample's partners.
pub(crate) struct Partners<'a, F> {
    pub rule: Rule<F>,
    pub outputs: &'a [F],
    pub noise: F,
    /// The ceiling's side finds partners below the sample, and the floor's those above.
    pub both_sides: bool,
    pub learnt: Learnt<F>,
    /// If given, `learnt` stays, and what each partner teaches goes here, by its tag less the first.
    pub each: Option<(u32, &'a mut [Learnt<F>])>,
}

impl<F: Real> Partners<'_, F> {
    #[inline(always)]
    fn allowances<S: Simd, const N: usize>(
        &self,
        simd: S,
        own: Option<&Lanes<F, N>>,
    ) -> Pack<F, S, N> {
        match (self.rule.allowance, own) {
            (None, Some(own)) => own.pack(simd) + All(self.noise),
            (allowance, _) => All(allowance.unwrap_or_default()).pack(simd),
        }
    }

    /// The constant that each difference of outputs needs at its reach, and the part of it that only
    /// noise can explain. Either is at most 0 where the pair has no say in it.
    #[inline(always)]
    fn demands<S: Simd, const N: usize>(
        &self,
        simd: S,
        [differences, allowances, reach]: [Pack<F, S, N>; 3],
    ) -> (Pack<F, S, N>, Pack<F, S, N>) {
        let zero = All(F::zero()).pack(simd);
        let (slopes, gaps) = if self.rule.is_fixed {
            (zero, differences - reach * All(self.learnt.lipschitz))
        } else {
            let slopes = zero.if_below(reach, (differences - allowances) / reach, zero);
            (slopes, zero.if_below(reach, zero, differences))
        };
        (slopes, allowances.if_below(gaps, gaps, zero))
    }

    /// Pairs the sample with a leaf's, on one side or on both at once.
    #[inline(always)]
    fn judge<S: Simd>(
        &mut self,
        probe: &Probe<'_, F, S>,
        leaf: Block<'_, F, LEAF>,
        side: Option<Side>,
    ) {
        let simd = probe.ruler.simd;
        let reach = probe.ruler.to_samples(leaf.data, side.unwrap_or(Side::Ceiling));
        let allowances = self.allowances(simd, probe.layout.noise.map(|column| &leaf.data[column]));
        for (&y, others) in
            self.outputs[..probe.layout.outputs].iter().zip(&leaf.data[probe.layout.inputs..])
        {
            let differences = match side {
                None => (All(y).pack(simd) - others).abs(),
                Some(side) => (All(y).pack(simd) - others) * All(side.signed(F::one())),
            };
            // Most leaves leave the constant alone, and this shows it without dividing.
            let lipschitz = self.learnt.lipschitz * (F::one() - rounding(F::one()));
            let excess = differences - allowances;
            let excess = (reach * All(lipschitz)).if_below(excess, excess, All(F::zero()));
            if self.rule.is_fixed || excess.greatest() > F::zero() {
                let (slopes, gaps) = self.demands(simd, [differences, allowances, reach]);
                let Some((first, lessons)) = &mut self.each else {
                    self.learnt = self
                        .learnt
                        .join(Learnt { lipschitz: slopes.greatest(), gap: gaps.greatest() });
                    continue;
                };
                for ((tag, lipschitz), gap) in
                    leaf.tags[..leaf.len].iter().zip(slopes.lanes.0).zip(gaps.lanes.0)
                {
                    let lesson = &mut lessons[tag.wrapping_sub(*first) as usize];
                    *lesson = lesson.join(Learnt { lipschitz, gap });
                }
            }
        }
    }
}

impl<F: Real> Goal<F> for Partners<'_, F> {
    const IS_COMMON: bool = true;

    type Bounds<S: Simd> = Promise<F, S>;

    #[inline(always)]
    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S> {
        let (simd, Learnt { lipschitz, gap }) = (probe.ruler.simd, self.learnt);
        let (zero, reach) = (All(F::zero()).pack(simd), probe.ruler.to_boxes(node));
        let allowances = self.allowances(simd, probe.layout.noise.map(|column| &node[2 * column]));
        let excused = if self.rule.is_fixed { allowances.max(All(gap)) } else { allowances };
        let (excused, mut open) = (excused * All(F::one() - rounding(F::one())), zero);
        for (output, &y) in self.outputs[..probe.layout.outputs].iter().enumerate() {
            let tilted = probe.tilted(node, output, lipschitz, reach);
            for &side in &Side::BOTH[..1 + usize::from(self.both_sides)] {
                // A box that touches the sample may hold one so near that it raises the constant, unless
                // all its samples are repeats of this one.
                let mut known_gap = All(-flush_safe(-gap)).pack(simd);
                if !self.rule.is_fixed && gap > F::zero() {
                    known_gap =
                        zero.if_below(probe.ruler.across_boxes(node, side), zero, known_gap);
                }
                let extreme = &node[probe.layout.extreme(output, side)];
                let differences = (All(y).pack(simd) - extreme) * All(side.signed(F::one()));
                let (slopes, gaps) =
                    self.demands(simd, [differences, allowances, reach[side as usize]]);
                let by_box = (All(lipschitz).pack(simd) - slopes).min(known_gap - gaps);
                let by_tilt =
                    tilted[side as usize] - All(side.signed(y) + rounding(y.abs())) + excused;
                open = open.min(by_box.max(by_tilt));
            }
        }
        Promise { open, rank: rank_by(reach[0]) }
    }

    #[inline(always)]
    fn promise<S: Simd>(&self, promise: &Self::Bounds<S>) -> Promise<F, S> {
        *promise
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, probe: &Probe<'_, F, S>, leaf: Block<'_, F, LEAF>, _: Slot) {
        let sides: &[_] = match (probe.ruler.one_sided, self.both_sides) {
            (false, _) => &[None],
            (true, false) => &[Some(Side::Ceiling)],
            (true, true) => &[Some(Side::Ceiling), Some(Side::Floor)],
        };
        for &side in sides {
            self.judge(probe, leaf, side);
        }
    }
}

impl<F: Real> Learnt<F> {
    pub fn checked(self) -> Result<Self, Error> {
        let lipschitz = self.lipschitz.into();
        if lipschitz > F::LIMIT { Err(Error::Constant(lipschitz)) } else { Ok(self) }
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        let lipschitz = greatest(other.lipschitz, self.lipschitz);
        Self { lipschitz, gap: greatest(other.gap, self.gap) }
    }
}

impl<F: Real> Rule<F> {
    /// Adds what one sample teaches when it is paired with each sample of `tree`.
    #[inline]
    pub fn pair(
        self,
        tree: &Tree<F>,
        sample: &Rows<'_, F>,
        learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let (outputs, noise) = (sample.outputs, sample.noise.first().copied().unwrap_or_default());
        let mut partners =
            Partners { rule: self, outputs, noise, both_sides: true, learnt, each: None };
        tree.search(sample.inputs, None, &mut partners)?;
        partners.learnt.checked()
    }

    /// Adds to each of `lessons` what one sample teaches with one sample of `tree`, counted from
    /// `first_tag`.
    pub fn pair_each(
        self,
        tree: &Tree<F>,
        (input, outputs, noise): (&[F], &[F], F),
        first_tag: u32,
        learnt: Learnt<F>,
        lessons: &mut [Learnt<F>],
    ) -> Result<(), Error> {
        let mut partners = Partners {
            rule: self,
            outputs,
            noise,
            both_sides: true,
            learnt,
            each: Some((first_tag, lessons)),
        };
        tree.search(input, None, &mut partners)
    }
}
