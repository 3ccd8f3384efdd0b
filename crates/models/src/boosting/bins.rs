//! The inputs as one byte each, in blocks that fill a vector register.

use base::random::Stream;

use crate::{Data, Knowledge};

/// The candidates in a block.
pub(super) const LANES: usize = 32;
/// No value is above this bin.
pub(super) const LAST_BIN: u8 = u8::MAX;
/// The bins are drawn from about this many rows.
const SORTED_ROWS: usize = 8000;
/// A threshold keeps this share of the gap between two values away from either, so that rounding crosses none.
const CLEARANCE: f64 = 0.02;

pub(super) struct Bins {
    /// The blocks of each row in turn.
    blocks: Vec<[u8; LANES]>,
    pub blocks_per_row: usize,
    /// The input in each lane. With few inputs, each has several lanes.
    inputs: Vec<usize>,
    /// For each lane, 1 if the function rises in it, −1 if it falls, and else 0.
    pub directions: Vec<f32>,
    /// For each input, the two values between which each bin ends.
    edges: Vec<Vec<(f64, f64)>>,
}

/// The ends of bins that hold one value each or, if there are too many, about equal numbers of them.
fn edges(data: Data<'_>, input: usize) -> Vec<(f64, f64)> {
    let rows = data.outputs.len();
    let rows = crate::validation::sample(rows, SORTED_ROWS, &mut Stream::named(["bins"]));
    let mut values: Vec<f64> = rows.into_iter().map(|row| data.input(row)[input]).collect();
    values.sort_unstable_by(f64::total_cmp);
    let steps: Vec<usize> = (1..values.len()).filter(|&at| values[at - 1] < values[at]).collect();
    let most = usize::from(LAST_BIN);
    // A step counts as one more row, so that a value that many rows share leaves bins for the others.
    let mut last_bin = None;
    let starts_bin = |&(number, &at): &(usize, &usize)| {
        let bin = Some((at + number) * most / (values.len() + steps.len()));
        steps.len() <= most || std::mem::replace(&mut last_bin, bin) != bin
    };
    steps
        .iter()
        .enumerate()
        .filter(starts_bin)
        .map(|(_, &at)| (values[at - 1], values[at]))
        .collect()
}

impl Bins {
    pub fn new(data: Data<'_>, knowledge: &Knowledge) -> Self {
        let edges: Vec<_> = (0..data.dimension).map(|input| edges(data, input)).collect();
        let mut varying: Vec<usize> =
            (0..data.dimension).filter(|&input| !edges[input].is_empty()).collect();
        varying.resize(varying.len().max(1), 0);
        let blocks_per_row = varying.len().div_ceil(LANES);
        let lanes = blocks_per_row * LANES;
        let mut blocks = vec![[0; LANES]; data.outputs.len() * blocks_per_row];
        for (row, bins) in blocks.as_flattened_mut().chunks_mut(lanes).enumerate() {
            for (bin, &input) in bins.iter_mut().zip(&varying) {
                let x = data.input(row)[input];
                *bin = edges[input].partition_point(|edge| 0.5 * edge.0 + 0.5 * edge.1 < x) as u8;
            }
            (varying.len()..lanes).for_each(|lane| bins[lane] = bins[lane - varying.len()]);
        }
        let inputs: Vec<usize> = varying.iter().copied().cycle().take(lanes).collect();
        let direction = |input| {
            f32::from(knowledge.rising.contains(input))
                - f32::from(knowledge.falling.contains(input))
        };
        Self {
            blocks,
            blocks_per_row,
            directions: inputs.iter().map(direction).collect(),
            inputs,
            edges,
        }
    }

    #[inline(always)]
    pub fn block(&self, row: u32, block: usize) -> &[u8; LANES] {
        &self.blocks[row as usize * self.blocks_per_row + block]
    }

    #[inline(always)]
    pub fn bin(&self, row: u32, lane: u16) -> u8 {
        self.blocks.as_flattened()[row as usize * self.blocks_per_row * LANES + usize::from(lane)]
    }

    /// A lane's input, and a value at which one of its bins ends. That is drawn from the gap to the next bin, so
    /// that many trees together interpolate across it.
    pub fn threshold(&self, lane: u16, bin: u8, random: &mut Stream) -> (u16, f64) {
        let input = self.inputs[usize::from(lane)];
        let between = |&(low, high): &(f64, f64)| {
            low + random.uniform(CLEARANCE, 1.0 - CLEARANCE) * (high - low)
        };
        (input as u16, self.edges[input].get(usize::from(bin)).map_or(f64::INFINITY, between))
    }
}
