//! The next input to try.

use alloc::vec::Vec;

use base::check;

use super::{Cell, Goal, Objective, Search, TOLERANCE};
use crate::{Error, Model, Prediction, Real};

/// The edge of a safe region takes many cells to trace, so that search is held to a looser tolerance.
const SAFE_TOLERANCE: f64 = 10.0 * TOLERANCE;

/// Where to sample next.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion<F = f64> {
    /// A point of the box.
    pub input: Vec<F>,
    /// The envelope there.
    pub prediction: Prediction<F>,
    /// The certificate so far: bounds, lower then upper, on the extreme in the whole box.
    pub extreme: (F, F),
}

impl<F: Real> Model<F> {
    /// The point of a box at which the floor is least or, for a maximum, the ceiling is greatest
    /// (Piyavskii and Shubert). It needs a given constant, and fails if the samples refute that.
    ///
    /// With `safe_above`, the floor at the point is at least that, so the function is too (Fiedler, Menn
    /// and Trimpe). When
    /// little is left to gain among the safe points, it turns to those that may widen the safe region.
    pub fn suggest(
        &self,
        low: &[F],
        high: &[F],
        goal: Goal,
        safe_above: Option<F>,
    ) -> Result<Suggestion<F>, Error> {
        let whole = Cell::checked(self, low, high)?;
        if !self.has_given_constant() {
            return Err(Error::NoGivenConstant);
        }
        self.check_unrefuted()?;
        let search = self.search_extreme(&whole, goal)?;
        let extreme = search.bounds();
        let input = match safe_above {
            Some(threshold) => self.safe_point(whole, goal, threshold.into(), extreme.1)?,
            None => search.best.1,
        };
        Ok(Suggestion { prediction: self.predict(&input)?, input, extreme: goal.bounds(extreme) })
    }

    /// `best` is the least ceiling of the signed function.
    fn safe_point(
        &self,
        whole: Cell<F>,
        goal: Goal,
        threshold: f64,
        best: f64,
    ) -> Result<Vec<F>, Error> {
        check::finite("safe_above", threshold)?;
        let mut search = Search::new(
            whole.clone(),
            Objective::Safe { goal, threshold, best: best.min(F::LIMIT) },
        );
        // The safe region may be too small for any cell's centre to fall into it.
        for point in self.promising_points(&whole, Goal::Maximum) {
            search.visit(self, &point)?;
        }
        search.refine(self, |search| {
            let lower = search.bounds().0;
            search.best.0 - lower <= SAFE_TOLERANCE * lower.abs()
                || search.predictions >= self.prediction_budget() / 4
        })?;
        if search.best.0 < f64::INFINITY {
            Ok(search.best.1)
        } else {
            Err(Error::NothingSafe(threshold))
        }
    }
}
