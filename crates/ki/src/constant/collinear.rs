//! Samples that lie exactly on a line along one input.
//!
//! All their pairs require the same constant, so no bound with a margin for rounding can prune any,
//! and learning would take quadratic time. But if no operation rounds, the constant is exactly the
//! line's slope, and no search is needed.

use crate::index::Tree;
use crate::{Axis, Norm, Real};

impl<F: Real> Tree<F> {
    /// A constant that explains every pair of the samples, if they lie on such a line.
    pub fn exact_slope(&self) -> Option<F> {
        let geometry = &self.geometry;
        let layout = self.layout;
        // The distance must be at least the gap along the input, to the bit.
        let keeps_gaps = geometry.norm != Norm::Euclidean
            && geometry.metric.is_none()
            && geometry.exponent == F::one();
        if !keeps_gaps || layout.outputs > 1 {
            return None;
        }
        let is_plain = |&input: &usize| {
            geometry.inputs[input].weight == F::one() && geometry.inputs[input].axis == Axis::Plain
        };
        (0..layout.inputs).filter(is_plain).find_map(|input| {
            slope_of(
                self.samples().map(|(leaf, lane)| {
                    (leaf.data[input].0[lane], leaf.data[layout.inputs].0[lane])
                }),
            )
        })
    }
}

/// The absolute slope of the line through the points, if every pair gives exactly that slope. That
/// is so if the line passes through 0 and its slope is a power of two, or if all the numbers are
/// small integers.
fn slope_of<F: Real>(mut points: impl Iterator<Item = (F, F)> + Clone) -> Option<F> {
    let (first, second) = points
        .clone()
        .next()
        .and_then(|first| Some((first, points.clone().find(|other| other.0 != first.0)?)))?;
    let slope = (second.1 - first.1) / (second.0 - first.0);
    let offset = first.1 - slope * first.0;
    let scales =
        offset == F::zero() && slope.is_normal() && slope.integer_decode().0.is_power_of_two();
    let is_whole =
        |value: F| value.fract() == F::zero() && value.abs() * F::epsilon() < F::nearest(0.25);
    let is_exact = |(x, y): (F, F)| match scales {
        true => y == slope * x && y / slope == x,
        false => y == slope * x + offset && [x, y, slope, offset].into_iter().all(is_whole),
    };
    points.all(is_exact).then(|| slope.abs())
}
