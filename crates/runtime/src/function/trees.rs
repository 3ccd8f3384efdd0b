//! A sum of regression trees, as boosting gives.

use alloc::vec::Vec;

use base::check;

use crate::Error;

/// Trees are followed this many at a time, so that their steps overlap in the processor.
const TOGETHER: usize = 8;
const MAX_DEPTH: usize = 12;

/// A sum of complete binary trees of one depth. Each tree has `2^depth` entries in each list. Its root is its
/// entry 1, and the children of the node `k` are `2k` and, above the threshold, `2k + 1`.
#[derive(Clone, Debug, Default)]
pub struct Trees {
    /// The number of splits on the way to a leaf.
    pub depth: usize,
    /// The input that each node splits.
    pub inputs: Vec<u16>,
    /// Where each node splits. It is infinite in one that does not.
    pub thresholds: Vec<f64>,
    /// The value of each leaf.
    pub leaves: Vec<f32>,
    /// The sum of the leaves is multiplied by this.
    pub unit: f64,
    /// Added last.
    pub offset: f64,
}

impl Trees {
    pub(crate) fn check(&self, dimension: usize) -> Result<(), Error> {
        check::count("the depth of the trees", self.depth, 1, MAX_DEPTH)?;
        let entries = self.leaves.len() >> self.depth << self.depth;
        for length in [self.inputs.len(), self.thresholds.len(), self.leaves.len()] {
            check::length("the nodes of the trees", length, entries)?;
        }
        let last = self.inputs.iter().copied().max().unwrap_or(0);
        Ok(check::count("the input of a node", last.into(), 0, dimension - 1)?)
    }

    pub(super) fn value(&self, query: &[f64]) -> f64 {
        let size = 1 << self.depth;
        let count = self.leaves.len() / size;
        let mut sum = 0.0;
        for first in (0..count).step_by(TOGETHER) {
            let starts: [usize; TOGETHER] =
                core::array::from_fn(|at| (first + at).min(count - 1) * size);
            let mut nodes = [1; TOGETHER];
            for _ in 0..self.depth {
                for (node, start) in nodes.iter_mut().zip(starts) {
                    let x = query[usize::from(self.inputs[start + *node])];
                    *node = 2 * *node + usize::from(x > self.thresholds[start + *node]);
                }
            }
            for (node, start) in nodes.into_iter().zip(starts).take(count - first) {
                sum += f64::from(self.leaves[start + node - size]);
            }
        }
        self.offset + self.unit * sum
    }
}
