//! Bounds on the mean in a box, by the midpoint rule on ever finer grids.

use alloc::vec;
use alloc::vec::Vec;

use super::cells::Cell;
use crate::{Error, Model, Norm, Real};

/// Halvings from one grid to the next.
const STEP: usize = 3;
/// A grid is fine enough when its own error is this share of the width of the answer.
const TOLERANCE: f64 = 5e-3;
/// Cells that are predicted together.
const BATCH: usize = 1 << 12;

impl<F: Real> Model<F> {
    pub(super) fn mean(&self, whole: &Cell<F>) -> Result<(f64, f64), Error> {
        let mut half_sides: Vec<f64> =
            whole.0.iter().map(|&(low, high)| 0.5 * (high.into() - low.into())).collect();
        let mut halvings = vec![0; self.inputs()];
        let mut bounds = self.prior.everywhere();
        for _ in 0..self.prediction_budget().ilog2() as usize / STEP {
            (0..STEP).for_each(|_| self.halve_one_side(&mut half_sides, &mut halvings));
            let error = self.midpoint_error(&half_sides);
            let (floor, ceiling) = self.mean_at_centres(whole, &halvings)?;
            bounds = (bounds.0.max(floor - error), bounds.1.min(ceiling + error));
            if error <= TOLERANCE * (bounds.1 - bounds.0)
                && halvings.iter().sum::<u32>() > 3 * STEP as u32
            {
                break;
            }
        }
        Ok(bounds)
    }

    /// Halves the side that adds most to the midpoint rule's error, if any side has a length.
    fn halve_one_side(&self, half_sides: &mut [f64], halvings: &mut [u32]) {
        let sides = || half_sides.iter().copied();
        let is_second_order = self.is_curved()
            && self.bend_over(sides()) > 0.0
            && self.midpoint_error(half_sides) < self.mean_rise(half_sides);
        let importance = |input: usize| match is_second_order {
            true => half_sides[input] * half_sides[input] * self.curvatures[input].into(),
            false => half_sides[input] * self.axes()[input].weight.into(),
        };
        let widest = (0..half_sides.len()).max_by(|&a, &b| importance(a).total_cmp(&importance(b)));
        if let Some(input) = widest.filter(|&input| half_sides[input] > 0.0) {
            half_sides[input] *= 0.5;
            halvings[input] += 1;
        }
    }

    /// The most by which the mean over a cell differs from the value at its centre. With a curvature
    /// bound, the linear term averages to 0, and the mean square of an offset is a third of its greatest.
    fn midpoint_error(&self, half_sides: &[f64]) -> f64 {
        let bend = self.bend_over(half_sides.iter().copied()) / 3.0;
        self.mean_rise(half_sides).min(if self.is_curved() { bend } else { f64::INFINITY })
    }

    /// A bound on the mean of `L dᵅ` over a cell, from its centre. The power is concave, so the mean
    /// distance may stand for the distances.
    fn mean_rise(&self, half_sides: &[f64]) -> f64 {
        let sides = half_sides.iter().filter(|&&half| half > 0.0).count() as f64;
        let share = match self.tree.geometry.norm {
            Norm::Euclidean if sides > 1.0 => num_traits::Float::sqrt(1.0 / 3.0),
            Norm::Max => sides / (sides + 1.0),
            _ => 0.5,
        };
        self.rise_over(half_sides.iter().map(|half| share * half))
    }

    /// The mean floor and the mean ceiling at the centres of a grid's cells.
    fn mean_at_centres(&self, whole: &Cell<F>, halvings: &[u32]) -> Result<(f64, f64), Error> {
        let cells = 1usize << halvings.iter().sum::<u32>();
        let rounding = self.output_rounding();
        let ends: Vec<F> = whole.0.iter().map(|side| side.0.abs().max(side.1.abs())).collect();
        let mut means = (0.0, 0.0);
        let mut size = 0.0_f64;
        let mut centres = Vec::new();
        for first in (0..cells).step_by(BATCH) {
            centres.clear();
            for mut cell in first..cells.min(first + BATCH) {
                for (&(low, high), &halvings) in whole.0.iter().zip(halvings) {
                    let count = 1 << halvings;
                    let share = ((cell % count) as f64 + 0.5) / count as f64;
                    centres.push(F::nearest(low.into() + share * (high.into() - low.into())));
                    cell >>= halvings;
                }
            }
            for at in self.predict_batch(&centres)? {
                let (floor, ceiling) = self.widened(&ends, at, rounding);
                means = (means.0 + floor / cells as f64, means.1 + ceiling / cells as f64);
                size = size.max(floor.abs()).max(ceiling.abs());
            }
        }
        let margin = f64::EPSILON * cells as f64 * size;
        Ok((means.0 - margin, means.1 + margin))
    }
}
