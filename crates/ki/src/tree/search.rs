//! Branch and bound: the one search behind predictions and the constant.

use core::cell::Cell;
use core::ops::Range;

use pulp::{Simd, WithSimd};

use super::plane::sum_error;
use super::pool::Pool;
use super::{Block, FAN, LEAF, Layout, Nearby, Slot, Tilt, Tree};
use crate::lanes::Lanes;
use crate::pack::{All, Op, Operand, Pack, once};
use crate::real::greatest;
use crate::ruler::Ruler;
use crate::{Error, Norm, Real};

/// What a search looks for.
pub(crate) trait Goal<F: Real> {
    /// Whether searches for it are common enough to be compiled for each small number of inputs.
    const IS_COMMON: bool = false;

    /// What the goal works out about a node's children.
    type Bounds<S: Simd>;

    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S>;

    /// Until a leaf has been scanned, a rank for each child that is quicker to find than its bounds.
    #[inline(always)]
    fn first_ranks<S: Simd>(&self, _: &Self::Bounds<S>) -> Option<Pack<F, S, FAN>> {
        None
    }

    /// Holds the bounds against what has been found so far.
    fn promise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Promise<F, S>;

    fn scan<S: Simd>(&mut self, probe: &Probe<'_, F, S>, leaf: Block<'_, F, LEAF>, slot: Slot);
}

#[derive(Clone, Copy)]
pub(crate) struct Promise<F, S> {
    /// Negative for each child that could still change the result.
    pub open: Pack<F, S, FAN>,
    /// Finite and not 0 for those children. The lowest is opened first.
    pub rank: Pack<F, S, FAN>,
}

/// Distances as ranks. A rank's last bits are replaced by its lane, which would turn 0 into a subnormal
/// number, and a processor may flush those to zero.
#[inline(always)]
pub(crate) fn rank_by<F: Real, S: Simd>(distances: Pack<F, S, FAN>) -> Pack<F, S, FAN> {
    distances.max(All(F::min_positive_value()))
}

/// One query on its way through a tree.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a, F, S> {
    pub(super) nodes: &'a Pool<F, FAN>,
    pub(super) leaves: &'a Pool<F, LEAF>,
    pub layout: Layout,
    pub ruler: Ruler<'a, F, S>,
    /// No distance or weighted input here is greater.
    pub(super) span: F,
    /// Tilts round differently from samples, by this share of their size and this much more.
    pub(super) error: F,
    pub(super) least_margin: F,
}

/// A function for a probe and a goal, with its `D` as the number of inputs if it is compiled for that.
macro_rules! specialised {
    ($probe:expr, $goal:ty, $($function:ident)::+) => {{
        let general = $($function)::+::<0, _>;
        if const { <$goal>::IS_COMMON && S::F64_LANES > 1 } {
            match $probe.simple_inputs() {
                1 => $($function)::+::<1, _>,
                2 => $($function)::+::<2, _>,
                3 => $($function)::+::<3, _>,
                4 => $($function)::+::<4, _>,
                _ => general,
            }
        } else {
            general
        }
    }};
}
pub(super) use specialised;

struct Search<'a, F, G> {
    tree: &'a Tree<F>,
    query: &'a [F],
    nearby: Option<&'a Nearby<F>>,
    goal: &'a mut G,
}

impl<F: Real> Tree<F> {
    /// Searches from `query`, for a goal whose constant is at least the tree's slope. It looks at all the
    /// leaves, or only at those `nearby`.
    #[inline(never)]
    pub fn search(
        &self,
        query: &[F],
        nearby: Option<&Nearby<F>>,
        goal: &mut impl Goal<F>,
    ) -> Result<(), Error> {
        base::simd::dispatch(Search { tree: self, query, nearby, goal })
    }

    /// The nodes at which a search starts, and their level.
    #[inline(always)]
    pub(super) fn roots(&self, nearby: Option<&Nearby<F>>) -> (Range<usize>, usize) {
        match nearby {
            Some(Nearby(nodes)) => (0..nodes.count(), 1),
            None => (self.root..self.root + self.len.min(1), self.height),
        }
    }

    /// A probe from the first of some queries, whose margins suit them all.
    #[inline(always)]
    pub(super) fn probe<'a, S: Simd>(
        &'a self,
        simd: S,
        queries: &'a [F],
        nearby: Option<&'a Nearby<F>>,
        invalid: &'a Cell<Option<F>>,
    ) -> Probe<'a, F, S> {
        let (inputs, mut input_size) = (self.layout.inputs, F::zero());
        for (input, x) in self.geometry.inputs.iter().cycle().zip(queries) {
            input_size = greatest(input_size, input.weight * x.abs());
        }
        let summed = if self.geometry.norm == Norm::Max { 1 } else { inputs };
        // The Euclidean norm loses what underflows when it is squared.
        let (error, underflow) = (sum_error::<F>(inputs), F::min_positive_value().sqrt());
        let span = (self.input_size + input_size) * F::nearest(summed as f64)
            + underflow * F::epsilon().recip();
        Probe {
            nodes: nearby.map_or(&self.nodes, |nearby| &nearby.0),
            leaves: &self.leaves,
            layout: self.layout,
            ruler: Ruler::new(simd, &self.geometry, &queries[..inputs], invalid),
            span,
            error,
            least_margin: error * self.output_size + underflow * (F::one() + span),
        }
    }
}

