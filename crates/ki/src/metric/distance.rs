//! Distances from a query to a block of samples, or to a block of boxes.
//!
//! A box's distance goes through the same operations as a sample's, and each of them is monotone
//! after rounding. So it is never above the computed distance to a sample inside, with no margin.

use core::cell::Cell;

use base::{math, simd};
use pulp::Simd;

use crate::metric::Coordinates;
use crate::metric::geometry::{Geometry, Input, Side};
use crate::real::rounding_margin;
use crate::simd::{Lanes, Operand, SimdArray, Splat, once};
use crate::{Axis, Error, Metric, Norm, Point, Real};

/// Computes distances from one query. It is cheap to copy.
#[derive(Clone, Copy)]
pub(crate) struct QueryDistance<'a, F, S> {
    pub simd: S,
    pub inputs: &'a [Input<F>],
    pub norm: Norm,
    metric: Option<&'a dyn Metric<F>>,
    exponent: F,
    pub query: &'a [F],
    /// Some input is monotone, so the ceiling and the floor have different distances.
    pub one_sided: bool,
    /// Every axis is plain, the exponent is 1, and there is no user's metric.
    simple: bool,
    /// Every weight is 1.
    unweighted: bool,
    /// Records a negative, NaN or too large result of the user's metric.
    invalid: &'a Cell<Option<F>>,
}

/// Where in a box a distance is measured to. A sample is a box of one point.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Sample,
    Nearest,
    Farthest,
}

