//! Inserting and removing one sample. Either touches one path of the tree and its siblings.

use alloc::vec::Vec;

use super::summary::Slot;
use super::{FANOUT, LEAF, Rows, Tree};
use crate::Real;
use crate::real::{greatest, least};
use crate::simd::Lanes;

/// More levels than 2³² samples can fill.
pub(super) const MAX_LEVELS: usize = 20;

/// Runs the same code on the pool of a level, whichever type it has.
macro_rules! with_pool {
    ($tree:ident, $level:expr, |$pool:ident| $body:expr) => {
        if $level == 0 {
            let $pool = &mut $tree.leaves;
            $body
        } else {
            let $pool = &mut $tree.nodes;
            $body
        }
    };
}

impl<F: Real> Tree<F> {
    /// Adds the first of `rows`. Full blocks are split on the way down, so a parent always has room.
    #[inline(never)]
    pub fn insert(&mut self, rows: &Rows<'_, F>) {
        if self.nodes.len(self.root) == 0 {
            self.nodes.push(self.root, self.leaves.allocate() as u32);
        } else if self.nodes.len(self.root) == FANOUT {
            let (old, new) = (self.root, self.nodes.allocate());
            self.nodes.push(new, old as u32);
            self.summarise((new, 0), self.height);
            (self.root, self.height) = (new, self.height + 1);
        }
        let mut path = [(0, 0); MAX_LEVELS];
        let mut block = self.root;
        for level in (0..self.height).rev() {
            let point = |tree: &Self, input| tree.stored(rows, 0, input);
            let mut lane = self.nearest_child(block, 0..self.nodes.len(block), point);
            if self.entries((block, lane), level) == capacity(level) {
                let halves = [lane, self.split((block, lane), level)];
                lane = self.nearest_child(block, halves.into_iter(), point);
            }
            path[level] = (block, lane);
            block = self.nodes.tag(block, lane);
        }
        let entry = self.leaves.push(block, rows.first_tag);
        for column in 0..self.layout.columns() {
            self.leaves.data_mut(block)[column].0[entry] = self.stored(rows, 0, column);
        }
        if entry == 0 {
            self.leaves.pad(block);
            self.summarise(path[0], 0);
        }
        path[..self.height].iter().for_each(|&slot| self.widen_summary(slot, block, entry));
        self.note_sizes(rows);
        self.len += 1;
    }

    /// Inserts every sample of another tree.
    pub fn insert_all(&mut self, other: Self) {
        let mut buffer = Vec::new();
        for sample in other.samples() {
            self.insert(&other.layout.unpack(sample, &mut buffer));
        }
    }

    /// Replaces each sample's tag.
    pub fn retag(&mut self, new_tag: impl Fn(u32) -> u32) {
        let in_use = self.leaves.heads.iter_mut().filter(|head| head.len > 0);
        in_use.for_each(|head| head.tags = head.tags.map(&new_tag));
    }

    /// Removes the sample with this tag and input, and says whether there was one.
    pub fn remove(&mut self, tag: u32, input: &[F]) -> bool {
        let found = self.remove_below(self.root, self.height - 1, tag, input);
        self.len -= usize::from(found);
        while self.height > 1 && self.nodes.len(self.root) == 1 {
            let child = self.nodes.tag(self.root, 0);
            self.nodes.release(self.root);
            (self.root, self.height) = (child, self.height - 1);
        }
        found
    }

    /// `level` is that of the node's children.
    fn remove_below(&mut self, node: usize, level: usize, tag: u32, query: &[F]) -> bool {
        for lane in 0..self.nodes.len(node) {
            let ranges = self.nodes.block(node).data.as_chunks::<2>().0.iter();
            let inside =
                ranges.zip(&self.geometry.inputs).zip(query).all(|((range, input), &x)| {
                    (range[0].0[lane]..=range[1].0[lane]).contains(&input.wrap(x))
                });
            let child = self.nodes.tag(node, lane);
            let found = inside
                && match level {
                    0 => self.remove_from_leaf(child, tag, query),
                    _ => self.remove_below(child, level - 1, tag, query),
                };
            if found {
                self.refill((node, lane), level);
                return true;
            }
        }
        false
    }

    fn remove_from_leaf(&mut self, index: usize, tag: u32, query: &[F]) -> bool {
        let leaf = self.leaves.block(index);
        let inputs = &self.geometry.inputs;
        let matches = |&lane: &usize| {
            let same = |k: usize| leaf.data[k].0[lane] == inputs[k].wrap(query[k]);
            leaf.tags[lane] == tag && (0..query.len()).all(same)
        };
        let Some(lane) = (0..leaf.len).find(matches) else { return false };
        self.leaves.discard(index, lane);
        self.leaves.pad(index);
        true
    }

    /// Rebalances a child that lost an entry. Below half full, it merges with its nearest sibling,
    /// or borrows that sibling's nearest entry.
    fn refill(&mut self, (node, lane): Slot, level: usize) {
        let child = self.nodes.tag(node, lane);
        let len = self.entries((node, lane), level);
        if len >= capacity(level) / 2 || (len > 0 && self.nodes.len(node) == 1) {
            return self.summarise((node, lane), level);
        }
        if len > 0 {
            let centre = |input| self.centre(node, level + 1, lane, input);
            let others = (0..self.nodes.len(node)).filter(|&other| other != lane);
            let other = self.nearest_child(node, others, |_, input| centre(input));
            let sibling = self.nodes.tag(node, other);
            let spare = self.entries((node, other), level);
            if len + spare > capacity(level) {
                let apart = |entry| {
                    self.weighted_sum(|k| (self.centre(sibling, level, entry, k) - centre(k)).abs())
                };
                let entry = cheapest(0..spare, apart);
                self.shift(level, sibling, [entry], child);
                return [lane, other].into_iter().for_each(|at| self.summarise((node, at), level));
            }
            self.shift(level, child, (0..len).rev(), sibling);
            self.summarise((node, other), level);
        }
        with_pool!(self, level, |pool| pool.release(child));
        self.nodes.discard(node, lane);
    }

