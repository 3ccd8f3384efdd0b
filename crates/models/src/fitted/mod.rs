//! A fitted model of one output.

mod gradient;
mod guarantees;
mod learn;
mod summary;
mod variance;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use base::UNWATCHED;
use runtime::file::TargetRef;
use runtime::function::Kinky;
use runtime::{Calibration, Coding, Function, Level, Predictor, Target};

use crate::calibration::{self, Update};
use crate::data::OwnedData;
use crate::validation::{Units, leave_out};
use crate::{Error, Estimate, Metadata, Recipe};
pub use summary::{Constants, Envelope, EnvelopeKind, Hyperparameters, Summary};

/// The paper's rule is validated on at most this many of its samples.
const OWN_ERRORS: usize = 2500;

/// A fitted model of one output. Queries are given row by row.
#[derive(Clone, Debug)]
pub struct Fitted {
    recipe: Recipe,
    /// Without one, it takes only numbers, and no gaps.
    coding: Option<Coding>,
    predictor: Predictor,
    rows: usize,
    /// This and the next two are computed when they are first needed, so that learning a sample stays cheap.
    calibration: OnceLock<Arc<Calibration>>,
    importance: OnceLock<Vec<f64>>,
    contradictions: OnceLock<ki::Contradictions>,
    source: CalibrationSource,
    /// Of the method `gp`. It is far larger than the rest, and no file holds it.
    factorised: OnceLock<Arc<gp_baseline::Gp>>,
}

/// What the calibration is computed from.
#[derive(Clone, Debug)]
enum CalibrationSource {
    /// The paper's rule tunes nothing, so it leaves out its own samples. These are the groups of those that it holds, or none.
    OwnSamples(Vec<u64>),
    /// An earlier calibration, and the batches learnt since.
    Earlier(Arc<Calibration>, Vec<Update>),
}

/// The work is done outside the lock, since a thread that waits for its pool may come here again.
pub(crate) fn get_or_try_init<T>(
    cell: &OnceLock<T>,
    compute: impl FnOnce() -> Result<T, Error>,
) -> Result<&T, Error> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}

/// Rows as a function takes them.
pub(crate) fn coded<'a>(coding: &Option<Coding>, rows: &'a [f64]) -> Result<Cow<'a, [f64]>, Error> {
    Ok(coding.as_ref().map_or(Ok(rows.into()), |coding| coding.apply(rows))?)
}

impl Fitted {
    pub(crate) fn new(
        recipe: &Recipe,
        coding: Option<Coding>,
        predictor: Predictor,
        rows: usize,
        calibration: Calibration,
        importance: Vec<f64>,
    ) -> Self {
        let calibration = Arc::new(calibration);
        Self {
            coding,
            rows,
            calibration: calibration.clone().into(),
            importance: importance.into(),
            source: CalibrationSource::Earlier(calibration, Vec::new()),
            ..Self::calibrated_on_demand(recipe, predictor, &[])
        }
    }

    /// For the paper's rule.
    pub(crate) fn calibrated_on_demand(
        recipe: &Recipe,
        predictor: Predictor,
        groups: &[u64],
    ) -> Self {
        let held = predictor.function.kinky_parts().next().map(Kinky::index);
        Self {
            recipe: recipe.clone(),
            coding: None,
            rows: held.map_or(0, |index| index.samples_seen() as usize),
            source: CalibrationSource::OwnSamples(match held {
                Some(index) if !groups.is_empty() => {
                    index.numbers().iter().map(|&row| groups[row as usize]).collect()
                }
                _ => Vec::new(),
            }),
            predictor,
            calibration: OnceLock::new(),
            importance: OnceLock::new(),
            contradictions: OnceLock::new(),
            factorised: OnceLock::new(),
        }
    }

    pub(crate) fn from_stored(recipe: &Recipe, target: Target) -> Self {
        let Target { coding, predictor, calibration, rows, importance, groups } = target;
        let mut fitted = Self::new(recipe, coding, predictor, rows, calibration, importance);
        if let Function::Kinky(_) = fitted.predictor.function {
            fitted.source = CalibrationSource::OwnSamples(groups);
        }
        fitted
    }

