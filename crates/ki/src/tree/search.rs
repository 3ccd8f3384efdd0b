//! Branch and bound: the one search behind predictions and the constant.

use pulp::{Simd, WithSimd};

use super::{Block, FAN, LEAF, Layout, Tree};
use crate::geometry::{Ruler, Side};
use crate::lanes::Lanes;
use crate::pack::{All, Op, Operand, Pack};
use crate::real::{greatest, rounding};
use crate::{Error, Real};

/// What a search looks for.
pub(crate) trait Goal<F: Real> {
    /// What the goal works out about a node's children.
    type Bounds<S: Simd>;

    fn bound<S: Simd>(&self, probe: &Probe<'_, F, S>, node: &[Lanes<F, FAN>]) -> Self::Bounds<S>;

    /// Holds the bounds against what has been found so far.
    fn promise<S: Simd>(&self, bounds: &Self::Bounds<S>) -> Promise<F, S>;

    fn scan<S: Simd>(&mut self, probe: &Probe<'_, F, S>, leaf: Block<'_, F, LEAF>);
}

#[derive(Clone, Copy)]
pub(crate) struct Promise<F, S> {
    /// Negative for each child that could still change the result.
    pub open: Pack<F, S, FAN>,
    /// Finite for those children. The lowest is opened first.
    pub rank: Pack<F, S, FAN>,
}

/// One query on its way through a tree.
pub(crate) struct Probe<'a, F, S> {
    tree: &'a Tree<F>,
    pub layout: Layout,
    pub ruler: Ruler<'a, F, S>,
    /// Cones round differently from samples, by less than this.
    margin: F,
}

struct Search<'a, F, G> {
    tree: &'a Tree<F>,
    query: &'a [F],
    lipschitz: F,
    goal: &'a mut G,
}

impl<F: Real> Tree<F> {
    /// Searches from `query`, with a constant that is at least the tree's slope.
    #[inline]
    pub fn search(&self, query: &[F], lipschitz: F, goal: &mut impl Goal<F>) -> Result<(), Error> {
        match base::simd::dispatch(Search { tree: self, query, lipschitz, goal }) {
            Some(distance) => Err(Error::Distance(distance.into())),
            None => Ok(()),
        }
    }
}

impl<F: Real, G: Goal<F>> WithSimd for Search<'_, F, G> {
    /// An invalid distance, if the metric gave one.
    type Output = Option<F>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<F> {
        let Self { tree, query, lipschitz, goal } = self;
        let weighted = tree.geometry.inputs.iter().zip(query).map(|(i, &x)| i.weight * x.abs());
        let input_size = tree.input_size + weighted.fold(F::zero(), greatest);
        // The Euclidean norm loses gaps whose squares underflow.
        let underflow = lipschitz * F::min_positive_value().sqrt();
        let margin = rounding(tree.output_size + lipschitz * input_size) + underflow;
        let ruler = Ruler::new(simd, &tree.geometry, query);
        let probe = Probe { tree, layout: tree.layout, ruler, margin };
        if tree.len > 0 {
            probe.descend(goal, tree.root, tree.height);
        }
        probe.ruler.invalid.get()
    }
}

impl<F: Real, S: Simd> Probe<'_, F, S> {
    /// Recursion cannot be inlined, so each level turns the vector instructions on again.
    #[inline]
    fn descend<G: Goal<F>>(&self, goal: &mut G, index: usize, level: usize) {
        fn once<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
            work
        }
        self.ruler.simd.vectorize(once(
            #[inline(always)]
            move || self.visit(goal, index, level),
        ));
    }

    #[inline(always)]
    fn visit<G: Goal<F>>(&self, goal: &mut G, index: usize, level: usize) {
        let (simd, done) = (self.ruler.simd, All(F::neg_infinity()));
        let node = self.tree.nodes.block(index);
        let bounds = goal.bound(self, node.data);
        let (indices, zero) = (Lanes(F::INDICES).pack(simd), All(F::zero()));
        // A child waits while its promise is below its limit: 0 at first, and −∞ once it is done.
        let last = All(F::INDICES[node.len - 1]).pack(simd);
        let mut limits = last.if_below(indices, done, zero);
        loop {
            let Promise { open, rank } = goal.promise(&bounds);
            // Each rank ends in its child's lane, so that finding the next child takes no branch.
            let rank = rank.apply(Op::And, All(F::ALL_BUT_INDEX)).apply(Op::Or, indices);
            let rank = open.if_below(limits, rank, All(F::infinity()));
            let first = rank.least();
            if first == F::infinity() {
                return;
            }
            limits = All(first).pack(simd).if_below(rank, limits, done);
            let child = node.tags[first.index()] as usize;
            if level == 1 {
                goal.scan(self, self.tree.leaves.block(child));
            } else {
                self.descend(goal, child, level - 1);
            }
        }
    }

    /// Raises a lower bound on `±y + L d` under each child to what its cones give.
    #[inline(always)]
    pub fn with_cones(
        &self,
        bound: Pack<F, S, FAN>,
        node: &[Lanes<F, FAN>],
        output: usize,
        side: Side,
    ) -> Pack<F, S, FAN> {
        if !self.layout.has_cones {
            return bound;
        }
        let simd = self.ruler.simd;
        let (slope, mut highest) =
            (node[self.layout.slope()].pack(simd), All(F::neg_infinity()).pack(simd));
        let cones = node[self.layout.cones(output, side)..].as_chunks().0;
        let inputs = self.tree.geometry.inputs.iter().zip(self.ruler.query);
        for ((input, &x), [above, below]) in inputs.zip(cones) {
            let tilt = slope * All(input.weight * x);
            highest = highest.max((tilt + above).max(below.pack(simd) - tilt));
        }
        bound.max(highest - All(self.margin))
    }
}
