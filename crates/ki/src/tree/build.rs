//! Building a tree from many samples at once, by splitting them at medians.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::pool::Pool;
use super::{FAN, LEAF, Rows, Tree};
use crate::real::{greatest, least};
use crate::{Real, threads};

/// Fewer samples than this are not worth a second thread.
const PARALLEL_SAMPLES: usize = 8192;
/// About this many samples decide which input to split.
const JUDGES: usize = 24;

/// The number of samples, then of blocks at each level. A level shares out the one below evenly.
struct Shape(Vec<usize>);

impl Shape {
    fn new(samples: usize) -> Self {
        let mut counts = vec![samples, samples.div_ceil(LEAF)];
        while counts.len() < 3 || counts[counts.len() - 1] > 1 {
            counts.push(counts[counts.len() - 1].div_ceil(FAN));
        }
        Self(counts)
    }

    fn blocks(&self, level: usize) -> usize {
        self.0[level + 1]
    }

    fn first_entry(&self, level: usize, block: usize) -> usize {
        (block as u64 * self.0[level] as u64 / self.blocks(level) as u64) as usize
    }

    fn entries(&self, level: usize, block: usize) -> Range<usize> {
        self.first_entry(level, block)..self.first_entry(level, block + 1)
    }

    fn first_sample(&self, level: usize, block: usize) -> usize {
        (0..=level).rev().fold(block, |index, level| self.first_entry(level, index))
    }
}

/// A row, and an integer that sorts as its value along the input being split does.
type Keyed = (i64, u32);

impl<F: Real> Tree<F> {
    /// Fills an empty tree with `count` rows, at least one.
    pub fn build(&mut self, rows: &Rows<'_, F>, count: usize) {
        let shape = Shape::new(count);
        (self.len, self.height) = (count, shape.0.len() - 2);
        let mut order: Vec<Keyed> = (0..count as u32).map(|row| (0, row)).collect();
        self.partition(rows, &shape, self.height, 0..1, &mut order);
        self.leaves = self.fill_leaves(rows, &shape, &order);

        self.nodes = Pool::new(self.layout.rows());
        let mut first_child = 0;
        for level in 1..=self.height {
            self.root = self.nodes.grow(shape.blocks(level));
            for block in 0..shape.blocks(level) {
                for child in shape.entries(level, block) {
                    self.nodes.push(self.root + block, (first_child + child) as u32);
                }
            }
            first_child = self.root;
        }
        self.refresh(self.slope);
    }

    /// Orders the rows under some neighbouring blocks, so that each block's rows are together.
    fn partition(
        &self,
        rows: &Rows<'_, F>,
        shape: &Shape,
        level: usize,
        blocks: Range<usize>,
        order: &mut [Keyed],
    ) {
        if blocks.len() == 1 {
            if level > 0 {
                self.partition(rows, shape, level - 1, shape.entries(level, blocks.start), order);
            }
            return;
        }
        let input = self.widest_input(rows, order);
        for (key, row) in order.iter_mut() {
            let bits = self.stored(rows, *row as usize, input).into().to_bits() as i64;
            *key = bits ^ ((bits >> 63) as u64 >> 1) as i64;
        }
        let middle = blocks.start.midpoint(blocks.end);
        let at = shape.first_sample(level, middle) - shape.first_sample(level, blocks.start);
        order.select_nth_unstable_by_key(at, |&(key, _)| key);
        let parallel = order.len() >= PARALLEL_SAMPLES;
        let (low, high) = order.split_at_mut(at);
        let halves = [(blocks.start..middle, low), (middle..blocks.end, high)].into_iter();
        let descend = |(blocks, order)| self.partition(rows, shape, level, blocks, order);
        if parallel { drop(threads::map(halves, descend)) } else { halves.for_each(descend) }
    }

    fn widest_input(&self, rows: &Rows<'_, F>, order: &[Keyed]) -> usize {
        // An odd step keeps the judges from lining up with a lattice whose side is a power of two.
        let judges = order.iter().step_by((order.len() / JUDGES) | 1);
        self.widest(|input| judges.clone().map(move |row| self.stored(rows, row.1 as usize, input)))
    }

    /// The input along which some values spread the most, after weighting.
    pub(super) fn widest<I: Iterator<Item = F>>(&self, values: impl Fn(usize) -> I) -> usize {
        let mut widest = (F::zero(), 0);
        for (index, input) in self.geometry.inputs.iter().enumerate() {
            let (low, high) = values(index).fold((F::infinity(), F::neg_infinity()), |range, x| {
                (least(range.0, x), greatest(range.1, x))
            });
            let spread = input.weight * (high - low);
            if spread > widest.0 {
                widest = (spread, index);
            }
        }
        widest.1
    }

    fn fill_leaves(&self, rows: &Rows<'_, F>, shape: &Shape, order: &[Keyed]) -> Pool<F, LEAF> {
        let (width, piece) = (self.layout.columns(), PARALLEL_SAMPLES / LEAF);
        let mut leaves = Pool::new(width);
        leaves.grow(shape.blocks(0));
        let pieces = leaves.heads.chunks_mut(piece).zip(leaves.data.chunks_mut(piece * width));
        threads::map((0..).step_by(piece).zip(pieces), |(first, (heads, data))| {
            for ((index, head), columns) in (first..).zip(heads).zip(data.chunks_mut(width)) {
                let members = &order[shape.entries(0, index)];
                head.len = members.len() as u32;
                for lane in 0..LEAF {
                    let row = members.get(lane).unwrap_or(&members[0]).1;
                    head.tags[lane] = rows.first_tag.wrapping_add(row);
                    for (column, values) in columns.iter_mut().enumerate() {
                        values.0[lane] = self.stored(rows, row as usize, column);
                    }
                }
            }
        });
        leaves
    }
}
