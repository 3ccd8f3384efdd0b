//! Global minimisation that ends with a certificate.

use alloc::vec::Vec;

use base::check;

use super::{Cell, Goal, Objective, Search};
use crate::{Error, Model, Real, Settings};

/// A point is sampled once its floor is within this share of the open gap from the least floor.
const NEAR_LEAST: f64 = 0.5;
/// After this many predictions, any point will do that could improve on the best one.
const PATIENCE: usize = 2000;
/// The fewest new samples for which the index is built again.
const MIN_REINDEXED: usize = 500;
/// The most cells that a search keeps. They take about 500 MB.
const MAX_CELLS: usize = 1 << 22;

/// What is known of a minimum.
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum<F = f64> {
    /// The input of the least measurement.
    pub input: Vec<F>,
    /// That measurement. The function there is within the noise bound of it.
    pub value: F,
    /// The function is nowhere in the box below this.
    pub lower_bound: F,
    /// The measurements that were made.
    pub evaluations: usize,
    /// The function at `input` is within the tolerance of `lower_bound`.
    pub is_certified: bool,
}

/// Chooses one input after another, near where the floor is least, until the least value is known to
/// a tolerance. The caller owns the loop, so a measurement may fail or take a day.
///
/// ```
/// let settings = ki::Settings::new(1).lipschitz(3.0).curvature(9.0);
/// let mut minimiser = settings.minimiser(&[0.0], &[2.0], Some(1e-6))?;
/// while let Some(x) = minimiser.next_input()? {
///     minimiser.insert(&x, f64::sin(3.0 * x[0]))?;
/// }
/// let minimum = minimiser.minimum()?;
/// assert!(minimum.lower_bound <= -1.0 && minimum.value < -1.0 + 1e-6 && minimum.evaluations < 20);
/// # Ok::<(), ki::Error>(())
/// ```
pub struct Minimiser<F: Real = f64> {
    model: Model<F>,
    settings: Settings<F>,
    /// The samples that the model had when its index was last built.
    indexed: usize,
    whole: Cell<F>,
    search: Search<F>,
    tolerance: f64,
    /// The least measurement in the box, and its input.
    best: Option<(F, Vec<F>)>,
}

impl<F: Real> Settings<F> {
    /// A minimiser in the box from `low` to `high`. It needs a given constant, and a tolerance above
    /// twice the noise bound, since no measurement tells more than that. The default exceeds it by a
    /// thousandth of the most that the constant allows across the box.
    pub fn minimiser(
        &self,
        low: &[F],
        high: &[F],
        tolerance: Option<F>,
    ) -> Result<Minimiser<F>, Error> {
        let model = self.build()?;
        let whole = Cell::checked(&model, low, high)?;
        let conflicts = [
            ("outliers", model.gross_errors.allowed > 0),
            ("noise_bound_fn", model.noise_fn.is_some()),
        ];
        crate::settings::refuse_with("minimiser", conflicts)?;
        if !model.has_given_constant() {
            return Err(Error::NoGivenConstant);
        }
        let across = model.rise_over(whole.half_sides().map(|half| 2.0 * half));
        let least = 2.0 * model.noise_bound().into();
        let tolerance = tolerance.map_or((least + 1e-3 * across).next_up(), Into::into);
        let is_reachable = tolerance > least && tolerance.is_finite();
        check::setting(
            "tolerance",
            tolerance,
            is_reachable,
            "finite, and above twice the noise bound",
        )?;
        let search = Search::new(
            whole.face_towards(&model, Goal::Minimum),
            Objective::Extreme(Goal::Minimum),
        );
        Ok(Minimiser {
            model,
            settings: self.clone(),
            indexed: 0,
            whole,
            search,
            tolerance,
            best: None,
        })
    }
}

impl<F: Real> Minimiser<F> {
    /// The measurements so far.
    pub fn model(&self) -> &Model<F> {
        &self.model
    }

    /// The input to measure next. There is none when the minimum is certified, or when rounding or the
    /// limit on memory stops the search short of that.
    pub fn next_input(&mut self) -> Result<Option<Vec<F>>, Error> {
        if self.best.is_none() {
            return Ok(Some(self.whole.0.iter().map(super::cells::middle).collect()));
        }
        // The floor at a sample is never below `at_samples`, so a point under `useful` is a new one.
        let at_samples = self.upper() - 2.0 * self.model.noise_bound().into();
        let cutoff = self.upper() - self.tolerance;
        let useful = cutoff + 0.1 * (at_samples - cutoff);
        self.search.cutoff = cutoff;
        self.search.refine(&self.model, |search| {
            let (lower, floor) = (search.bounds().0, search.best.0);
            let is_near_least = floor - lower <= NEAR_LEAST * (at_samples - lower);
            lower >= cutoff
                || (floor <= useful && (is_near_least || search.predictions > PATIENCE))
                || search.cells() > MAX_CELLS
        })?;
        let (floor, point) = &self.search.best;
        let goes_on =
            self.search.bounds().0 < cutoff && self.search.cells() <= MAX_CELLS && *floor <= useful;
        // With a tolerance near the rounding error, only the allowance for that may keep a floor low.
        Ok((goes_on && self.model.predict(point)?.floor.into() < useful.midpoint(at_samples))
            .then(|| point.clone()))
    }

    /// Takes a measurement, at any input. One that refutes the given constants is refused.
    pub fn insert(&mut self, input: &[F], value: F) -> Result<(), Error> {
        if self.model.contradicts(None, input, &[value])? {
            return Err(Error::Refuted(alloc::vec![self.model.len() as u64]));
        }
        self.model.insert(input, &[value])?;
        // Samples come all over the box and ever more densely, which leaves an index with overlapping boxes.
        if self.model.len() >= self.indexed + self.indexed / 8 + MIN_REINDEXED {
            let (inputs, outputs) = self.model.samples();
            self.model = self.settings.fit(&inputs, &outputs)?;
            self.indexed = self.model.len();
        }
        let sides = self.whole.0.iter().zip(self.model.axes()).zip(input);
        let is_inside = sides
            .into_iter()
            .all(|((side, along), x)| along.weight == F::zero() || (side.0..=side.1).contains(x));
        if is_inside && self.best.as_ref().is_none_or(|best| value < best.0) {
            self.best = Some((value, input.to_vec()));
        }
        Ok(())
    }

    /// The certificate as it stands, after a last check of all the measurements against the constants.
    pub fn minimum(&mut self) -> Result<Minimum<F>, Error> {
        self.model.check_unrefuted()?;
        self.next_input()?;
        check::count("measurements in the box", usize::from(self.best.is_some()), 1, usize::MAX)?;
        let (value, input) = self.best.clone().unwrap_or_default();
        let lower = self.search.bounds().0.min(self.upper());
        Ok(Minimum {
            input,
            value,
            lower_bound: F::at_most(lower),
            evaluations: self.model.len(),
            is_certified: lower >= self.upper() - self.tolerance,
        })
    }

    /// The most that the function can be at the best input.
    fn upper(&self) -> f64 {
        let value = self.best.as_ref().map_or(f64::INFINITY, |best| best.0.into());
        value + self.model.noise_bound().into()
    }
}
