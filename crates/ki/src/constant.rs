//! What pairs of samples teach: the constant (Eq. 1 to 3), and the noise that it cannot explain.
//!
//! A sample changes either only if it lies outside the envelope of the others, so the search for its
//! partners prunes as a prediction does. Both are maxima, and so depend on no order.

use alloc::vec::Vec;
use core::ops::Range;

use base::Progress;
use pulp::Simd;

use crate::geometry::Side;
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack};
use crate::real::{greatest, rounding};
use crate::tree::{Block, FAN, Goal, LEAF, Probe, Promise, Rows, Tree};
use crate::{Error, Real, threads};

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
struct Partners<'a, F> {
    rule: Rule<F>,
    outputs: &'a [F],
    noise: F,
    /// The ceiling's side finds partners below the sample, and the floor's those above.
    both_sides: bool,
    learnt: Learnt<F>,
    /// If given, `learnt` stays, and what each partner teaches goes here, by its tag less the first.
    each: Option<(u32, &'a mut [Learnt<F>])>,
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

    /// Negative for the children that may hold a partner on one side.
    #[inline(always)]
    fn promise_on<S: Simd>(
        &self,
        probe: &Probe<'_, F, S>,
        node: &[Lanes<F, FAN>],
        reach: Pack<F, S, FAN>,
        side: Side,
    ) -> Pack<F, S, FAN> {
        let (simd, Learnt { lipschitz, gap }) = (probe.ruler.simd, self.learnt);
        let zero = All(F::zero()).pack(simd);
        let allowances = self.allowances(simd, probe.layout.noise.map(|column| &node[2 * column]));
        // A box that touches the sample may hold one so near that it raises the constant, unless
        // all its samples are repeats of this one.
        let (mut known_gap, mut excused) = (All(gap).pack(simd), allowances);
        if self.rule.is_fixed {
            excused = excused.max(known_gap);
        } else if gap > F::zero() {
            known_gap = zero.if_below(probe.ruler.across_boxes(node, side), zero, known_gap);
        }
        excused = excused * All(F::one() - rounding(F::one()));
        let mut promise = zero;
        for (output, &y) in self.outputs.iter().enumerate() {
            let extreme = &node[probe.layout.extreme(output, side)];
            let differences = (All(y).pack(simd) - extreme) * All(side.signed(F::one()));
            let (slopes, gaps) = self.demands(simd, [differences, allowances, reach]);
            let by_box = (All(lipschitz).pack(simd) - slopes).min(known_gap - gaps);
            let cones = probe.with_cones(All(F::neg_infinity()).pack(simd), node, output, side);
            let by_cones = cones - All(side.signed(y) + rounding(y.abs())) + excused;
            promise = promise.min(by_box.max(by_cones));
        }
        promise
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
        for (&y, others) in self.outputs.iter().zip(&leaf.data[probe.layout.inputs..]) {
            let differences = match side {
                None => (All(y).pack(simd) - others).abs(),
                Some(side) => (All(y).pack(simd) - others) * All(side.signed(F::one())),
            };
            // Most leaves leave the constant alone, and this shows it without dividing.
            let lipschitz = self.learnt.lipschitz * (F::one() - rounding(F::one()));
            let excess = differences - allowances - reach * All(lipschitz);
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
    type Bounds<S: Simd> = Promise<F, S>;

    #[inline(always)]
    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S> {
        let mut reach = probe.ruler.to_boxes(node, Side::Ceiling);
        let mut promise = self.promise_on(probe, node, reach, Side::Ceiling);
        if self.both_sides {
            if probe.ruler.one_sided {
                reach = probe.ruler.to_boxes(node, Side::Floor);
            }
            promise = promise.min(self.promise_on(probe, node, reach, Side::Floor));
        }
        Promise { open: promise, rank: reach }
    }

    #[inline(always)]
    fn promise<S: Simd>(&self, promise: &Self::Bounds<S>) -> Promise<F, S> {
        *promise
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, probe: &Probe<'_, F, S>, leaf: Block<'_, F, LEAF>) {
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

/// Leaves whose samples one thread takes at a time.
const PIECE: usize = 32;
/// Pieces for each thread between two reports of progress.
const PIECES_A_REPORT: usize = 8;

impl<F: Real> Rule<F> {
    /// Adds what one sample teaches when it is paired with each sample of `tree`.
    #[inline]
    pub fn pair(
        self,
        tree: &Tree<F>,
        sample: &Rows<'_, F>,
        both_sides: bool,
        learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let (outputs, noise) = (sample.outputs, sample.noise.first().copied().unwrap_or_default());
        let mut partners = Partners { rule: self, outputs, noise, both_sides, learnt, each: None };
        tree.search(sample.inputs, learnt.lipschitz, &mut partners)?;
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
        tree.search(input, learnt.lipschitz, &mut partners)
    }

    /// Adds what the samples of `new` teach, among themselves and with those of `old`.
    pub fn pair_all(
        self,
        new: &mut Tree<F>,
        old: &Tree<F>,
        learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        // One sample of each leaf brings the constant near its end, and so sharpens the cones.
        let learnt = self.pair_lanes(new, old, 0..1, learnt, progress)?;
        new.steepen(learnt.lipschitz);
        self.pair_lanes(new, old, 1..LEAF, learnt, progress)
    }

    fn pair_lanes(
        self,
        new: &Tree<F>,
        old: &Tree<F>,
        lanes: Range<usize>,
        mut learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        let (leaves, piece) = (new.leaf_count(), PIECE * LEAF / lanes.len());
        let round =
            if leaves <= piece { piece } else { piece * PIECES_A_REPORT * threads::count() };
        for start in (0..leaves).step_by(round) {
            let done = lanes.start as f64 + (lanes.len() * start) as f64 / leaves as f64;
            if progress(done / LEAF as f64).is_break() {
                return Err(Error::Cancelled);
            }
            let found = threads::map((start..leaves.min(start + round)).step_by(piece), |first| {
                let mut leaves = (first..leaves.min(first + piece)).map(|index| new.leaf(index));
                leaves
                    .try_fold(learnt, |learnt, leaf| self.pair_leaf(new, old, leaf, &lanes, learnt))
            });
            for found in found {
                learnt = learnt.join(found?);
            }
        }
        Ok(learnt)
    }

    fn pair_leaf(
        self,
        new: &Tree<F>,
        old: &Tree<F>,
        leaf: Block<'_, F, LEAF>,
        lanes: &Range<usize>,
        mut learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let mut buffer = Vec::new();
        for lane in lanes.start..lanes.end.min(leaf.len) {
            let sample = &new.layout.unpack((leaf, lane), &mut buffer);
            // Within `new`, the higher sample of each pair finds the lower.
            learnt = self.pair(new, sample, false, learnt)?;
            if old.len > 0 {
                learnt = self.pair(old, sample, true, learnt)?;
            }
        }
        Ok(learnt)
    }
}
