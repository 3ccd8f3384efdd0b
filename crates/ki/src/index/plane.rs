//! Planes: a bound that uses the slope of a smooth function across a box, in any norm.
//!
//! For each output a child keeps slopes `g` along the weighted inputs, and the range of the residuals
//! `y − g·s` of its samples. So `y + L d(x, s)` is at least the least residual plus the minimum of
//! `g·s + L d(x, s)` over the box, which has a closed form in each norm. On a smooth function the
//! residuals shrink with the square of the box, and a search opens little more than the nearest leaves.
//!
//! Any slopes give a true bound, so they are fitted roughly, and an insertion only widens the
//! residuals. The closed forms need the *steepness*, the dual norm of `g`, to be at most `L`. Any
//! excess, times the width of the box, is subtracted from the bound. So a plane is valid for every
//! constant.

use pulp::Simd;

use super::summary::Slot;
use super::{Context, FANOUT, LEAF, MAX_SLOPE_BOUND_INPUTS, Tree};
use crate::metric::geometry::{Geometry, Input};
use crate::real::{greatest, least, rounding_margin};
use crate::simd::{Lanes, Operand, SimdArray, Splat};
use crate::{Axis, Norm, Real};

/// A plane's rows start with its least residual, its greatest, and its steepness. The slopes follow.
pub(super) const HEAD: usize = 3;
/// Passes of coordinate descent over a leaf's inputs.
const SWEEPS: usize = 2;

/// The number of leaves that are sampled to choose between planes and cones.
const SAMPLED_LEAVES: usize = 16;
/// Planes are chosen if their residuals span less than this share of the outputs' range. The share
/// is smaller in the max norm, where cones work best.
const FLAT: f64 = 0.8;
const FLAT_IN_MAX_NORM: f64 = 0.08;

type Slopes<F> = [F; MAX_SLOPE_BOUND_INPUTS];

/// The relative rounding error of a sum over this many inputs, and of a few further operations.
#[inline(always)]
pub(super) fn sum_error<F: Real>(inputs: usize) -> F {
    rounding_margin(F::one()) * F::nearest(1.0 + 0.25 * inputs as f64)
}

impl<F: Real> Input<F> {
    /// `slope` if the closed forms hold for it on this axis and its square is a normal number, or
    /// else 0.
    #[inline(always)]
    fn valid_slope(&self, slope: F) -> F {
        let is_allowed = match self.axis {
            Axis::Plain => true,
            Axis::Periodic(_) => false,
            Axis::Rising => slope > F::zero(),
            Axis::Falling => slope < F::zero(),
        };
        if is_allowed && (1.0 / F::LIMIT..=F::LIMIT).contains(&slope.abs().into()) {
            slope
        } else {
            F::zero()
        }
    }
}

impl<F: Real> Geometry<F> {
    /// An upper bound on the dual norm of the slopes.
    #[inline(always)]
    fn steepness(&self, slopes: &[F]) -> F {
        let sizes = slopes.iter().map(|slope| slope.abs());
        let norm = match self.norm {
            Norm::Max => sizes.fold(F::zero(), F::add),
            Norm::Manhattan => sizes.fold(F::zero(), greatest),
            Norm::Euclidean => sizes.fold(F::zero(), |sum, size| sum + size * size).sqrt(),
        };
        norm * (F::one() + sum_error(slopes.len()))
    }
}

impl<F: Real> Tree<F> {
    /// Whether the leaves are flat enough for planes to prune better than cones, judged on a few of them.
    pub(super) fn suits_planes(&self) -> bool {
        let mut residual_range = F::zero();
        let mut output_range = F::zero();
        for leaf in (0..self.leaf_count()).step_by(self.leaf_count().div_ceil(SAMPLED_LEAVES)) {
            for output in 0..self.layout.outputs {
                let [low, high] = self.leaf_plane(leaf, output).1;
                let outputs = &self.leaf(leaf).data[self.layout.inputs + output];
                (residual_range, output_range) = (
                    residual_range + (high - low),
                    output_range + (outputs.greatest() - outputs.least()),
                );
            }
        }
        let share = if self.geometry.norm == Norm::Max || self.layout.inputs == 1 {
            FLAT_IN_MAX_NORM
        } else {
            FLAT
        };
        residual_range < F::nearest(share) * output_range
    }