    /// Halves a full child along its widest input, and returns the lane of the new half.
    fn split(&mut self, (node, lane): Slot, level: usize) -> usize {
        let child = self.nodes.tag(node, lane);
        let len = capacity(level);
        let tree = &*self;
        let (input, _) =
            tree.widest(|input| (0..len).map(move |at| tree.centre(child, level, at, input)));
        let mut order: [usize; LEAF] = core::array::from_fn(|entry| entry);
        let place = |&entry: &usize| -> f64 { tree.centre(child, level, entry, input).into() };
        order[..len].select_nth_unstable_by(len / 2, |a, b| place(a).total_cmp(&place(b)));
        let upper = &mut order[len / 2..len];
        upper.sort_unstable();
        let half = with_pool!(self, level, |pool| pool.allocate());
        self.shift(level, child, upper.iter().rev().copied(), half);
        let new_lane = self.nodes.push(node, half as u32);
        self.summarise((node, lane), level);
        self.summarise((node, new_lane), level);
        new_lane
    }

    /// Moves entries, given from the highest lane down, between two blocks of a level.
    fn shift(
        &mut self,
        level: usize,
        from: usize,
        lanes: impl IntoIterator<Item = usize>,
        to: usize,
    ) {
        with_pool!(self, level, |pool| {
            lanes.into_iter().for_each(|lane| pool.transfer(from, lane, to));
            pool.pad(from);
            pool.pad(to);
        });
    }

    /// The child whose box would grow least to take in a point; among equals, the smallest.
    fn nearest_child(
        &self,
        node: usize,
        lanes: impl Iterator<Item = usize>,
        point: impl Fn(&Self, usize) -> F,
    ) -> usize {
        let (mut growth, mut size) = (Lanes::splat(F::zero()), Lanes::splat(F::zero()));
        let ranges = self.nodes.block(node).data.as_chunks::<2>().0.iter();
        for (index, (input, range)) in self.geometry.inputs.iter().zip(ranges).enumerate() {
            let x = point(self, index);
            let outside = |low: F, high: F| greatest(x - least(x, high), greatest(x, low) - x);
            let add = |sum: F, length: F| sum + input.weight * length;
            growth = growth.zip(&range[0].zip(&range[1], outside), add);
            size = size.zip(&range[1].zip(&range[0], F::sub), add);
        }
        cheapest(lanes, |lane| (growth.0[lane], size.0[lane]))
    }

    fn weighted_sum(&self, length: impl Fn(usize) -> F) -> F {
        let inputs = self.geometry.inputs.iter().enumerate();
        inputs.fold(F::zero(), |sum, (index, input)| sum + input.weight * length(index))
    }

    /// Where an entry of a block lies along an input.
    fn centre(&self, block: usize, level: usize, entry: usize, input: usize) -> F {
        if level == 0 {
            return self.leaves.block(block).data[input].0[entry];
        }
        let range = &self.nodes.block(block).data[2 * input..];
        (range[0].0[entry] + range[1].0[entry]) * F::nearest(0.5)
    }

    /// The number of entries in a child at `level`.
    fn entries(&self, (node, lane): Slot, level: usize) -> usize {
        let child = self.nodes.tag(node, lane);
        if level == 0 { self.leaves.len(child) } else { self.nodes.len(child) }
    }
}

pub(super) fn capacity(level: usize) -> usize {
    if level == 0 { LEAF } else { FANOUT }
}

/// The first of the lanes with the least cost.
fn cheapest<C: PartialOrd>(lanes: impl Iterator<Item = usize>, cost: impl Fn(usize) -> C) -> usize {
    let costs = lanes.map(|lane| (cost(lane), lane));
    costs.reduce(|best, next| if next.0 < best.0 { next } else { best }).map_or(0, |best| best.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    /// Every block but the root is at least half full, which bounds both depth and memory.
    fn assert_half_full(tree: &Tree<f64>, node: usize, level: usize) {
        for lane in 0..tree.nodes.len(node) {
            let lone_leaf = tree.height == 1 && tree.nodes.len(node) == 1;
            assert!(lone_leaf || tree.entries((node, lane), level) >= capacity(level) / 2);
            if level > 0 {
                assert_half_full(tree, tree.nodes.tag(node, lane), level - 1);
            }
        }
    }

    #[test]
    fn sorted_and_repeated_samples_keep_the_tree_shallow() {
        let sorted = |i: usize| [i as f64, 2.0 * i as f64];
        let repeated = |i: usize| [(i % 2) as f64; 2];
        let lattice = |i: usize| [(i % 100) as f64, (i / 100) as f64];
        for point in [sorted, repeated, lattice] {
            let mut tree = Settings::new(2).build().unwrap().tree;
            for i in 0..30_000 {
                let rows =
                    Rows { inputs: &point(i), outputs: &[0.0], noise: &[], first_tag: i as u32 };
                tree.insert(&rows);
                if i % 3 == 2 {
                    assert!(tree.remove((i / 3) as u32, &point(i / 3)));
                }
            }
            assert_eq!(tree.len, 20_000);
            assert!(tree.height <= 5, "height {}", tree.height);
            assert_half_full(&tree, tree.root, tree.height - 1);
        }
    }
}
