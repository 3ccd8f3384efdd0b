//! A number for each level of a category: its effect on the output, with the other inputs allowed for.
//!
//! The effects are those of an additive model, found by backfitting. Each is shrunk towards 0 as far as its rows
//! are few (empirical Bayes).

use base::column::Kind;
use base::math::{dot, weight, weighted_mean};
use runtime::Coding;
use runtime::coding::Form;

use crate::data::{quantile, relative_weights};
use crate::{Task, validation};

const SWEEPS: usize = 12;
/// A numeric input is a straight line, plus a step in each of this many bins.
const BINS: usize = 12;
/// No effect is shrunk by more than the weight of this many rows, so that levels stay apart.
const MAX_SHRINKAGE: f64 = 50.0;
/// With more levels than this, and fewer rows or groups than that for each, a row's own output would show in its
/// code. Each row is then fitted with the code that the other folds give.
const FEW_LEVELS: usize = 8;
const ROWS_PER_LEVEL: usize = 30;
const FOLDS: usize = 10;
/// Indicators add at most this many values to a table.
const MAX_INDICATOR_VALUES: usize = 20_000_000;

/// One input's part in the additive model.
struct Term {
    /// Each row's level or bin.
    levels: Vec<u32>,
    /// For each level, the sum of its rows' weights.
    totals: Vec<f64>,
    effects: Vec<f64>,
    /// Added to each of the totals.
    shrinkage: f64,
    /// Of a numeric input: its values, with a weighted mean of 0 and a weighted square sum of 1.
    values: Vec<f64>,
}

impl Term {
    fn new(levels: Vec<u32>, count: usize, weights: &[f64]) -> Self {
        let mut totals = vec![0.0; count];
        levels.iter().zip(weights).for_each(|(&level, weight)| totals[level as usize] += weight);
        Self { levels, totals, effects: vec![0.0; count], shrinkage: 0.0, values: Vec::new() }
    }

    /// The last level is that of a missing cell.
    fn of_category(task: &Task<'_>, input: usize, count: usize, weights: &[f64]) -> Self {
        let level = |x: f64| if x >= 0.0 && x < count as f64 { x as u32 } else { count as u32 };
        Self::new(task.data.column(input).map(level).collect(), count + 1, weights)
    }

    fn of_number(mut values: Vec<f64>, fill: f64, weights: &[f64]) -> Self {
        let mut known: Vec<f64> =
            values.iter().copied().filter(|x| !x.is_nan()).chain([fill]).collect();
        let edges: Vec<f64> =
            (1..BINS).map(|bin| quantile(&mut known, bin as f64 / BINS as f64)).collect();
        let bin = |&x: &f64| if x.is_nan() { BINS } else { edges.partition_point(|&edge| edge < x) } as u32;
        let term = Self::new(values.iter().map(bin).collect(), BINS + 1, weights);
        values.iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = fill);
        let mean = weighted_mean(&values, weights);
        let size = values
            .iter()
            .zip(weights)
            .map(|(x, weight)| weight * (x - mean).powi(2))
            .sum::<f64>()
            .sqrt();
        values.iter_mut().for_each(|x| *x = if size > 0.0 { (*x - mean) / size } else { 0.0 });
        Self { values, ..term }
    }

    /// The levels that some row has.
    fn present(&self) -> Vec<usize> {
        (0..self.totals.len()).filter(|&level| self.totals[level] > 0.0).collect()
    }

    /// The weighted sum of the squares of its effects.
    fn size(&self) -> f64 {
        self.effects.iter().zip(&self.totals).map(|(effect, total)| total * effect * effect).sum()
    }

    /// Fits itself to what the other terms leave.
    fn refit(&mut self, residuals: &mut [f64], weights: &[f64]) {
        let slope: f64 = self
            .values
            .iter()
            .zip(weights)
            .zip(&*residuals)
            .map(|((x, weight), r)| x * weight * r)
            .sum();
        residuals.iter_mut().zip(&self.values).for_each(|(residual, x)| *residual -= slope * x);
        let mut sums = vec![0.0; self.totals.len()];
        let mut squares = 0.0;
        for ((residual, &level), weight) in residuals.iter_mut().zip(&self.levels).zip(weights) {
            *residual += self.effects[level as usize];
            sums[level as usize] += weight * *residual;
            squares += weight * *residual * *residual;
        }
        let present = self.present();
        let between: f64 =
            present.iter().map(|&level| sums[level].powi(2) / self.totals[level]).sum();
        let noise = (squares - between).max(0.0) / (residuals.len() - present.len()).max(1) as f64;
        let signal = (between - noise * present.len() as f64) / self.totals.iter().sum::<f64>();
        self.shrinkage =
            if signal > 0.0 { (noise / signal).min(MAX_SHRINKAGE) } else { MAX_SHRINKAGE };
        for level in present {
            self.effects[level] = sums[level] / (self.totals[level] + self.shrinkage);
        }
        residuals
            .iter_mut()
            .zip(&self.levels)
            .for_each(|(residual, &level)| *residual -= self.effects[level as usize]);
    }

    /// Each row's effect, from the rows of the other folds.
    fn out_of_fold(&self, residuals: &[f64], weights: &[f64], folds: &[u32]) -> Vec<f64> {
        // For each level and fold, the weighted sum of the partial residuals, and the weight.
        let mut sums = vec![[[0.0; 2]; FOLDS]; self.totals.len()];
        for (row, level) in self.levels.iter().map(|&level| level as usize).enumerate() {
            let [sum, total] = &mut sums[level][folds[row] as usize];
            *sum += weights[row] * (residuals[row] + self.effects[level]);
            *total += weights[row];
        }
        let effect = |(&level, &fold): (&u32, &u32)| {
            let others = sums[level as usize].iter().zip(0..).filter(|other| other.1 != fold);
            let [sum, total] =
                others.fold([0.0; 2], |sums, (own, _)| [sums[0] + own[0], sums[1] + own[1]]);
            if total > 0.0 { sum / (total + self.shrinkage) } else { 0.0 }
        };
        self.levels.iter().zip(folds).map(effect).collect()
    }
}

