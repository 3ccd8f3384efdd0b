//! Planes: what lets a search see the tilt of a smooth function, in any norm.
//!
//! For each output a child keeps slopes `g` along the weighted inputs, and the range of the residuals
//! `y − g·s` of its samples. So `y + L d(x, s)` is at least the least residual plus the minimum of
//! `g·s + L d(x, s)` over the box, which has a closed form in each norm. On a smooth function the
//! residuals shrink with the square of the box, and a search opens little more than the nearest leaves.
//!
//! Any slopes give a true bound, so they are fitted roughly, and an insertion only widens the residuals.
//! The closed forms need the *steepness*, the dual norm of `g`, to be at most `L`. Any excess is paid for
//! across the width of the box. So a plane holds for every constant.

use pulp::Simd;

use super::summary::Slot;
use super::{FAN, LEAF, MOST_TILTED_INPUTS, Probe, Tree};
use crate::geometry::{Geometry, Input};
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack};
use crate::real::{greatest, least, rounding};
use crate::{Axis, Norm, Real};

/// A plane's rows start with its least residual, its greatest, and its steepness. The slopes follow.
pub(super) const HEAD: usize = 3;
/// Passes of coordinate descent over a leaf's inputs.
const SWEEPS: usize = 2;

/// Leaves that decide between planes and cones, and the share of their outputs' range that the residuals
/// may have. Cones are at their best in the max norm.
const JUDGES: usize = 16;
const FLAT: f64 = 0.8;
const FLAT_IN_MAX_NORM: f64 = 0.08;

type Slopes<F> = [F; MOST_TILTED_INPUTS];

/// The relative rounding error of a sum over this many inputs, and of a few further operations.
#[inline(always)]
pub(super) fn sum_error<F: Real>(inputs: usize) -> F {
    rounding(F::one()) * F::nearest(1.0 + 0.25 * inputs as f64)
}

