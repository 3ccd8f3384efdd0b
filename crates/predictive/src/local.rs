//! The learnt part of a model, linearised along a plan. A search tries its plans on that, at a hundredth of the cost.

use alloc::vec;
use alloc::vec::Vec;

/// The learnt part at each step of a tube, row by row.
#[derive(Clone)]
pub(crate) struct Visited {
    /// `[z; u]`.
    pub points: Vec<f64>,
    /// The value of `g` there, and its half-width.
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
}

impl Visited {
    pub fn new(states: usize, inputs: usize, steps: usize) -> Self {
        let by_state = vec![0.0; states * steps];
        Self {
            points: vec![0.0; (states + inputs) * steps],
            values: by_state.clone(),
            errors: by_state,
        }
    }
}

/// Where the learnt part of a step comes from.
pub(crate) enum Source<'a> {
    /// From the learners, and kept.
    Learners(&'a mut Visited),
    /// From what was kept of another plan, and from the slopes of `g` there: a matrix for each [`STRIDE`] steps.
    Linearised(&'a Visited, &'a [f64]),
}

/// The steps that share one matrix of slopes.
pub(crate) const STRIDE: usize = 3;