/// Sets the coding of each category. It returns the inputs whose rows must be fitted with other codes, with those.
pub(super) fn set_codes(
    coding: &mut Coding,
    task: &Task<'_>,
    max_indicators: usize,
) -> Vec<(usize, Vec<f64>)> {
    if !task.kinds.iter().any(|kind| matches!(kind, Kind::Category(_))) {
        return Vec::new();
    }
    let relative = relative_weights(task.weights);
    let weights: Vec<f64> = (0..task.rows()).map(|row| weight(&relative, row)).collect();
    let (mut numbers, mut categories) = (Vec::new(), Vec::new());
    for (input, own) in coding.inputs.iter().enumerate() {
        let column = task.data.column(input);
        match task.kind(input) {
            Kind::Unused => {}
            Kind::Category(names) => {
                categories.push((input, Term::of_category(task, input, names.len(), &weights)))
            }
            Kind::Periodic(period) => numbers.push(Term::of_number(
                column.map(|x| x.rem_euclid(*period)).collect(),
                0.0,
                &weights,
            )),
            _ => numbers.push(Term::of_number(column.collect(), own.fill, &weights)),
        }
    }
    let mean = weighted_mean(task.data.outputs, &weights);
    let mut residuals: Vec<f64> = task.data.outputs.iter().map(|y| y - mean).collect();
    for _ in 0..SWEEPS {
        let terms = categories.iter_mut().map(|category| &mut category.1).chain(&mut numbers);
        terms.for_each(|term| term.refit(&mut residuals, &weights));
    }

    categories.sort_by(|a, b| b.1.size().total_cmp(&a.1.size()));
    let mut room = max_indicators.min(task.rows() / 2).min(MAX_INDICATOR_VALUES / task.rows());
    let (folds, units) = validation::independent_folds(task, FOLDS);
    let total: f64 = weights.iter().sum();
    let mut out_of_fold = Vec::new();
    for (input, term) in categories {
        let present = term.present();
        let shares: Vec<f64> = term.totals.iter().map(|own| own / total).collect();
        let mut codes = vec![f64::NAN; term.totals.len()];
        for (place, &level) in present.iter().enumerate() {
            codes[level] = if present.len() <= 2 { place as f64 } else { term.effects[level] };
        }
        let mut indicators = Vec::new();
        if (3..=room).contains(&present.len()) {
            room -= present.len();
            indicators.extend(present.iter().map(|&level| (level, shares[level])));
        }
        if present.len() > FEW_LEVELS
            && ROWS_PER_LEVEL * present.len() > units
            && indicators.is_empty()
        {
            out_of_fold.push((input, term.out_of_fold(&residuals, &weights, &folds)));
        }
        let own = &mut coding.inputs[input];
        own.fill =
            dot(&kernels::gather(&codes, 1, &present), &kernels::gather(&shares, 1, &present));
        own.had_gaps = term.totals.last() > Some(&0.0);
        own.form = Form::Category { codes, indicators };
    }
    out_of_fold
}
