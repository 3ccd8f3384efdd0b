//! Distances from a query to a block of samples, or to a block of boxes.
//!
//! A box's distance goes through the same operations as a sample's, and each of them is monotone
//! after rounding. So it is never above the computed distance to a sample inside, with no margin.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::Cell;

use base::{math, simd};
use pulp::Simd;

use crate::lanes::Lanes;
use crate::metric::Coordinates;
use crate::pack::{All, Operand, Pack};
use crate::real::rounding;
use crate::{Axis, Metric, Norm, Point, Real};

/// The floor is minus the ceiling of the negated outputs, so one piece of code serves both sides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Ceiling,
    Floor,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Ceiling, Self::Floor];

    #[inline(always)]
    pub fn signed<F: Real>(self, output: F) -> F {
        if self == Self::Ceiling { output } else { -output }
    }

    /// `base` plus the signed outputs.
    #[inline(always)]
    pub fn add<F: Real, S: Simd, const N: usize>(
        self,
        base: Pack<F, S, N>,
        outputs: &Lanes<F, N>,
    ) -> Pack<F, S, N> {
        if self == Self::Ceiling { base + outputs } else { base - outputs }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Input<F> {
    pub weight: F,
    pub axis: Axis<F>,
}

impl<F: Real> Input<F> {
    /// Moves a periodic input into its first period.
    #[inline(always)]
    pub fn wrap(&self, value: F) -> F {
        match self.axis {
            Axis::Periodic(period) if value < F::zero() => value % period + period,
            Axis::Periodic(period) if value > period => value % period,
            _ => value,
        }
    }

    /// Whether a side's distance grows in a straight line as the query moves above a sample, and as
    /// it moves below.
    #[inline(always)]
    pub fn counts(&self, side: Side) -> (bool, bool) {
        match self.axis {
            Axis::Plain => (true, true),
            Axis::Periodic(_) => (false, false),
            Axis::Rising => (side == Side::Ceiling, side == Side::Floor),
            Axis::Falling => (side == Side::Floor, side == Side::Ceiling),
        }
    }
}

/// `d(·, ·)ᵅ` of Def. 2.1, called the *reach* here.
#[derive(Clone)]
pub(crate) struct Geometry<F> {
    pub inputs: Vec<Input<F>>,
    pub norm: Norm,
    pub metric: Option<Arc<dyn Metric<F>>>,
    pub exponent: F,
}

/// A query's view of the geometry.
pub(crate) struct Ruler<'a, F, S> {
    pub simd: S,
    geometry: &'a Geometry<F>,
    pub query: &'a [F],
    /// The ceiling and the floor measure differently.
    pub one_sided: bool,
    /// Every axis is plain.
    plain: bool,
    /// A distance from the user's metric that was not one.
    pub invalid: Cell<Option<F>>,
}

/// Where in a box a distance is measured to. A sample is a box of one point.
#[derive(Clone, Copy, PartialEq)]
enum To {
    Sample,
    Nearest,
    Farthest,
}

impl<'a, F: Real, S: Simd> Ruler<'a, F, S> {
    #[inline(always)]
    pub fn new(simd: S, geometry: &'a Geometry<F>, query: &'a [F]) -> Self {
        let axes = || geometry.inputs.iter().map(|input| input.axis);
        let plain = axes().all(|axis| matches!(axis, Axis::Plain));
        let one_sided = !plain && axes().any(|axis| matches!(axis, Axis::Rising | Axis::Falling));
        Self { simd, geometry, query, one_sided, plain, invalid: Cell::new(None) }
    }

    /// The reach to each sample of a leaf, whose first columns are the inputs.
    #[inline(always)]
    pub fn to_samples<const N: usize>(&self, columns: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        self.power(self.distances(columns, To::Sample, side))
    }

    /// A lower bound on the reach into each box of a node, whose first rows are the least and the
    /// greatest value of each input in turn.
    #[inline(always)]
    pub fn to_boxes<const N: usize>(&self, rows: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        let near = self.distances(rows, To::Nearest, side);
        let reach = self.power(near);
        if self.geometry.exponent == F::one() || self.geometry.exponent == F::nearest(0.5) {
            return reach;
        }
        // `pow` is not monotone to the last bit. A box of repeats needs no margin, and must have
        // none, or a tie would open every one of them.
        let shrink = F::one() - rounding(F::one()) - F::nearest(2.0 * math::POW_ERROR);
        near.if_below(self.across_boxes(rows, side), reach * All(shrink), reach)
    }

    /// An upper bound on the distance to the samples in each box.
    #[inline(always)]
    pub fn across_boxes<const N: usize>(&self, rows: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        self.distances(rows, To::Farthest, side)
    }

    #[inline(always)]
    fn power<const N: usize>(&self, distances: Pack<F, S, N>) -> Pack<F, S, N> {
        let exponent = self.geometry.exponent;
        if exponent == F::one() {
            distances
        } else if exponent == F::nearest(0.5) {
            distances.sqrt()
        } else {
            let mut lanes = distances.lanes;
            raise(&mut lanes.0, exponent.into());
            lanes.pack(self.simd)
        }
    }

