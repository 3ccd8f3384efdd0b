//! Distances from a query to a block of samples, or to a block of boxes.
//!
//! A box's distance goes through the same operations as a sample's, and each of them is monotone
//! after rounding. So it is never above the computed distance to a sample inside, with no margin.

use core::cell::Cell;

use base::{math, simd};
use pulp::Simd;

use crate::geometry::{Geometry, Input, Side};
use crate::lanes::Lanes;
use crate::metric::Coordinates;
use crate::pack::{All, Operand, Pack, once};
use crate::real::rounding;
use crate::{Axis, Error, Metric, Norm, Point, Real};

/// A query's view of the geometry.
#[derive(Clone, Copy)]
pub(crate) struct Ruler<'a, F, S> {
    pub simd: S,
    pub inputs: &'a [Input<F>],
    pub norm: Norm,
    metric: Option<&'a dyn Metric<F>>,
    exponent: F,
    pub query: &'a [F],
    /// The ceiling and the floor measure differently.
    pub one_sided: bool,
    simple: bool,
    /// Every weight is 1.
    unweighted: bool,
    /// A distance from the user's metric that was not one.
    invalid: &'a Cell<Option<F>>,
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

    /// Whether the user's metric has given nothing but distances.
    #[inline(always)]
    pub fn verdict(&self) -> Result<(), Error> {
        self.invalid.get().map_or(Ok(()), |distance| Err(Error::Distance(distance.into())))
    }

    /// Whether every axis is plain and unweighted, in a norm, with the exponent 1.
    #[inline(always)]
    pub fn is_simple(&self) -> bool {
        self.simple && self.unweighted
    }

    /// The same ruler, if it is simple and has this many inputs.
    #[inline(always)]
    pub fn assuming(&self, count: usize) -> Self {
        Self {
            inputs: &self.inputs[..count],
            query: &self.query[..count],
            one_sided: false,
            simple: true,
            unweighted: true,
            ..*self
        }
    }

    /// The reach to each sample of a leaf, whose first columns are the inputs.
    #[inline(always)]
    pub fn to_samples<const N: usize>(self, columns: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        if self.simple {
            self.plain_distances(columns, To::Sample)
        } else {
            self.any_to_samples(columns, side)
        }
    }

    /// For the ceiling and for the floor, a lower bound on the reach into each box of a node, whose first
    /// rows are the least and the greatest value of each input in turn.
    #[inline(always)]
    pub fn to_boxes<const N: usize>(self, rows: &[Lanes<F, N>]) -> [Pack<F, S, N>; 2] {
        if self.simple {
            return [self.plain_distances(rows, To::Nearest); 2];
        }
        let up = self.any_to_boxes(rows, Side::Ceiling);
        [up, if self.one_sided { self.any_to_boxes(rows, Side::Floor) } else { up }]
    }

    // The next three are compiled once, and not into every search.

    #[inline(never)]
    pub fn any_to_samples<const N: usize>(
        self,
        columns: &[Lanes<F, N>],
        side: Side,
    ) -> Pack<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || self.power(self.distances(columns, To::Sample, side)),
        ))
    }

    #[inline(never)]
    fn any_to_boxes<const N: usize>(self, rows: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || {
                let near = self.distances(rows, To::Nearest, side);
                let reach = self.power(near);
                if self.exponent == F::one() || self.exponent == F::nearest(0.5) {
                    return reach;
                }
                // `pow` is not monotone to the last bit. A box of repeats needs no margin, and must have
                // none, or a tie would open every one of them.
                let shrink = F::one() - rounding(F::one()) - F::nearest(2.0 * math::POW_ERROR);
                near.if_below(self.across_boxes(rows, side), reach * All(shrink), reach)
            },
        ))
    }

    /// An upper bound on the distance to the samples in each box.
    #[inline(never)]
    pub fn across_boxes<const N: usize>(self, rows: &[Lanes<F, N>], side: Side) -> Pack<F, S, N> {
        self.simd.vectorize(once(
            #[inline(always)]
            || self.distances(rows, To::Farthest, side),
        ))
    }

    /// Values along one input, times its weight.
    #[inline(always)]
    pub fn weighted<const N: usize>(
        &self,
        input: &Input<F>,
        values: impl Operand<F, S, N>,
    ) -> Pack<F, S, N> {
        if self.unweighted {
            values.pack(self.simd)
        } else {
            values.pack(self.simd) * All(input.weight)
        }
    }

    #[inline(always)]
    fn power<const N: usize>(&self, distances: Pack<F, S, N>) -> Pack<F, S, N> {
        let exponent = self.exponent;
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
        if let Some(metric) = self.metric {
            return ask(metric, self.query, self.invalid, data, to).pack(self.simd);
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
    fn plain_distances<const N: usize>(&self, data: &[Lanes<F, N>], to: To) -> Pack<F, S, N> {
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
        to: To,
        norm: Norm,
    ) -> Pack<F, S, N> {
        let (mut total, step) =
            (All(F::zero()).pack(self.simd), if to == To::Sample { 1 } else { 2 });
        let along = self.query.iter().zip(data[..step * self.query.len()].chunks_exact(step));
        if self.unweighted {
            for (&x, data) in along {
                total = combine(norm, total, self.gap(x, data, to, norm));
            }
        } else {
            for ((&x, data), input) in along.zip(self.inputs) {
                total = combine(norm, total, self.gap(x, data, to, norm) * All(input.weight));
            }
        }
        total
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
        for ((input, &x), data) in self.inputs.iter().zip(self.query).zip(data) {
            let (low, high) = ends(data, to);
            let wrapped = input.wrap(x);
            let x = All(wrapped).pack(self.simd);
            let gap = match input.axis {
                Axis::Plain => self.gap(wrapped, data, to, norm),
                Axis::Periodic(period) => {
                    let long_way = (x - low).max(high.pack(self.simd) - x);
                    self.gap(wrapped, data, to, norm).min(All(period).pack(self.simd) - long_way)
                }
                _ if input.counts(side).0 => (x - high).max(zero),
                _ => (low.pack(self.simd) - x).max(zero),
            };
            total = combine(norm, total, self.weighted(input, gap));
        }
        total
    }

    /// The gap along a plain input. The max norm starts from 0, so there it may be negative inside a box.
    #[inline(always)]
    fn gap<const N: usize>(&self, x: F, data: &[Lanes<F, N>], to: To, norm: Norm) -> Pack<F, S, N> {
        let (x, (low, high)) = (All(x).pack(self.simd), ends(data, to));
        match to {
            To::Sample => (x - low).abs(),
            _ if norm == Norm::Max => (x - high).max(low.pack(self.simd) - x),
            _ => (x - high).max(low.pack(self.simd) - x).max(All(F::zero())),
        }
    }
}

/// Calls the user's metric for each lane.
#[inline(never)]
fn ask<F: Real, const N: usize>(
    metric: &dyn Metric<F>,
    query: &[F],
    invalid: &Cell<Option<F>>,
    data: &[Lanes<F, N>],
    to: To,
) -> Lanes<F, N> {
    let (query, inputs) = (Point(&query), query.len());
    Lanes::from_fn(|lane| {
        let every = |step, first| Lane { columns: &data[first..step * inputs], step, lane };
        let distance = match to {
            To::Sample => metric.distance(query, Point(&every(1, 0))),
            To::Nearest => metric.distance_to_box(query, Point(&every(2, 0)), Point(&every(2, 1))),
            To::Farthest => return F::infinity(),
        };
        if !(0.0..=F::LIMIT).contains(&distance.into()) {
            invalid.set(Some(distance));
        }
        distance.abs()
    })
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
