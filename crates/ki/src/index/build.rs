//! Building a tree from many samples at once, by splitting them at medians.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::pool::{Head, Pool};
use super::{FANOUT, LEAF, Layout, Rows, SlopeBound, Tree};
use crate::real::{greatest, least};
use crate::simd::Lanes;
use crate::{Real, threads};

/// Fewer samples than this are not worth a second thread.
const PARALLEL_SAMPLES: usize = 8192;
/// Rows of at most this many numbers fit in the cache.
const LOCAL_VALUES: usize = 1 << 16;
/// About this many samples decide which input to split.
const SAMPLED_ROWS: usize = 24;

/// The number of samples, then of blocks at each level. The entries of a level are divided evenly
/// among the blocks of the next.
struct Shape(Vec<usize>);

impl Shape {
    fn new(samples: usize) -> Self {
        let mut counts = vec![samples, samples.div_ceil(LEAF)];
        while counts.len() < 3 || counts[counts.len() - 1] > 1 {
            counts.push(counts[counts.len() - 1].div_ceil(FANOUT));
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

    /// The first sample under a block if `depth` is 0, and its first leaf if it is 1.
    fn first_under(&self, depth: usize, level: usize, block: usize) -> usize {
        (depth..=level).rev().fold(block, |index, level| self.first_entry(level, index))
    }
}

/// A row's index in the low 32 bits. The high 32 bits are a key that sorts approximately as the
/// row's value along the input being split.
type Keyed = u64;

/// Some neighbouring blocks of one level, the rows under them, and their leaves.
struct Part<'a, F> {
    level: usize,
    blocks: Range<usize>,
    order: &'a mut [Keyed],
    /// Scratch space as long as `order`. It is empty once the rows fit in the cache.
    spare: &'a mut [u32],
    heads: &'a mut [Head<LEAF>],
    data: &'a mut [Lanes<F, LEAF>],
}

/// Rows and, if they are a local copy, the original index of each.
type Source<'a, F> = (&'a Rows<'a, F>, Option<&'a [u32]>);

