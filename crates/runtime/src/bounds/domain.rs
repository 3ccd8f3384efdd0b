//! Where a model's samples lie, as a few boxes that hold them all.

use alloc::vec::Vec;

use base::check;

use super::Node;
use crate::Error;
use crate::function::within;

/// Samples that come after the fit may add boxes up to this many.
const MAX_BOXES: usize = 512;
/// Beyond an input's range the function may grow steeper than it was among the data. Its mean slope is taken
/// to rise by this factor for each length of that range, up to `MAX_STEEPENING` times.
const STEEPENING: f64 = 2.0;
const MAX_STEEPENING: f64 = 3.0;
/// A query is far from the boxes at twice the usual distance, plus this share of the diagonal of them all.
const FAR_SHARE: f64 = 0.05;

/// Where a model's samples lie. Distances are `Σ slopeₖ · |Δxₖ|`, and so are in the units of the output.
#[derive(Clone, Debug)]
pub struct Domain {
    /// The model's steepest slope along each input.
    pub slopes: Vec<f64>,
    /// The least and the greatest value of each input.
    pub ranges: Vec<(f64, f64)>,
    /// How far below and above its range an input may lie before it counts as far from the data.
    pub allowances: Vec<(f64, f64)>,
    /// A tree whose leaves are the boxes.
    pub nodes: Vec<Node>,
    /// For each box in turn, the range of each input.
    pub boxes: Vec<(f64, f64)>,
    /// Rows that the model had not seen lay within this distance of the boxes, so its errors allow for it.
    pub usual_distance: f64,
    /// They also lay up to this far beyond the inputs' ranges.
    pub usual_overshoot: f64,
}

/// How a query stands to a [`Domain`].
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    /// Its distance beyond the inputs' ranges, and that from the nearest box, each less its usual value.
    pub gap: f64,
    /// Whether it is far from the samples.
    pub is_far: bool,
}

fn excess(x: f64, (low, high): (f64, f64)) -> f64 {
    (low - x).max(x - high).max(0.0)
}

impl Domain {
    pub(crate) fn check(&self, dimension: usize) -> Result<(), Error> {
        for length in [self.slopes.len(), self.ranges.len(), self.allowances.len()] {
            check::length("the inputs of the domain", length, dimension)?;
        }
        Node::check_all(&self.nodes, self.boxes.len() / dimension)
    }

    /// The place of the leaf that a query belongs to.
    fn leaf(&self, query: &[f64]) -> usize {
        let mut place = 0;
        while !self.nodes[place].is_leaf() {
            place = self.nodes[place].next(query, &[0.0; 2]);
        }
        place
    }

    fn sides(&self, leaf: usize) -> core::ops::Range<usize> {
        let start = self.nodes[leaf].input as usize * self.slopes.len();
        start..start + self.slopes.len()
    }

    /// The distance to a box from the nearest point to a query within the inputs' ranges.
    fn distance_to(&self, sides: &[(f64, f64)], query: &[f64]) -> f64 {
        let inputs = query.iter().zip(&self.ranges).zip(&self.slopes).zip(sides);
        inputs.map(|(((&x, &ends), slope), &side)| slope * excess(within(x, ends), side)).sum()
    }

    /// The distance to the nearest box, or to any that is within the usual distance.
    pub fn distance_to_boxes(&self, query: &[f64]) -> f64 {
        let own = self.distance_to(&self.boxes[self.sides(self.leaf(query))], query);
        if own <= self.usual_distance {
            return own;
        }
        self.boxes
            .chunks_exact(self.slopes.len())
            .map(|sides| self.distance_to(sides, query))
            .fold(own, f64::min)
    }

    fn is_far(&self, distance: f64) -> bool {
        let sides =
            self.ranges.iter().zip(&self.slopes).map(|((low, high), slope)| slope * (high - low));
        distance > self.usual_distance
            && distance > 2.0 * self.usual_distance + FAR_SHARE * sides.sum::<f64>()
    }

    /// How a query stands to the samples.
    pub fn distance(&self, query: &[f64]) -> Distance {
        let to_boxes = self.distance_to_boxes(query);
        let mut distance = Distance {
            gap: (to_boxes - self.usual_distance).max(0.0),
            is_far: self.is_far(to_boxes),
        };
        let mut overshoot = 0.0;
        for (input, (&x, &(low, high))) in query.iter().zip(&self.ranges).enumerate() {
            if x < low || x > high {
                let (below, above) = self.allowances[input];
                let beyond = excess(x, (low, high));
                let steepening = (1.0 + STEEPENING * beyond / (high - low)).min(MAX_STEEPENING);
                overshoot += self.slopes[input] * beyond * steepening;
                distance.is_far |= x < low - below || x > high + above;
            }
        }
        distance.gap += (overshoot - self.usual_overshoot).max(0.0);
        distance
    }

    /// Makes room for all the boxes that it may get, so that [`add`](Self::add) allocates nothing.
    pub(crate) fn reserve(&mut self) {
        self.nodes.reserve((2 * MAX_BOXES).saturating_sub(self.nodes.len()));
        self.boxes.reserve((MAX_BOXES * self.slopes.len()).saturating_sub(self.boxes.len()));
    }

    /// Widens the box that a sample belongs to, and the inputs' ranges, to hold it.
    pub fn enclose(&mut self, input: &[f64]) {
        let sides = self.sides(self.leaf(input));
        for ranges in [&mut self.boxes[sides], &mut self.ranges[..]] {
            ranges
                .iter_mut()
                .zip(input)
                .for_each(|(ends, &x)| *ends = (ends.0.min(x), ends.1.max(x)));
        }
    }

    /// Takes in a new sample. One that is far from its box starts another, so that no box spans the empty
    /// space between them.
    pub fn add(&mut self, input: &[f64]) {
        let leaf = self.leaf(input);
        let sides = &self.boxes[self.sides(leaf)];
        let gaps = input
            .iter()
            .zip(sides)
            .zip(&self.slopes)
            .map(|((&x, &side), slope)| slope * excess(x, side));
        let widest =
            gaps.clone().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(along, _)| along);
        let count = self.boxes.len() / self.slopes.len();
        if let Some(along) = widest.filter(|_| count < MAX_BOXES && self.is_far(gaps.sum())) {
            let (x, edge) = (input[along], within(input[along], sides[along]));
            let old = self.nodes[leaf].input as usize;
            let first_child = self.nodes.len();
            let numbers = if x < edge { [count, old] } else { [old, count] };
            self.nodes.extend([0, 1].map(|side| Node::leaf(first_child + side, numbers[side])));
            self.nodes[leaf] = Node {
                input: along as u32,
                first_child: first_child as u32,
                threshold: x.midpoint(edge),
            };
            self.boxes.extend(input.iter().map(|&x| (x, x)));
        }
        self.enclose(input);
    }
}