impl<'a, F: Real, S: Simd> QueryDistance<'a, F, S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        geometry: &'a Geometry<F>,
        query: &'a [F],
        invalid: &'a Cell<Option<F>>,
    ) -> Self {
        let axes = || geometry.inputs.iter().map(|input| input.axis);
        let plain = axes().all(|axis| matches!(axis, Axis::Plain));
        let one_sided = !plain && axes().any(|axis| matches!(axis, Axis::Rising | Axis::Falling));
        let simple = plain && geometry.metric.is_none() && geometry.exponent == F::one();
        let unweighted = geometry.inputs.iter().all(|input| input.weight == F::one());
        let Geometry { ref inputs, norm, ref metric, exponent } = *geometry;
        Self {
            simd,
            inputs,
            norm,
            metric: metric.as_deref(),
            exponent,
            query,
            one_sided,
            simple,
            unweighted,
            invalid,
        }
    }

    /// Fails if the user's metric has returned an invalid distance.
    #[inline(always)]
    pub fn check_metric(&self) -> Result<(), Error> {
        self.invalid.get().map_or(Ok(()), |distance| Err(Error::Distance(distance.into())))
    }

    /// Whether every axis is plain and unweighted, in a norm, with the exponent 1.
    #[inline(always)]
    pub fn is_simple(&self) -> bool {
        self.simple && self.unweighted
    }

    /// A copy whose flags and number of inputs are known at compile time.
    /// [`is_simple`](Self::is_simple) must hold, and there must be `count` inputs.
    #[inline(always)]
    pub fn specialise(&self, count: usize) -> Self {
        Self {
            inputs: &self.inputs[..count],
            query: &self.query[..count],
            one_sided: false,
            simple: true,
            unweighted: true,
            ..*self
        }
    }

    /// `dᵅ` to each sample of a leaf, whose first columns are the inputs.
    #[inline(always)]
    pub fn to_samples<const N: usize>(
        self,
        columns: &[Lanes<F, N>],
        side: Side,
    ) -> SimdArray<F, S, N> {
        if self.simple {
            self.plain_distances(columns, Target::Sample)
        } else {
            self.any_to_samples(columns, side)
        }
    }

    /// For the ceiling and for the floor, a lower bound on `dᵅ` to each box of a node, whose first
    /// rows are the least and the greatest value of each input in turn.
    #[inline(always)]
    pub fn to_boxes<const N: usize>(self, rows: &[Lanes<F, N>]) -> [SimdArray<F, S, N>; 2] {
        if self.simple {
            return [self.plain_distances(rows, Target::Nearest); 2];
        }
        let up = self.any_to_boxes(rows, Side::Ceiling);
        [up, if self.one_sided { self.any_to_boxes(rows, Side::Floor) } else { up }]
    }

    // The next three handle every geometry. They are compiled once, not inlined into every search.

    #[inline(never)]
    pub fn any_to_samples<const N: usize>(
        self,
        columns: &[Lanes<F, N>],
        side: Side,
    ) -> SimdArray<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || self.power(self.distances(columns, Target::Sample, side)),
        ))
    }

    #[inline(never)]
    fn any_to_boxes<const N: usize>(self, rows: &[Lanes<F, N>], side: Side) -> SimdArray<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || {
                let near = self.distances(rows, Target::Nearest, side);
                let powered = self.power(near);
                if self.exponent == F::one() || self.exponent == F::nearest(0.5) {
                    return powered;
                }
                // `pow` is not monotone to the last bit, so the bound needs a margin. A box that is
                // a single point must have none, or a tie would open every such box.
                let shrink =
                    F::one() - rounding_margin(F::one()) - F::nearest(2.0 * math::POW_ERROR);
                near.if_below(self.across_boxes(rows, side), powered * Splat(shrink), powered)
            },
        ))
    }

    /// An upper bound on `d`, without the exponent, to the samples in each box.
    #[inline(never)]
    pub fn across_boxes<const N: usize>(
        self,
        rows: &[Lanes<F, N>],
        side: Side,
    ) -> SimdArray<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || self.distances(rows, Target::Farthest, side),
        ))
    }

    /// Values along one input, times its weight.
    #[inline(always)]
    pub fn weighted<const N: usize>(
        &self,
        input: &Input<F>,
        values: impl Operand<F, S, N>,
    ) -> SimdArray<F, S, N> {
        if self.unweighted {
            values.load(self.simd)
        } else {
            values.load(self.simd) * Splat(input.weight)
        }
    }

    #[inline(always)]
    fn power<const N: usize>(&self, distances: SimdArray<F, S, N>) -> SimdArray<F, S, N> {
        let exponent = self.exponent;
        if exponent == F::one() {
            distances
        } else if exponent == F::nearest(0.5) {
            distances.sqrt()
        } else {
            let mut lanes = distances.lanes;
            raise_to_power(&mut lanes.0, exponent.into());
            lanes.load(self.simd)
        }
    }

    #[inline(always)]
    fn distances<const N: usize>(
        &self,
        data: &[Lanes<F, N>],
        to: Target,
        side: Side,
    ) -> SimdArray<F, S, N> {
        if let Some(metric) = self.metric {
            return call_metric(metric, self.query, self.invalid, data, to).load(self.simd);
        }
        // Each call is inlined with its norm known, and so gets a loop of its own.
        match self.norm {
            Norm::Max => self.fold(data, to, side, Norm::Max),
            Norm::Manhattan => self.fold(data, to, side, Norm::Manhattan),
            Norm::Euclidean => self.fold(data, to, side, Norm::Euclidean).sqrt(),
        }
    }

    /// What [`distances`](Self::distances) gives where every axis is plain.
    #[inline(always)]
    fn plain_distances<const N: usize>(
        &self,
        data: &[Lanes<F, N>],
        to: Target,
    ) -> SimdArray<F, S, N> {
        match self.norm {
            Norm::Max => self.plain_fold(data, to, Norm::Max),
            Norm::Manhattan => self.plain_fold(data, to, Norm::Manhattan),
            Norm::Euclidean => self.plain_fold(data, to, Norm::Euclidean).sqrt(),
        }
    }

    #[inline(always)]
    fn plain_fold<const N: usize>(
        &self,
        data: &[Lanes<F, N>],
        to: Target,
        norm: Norm,
    ) -> SimdArray<F, S, N> {
        let mut total = Splat(F::zero()).load(self.simd);
        let step = if to == Target::Sample { 1 } else { 2 };
        let along = self.query.iter().zip(data[..step * self.query.len()].chunks_exact(step));
        if self.unweighted {
            for (&x, data) in along {
                total = combine(norm, total, self.gap(x, data, to, norm));
            }
        } else {
            for ((&x, data), input) in along.zip(self.inputs) {
                total = combine(norm, total, self.gap(x, data, to, norm) * Splat(input.weight));
            }
        }
        total
    }

    /// Combines the weighted gaps along the inputs, first to last.
    #[inline(always)]
    fn fold<const N: usize>(
        &self,
        data: &[Lanes<F, N>],
        to: Target,
        side: Side,
        norm: Norm,
    ) -> SimdArray<F, S, N> {
        let zero = Splat(F::zero());
        let mut total = zero.load(self.simd);
        let data = data.chunks_exact(if to == Target::Sample { 1 } else { 2 });
        for ((input, &x), data) in self.inputs.iter().zip(self.query).zip(data) {
            let (low, high) = ends(data, to);
            let wrapped = input.wrap(x);
            let x = Splat(wrapped).load(self.simd);
            let gap = match input.axis {
                Axis::Plain => self.gap(wrapped, data, to, norm),
                Axis::Periodic(period) => {
                    let long_way = (x - low).max(high.load(self.simd) - x);
                    self.gap(wrapped, data, to, norm).min(Splat(period).load(self.simd) - long_way)
                }
                _ if input.linear_directions(side).0 => (x - high).max(zero),
                _ => (low.load(self.simd) - x).max(zero),
            };
            total = combine(norm, total, self.weighted(input, gap));
        }
        total
    }

    /// The gap along a plain input. The max norm starts from 0, so there it may be negative inside a box.
    #[inline(always)]
    fn gap<const N: usize>(
        &self,
        x: F,
        data: &[Lanes<F, N>],
        to: Target,
        norm: Norm,
    ) -> SimdArray<F, S, N> {
        let x = Splat(x).load(self.simd);
        let (low, high) = ends(data, to);
        match to {
            Target::Sample => (x - low).abs(),
            _ if norm == Norm::Max => (x - high).max(low.load(self.simd) - x),
            _ => (x - high).max(low.load(self.simd) - x).max(Splat(F::zero())),
        }
    }
}

