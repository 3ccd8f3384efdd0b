//! Growing one tree, in the layout of [`Trees`](runtime::function::Trees).

use std::array;
use std::ops::Range;

use base::random::Stream;
use base::simd::vectorised;

use super::Settings;
use super::bins::{Bins, LANES, LAST_BIN};

/// A leaf's value is shrunk as if it had this much more weight, at a residual of 0.
const RIDGE: f32 = 6.0;
/// A leaf has at least this much weight.
const MIN_WEIGHT: f32 = 0.5;
/// A node tries at most this many blocks of candidates.
const MAX_BLOCKS: usize = 4;
/// Random bytes are read from a random place in a pool of this many, which is far quicker than drawing them.
const POOL: usize = 4099;
/// Rows go down a tree this many at a time, so that their steps overlap in the processor.
const TOGETHER: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub row: u32,
    pub weight: f32,
    /// Its weight times its residual.
    pub gradient: f32,
}

/// Rows above the bin go to the second child.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub lane: u16,
    pub bin: u8,
}

/// The sums over a node's samples.
#[derive(Clone, Copy, Default)]
struct Totals {
    gradient: f32,
    weight: f32,
}

impl Totals {
    /// The value of a leaf, which monotone splits above it confine to `bounds`.
    #[inline(always)]
    fn value(self, bounds: (f32, f32)) -> f32 {
        let value = self.gradient / (self.weight + RIDGE);
        let value = if value > bounds.0 { value } else { bounds.0 };
        if value < bounds.1 { value } else { bounds.1 }
    }

    /// How much that value cuts the squared error.
    #[inline(always)]
    fn gain(self, value: f32) -> f32 {
        value * (2.0 * self.gradient - value * (self.weight + RIDGE))
    }

    #[inline(always)]
    fn less(self, part: Self) -> Self {
        Self { gradient: self.gradient - part.gradient, weight: self.weight - part.weight }
    }
}

pub(super) struct Grower<'a> {
    bins: &'a Bins,
    settings: Settings,
    random: Stream,
    pool: Vec<u8>,
    samples: Vec<Sample>,
    spare: Vec<Sample>,
    splits: Vec<Split>,
    leaves: Vec<f32>,
}

impl<'a> Grower<'a> {
    pub fn new(bins: &'a Bins, settings: Settings, mut random: Stream) -> Self {
        let pool = (0..POOL + LANES).map(|_| random.below(256) as u8).collect();
        let (samples, spare, splits, leaves) = Default::default();
        Self { bins, settings, random, pool, samples, spare, splits, leaves }
    }

    /// The splits and the leaves of a tree on a random share of the samples.
    pub fn grow(
        &mut self,
        samples: impl ExactSizeIterator<Item = Sample>,
        share: f64,
    ) -> (&[Split], &[f32]) {
        self.samples.resize(samples.len(), Sample::default());
        self.spare.resize(samples.len(), Sample::default());
        let limit = (256.0 * share).ceil() as u16;
        let draws = self.pool[..POOL].iter().cycle().skip(self.random.below(POOL));
        let mut count = 0;
        for (sample, &draw) in samples.zip(draws) {
            self.samples[count] = sample;
            count += usize::from(u16::from(draw) < limit);
        }
        let mut totals = Totals::default();
        for sample in &self.samples[..count] {
            totals.gradient += sample.gradient;
            totals.weight += sample.weight;
        }
        let size = 1 << self.settings.depth;
        self.splits.clear();
        self.splits.resize(size, Split { lane: 0, bin: LAST_BIN });
        self.leaves.clear();
        self.leaves.resize(size, 0.0);
        self.grow_node(1, 0..count, totals, (f32::NEG_INFINITY, f32::INFINITY));
        (&self.splits, &self.leaves)
    }

    fn grow_node(
        &mut self,
        node: usize,
        samples: Range<usize>,
        totals: Totals,
        bounds: (f32, f32),
    ) {
        let size = self.leaves.len();
        let can_split = node < size && samples.len() > 1;
        let Some((split, upper)) =
            can_split.then(|| self.best_split(samples.clone(), totals, bounds)).flatten()
        else {
            // A node that does not split sends every row to its first child.
            let first_leaf = node << (size.ilog2() - node.ilog2());
            self.leaves[first_leaf - size] = self.settings.rate * totals.value(bounds);
            return;
        };
        self.splits[node] = split;
        let lower = totals.less(upper);
        let middle = 0.5 * (lower.value(bounds) + upper.value(bounds));
        let [lower_bounds, upper_bounds] = match self.bins.directions[usize::from(split.lane)] {
            0.0 => [bounds; 2],
            1.0 => [(bounds.0, middle), (middle, bounds.1)],
            _ => [(middle, bounds.1), (bounds.0, middle)],
        };
        // Leaves need only their totals.
        let cut =
            if 2 * node < size { self.partition(samples.clone(), split) } else { samples.start };
        self.grow_node(2 * node, samples.start..cut, lower, lower_bounds);
        self.grow_node(2 * node + 1, cut..samples.end, upper, upper_bounds);
    }

