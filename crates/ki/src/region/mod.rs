//! Questions about a box of inputs: the least, greatest and mean value in it, and where to sample next.
//!
//! Each splits the box into cells and bounds the function in every cell. A limit on the work only
//! loosens an answer. All answers allow for rounding.

mod cells;
mod mean;
mod minimise;
mod search;
mod suggest;

use alloc::vec::Vec;

use crate::{Error, Model, Real};
use cells::Cell;
pub use minimise::{Minimiser, Minimum};
use search::{Objective, Search};
pub use suggest::Suggestion;

/// The most predictions for one bound, where they are cheap.
const MAX_PREDICTIONS: usize = 1 << 18;
/// A search ends when it is known that more work would gain less than this share of what remains open.
const TOLERANCE: f64 = 1e-3;

/// Which extreme of the function is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Goal {
    Minimum,
    Maximum,
}

/// Bounds, lower then upper, on three properties of the function in a box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct RangeBounds<F = f64> {
    /// Its least value.
    pub least: (F, F),
    /// Its greatest value.
    pub greatest: (F, F),
    /// Its mean. Times the volume, that is its integral.
    pub mean: (F, F),
}

impl<F: Real> Model<F> {
    /// Bounds the only output in the box from `low` to `high`. The bounds are a guarantee if the envelope
    /// is one. It fails if the samples refute the given constants.
    ///
    /// ```
    /// let model = ki::Settings::new(1).lipschitz(2.0).fit(&[0.0, 1.0], &[0.0, 1.0])?;
    /// let (low, high) = model.range(&[0.0], &[1.0])?.least;
    /// assert!(-0.501 < low && low <= -0.5 && high < 1e-9);
    /// # Ok::<(), ki::Error>(())
    /// ```
    pub fn range(&self, low: &[F], high: &[F]) -> Result<RangeBounds<F>, Error> {
        let whole = Cell::checked(self, low, high)?;
        self.check_unrefuted()?;
        let [least, greatest] = [Goal::Minimum, Goal::Maximum]
            .map(|goal| Ok::<_, Error>(goal.bounds(self.search_extreme(&whole, goal)?.bounds())));
        let (least, greatest): ((F, F), (F, F)) = (least?, greatest?);
        let (low, high) = self.mean(&whole)?;
        let mean = (F::at_most(low).max(least.0), F::at_least(high).min(greatest.1));
        Ok(RangeBounds {
            least: (least.0, least.1.min(mean.1)),
            greatest: (greatest.0.max(mean.0), greatest.1),
            mean,
        })
    }

    fn prediction_budget(&self) -> usize {
        let cost = if self.is_curved() { 2 * self.inputs() } else { self.inputs().div_ceil(4) };
        MAX_PREDICTIONS / cost
    }

    fn check_unrefuted(&self) -> Result<(), Error> {
        let found = self.contradictions();
        if found.is_refuted { Err(Error::Refuted(found.samples)) } else { Ok(()) }
    }

    fn search_extreme(&self, whole: &Cell<F>, goal: Goal) -> Result<Search<F>, Error> {
        let mut search = Search::new(whole.face_towards(self, goal), Objective::Extreme(goal));
        self.promising_points(whole, goal)
            .iter()
            .try_for_each(|point| search.visit(self, point).map(drop))?;
        search.refine(self, |search| {
            let (lower, upper) = search.bounds();
            search.best.0 - lower <= TOLERANCE * (upper - lower)
                || search.predictions >= self.prediction_budget()
        })?;
        Ok(search)
    }

    /// The points of the box that are nearest to the samples whose cones promise most there. For a
    /// minimum, the ceiling is least at one of them.
    fn promising_points(&self, cell: &Cell<F>, goal: Goal) -> Vec<Vec<F>> {
        let mut buffer = Vec::new();
        let mut point = Vec::new();
        let mut scored: Vec<(f64, u64, _)> = Vec::with_capacity(self.tree.len);
        for place in self.tree.samples() {
            let sample = self.tree.layout.unpack(place, &mut buffer);
            let rise = cell.nearest_point(self, sample.inputs, &mut point);
            let score = goal.sign() * sample.outputs[0].into() + rise;
            scored.push((score, self.number_of(sample.first_tag), place));
        }
        let count = scored.len().min(16 + self.gross_errors.unidentified());
        let order = |a: &(f64, u64, _), b: &(f64, u64, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if count < scored.len() {
            scored.select_nth_unstable_by(count, order);
        }
        scored[..count].sort_unstable_by(order);
        let nearest = |&(.., place): &(f64, u64, _)| {
            cell.nearest_point(
                self,
                self.tree.layout.unpack(place, &mut buffer).inputs,
                &mut point,
            );
            point.clone()
        };
        scored[..count].iter().map(nearest).collect()
    }
}

impl Goal {
    /// A maximum is sought as the minimum of the function times this.
    fn sign(self) -> f64 {
        if self == Self::Minimum { 1.0 } else { -1.0 }
    }

    /// From bounds on the function to bounds on its product with the sign, or back.
    fn signed(self, (low, high): (f64, f64)) -> (f64, f64) {
        if self == Self::Minimum { (low, high) } else { (0.0 - high, 0.0 - low) }
    }

    /// As [`signed`](Self::signed), rounded outwards.
    fn bounds<F: Real>(self, signed: (f64, f64)) -> (F, F) {
        let (low, high) = self.signed(signed);
        (F::at_most(low), F::at_least(high))
    }
}
