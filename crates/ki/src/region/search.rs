//! Branch and bound over the cells of a box, for the point of lowest score.

use alloc::borrow::ToOwned;
use alloc::collections::{BTreeMap, BinaryHeap};
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::Goal;
use super::cells::{Cell, middle};
use crate::{Error, Model, Real};

/// The curvature bounds a cell from its corners, if at most this many of its sides have a length.
const MAX_CORNER_INPUTS: usize = 8;
/// How much the widening of the safe region counts, beside a possible gain in the function.
const EXPLORATION: f64 = 0.1;

/// What a search minimises.
#[derive(Clone, Copy)]
pub(super) enum Objective {
    /// The floor, or minus the ceiling.
    Extreme(Goal),
    /// Minus the worth of a sample, among the points whose floor is at least `threshold`. It is the
    /// possible gain over the `best` signed value so far, plus a little for what a sample near the
    /// edge of the safe region may add to that region.
    Safe { goal: Goal, threshold: f64, best: f64 },
}

impl Objective {
    fn goal(self) -> Goal {
        let (Self::Extreme(goal) | Self::Safe { goal, .. }) = self;
        goal
    }

    /// A lower bound on the score of points whose envelopes are within `bounds`, and whose floors are
    /// at most `highest_floor`.
    fn score(self, bounds: (f64, f64), highest_floor: f64) -> f64 {
        match self {
            Self::Extreme(goal) => goal.signed(bounds).0,
            Self::Safe { threshold, .. } if highest_floor < threshold => f64::INFINITY,
            Self::Safe { goal, threshold, best } => {
                let (floor, ceiling) = (bounds.0.max(threshold), bounds.1);
                let gain = best - goal.signed((floor, ceiling)).0;
                let widening = (ceiling - floor) - (floor - threshold);
                -(gain.max(0.0) + EXPLORATION * widening.max(0.0))
            }
        }
    }
}

/// A cell that may hold the lowest score.
struct Pending<F> {
    /// No point of the cell has a lower score.
    bound: f64,
    cell: Cell<F>,
    /// The samples that the model had when `bound` was computed. More samples can only raise it.
    samples: Option<u64>,
    /// Where splitting tightens the bound most, if the cell can be split.
    split: Option<usize>,
}

impl<F> Ord for Pending<F> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl<F> PartialOrd for Pending<F> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<F> PartialEq for Pending<F> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<F> Eq for Pending<F> {}

/// A search that can go on after the model has learnt more samples.
pub(super) struct Search<F> {
    objective: Objective,
    pending: BinaryHeap<Pending<F>>,
    /// Cells whose bound is at least this are of no further interest.
    pub cutoff: f64,
    /// The least bound of those.
    least_dropped: f64,
    /// The least ceiling of the signed function that was seen.
    upper: f64,
    /// The lowest score since the last sample, and its point.
    pub best: (f64, Vec<F>),
    /// Predictions since the last sample.
    pub predictions: usize,
    /// The envelopes at corners since the last sample, by the bits of their inputs. Neighbours share them.
    corners: BTreeMap<Vec<u64>, (f64, f64)>,
    /// The samples that the model had at the last prediction, and its `output_rounding`.
    model_state: Option<(u64, f64)>,
}

impl<F: Real> Search<F> {
    pub fn new(cell: Cell<F>, objective: Objective) -> Self {
        let whole = Pending { bound: f64::NEG_INFINITY, cell, samples: None, split: None };
        Self {
            objective,
            pending: BinaryHeap::from([whole]),
            cutoff: f64::INFINITY,
            least_dropped: f64::INFINITY,
            upper: f64::INFINITY,
            best: (f64::INFINITY, Vec::new()),
            predictions: 0,
            corners: BTreeMap::new(),
            model_state: None,
        }
    }

    /// A lower bound on the lowest score and, if that is an extreme, an upper bound on it.
    pub fn bounds(&self) -> (f64, f64) {
        let pending = self.pending.peek().map_or(f64::INFINITY, |top| top.bound);
        (pending.min(self.least_dropped), self.upper)
    }

    pub fn cells(&self) -> usize {
        self.pending.len()
    }

