//! Binary trees that sort a query into a leaf, one input at a time.

use crate::Error;

/// One node of a tree that is stored as a list. A child comes after its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// The input that it splits. A leaf has its own number here, by which its contents are found.
    pub input: u32,
    /// The place of the child for values up to the threshold. The other child follows it. A leaf names itself.
    pub first_child: u32,
    /// It is infinite in a leaf.
    pub threshold: f64,
}

impl Node {
    /// The leaf of this number, at this place in the list.
    pub fn leaf(place: usize, number: usize) -> Self {
        Self { input: number as u32, first_child: place as u32, threshold: f64::INFINITY }
    }

    /// Whether it has no children.
    pub fn is_leaf(&self) -> bool {
        self.threshold == f64::INFINITY
    }

    /// The place of the child that a query belongs to, with `last` as two more inputs. This takes no branch, and
    /// a leaf leads to itself.
    #[inline]
    pub fn next(&self, query: &[f64], last: &[f64; 2]) -> usize {
        let input = self.input as usize;
        let x = *query.get(input).unwrap_or(&last[usize::from(input > query.len())]);
        self.first_child as usize + usize::from(x > self.threshold)
    }

    /// Checks that every path through some nodes ends in one of this many leaves.
    pub(crate) fn check_all(nodes: &[Self], leaves: usize) -> Result<(), Error> {
        let is_sound = |(place, node): (usize, &Self)| match node.first_child as usize {
            child if node.is_leaf() => child == place && (node.input as usize) < leaves,
            child => place < child && child < nodes.len() - 1,
        };
        let are_sound = !nodes.is_empty() && nodes.iter().enumerate().all(is_sound);
        are_sound.then_some(()).ok_or_else(|| Error::Damaged("a tree has a broken link".into()))
    }
}
