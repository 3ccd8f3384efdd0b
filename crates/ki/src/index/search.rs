//! Branch and bound: the one search behind predictions and the constant.

use core::cell::Cell;
use core::ops::Range;

use pulp::{Simd, WithSimd};

use super::plane::sum_error;
use super::pool::Pool;
use super::{Block, FANOUT, LEAF, Layout, Shortlist, SlopeBound, Slot, Tree};
use crate::metric::distance::QueryDistance;
use crate::real::greatest;
use crate::simd::{Lanes, Op, Operand, SimdArray, Splat, once};
use crate::{Error, Norm, Real};

/// What a search computes: it bounds the children of each node, and scans the leaves not pruned.
pub(crate) trait Visitor<F: Real> {
    /// Whether to compile the search separately for each small number of inputs.
    const SPECIALISE: bool = false;

    /// Bounds on a node's children. They are computed once for each visit to the node.
    type Bounds<S: Simd>;

    fn bound<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        node: &[Lanes<F, FANOUT>],
    ) -> Self::Bounds<S>;

    /// Before the first leaf is scanned nothing can be pruned, and this may give cheaper ranks for
    /// the children. Afterwards it must give `None`.
    #[inline(always)]
    fn first_ranks<S: Simd>(&self, _: &Self::Bounds<S>) -> Option<SimdArray<F, S, FANOUT>> {
        None
    }

    /// Compares the bounds with the best result so far.
    fn prioritise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Priorities<F, S>;

    fn scan<S: Simd>(&mut self, context: &Context<'_, F, S>, leaf: Block<'_, F, LEAF>, slot: Slot);
}

/// Which children of a node remain to be searched, and in what order.
#[derive(Clone, Copy)]
pub(crate) struct Priorities<F, S> {
    /// Negative for each child that could still change the result.
    pub open: SimdArray<F, S, FANOUT>,
    /// The open child of lowest rank is searched first. Its rank must be finite and not 0.
    pub rank: SimdArray<F, S, FANOUT>,
}

/// Distances as ranks. A rank's last bits are replaced by its lane, which would turn 0 into a subnormal
/// number, and a processor may flush those to zero.
#[inline(always)]
pub(crate) fn rank_by<F: Real, S: Simd>(
    distances: SimdArray<F, S, FANOUT>,
) -> SimdArray<F, S, FANOUT> {
    distances.max(Splat(F::min_positive_value()))
}

/// What stays the same during the search from one query.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a, F, S> {
    pub(super) nodes: &'a Pool<F, FANOUT>,
    pub(super) leaves: &'a Pool<F, LEAF>,
    pub layout: Layout,
    pub distance: QueryDistance<'a, F, S>,
    /// An upper bound on every distance and weighted input in the search.
    pub(super) span: F,
    /// Cones and planes round differently from samples. Their margin is `error` times their
    /// magnitude, plus `least_margin`.
    pub(super) error: F,
    pub(super) least_margin: F,
}

/// Picks the instance of a function whose `D` is the number of inputs, or 0 for the general case.
macro_rules! specialised {
    ($context:expr, $visitor:ty, $($function:ident)::+) => {{
        let general = $($function)::+::<0, _>;
        if const { <$visitor>::SPECIALISE && S::F64_LANES > 1 } {
            match $context.simple_inputs() {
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
    shortlist: Option<&'a Shortlist<F>>,
    visitor: &'a mut G,
}

impl<F: Real> Tree<F> {
    /// Searches from `query`, over all leaves or only those of a shortlist. The visitor's constant
    /// must be at least the tree's slope.
    #[inline(never)]
    pub fn search(
        &self,
        query: &[F],
        shortlist: Option<&Shortlist<F>>,
        visitor: &mut impl Visitor<F>,
    ) -> Result<(), Error> {
        base::simd::dispatch(Search { tree: self, query, shortlist, visitor })
    }

    /// The nodes at which a search starts, and their level.
    #[inline(always)]
    pub(super) fn roots(&self, shortlist: Option<&Shortlist<F>>) -> (Range<usize>, usize) {
        match shortlist {
            Some(Shortlist(nodes)) => (0..nodes.count(), 1),
            None => (self.root..self.root + self.len.min(1), self.height),
        }
    }

    /// The context of the first of `queries`, with rounding margins that are valid for all of them.
    #[inline(always)]
    pub(super) fn context<'a, S: Simd>(
        &'a self,
        simd: S,
        queries: &'a [F],
        shortlist: Option<&'a Shortlist<F>>,
        invalid: &'a Cell<Option<F>>,
    ) -> Context<'a, F, S> {
        let inputs = self.layout.inputs;
        let mut input_size = F::zero();
        for (input, x) in self.geometry.inputs.iter().cycle().zip(queries) {
            input_size = greatest(input_size, input.weight * x.abs());
        }
        let summed = if self.geometry.norm == Norm::Max { 1 } else { inputs };
        // The Euclidean norm loses what underflows when it is squared.
        let error = sum_error::<F>(inputs);
        let underflow = F::min_positive_value().sqrt();
        let span = (self.input_size + input_size) * F::nearest(summed as f64)
            + underflow * F::epsilon().recip();
        Context {
            nodes: shortlist.map_or(&self.nodes, |shortlist| &shortlist.0),
            leaves: &self.leaves,
            layout: self.layout,
            distance: QueryDistance::new(simd, &self.geometry, &queries[..inputs], invalid),
            span,
            error,
            least_margin: error * self.output_size + underflow * (F::one() + span),
        }
    }
}

impl<F: Real, G: Visitor<F>> WithSimd for Search<'_, F, G> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { tree, query, shortlist, visitor } = self;
        let invalid = Cell::new(None);
        let context = tree.context(simd, query, shortlist, &invalid);
        let (roots, level) = tree.roots(shortlist);
        let descend = specialised!(context, G, Context::descend);
        roots.for_each(|root| descend(&context, visitor, root, level));
        context.distance.check_metric()
    }
}

