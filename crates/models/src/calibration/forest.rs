//! Learning the local size of a model's errors with a small random forest.
//!
//! Each tree sees half of the units. A row's score uses only the trees that have not seen it, so the scores
//! are like those of new rows, and their quantiles keep the coverage.

use base::random::Stream;
use runtime::bounds::{Node, Scale};

use crate::validation::HeldOut;
use crate::{Error, Task};

const MAX_DEPTH: usize = 7;
/// With fewer distinct errors, the interval has one width.
const MIN_ERRORS: usize = 60;
/// A leaf has a third of the root of the number of errors, and at least this many.
const MIN_LEAF: usize = 6;
/// Splits are sought between this many quantiles of each feature.
const BINS: usize = 32;
/// The features are the prediction, the disagreement of a mixture, and at most this many of the inputs that move it most.
const MAX_INPUTS: usize = 40;
/// No scale falls below this share of the mean error.
const FLOOR: f64 = 0.05;
/// The mean on one side of a leaf is drawn towards that of both sides, with the weight of this many rows.
const SIDE_PRIOR: f64 = 4.0;
/// The forest is kept if it cuts the interval score at this coverage by this share.
const TRIAL_COVERAGE: f64 = 0.9;
const MIN_GAIN: f64 = 0.01;

/// An input or the prediction, on the held-out rows.
struct Feature {
    /// Its number in a [`Node`].
    number: usize,
    /// A row is in bin `k` if it is above exactly `k` of these.
    thresholds: Vec<f64>,
    bins: Vec<u8>,
}

impl Feature {
    fn new(number: usize, values: &[f64]) -> Self {
        let mut sorted: Vec<f64> =
            values.iter().copied().step_by(values.len().div_ceil(16 * BINS)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let between = |bin: usize| {
            let below = sorted[bin * sorted.len() / BINS];
            sorted.get(sorted.partition_point(|&x| x <= below)).map(|above| below.midpoint(*above))
        };
        let mut thresholds: Vec<f64> = (1..BINS).filter_map(between).collect();
        thresholds.dedup();
        let bins = values
            .iter()
            .map(|&x| thresholds.partition_point(|&threshold| threshold < x) as u8)
            .collect();
        Self { number, thresholds, bins }
    }
}

struct Forest<'a> {
    features: Vec<Feature>,
    /// Over their mean size.
    residuals: &'a [f64],
    /// The roots of their sizes, which the splits separate. A few large errors then do not decide every split.
    root_sizes: Vec<f64>,
    min_leaf: usize,
    random: Stream,
    nodes: Vec<Node>,
    leaves: Vec<[f64; 2]>,
    /// For each row, the sum of its leaves in the trees that have not seen it, and their number.
    out_of_bag: Vec<([f64; 2], usize)>,
}

impl Forest<'_> {
    /// The feature and the last bin of the lower side that best separate large errors from small.
    fn best_split(&mut self, rows: &[usize]) -> Option<(usize, u8)> {
        let total: f64 = rows.iter().map(|&row| self.root_sizes[row]).sum();
        let mut best = (total * total / rows.len() as f64 * (1.0 + 1e-9), None);
        let count = self.features.len();
        let mut tried: Vec<usize> = (0..count).collect();
        self.random.shuffle(&mut tried);
        for &feature in &tried[..count.div_ceil(2)] {
            let mut histogram = [(0, 0.0); BINS];
            for &row in rows {
                let (count, sum) = &mut histogram[self.features[feature].bins[row] as usize];
                *count += 1;
                *sum += self.root_sizes[row];
            }
            let (mut lower_rows, mut lower_sum) = (0, 0.0);
            for (bin, (count, sum)) in histogram.into_iter().enumerate() {
                lower_rows += count;
                lower_sum += sum;
                let upper_rows = rows.len() - lower_rows;
                let fit = lower_sum.powi(2) / lower_rows as f64
                    + (total - lower_sum).powi(2) / upper_rows as f64;
                if lower_rows.min(upper_rows) >= self.min_leaf && fit > best.0 {
                    best = (fit, Some((feature, bin as u8)));
                }
            }
        }
        best.1
    }

    /// The mean size of some rows' errors, below and above.
    fn leaf(&self, rows: &[usize]) -> [f64; 2] {
        let mut sides = [(0.0, 0.0); 2];
        for residual in rows.iter().map(|&row| self.residuals[row]) {
            let (count, sum) = &mut sides[usize::from(residual > 0.0)];
            *count += 1.0;
            *sum += residual.abs();
        }
        let mean = (sides[0].1 + sides[1].1) / rows.len().max(1) as f64;
        // A side with few of the errors has a thin tail, even if those few are no smaller.
        sides.map(|(count, sum)| {
            let size = (sum + SIDE_PRIOR * mean) / (count + SIDE_PRIOR);
            let frequency = (2.0 * count + SIDE_PRIOR) / (rows.len() as f64 + SIDE_PRIOR);
            size * frequency.sqrt() + FLOOR
        })
    }

    fn grow(&mut self, place: usize, depth: usize, [seen, unseen]: [Vec<usize>; 2]) {
        let can_split = depth < MAX_DEPTH && seen.len() >= 2 * self.min_leaf;
        let Some((feature, bin)) = can_split.then(|| self.best_split(&seen)).flatten() else {
            let leaf = self.leaf(&seen);
            for row in unseen {
                let (sums, count) = &mut self.out_of_bag[row];
                *sums = [sums[0] + leaf[0], sums[1] + leaf[1]];
                *count += 1;
            }
            self.nodes[place] = Node::leaf(place, self.leaves.len());
            return self.leaves.push(leaf);
        };
        let Feature { number, thresholds, bins } = &self.features[feature];
        let first_child = self.nodes.len();
        let node = Node {
            input: *number as u32,
            first_child: first_child as u32,
            threshold: thresholds[bin as usize],
        };
        let [seen, unseen] =
            [seen, unseen].map(|rows| rows.iter().partition(|&&row| bins[row] <= bin));
        self.nodes[place] = node;
        self.nodes.extend([node; 2]);
        self.grow(first_child, depth + 1, [seen.0, unseen.0]);
        self.grow(first_child + 1, depth + 1, [seen.1, unseen.1]);
    }
}

