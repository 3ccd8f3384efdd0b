//! Reading a model's samples back.

use alloc::vec::Vec;
use core::ops::Range;

use crate::{Model, Real};

impl<F: Real> Model<F> {
    /// The inputs and the outputs of the samples held, row by row and oldest first. A periodic input
    /// is given within its first period.
    pub fn samples(&self) -> (Vec<F>, Vec<F>) {
        let width = self.inputs() + self.outputs();
        let in_tree: Vec<_> = self.tree.samples().collect();
        let mut order: Vec<(u64, usize)> = self.unsorted_numbers().zip(0..).collect();
        order.sort_unstable();
        let value = |place: usize, column: usize| match in_tree.get(place) {
            Some((leaf, lane)) => leaf.data[column].0[*lane],
            None => self.gross_errors.values[(place - in_tree.len()) * width + column],
        };
        let gather = |columns: Range<usize>| {
            let rows = order.iter().map(|&(_, place)| (place, columns.clone()));
            rows.flat_map(|(place, columns)| columns.map(move |column| value(place, column)))
                .collect()
        };
        (gather(0..self.inputs()), gather(self.inputs()..width))
    }

    /// The numbers of the samples held, oldest first.
    pub fn numbers(&self) -> Vec<u64> {
        let mut numbers: Vec<u64> = self.unsorted_numbers().collect();
        numbers.sort_unstable();
        numbers
    }

    /// Those in the tree, and then those that were set aside.
    fn unsorted_numbers(&self) -> impl Iterator<Item = u64> {
        let in_tree = self.tree.samples().map(|(leaf, lane)| self.number_of(leaf.tags[lane]));
        in_tree.chain(self.gross_errors.numbers.iter().copied())
    }
}
