//! Distances: the public norms, axes and metrics here, and their evaluation in the submodules.

pub(crate) mod distance;
pub(crate) mod geometry;

use core::ops::Index;

use crate::Real;

/// How the weighted differences along the inputs combine into one distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Norm {
    /// The largest difference.
    #[default]
    Max,
    /// The root of the sum of squares.
    Euclidean,
    /// The sum.
    Manhattan,
}

/// What is known about the function along one input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Axis<F = f64> {
    /// Nothing.
    #[default]
    Plain,
    /// It repeats with this period, so distance is measured the short way round.
    Periodic(F),
    /// No output falls as this input rises.
    Rising,
    /// No output rises as this input rises.
    Falling,
}

impl<F: Real> Axis<F> {
    /// Moves a value of a periodic input into its first period.
    #[inline(always)]
    pub fn wrap(self, value: F) -> F {
        match self {
            Self::Periodic(period) if value < F::zero() => value % period + period,
            Self::Periodic(period) if value > period => value % period,
            _ => value,
        }
    }
}

/// A pseudo-metric of your own: symmetric, never negative, and obeying the triangle inequality.
///
/// ```
/// /// Only the sum of the two inputs matters.
/// struct AlongSum;
///
/// impl ki::Metric for AlongSum {
///     fn distance(&self, a: ki::Point, b: ki::Point) -> f64 {
///         ((a[0] + a[1]) - (b[0] + b[1])).abs()
///     }
/// }
///
/// let model = ki::Settings::new(2).metric(AlongSum).fit(&[0.0, 0.0, 1.0, 1.0], &[0.0, 4.0])?;
/// assert_eq!(model.predict(&[5.0, -4.0])?.value, 2.0);
/// # Ok::<(), ki::Error>(())
/// ```
pub trait Metric<F: Real = f64>: Send + Sync {
    /// The distance between two inputs.
    fn distance(&self, a: Point<'_, F>, b: Point<'_, F>) -> F;

    /// A number no larger than the computed distance from `point` to any input in the box from
    /// `low` to `high`. The closer it is, the more samples a search skips.
    fn distance_to_box(&self, point: Point<'_, F>, low: Point<'_, F>, high: Point<'_, F>) -> F {
        let _ = (point, low, high);
        F::zero()
    }
}

/// The coordinates of one input. The index stores samples by column, so they are not a slice.
#[derive(Clone, Copy)]
pub struct Point<'a, F = f64>(pub(crate) &'a dyn Coordinates<F>);

pub(crate) trait Coordinates<F> {
    fn dimension(&self) -> usize;
    fn at(&self, input: usize) -> &F;
}

impl<F> Coordinates<F> for &[F] {
    fn dimension(&self) -> usize {
        self.len()
    }

    fn at(&self, input: usize) -> &F {
        &self[input]
    }
}

impl<'a, F: Real> Point<'a, F> {
    /// The number of coordinates.
    pub fn dimension(self) -> usize {
        self.0.dimension()
    }

    /// The coordinates in order.
    pub fn iter(self) -> impl Iterator<Item = F> + 'a {
        (0..self.dimension()).map(move |input| self[input])
    }
}

impl<F> Index<usize> for Point<'_, F> {
    type Output = F;

    fn index(&self, input: usize) -> &F {
        self.0.at(input)
    }
}