    /// Moves the samples above the split after the others, and gives the place of the first.
    fn partition(&mut self, range: Range<usize>, split: Split) -> usize {
        let samples = &mut self.samples[range.clone()];
        let (mut lower, mut upper) = (0, 0);
        for at in 0..samples.len() {
            let sample = samples[at];
            let is_upper = usize::from(self.bins.bin(sample.row, split.lane) > split.bin);
            (samples[lower], self.spare[upper]) = (sample, sample);
            lower += 1 - is_upper;
            upper += is_upper;
        }
        samples[lower..].copy_from_slice(&self.spare[..upper]);
        range.start + lower
    }

    /// The best of the random candidates, with the totals above it, if any is of use.
    fn best_split(
        &mut self,
        range: Range<usize>,
        totals: Totals,
        bounds: (f32, f32),
    ) -> Option<(Split, Totals)> {
        let blocks = self.bins.blocks_per_row;
        let first = if blocks > MAX_BLOCKS { self.random.below(blocks) } else { 0 };
        let mut best = (totals.gain(totals.value(bounds)), None);
        for block in (first..).take(blocks.min(MAX_BLOCKS)).map(|block| block % blocks) {
            let draws = &self.pool[self.random.below(POOL)..][..LANES];
            let directions = &self.bins.directions[block * LANES..][..LANES];
            let (gains, thresholds, uppers) = vectorised(
                #[inline(always)]
                || {
                    let (thresholds, [gradients, weights]) =
                        totals_above(self.bins, block, &self.samples[range.clone()], draws);
                    let mut gains = [0.0; LANES];
                    for lane in 0..LANES {
                        let upper = Totals { gradient: gradients[lane], weight: weights[lane] };
                        let lower = totals.less(upper);
                        let (high, low) = (upper.value(bounds), lower.value(bounds));
                        let is_allowed = (upper.weight >= MIN_WEIGHT)
                            & (lower.weight >= MIN_WEIGHT)
                            & (directions[lane] * (high - low) >= 0.0);
                        gains[lane] = if is_allowed {
                            upper.gain(high) + lower.gain(low)
                        } else {
                            f32::NEG_INFINITY
                        };
                    }
                    (gains, thresholds, [gradients, weights])
                },
            );
            for (lane, gain) in gains.into_iter().enumerate() {
                if gain > best.0 {
                    let split =
                        Split { lane: (block * LANES + lane) as u16, bin: thresholds[lane] };
                    best = (
                        gain,
                        Some((
                            split,
                            Totals { gradient: uppers[0][lane], weight: uppers[1][lane] },
                        )),
                    );
                }
            }
        }
        best.1
    }
}

/// For each lane of a block, a random bin within the samples' range, and the gradient and the weight above it.
#[inline(always)]
fn totals_above(
    bins: &Bins,
    block: usize,
    samples: &[Sample],
    draws: &[u8],
) -> ([u8; LANES], [[f32; LANES]; 2]) {
    let (mut least, mut greatest) = ([LAST_BIN; LANES], [0; LANES]);
    for sample in samples {
        let row = bins.block(sample.row, block);
        for lane in 0..LANES {
            least[lane] = least[lane].min(row[lane]);
            greatest[lane] = greatest[lane].max(row[lane]);
        }
    }
    let mut thresholds = [0; LANES];
    for lane in 0..LANES {
        thresholds[lane] = least[lane]
            + ((u16::from(greatest[lane] - least[lane]) * u16::from(draws[lane])) >> 8) as u8;
    }
    let wide: [i32; LANES] = thresholds.map(i32::from);
    let (mut gradients, mut weights) = ([0.0; LANES], [0.0; LANES]);
    for sample in samples {
        let row = bins.block(sample.row, block);
        for lane in 0..LANES {
            let mask = if i32::from(row[lane]) > wide[lane] { u32::MAX } else { 0 };
            gradients[lane] += f32::from_bits(mask & sample.gradient.to_bits());
            weights[lane] += f32::from_bits(mask & sample.weight.to_bits());
        }
    }
    (thresholds, [gradients, weights])
}

/// Adds a tree's value at each of some rows to its sum.
pub(super) fn add_values(
    bins: &Bins,
    splits: &[Split],
    leaves: &[f32],
    rows: &[u32],
    sums: &mut [f32],
) {
    for (rows, sums) in rows.chunks(TOGETHER).zip(sums.chunks_mut(TOGETHER)) {
        let rows: [u32; TOGETHER] = array::from_fn(|at| rows[at.min(rows.len() - 1)]);
        let mut nodes = [1; TOGETHER];
        for _ in 0..leaves.len().ilog2() {
            for (node, row) in nodes.iter_mut().zip(rows) {
                let Split { lane, bin } = splits[*node];
                *node = 2 * *node + usize::from(bins.bin(row, lane) > bin);
            }
        }
        sums.iter_mut().zip(nodes).for_each(|(sum, node)| *sum += leaves[node - leaves.len()]);
    }
}
