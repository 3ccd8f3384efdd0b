//! The serialised shape of a tree that grew by insertion: all that decides the order of a search.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::edit::{MAX_LEVELS, capacity};
use super::{SlopeBound, Slot, Tree};
use crate::model::record::{if_finite, is_magnitude, require};
use crate::{Error, Real};

/// Blocks are listed level by level from the root down, and from left to right within a level.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TreeRecord<F> {
    /// For each level, the number of entries in each block.
    sizes: Vec<Vec<usize>>,
    /// The samples' tags, leaf by leaf.
    tags: Vec<u32>,
    /// For each child of each node, its cones' slope and then their rows. `None` is −∞.
    cones: Vec<Option<F>>,
    input_size: F,
    output_size: F,
}

impl<F: Real> TreeRecord<F> {
    pub fn of(tree: &Tree<F>) -> Self {
        let mut blocks = alloc::vec![tree.root];
        let mut sizes = Vec::new();
        let mut cones = Vec::new();
        for _ in 0..tree.height {
            sizes.push(blocks.iter().map(|&node| tree.nodes.len(node)).collect());
            for node in core::mem::take(&mut blocks).into_iter().map(|at| tree.nodes.block(at)) {
                for lane in 0..node.len {
                    let rows = &node.data[tree.layout.shared_row()..];
                    cones.extend(rows.iter().map(|row| if_finite(row.0[lane])));
                    blocks.push(node.tags[lane] as usize);
                }
            }
        }
        let leaves = blocks.iter().map(|&index| tree.leaf(index));
        sizes.push(leaves.clone().map(|leaf| leaf.len).collect());
        let tags = leaves.flat_map(|leaf| &leaf.tags[..leaf.len]).copied().collect();
        Self { sizes, tags, cones, input_size: tree.input_size, output_size: tree.output_size }
    }

    /// A tree of this shape with the samples of `source`, for the constant `lipschitz`. Whatever the
    /// record holds, a tree that is returned is balanced and its bounds are valid.
    pub fn arrange(&self, source: &Tree<F>, lipschitz: F) -> Result<Tree<F>, Error> {
        let mut tree = source.empty_like();
        self.check_sizes(source.len)?;
        tree.len = source.len;
        tree.height = self.sizes.len() - 1;

        // Blocks are allocated in the order of the record, so children have consecutive indices.
        let mut slots = Vec::new();
        let mut nodes = 0..;
        for (level, sizes) in (0..tree.height).rev().zip(&self.sizes) {
            for (&size, node) in sizes.iter().zip(&mut nodes) {
                for _ in 0..size {
                    let child = if level == 0 { tree.leaves.grow(1) } else { tree.nodes.grow(1) };
                    slots.push((node, tree.nodes.push(node, child as u32)));
                }
            }
        }
        self.fill_leaves(&mut tree, source)?;
        tree.refresh(lipschitz);
        self.restore_cones(&mut tree, &slots)?;
        require("index", is_magnitude(self.input_size) && is_magnitude(self.output_size))?;
        tree.input_size = tree.input_size.max(self.input_size);
        tree.output_size = tree.output_size.max(self.output_size);
        Ok(tree)
    }

    /// Each level must have a block for each entry of the level above, filled as a tree fills them.
    fn check_sizes(&self, samples: usize) -> Result<(), Error> {
        require("sizes", (2..=MAX_LEVELS).contains(&self.sizes.len()))?;
        let mut blocks = 1;
        for (level, sizes) in (0..self.sizes.len()).rev().zip(&self.sizes) {
            let min = match level + 1 == self.sizes.len() {
                true if level == 1 => 0,
                true => 2,
                false if blocks == 1 => 1,
                false => capacity(level) / 2,
            };
            let are_filled = sizes.iter().all(|size| (min..=capacity(level)).contains(size));
            require("sizes", sizes.len() == blocks && are_filled)?;
            blocks = sizes.iter().sum();
        }
        require("sizes", blocks == samples && self.tags.len() == samples)
    }

    fn fill_leaves(&self, tree: &mut Tree<F>, source: &Tree<F>) -> Result<(), Error> {
        let mut unplaced: BTreeMap<_, _> =
            source.samples().map(|(leaf, lane)| (leaf.tags[lane], (leaf.data, lane))).collect();
        let mut tags = self.tags.iter();
        for (leaf, &size) in self.sizes[tree.height].iter().enumerate() {
            for &tag in tags.by_ref().take(size) {
                let (columns, lane) = unplaced.remove(&tag).ok_or(Error::Damaged("tags"))?;
                let entry = tree.leaves.push(leaf, tag);
                for (to, from) in tree.leaves.data_mut(leaf).iter_mut().zip(columns) {
                    to.0[entry] = from.0[lane];
                }
            }
            tree.leaves.pad(leaf);
        }
        Ok(())
    }

    /// Replaces the fresh cones by the stored ones, and then widens those to cover every sample. That
    /// changes only cones that were damaged.
    fn restore_cones(&self, tree: &mut Tree<F>, slots: &[Slot]) -> Result<(), Error> {
        let first = tree.layout.shared_row();
        let rows = tree.layout.rows() - first;
        require("cones", self.cones.len() == slots.len() * rows)?;
        if tree.layout.slope_bound != SlopeBound::Cones {
            return Ok(());
        }
        for (&(node, lane), cones) in slots.iter().zip(self.cones.chunks(rows)) {
            require(
                "cones",
                cones[0].is_some_and(|slope| F::zero() <= slope && slope <= tree.slope),
            )?;
            for (row, stored) in tree.nodes.data_mut(node)[first..].iter_mut().zip(cones) {
                require("cones", stored.is_some_and(F::is_finite) == row.0[lane].is_finite())?;
                row.0[lane] = stored.filter(|value| value.is_finite()).unwrap_or(F::neg_infinity());
            }
        }
        // `slots` has the place of each node but the root, which is node 0, and then of each leaf.
        let (node_slots, leaf_slots) = slots.split_at(tree.nodes.count() - 1);
        for (leaf, &slot) in leaf_slots.iter().enumerate() {
            let parent = |&(node, _): &Slot| node.checked_sub(1).map(|at| node_slots[at]);
            for slot in core::iter::successors(Some(slot), parent) {
                (0..tree.leaves.len(leaf)).for_each(|entry| tree.widen_summary(slot, leaf, entry));
            }
        }
        Ok(())
    }
}
