//! Cones: what lets a search in the max norm see the function's tilt, however rough it is.
//!
//! With a slope `σ ≤ L` and a weighted input `s`, a child keeps the least `y − σs` and the least `y + σs`
//! of its samples. Every norm is at least the gap along one input, so `y + L d(x, s)` is at least the first
//! plus `σx`, and the second less `σx`. A child keeps the slope behind its cones, and so they stay valid
//! when `L` rises.

use pulp::Simd;

use super::summary::Slot;
use super::{FAN, Layout, Probe, Tree};
use crate::Real;
use crate::geometry::{Input, Side};
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack};
use crate::real::{greatest, least, rounding};

/// Rows for each input of each output: above and below, for the ceiling and then for the floor.
pub(super) const ROWS: usize = 4;

/// The two cone rows of one input, on one side of one output.
struct ConeRows<F> {
    output: usize,
    side: Side,
    input: usize,
    first: usize,
    weight: F,
    counts: (bool, bool),
}

#[inline(always)]
fn each_cone<F: Real>(layout: &Layout, inputs: &[Input<F>], mut visit: impl FnMut(ConeRows<F>)) {
    for output in 0..layout.outputs {
        for side in Side::BOTH {
            for (input, along) in inputs.iter().enumerate() {
                let first = layout.tilt(output).start + ROWS * input + 2 * side as usize;
                let (weight, counts) = (along.weight, along.counts(side));
                visit(ConeRows { output, side, input, first, weight, counts });
            }
        }
    }
}

/// Widens one lane of a node's cones to take in some samples, given by column.
#[inline(always)]
pub(super) fn widen<F: Real, const N: usize>(
    layout: &Layout,
    inputs: &[Input<F>],
    (rows, lane): (&mut [Lanes<F, FAN>], usize),
    column: impl Fn(usize) -> Lanes<F, N>,
) {
    let slope = rows[layout.common()].0[lane];
    each_cone(
        layout,
        inputs,
        #[inline(always)]
        |cone| {
            let outputs = column(layout.inputs + cone.output).map(|y| cone.side.signed(y));
            let tilt = column(cone.input).map(|s| slope * (cone.weight * s));
            let bounds = [outputs.zip(&tilt, F::sub).least(), outputs.zip(&tilt, F::add).least()];
            for (Lanes(row), bound) in rows[cone.first..].iter_mut().zip(bounds) {
                row[lane] = least(row[lane], bound);
            }
        },
    );
}

impl<F: Real> Tree<F> {
    /// Finds the cones of a child at `level`, at the current slope. One that does not apply is −∞.
    #[inline(always)]
    pub(super) fn fit_cones(&mut self, (node, lane): Slot, level: usize) {
        let (child, layout) = (self.nodes.tag(node, lane), &self.layout);
        let (rows, start) =
            (
                self.nodes.data_mut(node),
                |falls: bool| if falls { F::infinity() } else { F::neg_infinity() },
            );
        rows[layout.common()].0[lane] = self.slope;
        each_cone(layout, &self.geometry.inputs, |cone| {
            rows[cone.first].0[lane] = start(cone.counts.0);
            rows[cone.first + 1].0[lane] = start(cone.counts.1);
        });
        if level == 0 {
            let leaf = self.leaves.block(child);
            widen(layout, &self.geometry.inputs, (rows, lane), |column| leaf.data[column]);
        } else {
            (0..self.nodes.len(child))
                .for_each(|entry| self.merge_cones((child, entry), (node, lane)));
        }
    }

    /// Widens cones at the current slope to take in others.
    fn merge_cones(&mut self, from: Slot, to: Slot) {
        let (layout, width, data) = (&self.layout, self.nodes.width, &mut self.nodes.data[..]);
        let get = |data: &[Lanes<F, FAN>], row: usize| data[from.0 * width + row].0[from.1];
        // A cone of a lesser slope is steepened about the end of its box where that is safe.
        let steeper = self.slope - get(data, layout.common());
        each_cone(layout, &self.geometry.inputs, |cone| {
            let ends = [-get(data, 2 * cone.input + 1), get(data, 2 * cone.input)];
            let size = self.slope * (cone.weight * greatest(ends[0].abs(), ends[1].abs()));
            for (row, end) in (cone.first..).zip(ends) {
                let mut bound = get(data, row);
                if steeper > F::zero() {
                    bound = bound + steeper * (cone.weight * end) - rounding(bound.abs() + size);
                }
                let kept = &mut data[to.0 * width + row].0[to.1];
                *kept = least(*kept, bound);
            }
        });
    }
}

impl<F: Real, S: Simd> Probe<'_, F, S> {
    /// What the cones give for [`tilted`](Self::tilted).
    #[inline(always)]
    pub(super) fn by_cones(&self, node: &[Lanes<F, FAN>], output: usize) -> [Pack<F, S, FAN>; 2] {
        let simd = self.ruler.simd;
        let (slope, mut bounds) =
            (node[self.layout.common()].pack(simd), [All(F::neg_infinity()).pack(simd); 2]);
        let inputs = self.ruler.inputs.iter().zip(self.ruler.query);
        for ((input, &x), cones) in inputs.zip(node[self.layout.tilt(output)].as_chunks::<ROWS>().0)
        {
            let tilt = slope * All(input.weight * x);
            for (bound, [above, below]) in bounds.iter_mut().zip(cones.as_chunks().0) {
                *bound = bound.max((tilt + above).max(below.pack(simd) - tilt));
            }
        }
        let margin = slope * All(self.span * self.error) + All(self.least_margin);
        [bounds[0] - margin, bounds[1] - margin]
    }
}
