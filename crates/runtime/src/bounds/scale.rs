//! The size of a model's errors near a query, from a small random forest.

use alloc::vec::Vec;

use super::Node;
use crate::Error;
use crate::function::Value;

/// Trees are followed this many at a time, so that their steps overlap in the processor.
const TOGETHER: usize = 8;

/// Regression trees over the inputs, the prediction, and the disagreement behind it. A query's scale on each side is the sum of the
/// values of its leaves.
#[derive(Clone, Debug)]
pub struct Scale {
    /// The first `trees` are the roots.
    pub(crate) nodes: Vec<Node>,
    pub(crate) trees: usize,
    /// No path takes more steps.
    depth: usize,
    /// For each leaf, below and above.
    pub(crate) leaves: Vec<[f64; 2]>,
}

impl Scale {
    /// The first `trees` nodes are the roots. Each leaf has a positive value below and above.
    pub fn new(nodes: Vec<Node>, trees: usize, leaves: Vec<[f64; 2]>) -> Result<Self, Error> {
        Node::check_all(&nodes, leaves.len())?;
        base::check::count("trees", trees, 1, nodes.len())?;
        let mut depths = alloc::vec![0; nodes.len()];
        for (place, node) in nodes.iter().enumerate().filter(|(_, node)| !node.is_leaf()) {
            for child in node.first_child as usize..node.first_child as usize + 2 {
                depths[child] = depths[child].max(depths[place] + 1);
            }
        }
        Ok(Self { nodes, trees, depth: depths.into_iter().max().unwrap_or(0), leaves })
    }

    pub(super) fn at(&self, query: &[f64], at: Value) -> [f64; 2] {
        let last = [at.value, at.disagreement];
        let mut sums = [0.0; 2];
        for first in (0..self.trees).step_by(TOGETHER) {
            let mut places: [usize; TOGETHER] =
                core::array::from_fn(|at| (first + at).min(self.trees - 1));
            for _ in 0..self.depth {
                places.iter_mut().for_each(|place| *place = self.nodes[*place].next(query, &last));
            }
            for &place in places.iter().take(self.trees - first) {
                let [below, above] = self.leaves[self.nodes[place].input as usize];
                sums = [sums[0] + below, sums[1] + above];
            }
        }
        sums
    }
}
