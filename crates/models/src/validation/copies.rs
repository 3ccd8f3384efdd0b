//! Finding rows whose inputs are the same, or nearly. A row's copy gives its answer away.

use base::math::weight;
use kernels::Scaling;
use rayon::prelude::*;

use super::merged::fingerprint;
use super::units::renumber;
use crate::data::{OwnedData, entries, relative_weights, thinned};
use crate::{Data, Task};

/// Numbers that differ by this share are the same but for rounding to single precision.
const ROUNDING: f64 = 2e-7;
/// Near-copies differ along each input by at most this share of the usual spacing of the rows, and by at most
/// `MAX_TOLERANCE` of that input's standard deviation.
const SPACING_SHARE: f64 = 0.02;
const MAX_TOLERANCE: f64 = 0.01;
/// The tolerance is cut by this factor, at most `CUTS` times, until the clusters stand apart.
const CUT: f64 = 4.0;
const CUTS: usize = 5;
/// Clusters stand apart if a tolerance `CUT` times as large joins at most this share of them.
const MAX_JOINED: f64 = 0.02;
/// Near-copies have at most this many rows to a cluster, on average. Anything denser is a shape of the data.
const MAX_MEAN_SIZE: usize = 50;
/// A row is compared with at most this many clusters.
const MAX_COMPARED: usize = 32;
/// The outputs of copies scatter by at most this share of the deviation of all outputs.
const MAX_COPY_SCATTER: f64 = 1e-3;
/// Rows from which the inputs' deviations are taken.
const SCALING_ROWS: usize = 2000;

/// The rows in order of their projection on one direction, along which copies are neighbours.
pub(super) struct Projection<'a> {
    data: Data<'a>,
    deviations: Vec<f64>,
    /// Each row's projection on that direction and on another, and its number.
    sorted: Vec<([f64; 2], usize)>,
    tolerance: f64,
}

/// Each row's cluster, numbered in order of first appearance, and the number of clusters.
pub(super) type Clusters = (Vec<u32>, usize);

impl<'a> Projection<'a> {
    pub fn new(data: Data<'a>) -> Self {
        let sample = thinned(data.inputs, data.dimension, SCALING_ROWS);
        let scaling =
            Scaling::standard(&sample, data.dimension).unwrap_or(Scaling::identity(data.dimension));
        // Each direction's entries sum to about 1 in size, so near-copies lie within the tolerance along it.
        let mut random = base::random::Stream::named(["copies"]);
        let mut entry = |scale: f64| match random.uniform(-1.0, 1.0) {
            draw if scale > 0.0 => {
                (draw + 0.5_f64.copysign(draw)) / (1.5 * scale * scaling.varying() as f64)
            }
            _ => 0.0,
        };
        let directions: Vec<[f64; 2]> =
            scaling.scales.iter().map(|&scale| [entry(scale), entry(scale)]).collect();
        let project = |(row, input): (usize, &[f64])| {
            let terms = input.iter().zip(&scaling.shifts).zip(&directions);
            let add = |sums: [f64; 2], ((x, shift), entries): ((&f64, &f64), &[f64; 2])| {
                [0, 1].map(|k| sums[k] + entries[k] * (x - shift))
            };
            (terms.fold([0.0; 2], add), row)
        };
        let mut sorted: Vec<_> =
            data.inputs.chunks(data.dimension).enumerate().map(project).collect();
        let order = |a: &([f64; 2], usize), b: &([f64; 2], usize)| {
            a.0[0].total_cmp(&b.0[0]).then(a.1.cmp(&b.1))
        };
        if sorted.len() > crate::FEW_ROWS {
            sorted.par_sort_unstable_by(order);
        } else {
            sorted.sort_unstable_by(order);
        }
        let spacing = (sorted.len() as f64).powf(-1.0 / scaling.varying().max(1) as f64);
        Self {
            data,
            deviations: scaling.scales,
            sorted,
            tolerance: MAX_TOLERANCE.min(SPACING_SHARE * spacing),
        }
    }

    /// Each row joins a cluster whose first row is within the tolerance, and within `relative` of its own size.
    fn clusters(&self, tolerance: f64, relative: f64) -> Clusters {
        let are_close = |a: usize, b: usize| {
            let mut pairs = self.data.input(a).iter().zip(self.data.input(b)).zip(&self.deviations);
            pairs.all(|((a, b), deviation)| {
                a == b
                    || (a - b).abs() <= (tolerance * deviation).min(relative * a.abs().max(b.abs()))
            })
        };
        let mut labels: Vec<u32> = (0..self.sorted.len() as u32).collect();
        let mut firsts: Vec<([f64; 2], usize)> = Vec::with_capacity(labels.len());
        for &(at, row) in &self.sorted {
            let recent = firsts.iter().rev().take(MAX_COMPARED);
            let mut nearby = recent.take_while(|first| at[0] - first.0[0] <= tolerance);
            match nearby
                .find(|first| (at[1] - first.0[1]).abs() <= tolerance && are_close(first.1, row))
            {
                Some(first) => labels[row] = first.1 as u32,
                None => firsts.push((at, row)),
            }
        }
        renumber(labels)
    }