    /// Fits the planes of a child at `level`, whose ranges are up to date.
    #[inline(always)]
    pub(super) fn fit_planes(&mut self, (node, lane): Slot, level: usize) {
        let child = self.nodes.tag(node, lane);
        for output in 0..self.layout.outputs {
            let (slopes, [low, high]) = if level == 0 {
                self.leaf_plane(child, output)
            } else {
                self.node_plane(child, output)
            };
            let slopes = &slopes[..self.layout.inputs];
            let head = [low, high, self.geometry.steepness(slopes)];
            let rows = &mut self.nodes.data_mut(node)[self.layout.slope_rows(output)];
            rows.iter_mut()
                .zip(head.iter().chain(slopes))
                .for_each(|(row, &value)| row.0[lane] = value);
        }
        self.measure_width((node, lane));
    }

    /// Widens the residuals to take in one entry of a leaf, which the ranges already hold.
    pub(super) fn widen_planes(&mut self, (node, lane): Slot, leaf: usize, entry: usize) {
        let columns = self.leaves.block(leaf).data;
        let rows = self.nodes.data_mut(node);
        for (output, outputs) in
            columns[self.layout.inputs..][..self.layout.outputs].iter().enumerate()
        {
            let (head, slopes) = rows[self.layout.slope_rows(output)].split_at_mut(HEAD);
            let terms = slopes.iter().zip(&self.geometry.inputs).zip(columns);
            let residual = terms.fold(outputs.0[entry], |rest, ((slope, input), values)| {
                rest - slope.0[lane] * (input.weight * values.0[entry])
            });
            head[0].0[lane] = least(head[0].0[lane], residual);
            head[1].0[lane] = greatest(head[1].0[lane], residual);
        }
        self.measure_width((node, lane));
    }

    #[inline(always)]
    fn measure_width(&mut self, (node, lane): Slot) {
        let rows = self.nodes.data_mut(node);
        let sides = self.geometry.inputs.iter().zip(rows.as_chunks().0);
        let width = sides.fold(F::zero(), |sum, (input, [low, high])| {
            sum + input.weight * (high.0[lane] - low.0[lane])
        });
        rows[self.layout.shared_row()].0[lane] = width;
    }

    /// Nearly the least-squares plane, and the range of its residuals.
    #[inline(always)]
    fn leaf_plane(&self, leaf: usize, output: usize) -> (Slopes<F>, [F; 2]) {
        let columns = self.leaves.block(leaf).data;
        let mut slopes = [F::zero(); MAX_SLOPE_BOUND_INPUTS];
        let inputs = self.geometry.inputs.iter().zip(columns);
        let outputs = &columns[self.layout.inputs + output];
        let mut rest = centred(outputs);
        for _ in 0..SWEEPS {
            for ((input, values), slope) in inputs.clone().zip(&mut slopes) {
                let offsets = centred(values).map(|offset| input.weight * offset);
                let best =
                    *slope + offsets.zip(&rest, F::mul).sum() / offsets.zip(&offsets, F::mul).sum();
                let step =
                    input.valid_slope(best) - core::mem::replace(slope, input.valid_slope(best));
                rest = rest.zip(&offsets, |rest, offset| rest - step * offset);
            }
        }
        let mut residuals = *outputs;
        for ((input, values), &slope) in inputs.zip(&slopes) {
            residuals = residuals.zip(values, |rest, value| rest - slope * (input.weight * value));
        }
        (slopes, [residuals.least(), residuals.greatest()])
    }

    /// The mean of the children's planes, and a range of residuals that covers each child's own
    /// plus its deviation from the mean.
    #[inline(always)]
    fn node_plane(&self, node: usize, output: usize) -> (Slopes<F>, [F; 2]) {
        let block = self.nodes.block(node);
        let mut slopes = [F::zero(); MAX_SLOPE_BOUND_INPUTS];
        let (head, own) = block.data[self.layout.slope_rows(output)].split_at(HEAD);
        let (mut low, mut high) = (head[0], head[1]);
        let mut size = low.zip(&high, |low, high| greatest(low.abs(), high.abs()));
        let inputs = self.geometry.inputs.iter().zip(block.data.as_chunks::<2>().0);
        for (((input, ends), own), slope) in inputs.zip(own).zip(&mut slopes) {
            let sum = own.0[..block.len].iter().fold(F::zero(), |sum, &slope| sum + slope);
            *slope = input.valid_slope(sum / F::nearest(block.len as f64));
            let [first, second] =
                ends.map(|end| own.zip(&end, |own, end| (own - *slope) * (input.weight * end)));
            low = low.zip(&first.zip(&second, least), F::add);
            high = high.zip(&first.zip(&second, greatest), F::add);
            let magnitude = ends[0].zip(&ends[1], |a, b| input.weight * greatest(a.abs(), b.abs()));
            size = size.zip(
                &own.zip(&magnitude, |own, magnitude| (own.abs() + slope.abs()) * magnitude),
                F::add,
            );
        }
        let error = sum_error::<F>(self.layout.inputs);
        let children = 0..block.len;
        let low =
            children.clone().map(|at| low.0[at] - error * size.0[at]).fold(F::infinity(), least);
        (
            slopes,
            [
                low,
                children
                    .map(|at| high.0[at] + error * size.0[at])
                    .fold(F::neg_infinity(), greatest),
            ],
        )
    }
}