impl<F: Real> Input<F> {
    /// A slope that the closed forms allow, and whose square neither overflows nor underflows.
    #[inline(always)]
    fn allowed(&self, slope: F) -> F {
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
    /// No less than the dual norm.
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
        let (mut left, mut all) = (F::zero(), F::zero());
        for leaf in (0..self.leaf_count()).step_by(self.leaf_count().div_ceil(JUDGES)) {
            for output in 0..self.layout.outputs {
                let ([low, high], outputs) = (
                    self.leaf_plane(leaf, output).1,
                    &self.leaf(leaf).data[self.layout.inputs + output],
                );
                (left, all) = (left + (high - low), all + (outputs.greatest() - outputs.least()));
            }
        }
        let share = if self.geometry.norm == Norm::Max || self.layout.inputs == 1 {
            FLAT_IN_MAX_NORM
        } else {
            FLAT
        };
        left < F::nearest(share) * all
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
            let rows = &mut self.nodes.data_mut(node)[self.layout.tilt(output)];
            rows.iter_mut()
                .zip(head.iter().chain(slopes))
                .for_each(|(row, &value)| row.0[lane] = value);
        }
        self.measure_width((node, lane));
    }

    /// Widens the residuals to take in one entry of a leaf, which the ranges already hold.
    pub(super) fn widen_planes(&mut self, (node, lane): Slot, leaf: usize, entry: usize) {
        let (columns, rows) = (self.leaves.block(leaf).data, self.nodes.data_mut(node));
        for (output, outputs) in
            columns[self.layout.inputs..][..self.layout.outputs].iter().enumerate()
        {
            let (head, slopes) = rows[self.layout.tilt(output)].split_at_mut(HEAD);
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
        rows[self.layout.common()].0[lane] = width;
    }

    /// Nearly the least-squares plane, and the range of its residuals.
    #[inline(always)]
    fn leaf_plane(&self, leaf: usize, output: usize) -> (Slopes<F>, [F; 2]) {
        let (columns, mut slopes) = (self.leaves.block(leaf).data, [F::zero(); MOST_TILTED_INPUTS]);
        let (inputs, outputs) =
            (self.geometry.inputs.iter().zip(columns), &columns[self.layout.inputs + output]);
        let mut rest = centred(outputs);
        for _ in 0..SWEEPS {
            for ((input, values), slope) in inputs.clone().zip(&mut slopes) {
                let offsets = centred(values).map(|offset| input.weight * offset);
                let best =
                    *slope + offsets.zip(&rest, F::mul).sum() / offsets.zip(&offsets, F::mul).sum();
                let step = input.allowed(best) - core::mem::replace(slope, input.allowed(best));
                rest = rest.zip(&offsets, |rest, offset| rest - step * offset);
            }
        }
        let mut residuals = *outputs;
        for ((input, values), &slope) in inputs.zip(&slopes) {
            residuals = residuals.zip(values, |rest, value| rest - slope * (input.weight * value));
        }
        (slopes, [residuals.least(), residuals.greatest()])
    }

    /// The mean of the children's planes. Their residuals widen by how far they part from it.
    #[inline(always)]
    fn node_plane(&self, node: usize, output: usize) -> (Slopes<F>, [F; 2]) {
        let (block, mut slopes) = (self.nodes.block(node), [F::zero(); MOST_TILTED_INPUTS]);
        let (head, own) = block.data[self.layout.tilt(output)].split_at(HEAD);
        let (mut low, mut high) = (head[0], head[1]);
        let mut size = low.zip(&high, |low, high| greatest(low.abs(), high.abs()));
        let inputs = self.geometry.inputs.iter().zip(block.data.as_chunks::<2>().0);
        for (((input, ends), own), slope) in inputs.zip(own).zip(&mut slopes) {
            let sum = own.0[..block.len].iter().fold(F::zero(), |sum, &slope| sum + slope);
            *slope = input.allowed(sum / F::nearest(block.len as f64));
            let [first, second] =
                ends.map(|end| own.zip(&end, |own, end| (own - *slope) * (input.weight * end)));
            low = low.zip(&first.zip(&second, least), F::add);
            high = high.zip(&first.zip(&second, greatest), F::add);
            let reach = ends[0].zip(&ends[1], |a, b| input.weight * greatest(a.abs(), b.abs()));
            size =
                size.zip(&own.zip(&reach, |own, reach| (own.abs() + slope.abs()) * reach), F::add);
        }
        let (error, children) = (sum_error::<F>(self.layout.inputs), 0..block.len);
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

impl<F: Real, S: Simd> Probe<'_, F, S> {
    /// What the planes give for [`tilted`](Self::tilted).
    #[inline(always)]
    pub(super) fn by_planes(
        &self,
        node: &[Lanes<F, FAN>],
        output: usize,
        lipschitz: F,
        near: [Pack<F, S, FAN>; 2],
    ) -> [Pack<F, S, FAN>; 2] {
        let (simd, norm) = (self.ruler.simd, self.ruler.norm);
        let (zero, (head, slopes)) =
            (All(F::zero()).pack(simd), node[self.layout.tilt(output)].split_at(HEAD));
        let steepness = head[2].pack(simd);
        let steep = steepness.max(All(lipschitz));
        let (size, excess) = (steep * All(self.span), steep - All(lipschitz));
        let margin = excess * &node[self.layout.common()]
            + (size * All(self.error) + All(self.least_margin));
        // The least of the plane with its residuals, and the greatest.
        let (mut least, mut greatest) = (head[0].pack(simd) - margin, margin + &head[1]);
        let inputs =
            self.ruler.inputs.iter().zip(self.ruler.query).zip(slopes).zip(node.as_chunks::<2>().0);
        if norm == Norm::Max {
            // Both are at corners of where the box meets the least cube about the query that touches it.
            let mut ends = [zero; 2];
            for (side, &near) in near[..1 + usize::from(self.ruler.one_sided)].iter().enumerate() {
                let (mut sum, mut spread) = (zero, zero);
                for (((input, &x), slope), [low, high]) in inputs.clone() {
                    let (x, slope) = (self.ruler.weighted(input, All(x)), slope.pack(simd));
                    let low = self.ruler.weighted(input, low).max(x - near);
                    let high = self.ruler.weighted(input, high).min(x + near);
                    (sum, spread) = (
                        sum.add_product(slope, low + high),
                        spread.add_product(slope.abs(), high - low),
                    );
                }
                ends = [if side == 0 { sum - spread } else { ends[0] }, sum + spread];
            }
            let half = All(F::nearest(0.5));
            (least, greatest) =
                (least.add_product(ends[0], half), greatest.add_product(ends[1], half));
        } else {
            // In the Manhattan norm both are at the box's nearest point. The Euclidean bound is the dual
            // one along the step to that point.
            let (mut at_nearest, mut at_query) = (zero, zero);
            for (((input, &x), slope), [low, high]) in inputs {
                let rate = self.ruler.weighted(input, slope);
                at_nearest = at_nearest.add_product(rate, All(x).pack(simd).max(low).min(high));
                at_query = at_query.add_product(rate, All(x));
            }
            (least, greatest) = (least + at_nearest, greatest + at_nearest);
            if norm == Norm::Euclidean {
                let (spare, climb) =
                    ((steep - steepness) * (steep + steepness), at_nearest - at_query);
                let rises = match self.ruler.one_sided {
                    true => [near[0] * (spare.sqrt() - excess), near[1] * (spare.sqrt() - excess)],
                    false => {
                        [(climb * climb + near[0] * near[0] * spare).sqrt() - excess * near[0]; 2]
                    }
                };
                // Past the limit, a square may have overflowed.
                let (limit, none) = (All(F::nearest(F::LIMIT)), All(F::neg_infinity()));
                return [
                    size.if_below(limit, least + rises[0], none),
                    size.if_below(limit, rises[1] - greatest, none),
                ];
            }
        }
        [least + near[0] * All(lipschitz), near[1] * All(lipschitz) - greatest]
    }
}