impl<F: Real> Tree<F> {
    /// Fills an empty tree with `count` rows, at least one.
    #[inline(never)]
    pub fn build(&mut self, rows: &Rows<'_, F>, count: usize) {
        let shape = Shape::new(count);
        let mut leaves = Pool::new(self.layout.columns());
        (self.len, self.height) = (count, shape.0.len() - 2);
        leaves.grow(shape.blocks(0));
        let order = &mut Vec::from_iter(0..count as Keyed);
        let heads = &mut leaves.heads;
        let data = &mut leaves.data;
        let spare = &mut vec![0; if self.fits_cache(count) { 0 } else { count }];
        self.partition(
            (rows, None),
            &shape,
            Part { level: self.height, blocks: 0..1, order, spare, heads, data },
        );
        self.leaves = leaves;
        if self.layout.slope_bound == SlopeBound::Cones && self.height > 1 && self.suits_planes() {
            self.layout.slope_bound = SlopeBound::Planes;
        }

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

    fn fits_cache(&self, rows: usize) -> bool {
        rows * self.layout.columns() <= LOCAL_VALUES
    }

    /// Halves the rows until each leaf's are together, and fills the leaves.
    fn partition(&self, (rows, origins): Source<'_, F>, shape: &Shape, mut part: Part<'_, F>) {
        while part.blocks.len() == 1 && part.level > 0 {
            (part.blocks, part.level) =
                (shape.entries(part.level, part.blocks.start), part.level - 1);
        }
        if part.blocks.len() == 1 {
            return self.fill_leaf((rows, origins), part);
        }
        let count = part.order.len();
        if !part.spare.is_empty() && self.fits_cache(count) {
            return self.partition_a_copy(rows, shape, part);
        }
        self.assign_keys(rows, part.order);
        let Part { level, blocks, order, spare, heads, data } = part;
        let width = self.layout.columns();
        let middle = blocks.start.midpoint(blocks.end);
        let [samples, leaves] = [0, 1].map(|depth| {
            shape.first_under(depth, level, middle) - shape.first_under(depth, level, blocks.start)
        });
        let spare = if spare.is_empty() {
            order.select_nth_unstable(samples);
            Default::default()
        } else {
            split_in_order(order, spare, samples);
            spare.split_at_mut(samples)
        };
        let order = order.split_at_mut(samples);
        let heads = heads.split_at_mut(leaves);
        let data = data.split_at_mut(leaves * width);
        let halves = [
            Part {
                level,
                blocks: blocks.start..middle,
                order: order.0,
                spare: spare.0,
                heads: heads.0,
                data: data.0,
            },
            Part {
                level,
                blocks: middle..blocks.end,
                order: order.1,
                spare: spare.1,
                heads: heads.1,
                data: data.1,
            },
        ];
        let descend = |half| self.partition((rows, origins), shape, half);
        if count >= PARALLEL_SAMPLES {
            drop(threads::map(halves.into_iter(), descend))
        } else {
            halves.into_iter().for_each(descend)
        }
    }

    /// Rows that are scattered through memory are gathered once, and then fit in the cache.
    fn partition_a_copy(&self, rows: &Rows<'_, F>, shape: &Shape, part: Part<'_, F>) {
        let origins: Vec<u32> = part.order.iter().map(|&keyed| keyed as u32).collect();
        let gather = |values: &[F], width: usize| {
            let mut copy = Vec::new();
            gather(values, width, &origins, &mut copy);
            copy
        };
        let Layout { inputs, outputs, noise, .. } = self.layout;
        let inputs = &gather(rows.inputs, inputs);
        let outputs = &gather(rows.outputs, outputs);
        let noise = &gather(rows.noise, noise.map_or(0, |_| 1));
        part.order.iter_mut().zip(0..).for_each(|(keyed, row)| *keyed = row);
        self.partition(
            (&Rows { inputs, outputs, noise, ..*rows }, Some(&origins)),
            shape,
            Part { spare: &mut [], ..part },
        );
    }

    /// Keys the rows along their widest input. A key is an `f32` offset from one of the rows, which keeps
    /// its precision however far the data are from 0.
    #[inline(never)]
    fn assign_keys(&self, rows: &Rows<'_, F>, order: &mut [Keyed]) {
        // An odd step keeps the sampled rows from lining up with a lattice whose side is a power of
        // two.
        let sampled = order.iter().step_by((order.len() / SAMPLED_ROWS) | 1);
        let (input, spread) = self.widest(|input| {
            sampled.clone().map(move |&row| self.stored(rows, row as u32 as usize, input))
        });
        let along = self.geometry.inputs[input];
        let values = &rows.inputs[input..];
        let width = self.layout.inputs;
        let value = |row: u32| -> f64 { along.wrap(values[row as usize * width]).into() };
        let origin = value(order[0] as u32);
        let scale = if spread > F::zero() { 1.0 / spread.into() } else { 1.0 };
        let assign = |order: &mut [Keyed]| {
            for keyed in order {
                let bits = (((value(*keyed as u32) - origin) * scale) as f32).to_bits();
                let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
                *keyed = Keyed::from(key) << 32 | Keyed::from(*keyed as u32);
            }
        };
        if order.len() > LOCAL_VALUES {
            drop(threads::map(order.chunks_mut(LOCAL_VALUES), assign))
        } else {
            assign(order)
        }
    }

    /// The input along which some values spread the most after weighting, and their spread along it.
    pub(super) fn widest<I: Iterator<Item = F>>(&self, values: impl Fn(usize) -> I) -> (usize, F) {
        let mut widest = (0, F::zero());
        let mut most = F::zero();
        for (index, input) in self.geometry.inputs.iter().enumerate() {
            let (low, high) = values(index).fold((F::infinity(), F::neg_infinity()), |range, x| {
                (least(range.0, x), greatest(range.1, x))
            });
            if input.weight * (high - low) > most {
                (widest, most) = ((index, high - low), input.weight * (high - low));
            }
        }
        widest
    }

    #[inline(never)]
    fn fill_leaf(
        &self,
        (rows, origins): Source<'_, F>,
        Part { order, heads, data, .. }: Part<'_, F>,
    ) {
        let members: [u32; LEAF] =
            core::array::from_fn(|lane| *order.get(lane).unwrap_or(&order[0]) as u32);
        let tag = |row: u32| {
            rows.first_tag.wrapping_add(origins.map_or(row, |origins| origins[row as usize]))
        };
        heads[0] = Head { len: order.len() as u32, tags: members.map(tag) };
        for (column, values) in data.iter_mut().enumerate() {
            *values = Lanes::from_fn(|lane| self.stored(rows, members[lane] as usize, column));
        }
    }
}

/// Moves the `count` least to the front. Each side keeps its order, so that rows which are far apart in
/// memory are still read from first to last.
fn split_in_order(order: &mut [Keyed], spare: &mut [u32], count: usize) {
    let key = |keyed: Keyed| (keyed >> 32) as u32;
    spare.iter_mut().zip(&*order).for_each(|(spare, &keyed)| *spare = key(keyed));
    let (below, &mut pivot, _) = spare.select_nth_unstable(count);
    let mut ties = below.iter().filter(|&&key| key == pivot).count();
    let mut low = 0;
    for at in 0..order.len() {
        let keyed = order[at];
        let is_tie = key(keyed) == pivot && ties > 0;
        (order[low], spare[at - low]) = (keyed, keyed as u32);
        (low, ties) =
            (low + usize::from((key(keyed) < pivot) | is_tie), ties - usize::from(is_tie));
    }
    order[count..].iter_mut().zip(&*spare).for_each(|(keyed, &row)| *keyed = row.into());
}

/// Copies some rows. Going column by column avoids a `memcpy` call for each row, and lets the cache
/// misses overlap.
pub(crate) fn gather<F: Real>(values: &[F], width: usize, rows: &[u32], copy: &mut Vec<F>) {
    copy.resize(rows.len() * width, F::zero());
    for column in 0..width {
        let copies = copy.chunks_exact_mut(width).zip(rows);
        copies.for_each(|(copy, &row)| copy[column] = values[row as usize * width + column]);
    }
}