    /// Clusters of inputs that are the same but for rounding.
    pub fn copies(&self) -> Clusters {
        self.clusters(self.tolerance, ROUNDING)
    }

    /// Clusters of inputs that are far closer to each other than to any others.
    pub fn near_copies(&self) -> Clusters {
        let rows = self.sorted.len();
        let mut tolerance = self.tolerance;
        let mut clusters = self.clusters(tolerance, f64::INFINITY);
        if clusters.1 == rows {
            return clusters;
        }
        let mut coarser = self.clusters(CUT * tolerance, f64::INFINITY).1;
        for _ in 0..CUTS {
            let stand_apart = coarser as f64 >= (1.0 - MAX_JOINED) * clusters.1 as f64 - 1.0;
            if stand_apart
                && clusters.1 * MAX_MEAN_SIZE >= rows
                && clusters.1 >= 2 * super::units::FEW_INPUTS
            {
                return clusters;
            }
            coarser = clusters.1;
            tolerance /= CUT;
            clusters = self.clusters(tolerance, f64::INFINITY);
        }
        self.copies()
    }
}

/// Samples in which each input that was measured several times has one row, with the mean of its outputs and the
/// sum of their weights. With repeats or weights, their order depends on their inputs alone.
pub(crate) struct Averages {
    pub samples: OwnedData,
    /// The measurements behind each row.
    pub counts: Vec<usize>,
    /// Of the measurements about their means.
    pub variance: f64,
}

impl Averages {
    /// Whether the repeats of each input agree, but for rounding.
    pub fn are_copies(&self) -> bool {
        let spread =
            Scaling::standard(&self.samples.outputs, 1).map_or(0.0, |scaling| scaling.scales[0]);
        self.variance.sqrt() <= MAX_COPY_SCATTER * spread
    }

    /// Rows of different groups stay apart, and so do all rows of a series.
    pub fn of(task: &Task<'_>) -> Self {
        Self::over(task, |projection| projection.copies())
    }

    /// As [`of`](Self::of), with near-copies taken together too.
    pub fn of_near_copies(task: &Task<'_>) -> Self {
        Self::over(task, |projection| projection.near_copies())
    }

    fn over(task: &Task<'_>, clusters: fn(Projection<'_>) -> Clusters) -> Self {
        let (mut labels, mut count) = match task.is_series {
            true => ((0..task.rows() as u32).collect(), task.rows()),
            false => clusters(Projection::new(task.data)),
        };
        if !task.groups.is_empty() && count < task.rows() {
            (labels, count) = super::units::number_by_value(labels.iter().zip(task.groups));
        }
        let outputs = task.data.outputs;
        let is_weighted = count < task.rows() || !task.weights.is_empty();
        let mut first_rows = Vec::with_capacity(count);
        let mut counts = vec![0; count];
        let mut weights = vec![0.0; count];
        // Offsets from the first output keep the mean of equal outputs exact.
        let mut offsets = vec![0.0; count];
        for (row, label) in labels.iter().map(|&label| label as usize).enumerate() {
            if label == first_rows.len() {
                first_rows.push(row);
            }
            counts[label] += 1;
            weights[label] += weight(task.weights, row);
            offsets[label] +=
                weight(task.weights, row) * (outputs[row] - outputs[first_rows[label]]);
        }
        let mean = |label: usize| outputs[first_rows[label]] + offsets[label] / weights[label];
        let squares =
            outputs.iter().zip(&labels).map(|(y, &label)| (y - mean(label as usize)).powi(2));
        let variance = squares.sum::<f64>() / (task.rows() - count).max(1) as f64;

        let mut order = Vec::from_iter(0..count);
        if is_weighted && !task.is_series {
            order.sort_by_cached_key(|&label| fingerprint(task.data.input(first_rows[label]), 0));
        }
        let mut samples = task.subset(&entries(&first_rows, &order));
        samples.outputs = order.iter().map(|&label| mean(label)).collect();
        samples.weights = relative_weights(&entries(&weights, &order));
        Self { samples, counts: entries(&counts, &order), variance }
    }
}