    #[inline(always)]
    fn distances<const N: usize>(&self, data: &[Lanes<F, N>], to: To, side: Side) -> Pack<F, S, N> {
        if let Some(metric) = &self.geometry.metric {
            return self.ask(&**metric, data, to).pack(self.simd);
        }
        // Each call is inlined with its norm known, and so gets a loop of its own.
        match self.geometry.norm {
            Norm::Max => self.fold(data, to, side, Norm::Max),
            Norm::Manhattan => self.fold(data, to, side, Norm::Manhattan),
            Norm::Euclidean => self.fold(data, to, side, Norm::Euclidean).sqrt(),
        }
    }

    /// Combines the weighted gaps along the inputs, first to last.
    #[inline(always)]
    fn fold<const N: usize>(
        &self,
        data: &[Lanes<F, N>],
        to: To,
        side: Side,
        norm: Norm,
    ) -> Pack<F, S, N> {
        let (zero, mut total) = (All(F::zero()), All(F::zero()).pack(self.simd));
        let data = data.chunks_exact(if to == To::Sample { 1 } else { 2 });
        let inputs = self.geometry.inputs.iter().zip(self.query).zip(data);
        if self.plain {
            for ((input, &x), data) in inputs {
                total = combine(norm, total, self.gap(x, data, to) * All(input.weight));
            }
            return total;
        }
        for ((input, &x), data) in inputs {
            let (low, high) = ends(data, to);
            let wrapped = input.wrap(x);
            let x = All(wrapped).pack(self.simd);
            let gap = match input.axis {
                Axis::Plain => self.gap(wrapped, data, to),
                Axis::Periodic(period) => {
                    let long_way = (x - low).max(high.pack(self.simd) - x);
                    self.gap(wrapped, data, to).min(All(period).pack(self.simd) - long_way)
                }
                _ if input.counts(side).0 => (x - high).max(zero),
                _ => (low.pack(self.simd) - x).max(zero),
            };
            total = combine(norm, total, gap * All(input.weight));
        }
        total
    }

    /// The gap along a plain input.
    #[inline(always)]
    fn gap<const N: usize>(&self, x: F, data: &[Lanes<F, N>], to: To) -> Pack<F, S, N> {
        let (x, (low, high)) = (All(x).pack(self.simd), ends(data, to));
        match to {
            To::Sample => (x - low).abs(),
            _ => (x - high).max(low.pack(self.simd) - x).max(All(F::zero())),
        }
    }

    /// Calls the user's metric for each lane.
    #[inline(never)]
    fn ask<const N: usize>(
        &self,
        metric: &dyn Metric<F>,
        data: &[Lanes<F, N>],
        to: To,
    ) -> Lanes<F, N> {
        let (query, inputs) = (Point(&self.query), self.query.len());
        Lanes::from_fn(|lane| {
            let every = |step, first| Lane { columns: &data[first..step * inputs], step, lane };
            let distance = match to {
                To::Sample => metric.distance(query, Point(&every(1, 0))),
                To::Nearest => {
                    metric.distance_to_box(query, Point(&every(2, 0)), Point(&every(2, 1)))
                }
                To::Farthest => return F::infinity(),
            };
            if !(0.0..=F::LIMIT).contains(&distance.into()) {
                self.invalid.set(Some(distance));
            }
            distance.abs()
        })
    }
}

/// The low and the high end of each box along one input. Swapped, they give the farthest gap.
#[inline(always)]
fn ends<T>(data: &[T], to: To) -> (&T, &T) {
    match to {
        To::Sample => (&data[0], &data[0]),
        To::Nearest => (&data[0], &data[1]),
        To::Farthest => (&data[1], &data[0]),
    }
}

#[inline(always)]
fn combine<F: Real, S: Simd, const N: usize>(
    norm: Norm,
    total: Pack<F, S, N>,
    gap: Pack<F, S, N>,
) -> Pack<F, S, N> {
    match norm {
        Norm::Max => total.max(gap),
        Norm::Manhattan => total + gap,
        Norm::Euclidean => total + gap * gap,
    }
}

#[inline(never)]
fn raise<F: Real>(values: &mut [F], exponent: f64) {
    simd::vectorised(
        #[inline(always)]
        || {
            for value in values {
                *value = F::nearest(math::pow((*value).into(), exponent));
            }
        },
    );
}

/// One lane of every `step`th column.
struct Lane<'a, F, const N: usize> {
    columns: &'a [Lanes<F, N>],
    step: usize,
    lane: usize,
}

impl<F, const N: usize> Coordinates<F> for Lane<'_, F, N> {
    fn dimension(&self) -> usize {
        self.columns.len().div_ceil(self.step)
    }

    fn at(&self, input: usize) -> &F {
        &self.columns[input * self.step].0[self.lane]
    }
}