#[inline(always)]
fn centred<F: Real>(values: &Lanes<F, LEAF>) -> Lanes<F, LEAF> {
    let mean = values.sum() * F::nearest(1.0 / LEAF as f64);
    values.map(|value| value - mean)
}

impl<F: Real, S: Simd> Context<'_, F, S> {
    /// The planes' case of [`slope_bounds`](Self::slope_bounds).
    #[inline(always)]
    pub(super) fn by_planes(
        &self,
        node: &[Lanes<F, FANOUT>],
        output: usize,
        lipschitz: F,
        near: [SimdArray<F, S, FANOUT>; 2],
    ) -> [SimdArray<F, S, FANOUT>; 2] {
        let simd = self.distance.simd;
        let norm = self.distance.norm;
        let zero = Splat(F::zero()).load(simd);
        let (head, slopes) = node[self.layout.slope_rows(output)].split_at(HEAD);
        let steepness = head[2].load(simd);
        let steep = steepness.max(Splat(lipschitz));
        let size = steep * Splat(self.span);
        let excess = steep - Splat(lipschitz);
        let margin = excess * &node[self.layout.shared_row()]
            + (size * Splat(self.error) + Splat(self.least_margin));
        // The minimum and the maximum of the plane plus its residuals.
        let (mut least, mut greatest) = (head[0].load(simd) - margin, margin + &head[1]);
        let inputs = self
            .distance
            .inputs
            .iter()
            .zip(self.distance.query)
            .zip(slopes)
            .zip(node.as_chunks::<2>().0);
        if norm == Norm::Max {
            // Both extremes are at corners of the intersection of the box with the smallest cube
            // about the query that touches it.
            let mut ends = [zero; 2];
            for (side, &near) in near[..1 + usize::from(self.distance.one_sided)].iter().enumerate()
            {
                let (mut sum, mut spread) = (zero, zero);
                for (((input, &x), slope), [low, high]) in inputs.clone() {
                    let x = self.distance.weighted(input, Splat(x));
                    let slope = slope.load(simd);
                    let low = self.distance.weighted(input, low).max(x - near);
                    let high = self.distance.weighted(input, high).min(x + near);
                    (sum, spread) = (
                        sum.add_product(slope, low + high),
                        spread.add_product(slope.abs(), high - low),
                    );
                }
                ends = [if side == 0 { sum - spread } else { ends[0] }, sum + spread];
            }
            let half = Splat(F::nearest(0.5));
            (least, greatest) =
                (least.add_product(ends[0], half), greatest.add_product(ends[1], half));
        } else {
            // In the Manhattan norm both are at the box's nearest point. The Euclidean bound is the dual
            // one along the step to that point.
            let (mut at_nearest, mut at_query) = (zero, zero);
            for (((input, &x), slope), [low, high]) in inputs {
                let rate = self.distance.weighted(input, slope);
                at_nearest = at_nearest.add_product(rate, Splat(x).load(simd).max(low).min(high));
                at_query = at_query.add_product(rate, Splat(x));
            }
            (least, greatest) = (least + at_nearest, greatest + at_nearest);
            if norm == Norm::Euclidean {
                let spare = (steep - steepness) * (steep + steepness);
                let climb = at_nearest - at_query;
                let rises = match self.distance.one_sided {
                    true => [near[0] * (spare.sqrt() - excess), near[1] * (spare.sqrt() - excess)],
                    false => {
                        [(climb * climb + near[0] * near[0] * spare).sqrt() - excess * near[0]; 2]
                    }
                };
                // Past the limit, a square may have overflowed.
                let limit = Splat(F::nearest(F::LIMIT));
                let none = Splat(F::neg_infinity());
                return [
                    size.if_below(limit, least + rises[0], none),
                    size.if_below(limit, rises[1] - greatest, none),
                ];
            }
        }
        [least + near[0] * Splat(lipschitz), near[1] * Splat(lipschitz) - greatest]
    }
}
