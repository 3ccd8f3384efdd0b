//! Gradient boosting (Friedman, 2001) of extremely randomised trees (Geurts and others, 2006).
//!
//! A node draws a threshold for each of 32 or more candidates, and keeps the best. All of them are scored in one
//! pass over its rows, a candidate to a vector lane. The sum of many such trees is smoother than that of trees with
//! the best thresholds.

mod bins;
mod tree;

use base::math::{weight, weighted_mean};
use base::random::Stream;
use runtime::function::Trees;

use crate::data::quantile;
use crate::{Data, Knowledge};
use bins::Bins;
use tree::{Grower, Split};

/// A tree sees this share of the training rows, and at most `MAX_BAG` of them.
const BAG_SHARE: f64 = 0.8;
const MAX_BAG: usize = 16_000;
/// A robust fit cuts each residual to the size that this share of them have.
const ROBUST_SHARE: f64 = 0.9;

/// How trees are grown.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub depth: usize,
    /// The share of each tree that is kept.
    pub rate: f32,
    /// Follow Huber's loss, and not the squared error.
    pub is_robust: bool,
}

/// Samples, made ready for any number of fits.
pub(crate) struct Boosting {
    settings: Settings,
    bins: Bins,
    /// Less `offset`, and over `unit`.
    outputs: Vec<f32>,
    weights: Vec<f32>,
    offset: f64,
    unit: f64,
}

/// One fit, which can be continued.
pub(crate) struct Booster<'a> {
    problem: &'a Boosting,
    training: Vec<u32>,
    tested: Vec<u32>,
    /// The sum of the trees at each training row, and then at each tested row.
    sums: Vec<f32>,
    grower: Grower<'a>,
    splits: Vec<Split>,
    leaves: Vec<f32>,
}

impl Boosting {
    /// A typical row has the weight 1. The trees respect the monotone inputs.
    pub fn new(data: Data<'_>, weights: &[f64], knowledge: &Knowledge, settings: Settings) -> Self {
        let offset = match settings.is_robust {
            true => quantile(&mut data.outputs.to_vec(), 0.5),
            false => weighted_mean(data.outputs, weights),
        };
        let (low, high) = kernels::range(data.outputs.iter().copied());
        let unit = (high - low).max(f64::MIN_POSITIVE);
        Self {
            settings,
            bins: Bins::new(data, knowledge),
            outputs: data.outputs.iter().map(|y| ((y - offset) / unit) as f32).collect(),
            weights: (0..data.outputs.len()).map(|row| weight(weights, row) as f32).collect(),
            offset,
            unit,
        }
    }

    /// A fit with no trees yet, which also keeps its values at the `tested` rows.
    pub fn start(&self, training: &[usize], tested: &[usize], random: Stream) -> Booster<'_> {
        let narrow = |rows: &[usize]| rows.iter().map(|&row| row as u32).collect();
        Booster {
            problem: self,
            training: narrow(training),
            tested: narrow(tested),
            sums: vec![0.0; training.len() + tested.len()],
            grower: Grower::new(&self.bins, self.settings, random),
            splits: Vec::new(),
            leaves: Vec::new(),
        }
    }
}

impl Booster<'_> {
    /// Adds this many trees.
    pub fn grow(&mut self, trees: usize) {
        let Boosting { settings, bins, outputs, weights, .. } = self.problem;
        let share = BAG_SHARE.min(MAX_BAG as f64 / self.training.len() as f64);
        for _ in 0..trees {
            let rows = self.training.iter().zip(&self.sums);
            let residuals = rows.map(|(&row, sum)| (row, outputs[row as usize] - sum));
            let mut limit = f32::INFINITY;
            if settings.is_robust {
                let sizes = residuals.clone().map(|(_, residual)| f64::from(residual.abs()));
                limit = quantile(&mut Vec::from_iter(sizes), ROBUST_SHARE) as f32;
            }
            let samples = residuals.map(|(row, residual)| {
                let weight = weights[row as usize];
                tree::Sample { row, weight, gradient: weight * residual.max(-limit).min(limit) }
            });
            let (splits, leaves) = self.grower.grow(samples, share);
            let (at_training, at_tested) = self.sums.split_at_mut(self.training.len());
            tree::add_values(bins, splits, leaves, &self.training, at_training);
            tree::add_values(bins, splits, leaves, &self.tested, at_tested);
            self.splits.extend(splits);
            self.leaves.extend(leaves);
        }
    }

    /// Each tested row, with the value there.
    pub fn tested_values(&self) -> impl Iterator<Item = (usize, f64)> {
        let Boosting { offset, unit, .. } = *self.problem;
        let sums = self.tested.iter().zip(&self.sums[self.training.len()..]);
        sums.map(move |(&row, &sum)| (row as usize, offset + unit * f64::from(sum)))
    }

    /// The trees, with their thresholds in the units of the inputs.
    pub fn into_trees(self, random: &mut Stream) -> Trees {
        let Boosting { settings, ref bins, offset, unit, .. } = *self.problem;
        let (inputs, thresholds) =
            self.splits.iter().map(|split| bins.threshold(split.lane, split.bin, random)).unzip();
        Trees { depth: settings.depth, inputs, thresholds, leaves: self.leaves, unit, offset }
    }
}