/// The local scale, and each residual over it. There is none if one width does as well. `spans` says how far
/// each input can move the prediction. The number of `trees` is even.
pub(super) fn fit(
    task: &Task<'_>,
    held_out: &HeldOut,
    residuals: &[f64],
    distinct: usize,
    spans: &[f64],
    trees: usize,
) -> Result<Option<(Scale, Vec<f64>)>, Error> {
    let count = residuals.len();
    let mean_size = residuals.iter().map(|residual| residual.abs()).sum::<f64>() / count as f64;
    if distinct < MIN_ERRORS || mean_size == 0.0 {
        return Ok(None);
    }
    let relative: Vec<f64> = residuals.iter().map(|residual| residual / mean_size).collect();
    let mut forest = Forest {
        features: features(task, held_out, spans),
        residuals: &relative,
        root_sizes: relative.iter().map(|residual| residual.abs().sqrt()).collect(),
        min_leaf: MIN_LEAF.max(distinct.isqrt() / 3) * count / distinct,
        random: task.random("forest"),
        nodes: vec![Node::leaf(0, 0); trees],
        leaves: Vec::new(),
        out_of_bag: vec![([0.0; 2], 0); count],
    };
    let unit_of = |at: usize| held_out.units.of_row[held_out.rows[at]];
    let mut units: Vec<u32> = (0..count).map(unit_of).collect();
    units.sort_unstable();
    units.dedup();
    let places: Vec<usize> =
        (0..count).map(|at| units.partition_point(|&unit| unit < unit_of(at))).collect();
    let mut is_in_first_half: Vec<bool> = (0..units.len()).map(|place| place % 2 == 0).collect();
    // Trees come in pairs that see opposite halves. Twice as many are grown as are kept, so that a row's score
    // rests on as many trees as a query's scale does.
    let mut kept = (Vec::new(), Vec::new());
    for pair in 0..trees {
        if pair == trees / 2 {
            kept = (forest.nodes.clone(), std::mem::take(&mut forest.leaves));
        }
        forest.random.shuffle(&mut is_in_first_half);
        let (first, second): (Vec<usize>, Vec<usize>) =
            (0..count).partition(|&at| is_in_first_half[places[at]]);
        forest.grow(2 * pair % trees, 0, [first.clone(), second.clone()]);
        forest.grow(2 * pair % trees + 1, 0, [second, first]);
    }

    let mut scales: Vec<[f64; 2]> =
        forest.out_of_bag.iter().map(|(sums, count)| sums.map(|sum| sum / *count as f64)).collect();
    let mean_scale = scales.as_flattened().iter().sum::<f64>() / (2 * count) as f64;
    scales.as_flattened_mut().iter_mut().for_each(|scale| *scale /= mean_scale);
    let one_width = interval_score(residuals, &vec![[1.0; 2]; count]);
    if interval_score(residuals, &scales) > (1.0 - MIN_GAIN) * one_width {
        return Ok(None);
    }
    let (nodes, mut leaves) = kept;
    leaves.as_flattened_mut().iter_mut().for_each(|leaf| *leaf /= mean_scale * trees as f64);
    Ok(Some((Scale::new(nodes, trees, leaves)?, scores(residuals, &scales))))
}

fn features(task: &Task<'_>, held_out: &HeldOut, spans: &[f64]) -> Vec<Feature> {
    let mut inputs: Vec<usize> = (0..spans.len()).filter(|&input| spans[input] > 0.0).collect();
    inputs.sort_by(|&a, &b| spans[b].total_cmp(&spans[a]));
    let column = |&input: &usize| {
        Feature::new(
            input,
            &Vec::from_iter(held_out.rows.iter().map(|&row| task.data.input(row)[input])),
        )
    };
    let (values, disagreements): (Vec<f64>, Vec<f64>) =
        held_out.values.iter().map(|at| (at.value, at.disagreement)).unzip();
    let mut features: Vec<Feature> = inputs.iter().take(MAX_INPUTS).map(column).collect();
    features.push(Feature::new(spans.len(), &values));
    if disagreements.iter().any(|&size| size > 0.0) {
        features.push(Feature::new(spans.len() + 1, &disagreements));
    }
    features
}

fn scores(residuals: &[f64], scales: &[[f64; 2]]) -> Vec<f64> {
    residuals
        .iter()
        .zip(scales)
        .map(|(&residual, sides)| residual / sides[usize::from(residual > 0.0)])
        .collect()
}

/// The summed interval score of the intervals that these scales give.
fn interval_score(residuals: &[f64], scales: &[[f64; 2]]) -> f64 {
    let mut sorted = scores(residuals, scales);
    sorted.sort_unstable_by(f64::total_cmp);
    let tail = (0.5 * (1.0 - TRIAL_COVERAGE) * sorted.len() as f64) as usize;
    let [low, high] = [sorted[tail].min(0.0), sorted[sorted.len() - 1 - tail].max(0.0)];
    let of_row = |(residual, [below, above]): (&f64, &[f64; 2])| {
        let excess = (low * below - residual).max(residual - high * above).max(0.0);
        high * above - low * below + 2.0 / (1.0 - TRIAL_COVERAGE) * excess
    };
    residuals.iter().zip(scales).map(of_row).sum()
}
