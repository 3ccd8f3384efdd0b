//! A box of inputs, and how far the function can vary in it.

use alloc::boxed::Box;
use alloc::vec::Vec;

use base::check;

use super::Goal;
use crate::{Axis, Error, Model, Norm, Prediction, Real};

/// The low and the high end of each input.
#[derive(Clone)]
pub(super) struct Cell<F>(pub Box<[(F, F)]>);

pub(super) fn middle<F: Real>(&(low, high): &(F, F)) -> F {
    (low + high) * F::nearest(0.5)
}

impl<F: Real> Cell<F> {
    /// The user's box. An input of weight 0 plays no part, and is held at its middle.
    pub fn checked(model: &Model<F>, low: &[F], high: &[F]) -> Result<Self, Error> {
        check::count("outputs of a model that is asked about a box", model.outputs(), 1, 1)?;
        if model.tree.geometry.metric.is_some() {
            return Err(Error::Conflict("metric", "a box"));
        }
        model.check_input("low", low)?;
        model.check_input("high", high)?;
        let side = |input: usize| match (low[input], high[input]) {
            (low, high) if low > high => {
                Err(Error::EmptyBox { input, low: low.into(), high: high.into() })
            }
            ends if model.axes()[input].weight == F::zero() => Ok((middle(&ends), middle(&ends))),
            ends => Ok(ends),
        };
        (0..low.len()).map(side).collect::<Result<_, _>>().map(Self)
    }

    /// A part of the box that is sure to hold an extreme: one end of a monotone input, and not much more
    /// than one period of a periodic one.
    pub fn face_towards(&self, model: &Model<F>, goal: Goal) -> Self {
        let sides =
            self.0.iter().zip(model.axes()).map(|(&(low, high), input)| match (input.axis, goal) {
                (Axis::Rising, Goal::Minimum) | (Axis::Falling, Goal::Maximum) => (low, low),
                (Axis::Rising | Axis::Falling, _) => (high, high),
                (Axis::Periodic(period), _) => {
                    (low, high.min(F::at_least(low.into() + 1.001 * period.into())))
                }
                (Axis::Plain, _) => (low, high),
            });
        Self(sides.collect())
    }

    /// The distance from the computed middle of each side to its further end.
    pub fn half_sides(&self) -> impl Iterator<Item = f64> + Clone {
        self.0.iter().map(|side| {
            let middle = middle(side).into();
            (middle - side.0.into()).max(side.1.into() - middle)
        })
    }

    /// The two halves along an input.
    pub fn split(&self, input: usize) -> [Self; 2] {
        let mut halves = [self.clone(), self.clone()];
        halves[0].0[input].1 = middle(&self.0[input]);
        halves[1].0[input].0 = middle(&self.0[input]);
        halves
    }

    /// The input whose side has the greatest `importance`, among those that a number still lies within.
    pub fn widest(&self, importance: impl Fn(usize, f64) -> f64) -> Option<usize> {
        let can_split = |side: &(F, F)| side.0 < middle(side) && middle(side) < side.1;
        let sides = self.half_sides().enumerate().filter(|side| can_split(&self.0[side.0]));
        let scores = sides.map(|(input, half)| (input, importance(input, half)));
        scores.filter(|score| score.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|score| score.0)
    }

    /// Finds the point of the box that is nearest to an input, and returns `L dᵅ` between them.
    pub fn nearest_point(&self, model: &Model<F>, input: &[F], point: &mut Vec<F>) -> f64 {
        point.clear();
        let gaps = self.0.iter().zip(model.axes()).zip(input).map(|((side, along), &x)| {
            let x = match along.axis {
                Axis::Periodic(period) => x + period * ((middle(side) - x) / period).round(),
                _ => x,
            };
            let nearest = x.max(side.0).min(side.1);
            point.push(nearest);
            (x - nearest).abs().into()
        });
        model.rise_over(gaps)
    }
}

impl<F: Real> Model<F> {
    /// `L dᵅ` for these gaps along the inputs, rounded up.
    pub(super) fn rise_over(&self, gaps: impl Iterator<Item = f64>) -> f64 {
        let weighted = gaps.zip(self.axes()).map(|(gap, input)| gap * input.weight.into());
        let distance = match self.tree.geometry.norm {
            Norm::Max => weighted.fold(0.0, f64::max),
            Norm::Manhattan => weighted.sum(),
            Norm::Euclidean => weighted.fold(0.0, num_traits::Float::hypot),
        };
        self.lipschitz().into() * self.raised(distance) * (1.0 + self.relative_error())
    }

    /// `Σ Kₖ gapₖ² / 2`, rounded up.
    pub(super) fn bend_over(&self, gaps: impl Iterator<Item = f64>) -> f64 {
        let terms =
            gaps.zip(&self.curvatures).map(|(gap, &curvature)| curvature.into() * gap * gap);
        0.5 * terms.sum::<f64>() * (1.0 + self.relative_error())
    }

    /// The floor and the ceiling at a point, widened for rounding. `output_rounding` is the model's.
    pub(super) fn widened(
        &self,
        point: &[F],
        at: Prediction<F>,
        output_rounding: f64,
    ) -> (f64, f64) {
        let common = output_rounding + self.lipschitz().into() * self.input_rounding(point);
        let margin = |end: F| common + 2.0 * self.relative_error() * end.abs().into();
        let (low, high) = self.prior.everywhere();
        let floor = at.floor.into() - margin(at.floor);
        (floor.max(low), (at.ceiling.into() + margin(at.ceiling)).min(high))
    }
}
