//! The index: a tree of boxes that balances by splitting and merging blocks, as a B-tree does.
//!
//! A leaf holds samples by column. A node holds a summary of each child by row, so that one vector
//! operation bounds all its children. Every leaf is at the same depth, and every block but the root
//! and a lone leaf is at least half full.

mod build;
mod cone;
mod crowd;
mod edit;
mod nearby;
mod plane;
mod pool;
mod search;
mod summary;

use alloc::vec::Vec;
use core::ops::Range;

use crate::Real;
use crate::geometry::{Geometry, Side};
pub(crate) use build::gather;
pub(crate) use nearby::Nearby;
pub(crate) use pool::Block;
use pool::Pool;
pub(crate) use search::{Goal, Probe, Promise, rank_by};
pub(crate) use summary::Slot;

/// Samples in a full leaf. Half-full leaves of this size take under three times the samples' memory.
pub(crate) const LEAF: usize = 48;
/// Children of a full node.
pub(crate) const FAN: usize = 8;
/// Past this many inputs, cones and planes cost more than they save.
const MOST_TILTED_INPUTS: usize = 16;

/// What a node knows about how the outputs vary within each child's box. A result does not depend on it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tilt {
    /// With a user's metric, an exponent below 1, or many inputs.
    Unseen,
    Cones,
    /// A fit takes these where they suit its samples.
    Planes,
}

/// Where each quantity sits among a leaf's columns and a node's rows.
///
/// Columns: the inputs, the outputs, and the noise bound if it varies. Rows: the least and the
/// greatest value of each column, then one that the tilts have in common, then the tilt of each output.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub inputs: usize,
    pub outputs: usize,
    /// The column of each sample's own noise bound.
    pub noise: Option<usize>,
    tilt: Tilt,
}

impl Layout {
    pub fn columns(&self) -> usize {
        self.inputs + self.outputs + usize::from(self.noise.is_some())
    }

    /// The row of an output's least value for the ceiling, and of its greatest for the floor.
    #[inline(always)]
    pub fn extreme(&self, output: usize, side: Side) -> usize {
        2 * (self.inputs + output) + side as usize
    }

    /// The row of the cones' slope or, with planes, of the weighted sum of a box's sides.
    #[inline(always)]
    fn common(&self) -> usize {
        2 * self.columns()
    }

    /// The rows of an output's cones or plane.
    #[inline(always)]
    fn tilt(&self, output: usize) -> Range<usize> {
        let rows = if self.tilt == Tilt::Cones {
            cone::ROWS * self.inputs
        } else {
            plane::HEAD + self.inputs
        };
        let first = self.common() + 1 + output * rows;
        first..first + rows
    }

    fn rows(&self) -> usize {
        if self.tilt == Tilt::Unseen { self.common() } else { self.tilt(self.outputs).start }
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
        let (inputs, rest) = buffer.split_at(self.inputs);
        let (outputs, noise) = rest.split_at(self.outputs);
        Rows { inputs, outputs, noise, first_tag: leaf.tags[lane] }
    }
}

/// Samples as the user gave them, row by row, and the tag of the first.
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
    /// A leaf's tags are its samples' numbers, and a node's are its children's indices.
    leaves: Pool<F, LEAF>,
    nodes: Pool<F, FAN>,
    root: usize,
    /// Levels of nodes. Level 0 is the leaves.
    height: usize,

    /// The slope of new cones. No search may use a smaller constant.
    pub slope: F,
    /// Bounds on the size of any weighted input and of any output, for margins of rounding.
    input_size: F,
    pub output_size: F,
}

impl<F: Real> Tree<F> {
    pub fn new(geometry: Geometry<F>, outputs: usize, noise_varies: bool, slope: F) -> Self {
        let inputs = geometry.inputs.len();
        let straight = geometry.metric.is_none() && geometry.exponent == F::one();
        let noise = noise_varies.then_some(inputs + outputs);
        let tilt =
            if straight && inputs <= MOST_TILTED_INPUTS { Tilt::Cones } else { Tilt::Unseen };
        let layout = Layout { inputs, outputs, noise, tilt };
        let (leaves, mut nodes) = (Pool::new(layout.columns()), Pool::new(layout.rows()));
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
    pub fn blank(&self) -> Self {
        Self::new(
            self.geometry.clone(),
            self.layout.outputs,
            self.layout.noise.is_some(),
            self.slope,
        )
    }

    /// Makes room for this many samples in all, however they come and go.
    pub fn reserve(&mut self, samples: usize) -> Result<(), alloc::collections::TryReserveError> {
        let leaves = samples / (LEAF / 2) + 1;
        self.leaves.reserve(leaves)?;
        self.nodes.reserve(leaves / (FAN / 2 - 1) + 2)
    }

    /// The number of places for leaves. Some may be empty.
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
