//! Covering the samples with a few boxes.

use std::collections::VecDeque;

use runtime::bounds::{Domain, Node};

use crate::validation::Units;
use crate::{Data, Task};

const MAX_BOXES: usize = 128;
/// A box with fewer rows is not split.
const MIN_ROWS_TO_SPLIT: usize = 16;
/// The boxes are shaped on at most this many rows, and then widened to hold all.
const SHAPING_ROWS: usize = 2500;
/// One of this many folds is held out of that, to find the usual distance of a new row.
const FOLDS: usize = 5;
/// The share of those rows that lie within the usual distance.
const USUAL_SHARE: f64 = 0.97;
/// New rows pass the inputs' ranges by about the spacing of this many rows, but at most this share of a range.
const OVERSHOOT_ROWS: f64 = 2.0;
const MAX_OVERSHOOT: f64 = 0.02;
/// An input may pass its range by this share of it, or by the distance from its extreme to the value that is
/// `TAIL_ROWS` further in, before a row is far from the data.
const ALLOWANCE: f64 = 0.05;
const TAIL_ROWS: usize = 5;
/// A constant input may be off by this share, for rounding.
const ROUNDING: f64 = 1e-6;
const EMPTY: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

pub(super) fn fit(
    task: &Task<'_>,
    units: &Units,
    slopes: Vec<f64>,
    ranges: Vec<(f64, f64)>,
) -> Domain {
    let data = task.data;
    let rows = task.sample("domain", SHAPING_ROWS);
    let offset = task.random("domain fold").below(FOLDS);
    let folds = FOLDS.min(units.count);
    let is_held_out =
        |&row: &usize| folds > 1 && (units.of_row[row] as usize + offset).is_multiple_of(folds);
    let (mut held_out, mut shaping): (Vec<usize>, Vec<usize>) =
        rows.iter().copied().partition(is_held_out);
    if shaping.is_empty() {
        std::mem::swap(&mut shaping, &mut held_out);
    }

    let (nodes, boxes) = split(data, shaping, &slopes);
    let allowances = allowances(data, &rows, &ranges);
    let widest = slopes
        .iter()
        .zip(&ranges)
        .map(|(slope, (low, high))| slope * (high - low))
        .fold(0.0, f64::max);
    let usual_overshoot =
        widest * MAX_OVERSHOOT.min(OVERSHOOT_ROWS / units.count.max(task.rows() / 2) as f64);
    let mut domain =
        Domain { slopes, ranges, allowances, nodes, boxes, usual_distance: 0.0, usual_overshoot };
    let mut distances: Vec<f64> =
        held_out.iter().map(|&row| domain.distance_to_boxes(data.input(row))).collect();
    distances.sort_by(f64::total_cmp);
    let rank = (USUAL_SHARE * distances.len() as f64) as usize;
    domain.usual_distance =
        distances.get(rank).map_or(0.0, |&distance| distance).max(usual_overshoot);
    data.inputs.chunks(data.dimension).for_each(|input| domain.enclose(input));
    domain
}

/// Halves each box along the input over which the model can change most, breadth first.
fn split(data: Data<'_>, rows: Vec<usize>, slopes: &[f64]) -> (Vec<Node>, Vec<(f64, f64)>) {
    let mut nodes = vec![Node::leaf(0, 0)];
    let mut boxes = Vec::new();
    let mut queue = VecDeque::from([(0, rows)]);
    while let Some((place, rows)) = queue.pop_front() {
        let mut sides = vec![EMPTY; data.dimension];
        for &row in &rows {
            sides
                .iter_mut()
                .zip(data.input(row))
                .for_each(|(side, &x)| *side = (side.0.min(x), side.1.max(x)));
        }
        let span = |input: &usize| slopes[*input] * (sides[*input].1 - sides[*input].0);
        let input = (0..data.dimension).max_by(|a, b| span(a).total_cmp(&span(b))).unwrap_or(0);
        let threshold = sides[input].0.midpoint(sides[input].1);
        let has_room = nodes.len().div_ceil(2) < MAX_BOXES;
        if has_room
            && rows.len() >= MIN_ROWS_TO_SPLIT
            && span(&input) > 0.0
            && threshold < sides[input].1
        {
            let first_child = nodes.len();
            nodes[place] = Node { input: input as u32, first_child: first_child as u32, threshold };
            nodes.extend([nodes[place]; 2]);
            let (below, above) = rows.iter().partition(|&&row| data.input(row)[input] <= threshold);
            queue.extend([(first_child, below), (first_child + 1, above)]);
        } else {
            nodes[place] = Node::leaf(place, boxes.len() / data.dimension);
            boxes.extend(sides);
        }
    }
    (nodes, boxes)
}

fn allowances(data: Data<'_>, rows: &[usize], ranges: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let allowance = |(input, &(low, high)): (usize, &(f64, f64))| {
        let mut values: Vec<f64> = rows.iter().map(|&row| data.input(row)[input]).collect();
        let depth = TAIL_ROWS.min(values.len() / 4);
        let mut nth = |rank: usize| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
        let last = rows.len() - 1;
        let tails = [nth(depth) - nth(0), nth(last) - nth(last - depth)];
        let is_constant =
            high - low <= ROUNDING * high.abs() && nth(depth) == nth(last - depth) || low == high;
        let least = if is_constant { ROUNDING * high.abs() } else { ALLOWANCE * (high - low) };
        // The rare value of a flag is not a long tail.
        tails.map(|tail| tail.min(0.5 * (high - low)).max(least)).into()
    };
    ranges.iter().enumerate().map(allowance).collect()
}