    pub(crate) fn to_stored(&self) -> Result<TargetRef<'_>, Error> {
        Ok(TargetRef {
            coding: self.coding.as_ref(),
            predictor: &self.predictor,
            calibration: self.calibration()?,
            rows: self.rows,
            importance: self.importance()?,
            groups: self.groups(),
        })
    }

    pub(crate) fn function(&self) -> (Option<&Coding>, &Predictor) {
        (self.coding.as_ref(), &self.predictor)
    }

    /// The value at each query.
    pub fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predictor.predict(&coded(&self.coding, queries)?)?)
    }

    /// The value at each query with its bounds. The interval covers this share of new measurements. It is
    /// infinite if the model has fewer validation errors than [`errors_needed`](crate::errors_needed) for that.
    pub fn estimate(&self, queries: &[f64], coverage: f64) -> Result<Vec<Estimate>, Error> {
        let calibration = self.calibration()?;
        self.estimate_with(queries, calibration, calibration.level(coverage)?)
    }

    fn estimate_with(
        &self,
        queries: &[f64],
        calibration: &Calibration,
        level: Level,
    ) -> Result<Vec<Estimate>, Error> {
        let inputs = coded(&self.coding, queries)?;
        let mut estimates = self.predictor.estimate(&inputs, calibration, level)?;
        if let (Some(coding), Cow::Owned(_)) = (&self.coding, &inputs) {
            for (row, estimate) in queries.chunks(self.dimension()).zip(&mut estimates) {
                coding.widen(row, estimate, level, &self.predictor.knowledge);
            }
        }
        Ok(estimates)
    }

    /// The floor and the ceiling of the function at each query. Only `auto` and `lacki` have them.
    pub fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        let unused = Calibration::default();
        let calibration = match self.predictor.function {
            Function::Mixture(_) => self.calibration()?,
            Function::Kinky(_) => &unused,
            _ => return Ok(None),
        };
        let estimates = self.estimate_with(queries, calibration, unused.level(0.5)?)?;
        Ok(estimates.iter().map(|at| at.envelope).collect())
    }

    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        self.coding
            .as_ref()
            .map_or(self.predictor.function.dimension(), |coding| coding.inputs.len())
    }

    /// Whether it answers queries that lack an input. The paper's rule does not, nor does a file of format 1 or 2.
    pub fn takes_gaps(&self) -> bool {
        self.coding.is_some()
    }

    /// The rows whose outputs it passed over as gross errors, in order.
    pub fn suspects(&self) -> &[usize] {
        match &self.source {
            CalibrationSource::Earlier(calibration, _) => &calibration.errors().suspects,
            CalibrationSource::OwnSamples(_) => &[],
        }
    }

    /// Whether it is kinky inference, and so has an envelope and takes new samples.
    pub fn is_kinky(&self) -> bool {
        self.predictor.function.kinky_parts().next().is_some()
    }

    /// The number of samples that it has learnt.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How it was fitted.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// Whether an interval now costs no more than a prediction. The first one after a fit of the paper's rule,
    /// or after new samples, brings the calibration up to date.
    pub fn is_calibrated(&self) -> bool {
        self.calibration.get().is_some()
    }

    /// Its validation errors with their rows, and all else that its bounds are made from.
    pub fn calibration(&self) -> Result<&Calibration, Error> {
        let compute = || match &self.source {
            CalibrationSource::Earlier(earlier, updates) => {
                Ok(calibration::updated(earlier, updates))
            }
            CalibrationSource::OwnSamples(_) => self.validate_on_own_samples(),
        };
        Ok(get_or_try_init(&self.calibration, || compute().map(Arc::new))?)
    }

    /// For each input, the RMS change of the value when that input is shuffled. A lag is shuffled only as far as
    /// its neighbours leave it free.
    pub fn importance(&self) -> Result<&[f64], Error> {
        let compute = || {
            let samples = self.samples()?;
            calibration::importance(
                &self.predictor,
                None,
                &self.recipe.task(samples.data(), Metadata::default(), UNWATCHED),
            )
        };
        Ok(get_or_try_init(&self.importance, compute)?)
    }

    fn groups(&self) -> &[u64] {
        match &self.source {
            CalibrationSource::OwnSamples(groups) => groups,
            CalibrationSource::Earlier(..) => &[],
        }
    }

    /// The samples that it holds. Those of `auto` are exact only to rounding, with repeats averaged.
    pub(crate) fn samples(&self) -> Result<OwnedData, Error> {
        let is_changed = |coding: &Coding| {
            !coding.is_plain() || coding.inputs.iter().any(|input| input.had_gaps)
        };
        if self.coding.as_ref().is_some_and(is_changed) {
            return Err(Error::RowsNotHeld);
        }
        let (inputs, outputs) = self.predictor.function.samples()?;
        Ok(OwnedData {
            inputs,
            dimension: self.dimension(),
            outputs,
            groups: self.groups().to_vec(),
            weights: Vec::new(),
        })
    }

    fn validate_on_own_samples(&self) -> Result<Calibration, Error> {
        let samples = self.samples()?;
        let task = self.recipe.task(
            samples.data(),
            Metadata { groups: &samples.groups, ..Metadata::default() },
            UNWATCHED,
        );
        let units = Units::for_calibration(&task).without_rare_copies();
        // The index leaves out a range of samples, so those of a unit must be neighbours in it, with no gaps in
        // their numbers. That may take a second index.
        let mut reordered = None;
        if let (Function::Kinky(kinky), false) =
            (&self.predictor.function, units.of_row.is_sorted() && !self.is_bounded())
        {
            let sorted = task.subset(&units.sorted_rows());
            let function = Function::Kinky(kinky.with_samples(&sorted.inputs, &sorted.outputs)?);
            reordered = Some(Predictor { function, knowledge: self.predictor.knowledge.clone() });
        }
        let held_out =
            leave_out(reordered.as_ref().unwrap_or(&self.predictor), &task, units, OWN_ERRORS)?;
        calibration::calibrate(&self.predictor, &task, &held_out, &[], &[])
    }
}