impl<F: Real, G: Goal<F>> WithSimd for Search<'_, F, G> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (Self { tree, query, nearby, goal }, invalid) = (self, Cell::new(None));
        let (probe, (roots, level)) =
            (tree.probe(simd, query, nearby, &invalid), tree.roots(nearby));
        let descend = specialised!(probe, G, Probe::descend);
        roots.for_each(|root| descend(&probe, goal, root, level));
        probe.ruler.verdict()
    }
}

impl<F: Real, S: Simd> Probe<'_, F, S> {
    /// The number of inputs, or 0 if [`assuming`](Self::assuming) would not hold.
    #[inline(always)]
    pub(super) fn simple_inputs(&self) -> usize {
        let Layout { inputs, outputs, noise, .. } = self.layout;
        if outputs == 1 && noise.is_none() && self.ruler.is_simple() { inputs } else { 0 }
    }

    /// The same probe. Unless `D` is 0, the compiler then knows that it has `D` plain inputs and one
    /// output, and so drops the loops and the other cases.
    #[inline(always)]
    pub(super) fn assuming<const D: usize>(&self) -> Self {
        let layout = Layout { inputs: D, outputs: 1, noise: None, ..self.layout };
        if D == 0 { *self } else { Self { layout, ruler: self.ruler.assuming(D), ..*self } }
    }

    /// Recursion cannot be inlined, so each level turns the vector instructions on again.
    #[inline(never)]
    pub(super) fn descend<const D: usize, G: Goal<F>>(
        &self,
        goal: &mut G,
        index: usize,
        level: usize,
    ) {
        self.ruler.simd.vectorize(once(
            #[inline(always)]
            move || self.visit::<D, G>(goal, index, level),
        ));
    }

    #[inline(always)]
    fn visit<const D: usize, G: Goal<F>>(&self, goal: &mut G, index: usize, level: usize) {
        let (probe, node) = (&self.assuming::<D>(), self.nodes.block(index));
        let (bounds, mut limits) = (goal.bound(probe, node.data), self.limits(node.len));
        let mut promise = match goal.first_ranks(&bounds) {
            Some(rank) => Promise { open: All(-F::one()).pack(self.ruler.simd), rank },
            None => goal.promise(&bounds),
        };
        while let Some(lane) = self.take_first(promise, &mut limits) {
            let child = node.tags[lane] as usize;
            if level == 1 {
                goal.scan(probe, self.leaves.block(child), (index, lane));
            } else {
                self.descend::<D, G>(goal, child, level - 1);
            }
            promise = goal.promise(&bounds);
        }
    }

    /// A child waits while its promise is below its limit: 0 at first, and −∞ once it is done.
    #[inline(always)]
    pub(super) fn limits(&self, children: usize) -> Pack<F, S, FAN> {
        let lanes = Lanes::<F, FAN>::from_fn(|lane| F::nearest(lane as f64));
        let last = All(lanes.0[children - 1]).pack(self.ruler.simd);
        last.if_below(&lanes, All(F::neg_infinity()), All(F::zero()))
    }

    /// The waiting child of the lowest rank, which is then done.
    #[inline(always)]
    pub(super) fn take_first(
        &self,
        Promise { open, rank }: Promise<F, S>,
        limits: &mut Pack<F, S, FAN>,
    ) -> Option<usize> {
        // Each rank ends in its child's lane, so that finding the next child takes no branch.
        let rank = rank.apply(Op::And, All(F::ALL_BUT_INDEX)).apply(Op::Or, &Lanes(F::INDICES));
        let rank = open.if_below(*limits, rank, All(F::infinity()));
        let first = rank.least();
        *limits = All(first).pack(self.ruler.simd).if_below(rank, *limits, All(F::neg_infinity()));
        (first < F::infinity()).then(|| first.index())
    }

    /// For each child, lower bounds on `y + L d` and on `−y + L d` from its [`Tilt`], given the distances
    /// to the boxes on those two sides.
    #[inline(always)]
    pub fn tilted(
        &self,
        node: &[Lanes<F, FAN>],
        output: usize,
        lipschitz: F,
        near: [Pack<F, S, FAN>; 2],
    ) -> [Pack<F, S, FAN>; 2] {
        match self.layout.tilt {
            Tilt::Unseen => [All(F::neg_infinity()).pack(self.ruler.simd); 2],
            Tilt::Cones => self.by_cones(node, output),
            Tilt::Planes => self.by_planes(node, output, lipschitz, near),
        }
    }
}