/// Calls the user's metric for each lane.
#[inline(never)]
fn call_metric<F: Real, const N: usize>(
    metric: &dyn Metric<F>,
    query: &[F],
    invalid: &Cell<Option<F>>,
    data: &[Lanes<F, N>],
    to: Target,
) -> Lanes<F, N> {
    let inputs = query.len();
    let query = Point(&query);
    Lanes::from_fn(|lane| {
        let every = |step, first| Lane { columns: &data[first..step * inputs], step, lane };
        let distance = match to {
            Target::Sample => metric.distance(query, Point(&every(1, 0))),
            Target::Nearest => {
                metric.distance_to_box(query, Point(&every(2, 0)), Point(&every(2, 1)))
            }
            Target::Farthest => return F::infinity(),
        };
        if !(0.0..=F::LIMIT).contains(&distance.into()) {
            invalid.set(Some(distance));
        }
        distance.abs()
    })
}

/// The low and the high end of each box along one input. Swapped, they give the farthest gap.
#[inline(always)]
fn ends<T>(data: &[T], to: Target) -> (&T, &T) {
    match to {
        Target::Sample => (&data[0], &data[0]),
        Target::Nearest => (&data[0], &data[1]),
        Target::Farthest => (&data[1], &data[0]),
    }
}

#[inline(always)]
fn combine<F: Real, S: Simd, const N: usize>(
    norm: Norm,
    total: SimdArray<F, S, N>,
    gap: SimdArray<F, S, N>,
) -> SimdArray<F, S, N> {
    match norm {
        Norm::Max => total.max(gap),
        Norm::Manhattan => total + gap,
        Norm::Euclidean => total + gap * gap,
    }
}

#[inline(never)]
fn raise_to_power<F: Real>(values: &mut [F], exponent: f64) {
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
