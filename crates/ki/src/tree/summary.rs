//! What a node knows about each child.
//!
//! Besides each column's range, it keeps *cones*. With a slope `σ ≤ L` and a weighted input `s`,
//! these are the least `y − σs` and the least `y + σs` under the child. Every norm is at least the
//! gap along one input, so `y + L d(x, s)` is at least the first plus `σx`, and the second less `σx`.
//! A child keeps the slope behind its cones, and so they stay valid when `L` rises.

use super::{FAN, Layout, Rows, Tree};
use crate::Real;
use crate::geometry::{Input, Side};
use crate::lanes::Lanes;
use crate::real::{greatest, least, rounding};

/// A child's place: its parent, and its lane there.
pub(super) type Slot = (usize, usize);

/// The two cone rows of one input, on one side of one output.
struct ConeRows<F> {
    output: usize,
    side: Side,
    input: usize,
    first: usize,
    weight: F,
    counts: (bool, bool),
}

fn each_cone<F: Real>(layout: &Layout, inputs: &[Input<F>], mut visit: impl FnMut(ConeRows<F>)) {
    for output in 0..layout.outputs {
        for side in Side::BOTH {
            for (input, along) in inputs.iter().enumerate() {
                let first = layout.cones(output, side) + 2 * input;
                let (weight, counts) = (along.weight, along.counts(side));
                visit(ConeRows { output, side, input, first, weight, counts });
            }
        }
    }
}

/// Widens one lane of a node's rows to take in some samples, given by column.
#[inline(always)]
fn widen<F: Real, const N: usize>(
    layout: &Layout,
    inputs: &[Input<F>],
    (rows, lane): (&mut [Lanes<F, FAN>], usize),
    column: impl Fn(usize) -> Lanes<F, N>,
) {
    for (index, range) in rows[..layout.slope()].as_chunks_mut().0.iter_mut().enumerate() {
        let (values, [Lanes(low), Lanes(high)]) = (column(index), range);
        low[lane] = least(low[lane], values.least());
        high[lane] = greatest(high[lane], values.greatest());
    }
    if !layout.has_cones {
        return;
    }
    let slope = rows[layout.slope()].0[lane];
    each_cone(layout, inputs, |cone| {
        let outputs = column(layout.inputs + cone.output).map(|y| cone.side.signed(y));
        let tilt = column(cone.input).map(|s| slope * (cone.weight * s));
        let bounds = [outputs.zip(&tilt, F::sub).least(), outputs.zip(&tilt, F::add).least()];
        for (Lanes(row), bound) in rows[cone.first..].iter_mut().zip(bounds) {
            row[lane] = least(row[lane], bound);
        }
    });
}

impl<F: Real> Tree<F> {
    /// Summarises a child at `level` afresh, at the current slope.
    pub(super) fn summarise(&mut self, (node, lane): Slot, level: usize) {
        self.clear((node, lane));
        let child = self.nodes.tag(node, lane);
        if level == 0 {
            let (leaf, rows) = (self.leaves.block(child), self.nodes.data_mut(node));
            widen(&self.layout, &self.geometry.inputs, (rows, lane), |column| leaf.data[column]);
        } else {
            (0..self.nodes.len(child)).for_each(|entry| self.merge((child, entry), (node, lane)));
        }
    }

    /// Widens a summary to take in one entry of a leaf.
    pub(super) fn absorb(&mut self, (node, lane): Slot, leaf: usize, entry: usize) {
        let (leaf, rows) = (self.leaves.block(leaf), self.nodes.data_mut(node));
        let column = |column: usize| Lanes([leaf.data[column].0[entry]]);
        widen(&self.layout, &self.geometry.inputs, (rows, lane), column);
    }

    /// Summarises the whole tree afresh. This is needed when the slope falls or the weights change.
    pub fn refresh(&mut self, slope: F) {
        self.slope = slope;
        self.refresh_below(self.root, self.height);
        (self.input_size, self.output_size) = (F::zero(), F::zero());
        for column in 0..self.layout.columns() {
            self.note_size(column, self.size_of(column));
        }
    }

    /// Raises the slope, and refreshes if that would sharpen the cones noticeably.
    pub fn steepen(&mut self, slope: F) {
        if self.layout.has_cones && slope > self.slope * F::nearest(1.002) {
            self.refresh(slope);
        }
        self.slope = slope;
    }

    fn refresh_below(&mut self, node: usize, level: usize) {
        for lane in 0..self.nodes.len(node) {
            if level > 1 {
                self.refresh_below(self.nodes.tag(node, lane), level - 1);
            }
            self.summarise((node, lane), level - 1);
        }
    }

    /// The largest magnitude in a column.
    pub fn size_of(&self, column: usize) -> F {
        let root = self.nodes.block(self.root);
        let ends = root.data[2 * column..][..2].iter().flat_map(|row| &row.0[..root.len]);
        ends.fold(F::zero(), |size, end| greatest(size, end.abs()))
    }

    pub(super) fn note_sizes(&mut self, sample: &Rows<'_, F>) {
        for column in 0..self.layout.columns() {
            self.note_size(column, self.stored(sample, 0, column).abs());
        }
    }

    fn note_size(&mut self, column: usize, size: F) {
        match self.geometry.inputs.get(column) {
            Some(input) => self.input_size = greatest(self.input_size, input.weight * size),
            None => self.output_size = greatest(self.output_size, size),
        }
    }

    /// Sets a summary to that of no samples. A cone that does not apply is −∞, and so stays.
    fn clear(&mut self, (node, lane): Slot) {
        let (layout, rows) = (&self.layout, self.nodes.data_mut(node));
        let start = |falls: bool| if falls { F::infinity() } else { F::neg_infinity() };
        for (index, Lanes(row)) in rows[..layout.slope()].iter_mut().enumerate() {
            row[lane] = start(index % 2 == 0);
        }
        if layout.has_cones {
            rows[layout.slope()].0[lane] = self.slope;
            each_cone(layout, &self.geometry.inputs, |cone| {
                rows[cone.first].0[lane] = start(cone.counts.0);
                rows[cone.first + 1].0[lane] = start(cone.counts.1);
            });
        }
    }

    /// Widens a summary at the current slope to take in another.
    fn merge(&mut self, from: Slot, to: Slot) {
        let (layout, width, data) = (&self.layout, self.nodes.width, &mut self.nodes.data[..]);
        let get = |data: &[Lanes<F, FAN>], row: usize| data[from.0 * width + row].0[from.1];
        let keep = |data: &mut [Lanes<F, FAN>], row: usize, value: F, pick: fn(F, F) -> F| {
            let kept = &mut data[to.0 * width + row].0[to.1];
            *kept = pick(*kept, value);
        };
        for low in (0..layout.slope()).step_by(2) {
            keep(data, low, get(data, low), least);
            keep(data, low + 1, get(data, low + 1), greatest);
        }
        if !layout.has_cones {
            return;
        }
        // A cone of a lesser slope is steepened about the end of its box where that is safe.
        let steeper = self.slope - get(data, layout.slope());
        each_cone(layout, &self.geometry.inputs, |cone| {
            let ends = [-get(data, 2 * cone.input + 1), get(data, 2 * cone.input)];
            let size = self.slope * (cone.weight * greatest(ends[0].abs(), ends[1].abs()));
            for (row, end) in (cone.first..).zip(ends) {
                let mut bound = get(data, row);
                if steeper > F::zero() {
                    bound = bound + steeper * (cone.weight * end) - rounding(bound.abs() + size);
                }
                keep(data, row, bound, least);
            }
        });
    }
}
