//! Any trend, made monotone in a few of its inputs.
//!
//! With the other inputs held, the trend is evaluated on a grid of the monotone ones. Those values are replaced
//! by their isotonic regression along one axis after another, and the result is interpolated. Each such regression
//! keeps the order of the lines that it works on, and so the work of the earlier ones.

use alloc::vec::Vec;

use base::check;

use super::trend::{Scratch, Trend, within};
use crate::Error;

const MAX_KNOTS: usize = 32;
const MAX_POINTS: usize = 4096;

/// A trend that is monotone in some inputs, and level beyond their knots.
#[derive(Clone, Debug)]
pub struct Monotone {
    /// Each such input, with at least two knots in the order in which the function rises. Each knot has a positive
    /// weight, which is small where the samples are few.
    pub axes: Vec<(usize, Vec<(f64, f64)>)>,
    /// It need not be monotone.
    pub trend: Trend,
}

/// Replaces values that are `stride` apart by the nearest rising ones, by pooling adjacent violators.
fn make_isotonic(values: &mut [f64], stride: usize, knots: &[(f64, f64)]) {
    // Each pool has its first knot, its mean and its weight.
    let mut pools = [(0, 0.0, 0.0); MAX_KNOTS];
    let mut count: usize = 0;
    for (knot, &(_, weight)) in knots.iter().enumerate() {
        let mut pool = (knot, values[knot * stride], weight);
        while let Some(&(first, mean, weight)) =
            pools[..count].last().filter(|last| last.1 > pool.1)
        {
            pool = (first, mean + (pool.1 - mean) * pool.2 / (weight + pool.2), weight + pool.2);
            count -= 1;
        }
        pools[count] = pool;
        count += 1;
    }
    for &(first, mean, _) in &pools[..count] {
        (first..knots.len()).for_each(|knot| values[knot * stride] = mean);
    }
}

impl Monotone {
    fn points(&self) -> usize {
        self.axes.iter().fold(1, |points, (_, knots)| points.saturating_mul(knots.len()))
    }

    pub(crate) fn check(&self, dimension: usize) -> Result<(), Error> {
        for (input, knots) in &self.axes {
            check::count("a monotone input", *input, 0, dimension - 1)?;
            check::count("knots", knots.len(), 2, MAX_KNOTS)?;
        }
        Ok(check::count("points of a monotone trend", self.points(), 1, MAX_POINTS)?)
    }

    pub(super) fn value(&self, query: &[f64], scratch: &mut Scratch) -> f64 {
        let points = self.points();
        let mut buffer = core::mem::take(&mut scratch.grid);
        buffer.resize(query.len() + points, 0.0);
        let (moved, grid) = buffer.split_at_mut(query.len());
        moved.copy_from_slice(query);
        // The first axis changes quickest along the grid.
        for (point, value) in grid.iter_mut().enumerate() {
            let mut rest = point;
            for (input, knots) in &self.axes {
                moved[*input] = knots[rest % knots.len()].0;
                rest /= knots.len();
            }
            *value = self.trend.value(moved, scratch);
        }
        let mut stride = 1;
        for (_, knots) in &self.axes {
            for start in (0..points).filter(|point| (point / stride).is_multiple_of(knots.len())) {
                make_isotonic(&mut grid[start..], stride, knots);
            }
            stride *= knots.len();
        }
        let value = self.interpolate(query, grid);
        scratch.grid = buffer;
        value
    }

    /// Reduces the grid along one axis after another.
    fn interpolate(&self, query: &[f64], grid: &mut [f64]) -> f64 {
        let mut lines = grid.len();
        for (input, knots) in &self.axes {
            let share = |at: usize| (query[*input] - knots[at].0) / (knots[at + 1].0 - knots[at].0);
            let cell = (0..knots.len() - 2).find(|&at| share(at) < 1.0).unwrap_or(knots.len() - 2);
            lines /= knots.len();
            for line in 0..lines {
                let [low, high] = [0, 1].map(|side| grid[line * knots.len() + cell + side]);
                grid[line] = (low + within(share(cell), (0.0, 1.0)) * (high - low)).min(high);
            }
        }
        grid[0]
    }
}
