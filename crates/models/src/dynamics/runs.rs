//! Which simulations of a fold are run, and their errors.

use base::math::weight;

use super::logs::{Logs, Stretch};

/// A run starts at most this many times in each stretch of a fold, to measure the errors by horizon.
const STARTS: usize = 256;
/// Each octave of horizons then meets each row about half this many times.
const OVERLAP: usize = 4;
/// An error counts as at most this many times the range of its target.
const WORST: f64 = 1e3;

/// Runs through the stretches of one fold.
pub(super) struct Runs {
    pub all: Vec<Stretch>,
}

impl Runs {
    /// Runs to the end of each stretch, from its start and from its middle. They cover at most `max_rows` rows.
    pub fn long(
        logs: &Logs,
        fold: usize,
        lags: usize,
        output_lags: usize,
        max_rows: usize,
    ) -> Self {
        let halves =
            |stretch: Stretch| [stretch.clone(), stretch.start + stretch.len() / 2..stretch.end];
        Self::starting(logs, output_lags, stretches(logs, fold, lags, max_rows).flat_map(halves))
    }

    /// Runs of many lengths, of which the shorter start more often.
    pub fn of_all_lengths(
        logs: &Logs,
        fold: usize,
        lags: usize,
        output_lags: usize,
        max_rows: usize,
    ) -> Self {
        let spacing = logs.folds[fold].len().min(max_rows).div_ceil(STARTS);
        let runs = |stretch: Stretch| {
            stretch.clone().step_by(spacing).enumerate().map(move |(count, start)| {
                let length = (OVERLAP * spacing) << count.trailing_zeros().min(STARTS.ilog2());
                start..stretch.end.min(start + length)
            })
        };
        Self::starting(logs, output_lags, stretches(logs, fold, lags, max_rows).flat_map(runs))
    }

    /// Each run starts at its first row whose lags are known.
    fn starting(logs: &Logs, output_lags: usize, runs: impl Iterator<Item = Stretch>) -> Self {
        let started = |run: Stretch| {
            Some(run.clone().find(|&row| logs.can_start(row, output_lags))?..run.end)
        };
        Self { all: runs.filter_map(started).collect() }
    }

    /// Each row of each run, with its number of steps ahead.
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize)> {
        self.all.iter().flat_map(|run| run.clone().zip(1..))
    }

    /// The weighted errors of values at those rows, over the range of their targets.
    pub fn errors(&self, logs: &Logs, values: &[(f64, f64)]) -> Vec<f64> {
        let widths: Vec<f64> = (0..logs.targets)
            .map(|target| logs.range(target))
            .map(|(low, high)| high - low)
            .collect();
        let mut errors = Vec::new();
        for ((row, _), values) in self.rows().zip(values.chunks(logs.targets)) {
            for (target, ((value, _), width)) in values.iter().zip(&widths).enumerate() {
                let (output, root) = (logs.output(row, target), weight(&logs.weights, row).sqrt());
                let error = (output - value) / if *width > 0.0 { *width } else { 1.0 };
                errors.extend(
                    (!output.is_nan())
                        .then(|| root * if error.abs() < WORST { error } else { WORST }),
                );
            }
        }
        errors
    }
}

fn stretches(
    logs: &Logs,
    fold: usize,
    lags: usize,
    max_rows: usize,
) -> impl Iterator<Item = Stretch> {
    let mut left = max_rows;
    logs.stretches(logs.folds[fold].clone(), lags).into_iter().map_while(move |stretch| {
        let length = stretch.len().min(left);
        left -= length;
        (length > 0).then_some(stretch.start..stretch.start + length)
    })
}