    /// Forgets the predictions that new samples have outdated, and returns the model's `output_rounding`.
    fn catch_up(&mut self, model: &Model<F>) -> f64 {
        match self.model_state {
            Some((samples, rounding)) if samples == model.next_number => rounding,
            _ => {
                self.corners.clear();
                self.best.0 = f64::INFINITY;
                self.predictions = 0;
                self.model_state.insert((model.next_number, model.output_rounding())).1
            }
        }
    }

    /// Scores a point of the box, and returns its envelope.
    pub fn visit(&mut self, model: &Model<F>, point: &[F]) -> Result<(f64, f64), Error> {
        let rounding = self.catch_up(model);
        let envelope = model.widened(point, model.predict(point)?, rounding);
        let score = self.objective.score(envelope, envelope.0);
        self.predictions += 1;
        self.upper = self.upper.min(self.objective.goal().signed(envelope).1);
        if score < self.best.0 {
            self.best.0 = score;
            point.clone_into(&mut self.best.1);
        }
        Ok(envelope)
    }

    /// Splits the cell of lowest bound until the search `is_done`, or can do no more.
    pub fn refine(
        &mut self,
        model: &Model<F>,
        is_done: impl Fn(&Self) -> bool,
    ) -> Result<(), Error> {
        self.catch_up(model);
        while let Some(top) = self.pending.peek() {
            let is_current = top.samples == Some(model.next_number);
            // A model with too few samples has no bounds anywhere.
            if is_current && (top.split.is_none() || !top.bound.is_finite() || is_done(self)) {
                break;
            }
            let Some(Pending { bound, cell, split, .. }) = self.pending.pop() else { break };
            match split.filter(|_| is_current) {
                Some(input) => cell
                    .split(input)
                    .into_iter()
                    .try_for_each(|half| self.add(model, half, bound))?,
                None => self.add(model, cell, bound)?,
            }
        }
        Ok(())
    }

    /// Bounds a cell, for which `known` is a bound already.
    fn add(&mut self, model: &Model<F>, cell: Cell<F>, known: f64) -> Result<(), Error> {
        let centre: Vec<F> = cell.0.iter().map(middle).collect();
        let (floor, ceiling) = self.visit(model, &centre)?;
        let rise = model.rise_over(cell.half_sides());
        let (low, high) = model.prior.everywhere();
        let by_constant = ((floor - rise).max(low), (ceiling + rise).min(high));
        let mut bound = self.objective.score(by_constant, floor + rise);
        let mut split = cell.widest(|input, half| half * model.axes()[input].weight.into());

        // The function is within this of the multilinear interpolation of its corners.
        let bend = model.bend_over(cell.half_sides());
        let sides = cell.0.iter().filter(|side| side.0 < side.1).count();
        if model.is_curved() && bend < rise && sides <= MAX_CORNER_INPUTS && bound < self.cutoff {
            let (lowest, highest) = self.visit_corners(model, &cell, sides)?;
            let both = (by_constant.0.max(lowest - bend), by_constant.1.min(highest + bend));
            bound = self.objective.score(both, floor + rise);
            if let Objective::Extreme(_) = self.objective {
                split = cell.widest(|input, half| half * half * model.curvatures[input].into());
            }
        }
        let bound = bound.max(known);
        if bound < self.cutoff {
            self.pending.push(Pending { bound, cell, samples: Some(model.next_number), split });
        } else {
            self.least_dropped = self.least_dropped.min(bound);
        }
        Ok(())
    }

    /// The lowest floor and the highest ceiling at the corners of a cell with so many `sides`.
    fn visit_corners(
        &mut self,
        model: &Model<F>,
        cell: &Cell<F>,
        sides: usize,
    ) -> Result<(f64, f64), Error> {
        let mut hull = (f64::INFINITY, f64::NEG_INFINITY);
        let mut corner = Vec::new();
        let mut key = Vec::new();
        for mut ends in 0..1usize << sides {
            corner.clear();
            for &(low, high) in &cell.0 {
                corner.push(if ends & 1 == 0 { low } else { high });
                ends >>= usize::from(low < high);
            }
            key.clear();
            key.extend(corner.iter().map(|&x| x.into().to_bits()));
            let (floor, ceiling) = match self.corners.get(&key) {
                Some(&envelope) => envelope,
                None => {
                    let envelope = self.visit(model, &corner)?;
                    self.corners.insert(key.clone(), envelope);
                    envelope
                }
            };
            hull = (hull.0.min(floor), hull.1.max(ceiling));
        }
        Ok(hull)
    }
}
