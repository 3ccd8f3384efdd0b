//! What a node knows about each child: the range of each column, and its [`SlopeBound`].

use super::{Rows, SlopeBound, Tree, cone};
use crate::Real;
use crate::real::{greatest, least};
use crate::simd::Lanes;

/// A child's place: its parent, and its lane there.
pub(crate) type Slot = (usize, usize);

impl<F: Real> Tree<F> {
    /// Summarises a child at `level` afresh.
    #[inline(never)]
    pub(super) fn summarise(&mut self, (node, lane): Slot, level: usize) {
        base::simd::vectorised(
            #[inline(always)]
            || {
                let child = self.nodes.tag(node, lane);
                for column in 0..self.layout.columns() {
                    let range = if level == 0 {
                        let values = &self.leaves.block(child).data[column];
                        [values.least(), values.greatest()]
                    } else {
                        let block = self.nodes.block(child);
                        let ends = |row: usize| {
                            block.data[2 * column + row].0[..block.len].iter().copied()
                        };
                        [
                            ends(0).fold(F::infinity(), least),
                            ends(1).fold(F::neg_infinity(), greatest),
                        ]
                    };
                    let rows = &mut self.nodes.data_mut(node)[2 * column..];
                    [rows[0].0[lane], rows[1].0[lane]] = range;
                }
                match self.layout.slope_bound {
                    SlopeBound::None => {}
                    SlopeBound::Cones => self.fit_cones((node, lane), level),
                    SlopeBound::Planes => self.fit_planes((node, lane), level),
                }
            },
        );
    }

    /// Widens a summary to cover one entry of a leaf.
    pub(super) fn widen_summary(&mut self, (node, lane): Slot, leaf: usize, entry: usize) {
        let columns = self.leaves.block(leaf).data;
        let rows = self.nodes.data_mut(node);
        for (values, [Lanes(low), Lanes(high)]) in columns.iter().zip(rows.as_chunks_mut().0) {
            low[lane] = least(low[lane], values.0[entry]);
            high[lane] = greatest(high[lane], values.0[entry]);
        }
        match self.layout.slope_bound {
            SlopeBound::None => {}
            SlopeBound::Cones => {
                cone::widen(&self.layout, &self.geometry.inputs, (rows, lane), |column| {
                    Lanes([columns[column].0[entry]])
                })
            }
            SlopeBound::Planes => self.widen_planes((node, lane), leaf, entry),
        }
    }

    /// Summarises the whole tree afresh, as is needed when the slope falls or the weights change.
    pub fn refresh(&mut self, slope: F) {
        self.slope = slope;
        self.refresh_below(self.root, self.height);
        (self.input_size, self.output_size) = (F::zero(), F::zero());
        for column in 0..self.layout.columns() {
            self.note_size(column, self.size_of(column));
        }
    }

    /// Raises the slope, and refreshes if that would sharpen the cones noticeably.
    pub fn raise_slope(&mut self, slope: F) {
        if self.layout.slope_bound == SlopeBound::Cones && slope > self.slope * F::nearest(1.002) {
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

    /// The least and the greatest value in a column. With no samples they are ∞ and −∞.
    pub fn range_of(&self, column: usize) -> (F, F) {
        let root = self.nodes.block(self.root);
        let ends = |row: usize| root.data[2 * column + row].0[..root.len].iter().copied();
        (ends(0).fold(F::infinity(), least), ends(1).fold(F::neg_infinity(), greatest))
    }

    /// The largest magnitude in a column.
    pub fn size_of(&self, column: usize) -> F {
        let (low, high) = self.range_of(column);
        greatest(greatest(-low, high), F::zero())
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
}
