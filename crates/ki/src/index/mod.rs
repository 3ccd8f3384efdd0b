//! The index: a tree of boxes that balances by splitting and merging blocks, as a B-tree does.
//!
//! A leaf holds samples by column. A node holds a summary of each child by row, so that one vector
//! operation bounds all its children. Every leaf is at the same depth, and every block but the root
//! and a lone leaf is at least half full.

mod batch;
mod build;
mod cone;
mod edit;
mod lowest;
mod nearest;
mod plane;
mod pool;
#[cfg(feature = "serde")]
pub(crate) mod record;
mod search;
mod shortlist;
mod summary;

use alloc::vec::Vec;
use core::ops::Range;

use crate::Real;
use crate::metric::geometry::{Geometry, Side};
pub(crate) use build::gather;
pub(crate) use lowest::{Found, Lowest};
pub(crate) use nearest::{Selection, Term};
pub(crate) use pool::Block;
use pool::Pool;
pub(crate) use search::{Context, Priorities, Visitor, rank_by};
pub(crate) use shortlist::Shortlist;
pub(crate) use summary::Slot;

/// Samples in a full leaf. Half-full leaves of this size take under three times the samples' memory.
pub(crate) const LEAF: usize = 48;
/// Children of a full node.
pub(crate) const FANOUT: usize = 8;
/// Past this many inputs, cones and planes cost more than they save.
const MAX_SLOPE_BOUND_INPUTS: usize = 16;

/// How a node bounds the variation of the outputs across each child's box. It affects only speed,
/// never a result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SlopeBound {
    /// With a user's metric, an exponent below 1, or many inputs.
    None,
    Cones,
    /// Chosen by a batch fit whose leaves are nearly flat.
    Planes,
}

/// Where each quantity sits among a leaf's columns and a node's rows.
///
/// Columns: the inputs, the outputs, and the noise bound if it varies. Rows: the least and the
/// greatest value of each column, then one row that all outputs share, then each output's cones or
/// plane.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub inputs: usize,
    pub outputs: usize,
    /// The column of each sample's own noise bound.
    pub noise: Option<usize>,
    slope_bound: SlopeBound,
}

impl Layout {
    pub fn columns(&self) -> usize {
        self.inputs + self.outputs + usize::from(self.noise.is_some())
    }

    /// The row of an output's least value for the ceiling, and of its greatest for the floor.
    #[inline(always)]
    pub fn extreme_row(&self, output: usize, side: Side) -> usize {
        2 * (self.inputs + output) + side as usize
    }

    /// The row of the cones' slope or, with planes, of the weighted sum of a box's sides.
    #[inline(always)]
    fn shared_row(&self) -> usize {
        2 * self.columns()
    }

    /// The rows of an output's cones or plane.
    #[inline(always)]
    fn slope_rows(&self, output: usize) -> Range<usize> {
        let rows = if self.slope_bound == SlopeBound::Cones {
            cone::ROWS * self.inputs
        } else {
            plane::HEAD + self.inputs
        };
        let first = self.shared_row() + 1 + output * rows;
        first..first + rows
    }

    fn rows(&self) -> usize {
        if self.slope_bound == SlopeBound::None {
            self.shared_row()
        } else {
            self.slope_rows(self.outputs).start
        }
    }

    /// Copies a sample out of its leaf into `buffer`.
    #[inline]
    pub fn unpack<'a, F: Real>(
        &self,
        (leaf, lane): (Block<'_, F, LEAF>, usize),
        buffer: &'a mut Vec<F>,
    ) -> Rows<'a, F> {
        buffer.clear();
        buffer.extend(leaf.data.iter().map(|column| column.0[lane]));
        self.row(buffer, leaf.tags[lane])
    }

    /// The sample that has these values in its columns.
    #[inline]
    pub fn row<'a, F>(&self, values: &'a [F], tag: u32) -> Rows<'a, F> {
        let (inputs, rest) = values.split_at(self.inputs);
        let (outputs, noise) = rest.split_at(self.outputs);
        Rows { inputs, outputs, noise, first_tag: tag }
    }
}

/// Samples row by row, with consecutive tags. A sample's *tag* is the low 32 bits of its number.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, F> {
    pub inputs: &'a [F],
    pub outputs: &'a [F],
    /// Empty unless the noise bound varies.
    pub noise: &'a [F],
    pub first_tag: u32,
}

#[derive(Clone)]
pub(crate) struct Tree<F> {
    pub geometry: Geometry<F>,
    pub layout: Layout,
    pub len: usize,
    /// A leaf's tags are those of its samples, and a node's are its children's indices in their
    /// pool.
    leaves: Pool<F, LEAF>,
    nodes: Pool<F, FANOUT>,
    root: usize,
    /// Levels of nodes. Level 0 is the leaves.
    height: usize,

    /// The slope of new cones. Invariant: it is at most the constant of any search.
    pub slope: F,
    /// Upper bounds on the magnitude of any weighted input and any output, for rounding margins.
    input_size: F,
    pub output_size: F,
}

impl<F: Real> Tree<F> {
    pub fn new(geometry: Geometry<F>, outputs: usize, noise_varies: bool, slope: F) -> Self {
        let inputs = geometry.inputs.len();
        let straight = geometry.metric.is_none() && geometry.exponent == F::one();
        let noise = noise_varies.then_some(inputs + outputs);
        let slope_bound = if straight && inputs <= MAX_SLOPE_BOUND_INPUTS {
            SlopeBound::Cones
        } else {
            SlopeBound::None
        };
        let layout = Layout { inputs, outputs, noise, slope_bound };
        let leaves = Pool::new(layout.columns());
        let mut nodes = Pool::new(layout.rows());
        let root = nodes.allocate();
        let (input_size, output_size) = (F::zero(), F::zero());
        Self {
            geometry,
            layout,
            len: 0,
            leaves,
            nodes,
            root,
            height: 1,
            slope,
            input_size,
            output_size,
        }
    }

    /// An empty tree of the same kind.
    pub fn empty_like(&self) -> Self {
        Self::new(
            self.geometry.clone(),
            self.layout.outputs,
            self.layout.noise.is_some(),
            self.slope,
        )
    }

    /// Makes room for this many samples in all, under any order of insertions and removals.
    pub fn reserve(&mut self, samples: usize) -> Result<(), alloc::collections::TryReserveError> {
        let leaves = samples / (LEAF / 2) + 1;
        self.leaves.reserve(leaves)?;
        self.nodes.reserve(leaves / (FANOUT / 2 - 1) + 2)
    }

    /// The number of leaf blocks, including freed ones, which are empty.
    pub fn leaf_count(&self) -> usize {
        self.leaves.count()
    }

    pub fn leaf(&self, index: usize) -> Block<'_, F, LEAF> {
        self.leaves.block(index)
    }

    /// Each sample's leaf and lane.
    pub fn samples(&self) -> impl Iterator<Item = (Block<'_, F, LEAF>, usize)> + Clone {
        let leaves = (0..self.leaf_count()).map(|index| self.leaf(index));
        leaves.flat_map(|leaf| (0..leaf.len).map(move |lane| (leaf, lane)))
    }

    /// The value that a leaf holds in `column` for one of `rows`.
    #[inline]
    fn stored(&self, rows: &Rows<'_, F>, row: usize, column: usize) -> F {
        let Layout { inputs, outputs, .. } = self.layout;
        match self.geometry.inputs.get(column) {
            Some(input) => input.wrap(rows.inputs[row * inputs + column]),
            None if column < inputs + outputs => rows.outputs[row * outputs + column - inputs],
            None => rows.noise[row],
        }
    }
}