impl<F: Real, S: Simd> Context<'_, F, S> {
    /// The number of inputs, or 0 if the search cannot be [specialised](Self::specialise).
    #[inline(always)]
    pub(super) fn simple_inputs(&self) -> usize {
        let Layout { inputs, outputs, noise, .. } = self.layout;
        if outputs == 1 && noise.is_none() && self.distance.is_simple() { inputs } else { 0 }
    }

    /// A copy that, unless `D` is 0, is known at compile time to have `D` plain inputs and one
    /// output. The compiler then drops the loops and the other cases.
    #[inline(always)]
    pub(super) fn specialise<const D: usize>(&self) -> Self {
        let layout = Layout { inputs: D, outputs: 1, noise: None, ..self.layout };
        if D == 0 { *self } else { Self { layout, distance: self.distance.specialise(D), ..*self } }
    }

    /// Recursion cannot be inlined, so each level turns the vector instructions on again.
    #[inline(never)]
    pub(super) fn descend<const D: usize, G: Visitor<F>>(
        &self,
        visitor: &mut G,
        index: usize,
        level: usize,
    ) {
        self.distance.simd.vectorize(once(
            #[inline(always)]
            move || self.visit::<D, G>(visitor, index, level),
        ));
    }

    #[inline(always)]
    fn visit<const D: usize, G: Visitor<F>>(&self, visitor: &mut G, index: usize, level: usize) {
        let context = &self.specialise::<D>();
        let node = self.nodes.block(index);
        let bounds = visitor.bound(context, node.data);
        let mut limits = self.limits(node.len);
        let mut priorities = match visitor.first_ranks(&bounds) {
            Some(rank) => Priorities { open: Splat(-F::one()).load(self.distance.simd), rank },
            None => visitor.prioritise(&bounds),
        };
        while let Some(lane) = self.take_first(priorities, &mut limits) {
            let child = node.tags[lane] as usize;
            if level == 1 {
                visitor.scan(context, self.leaves.block(child), (index, lane));
            } else {
                self.descend::<D, G>(visitor, child, level - 1);
            }
            priorities = visitor.prioritise(&bounds);
        }
    }

    /// The initial limits of a node's lanes. A child is pending while its `open` is below its
    /// limit, which is 0 at first, and −∞ for a child already searched or an unused lane.
    #[inline(always)]
    pub(super) fn limits(&self, children: usize) -> SimdArray<F, S, FANOUT> {
        let lanes = Lanes::<F, FANOUT>::from_fn(|lane| F::nearest(lane as f64));
        let last = Splat(lanes.0[children - 1]).load(self.distance.simd);
        last.if_below(&lanes, Splat(F::neg_infinity()), Splat(F::zero()))
    }

    /// Returns the pending child of lowest rank, and marks it as searched.
    #[inline(always)]
    pub(super) fn take_first(
        &self,
        Priorities { open, rank }: Priorities<F, S>,
        limits: &mut SimdArray<F, S, FANOUT>,
    ) -> Option<usize> {
        // The low bits of each rank are replaced by its lane, so the minimum also says which child
        // it is.
        let rank = rank.apply(Op::And, Splat(F::ALL_BUT_INDEX)).apply(Op::Or, &Lanes(F::INDICES));
        let rank = open.if_below(*limits, rank, Splat(F::infinity()));
        let first = rank.least();
        *limits =
            Splat(first).load(self.distance.simd).if_below(rank, *limits, Splat(F::neg_infinity()));
        (first < F::infinity()).then(|| first.index())
    }

    /// For each child, lower bounds on `y + L d` and on `−y + L d` from its [`SlopeBound`], given the distances
    /// to the boxes on those two sides.
    #[inline(always)]
    pub fn slope_bounds(
        &self,
        node: &[Lanes<F, FANOUT>],
        output: usize,
        lipschitz: F,
        near: [SimdArray<F, S, FANOUT>; 2],
    ) -> [SimdArray<F, S, FANOUT>; 2] {
        match self.layout.slope_bound {
            SlopeBound::None => [Splat(F::neg_infinity()).load(self.distance.simd); 2],
            SlopeBound::Cones => self.by_cones(node, output),
            SlopeBound::Planes => self.by_planes(node, output, lipschitz, near),
        }
    }
}
