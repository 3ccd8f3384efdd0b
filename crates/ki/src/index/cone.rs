//! Cones: a bound that uses the function's slope across a box. It suits the max norm and rough
//! data.
//!
//! With a slope `σ ≤ L` and a weighted input `s`, a child keeps the least `y − σs` and the least `y + σs`
//! of its samples. Every norm is at least the gap along one input, so `y + L d(x, s)` is at least the first
//! plus `σx`, and the second less `σx`. A child keeps the slope behind its cones, and so they stay valid
//! when `L` rises.

use pulp::Simd;

use super::summary::Slot;
use super::{Context, FANOUT, Layout, Tree};
use crate::Real;
use crate::metric::geometry::{Input, Side};
use crate::real::{greatest, least, rounding_margin};
use crate::simd::{Lanes, Operand, SimdArray, Splat};

/// Rows for each input of each output: above and below, for the ceiling and then for the floor.
pub(super) const ROWS: usize = 4;

/// The two cone rows of one input, on one side of one output.
struct ConeRows<F> {
    output: usize,
    side: Side,
    input: usize,
    first: usize,
    weight: F,
    linear_directions: (bool, bool),
}

#[inline(always)]
fn each_cone<F: Real>(layout: &Layout, inputs: &[Input<F>], mut visit: impl FnMut(ConeRows<F>)) {
    for output in 0..layout.outputs {
        for side in Side::BOTH {
            for (input, along) in inputs.iter().enumerate() {
                let first = layout.slope_rows(output).start + ROWS * input + 2 * side as usize;
                let weight = along.weight;
                let linear_directions = along.linear_directions(side);
                visit(ConeRows { output, side, input, first, weight, linear_directions });
            }
        }
    }
}

/// Widens one lane of a node's cones to take in some samples, given by column.
#[inline(always)]
pub(super) fn widen<F: Real, const N: usize>(
    layout: &Layout,
    inputs: &[Input<F>],
    (rows, lane): (&mut [Lanes<F, FANOUT>], usize),
    column: impl Fn(usize) -> Lanes<F, N>,
) {
    let slope = rows[layout.shared_row()].0[lane];
    each_cone(
        layout,
        inputs,
        #[inline(always)]
        |cone| {
            let outputs = column(layout.inputs + cone.output).map(|y| cone.side.signed(y));
            let offset = column(cone.input).map(|s| slope * (cone.weight * s));
            let bounds =
                [outputs.zip(&offset, F::sub).least(), outputs.zip(&offset, F::add).least()];
            for (Lanes(row), bound) in rows[cone.first..].iter_mut().zip(bounds) {
                row[lane] = least(row[lane], bound);
            }
        },
    );
}

impl<F: Real> Tree<F> {
    /// Computes the cones of a child at `level`, at the current slope. A cone that is not valid
    /// along a periodic or monotone input is −∞.
    #[inline(always)]
    pub(super) fn fit_cones(&mut self, (node, lane): Slot, level: usize) {
        let child = self.nodes.tag(node, lane);
        let layout = &self.layout;
        let rows = self.nodes.data_mut(node);
        let start = |falls: bool| if falls { F::infinity() } else { F::neg_infinity() };
        rows[layout.shared_row()].0[lane] = self.slope;
        each_cone(layout, &self.geometry.inputs, |cone| {
            rows[cone.first].0[lane] = start(cone.linear_directions.0);
            rows[cone.first + 1].0[lane] = start(cone.linear_directions.1);
        });
        if level == 0 {
            let leaf = self.leaves.block(child);
            widen(layout, &self.geometry.inputs, (rows, lane), |column| leaf.data[column]);
        } else {
            (0..self.nodes.len(child))
                .for_each(|entry| self.merge_cones((child, entry), (node, lane)));
        }
    }

    /// Widens the cones at `to`, which have the current slope, to cover those at `from`.
    fn merge_cones(&mut self, from: Slot, to: Slot) {
        let layout = &self.layout;
        let width = self.nodes.width;
        let data = &mut self.nodes.data[..];
        let get = |data: &[Lanes<F, FANOUT>], row: usize| data[from.0 * width + row].0[from.1];
        // A cone of a lesser slope is steepened by pivoting it about the end of its box at which it
        // stays a lower bound.
        let steeper = self.slope - get(data, layout.shared_row());
        each_cone(layout, &self.geometry.inputs, |cone| {
            let ends = [-get(data, 2 * cone.input + 1), get(data, 2 * cone.input)];
            let size = self.slope * (cone.weight * greatest(ends[0].abs(), ends[1].abs()));
            for (row, end) in (cone.first..).zip(ends) {
                let mut bound = get(data, row);
                if steeper > F::zero() {
                    bound =
                        bound + steeper * (cone.weight * end) - rounding_margin(bound.abs() + size);
                }
                let kept = &mut data[to.0 * width + row].0[to.1];
                *kept = least(*kept, bound);
            }
        });
    }
}

impl<F: Real, S: Simd> Context<'_, F, S> {
    /// The cones' case of [`slope_bounds`](Self::slope_bounds).
    #[inline(always)]
    pub(super) fn by_cones(
        &self,
        node: &[Lanes<F, FANOUT>],
        output: usize,
    ) -> [SimdArray<F, S, FANOUT>; 2] {
        let simd = self.distance.simd;
        let slope = node[self.layout.shared_row()].load(simd);
        let mut bounds = [Splat(F::neg_infinity()).load(simd); 2];
        let inputs = self.distance.inputs.iter().zip(self.distance.query);
        for ((input, &x), cones) in
            inputs.zip(node[self.layout.slope_rows(output)].as_chunks::<ROWS>().0)
        {
            let offset = slope * Splat(input.weight * x);
            for (bound, [above, below]) in bounds.iter_mut().zip(cones.as_chunks().0) {
                *bound = bound.max((offset + above).max(below.load(simd) - offset));
            }
        }
        let margin = slope * Splat(self.span * self.error) + Splat(self.least_margin);
        [bounds[0] - margin, bounds[1] - margin]
    }
}
