//! Adding samples to a fitted model, and taking them back.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use base::{Progress, UNWATCHED, check};
use runtime::Error::NotKinky;
use runtime::Function;

use super::{CalibrationSource, Fitted, coded};
use crate::calibration::{self, Update};
use crate::validation::{Units, leave_out};
use crate::{Data, Error, Metadata};

/// The calibration is brought up to date after this many batches, so that they do not pile up.
const MAX_PENDING: usize = 1024;

/// A batch is compared with the samples held if they are at most this many times its rows.
const MAX_HELD_PER_ROW: usize = 100;

/// Which rows the function has learnt before, if they are so many that a file must have been given again. Their
/// errors would flatter it. Otherwise the list is empty, since rows also repeat by chance.
fn already_learnt(function: &Function, data: Data<'_>) -> Result<Vec<bool>, Error> {
    let rows = data.outputs.len();
    if function.samples_held() > MAX_HELD_PER_ROW * rows {
        return Ok(Vec::new());
    }
    // The samples come back exact only to rounding, so numbers are compared in steps of a millionth of their range.
    let (inputs, outputs) = function.samples()?;
    let held = Data { inputs: &inputs, outputs: &outputs, ..data };
    let mut ranges = held.ranges();
    ranges.push(kernels::range(outputs.iter().copied()));
    let key = |data: Data<'_>, row: usize| {
        let mut hasher = DefaultHasher::new();
        for (x, (low, high)) in data.input(row).iter().chain([&data.outputs[row]]).zip(&ranges) {
            hasher.write_i64(((x - low) / (high - low) * 1_000_003.0 + 0.3) as i64);
        }
        hasher.finish()
    };
    let known: HashSet<u64> = (0..outputs.len()).map(|row| key(held, row)).collect();
    let keys: Vec<u64> = (0..rows).map(|row| key(data, row)).collect();
    let repeated: HashSet<&u64> = keys.iter().filter(|key| known.contains(key)).collect();
    Ok(keys.iter().filter(|_| 4 * repeated.len() >= rows).map(|key| known.contains(key)).collect())
}

impl Fitted {
    /// The model with more samples. The paper's rule becomes what one fit to all of them gives. `auto` keeps
    /// its trends and weights, learns the samples in its kinky parts, and adds their errors to its calibration.
    pub fn updated(&self, data: Data<'_>) -> Result<Self, Error> {
        let mut updated = self.clone();
        updated.learn(data, &[], UNWATCHED).map(|()| updated)
    }

    /// Whether samples that it has not learnt miss their intervals so often that the function or its noise must
    /// have changed.
    pub fn shows_drift(&self, data: Data<'_>) -> Result<bool, Error> {
        let inputs = coded(&self.coding, data.inputs)?;
        let data = Data { inputs: &inputs, dimension: self.predictor.function.dimension(), ..data };
        let task = self.recipe.task(data, Metadata::default(), UNWATCHED);
        Ok(calibration::shows_drift(
            self.calibration()?,
            &Update::unlearnt(&self.predictor, &task)?,
        ))
    }

    /// Learns samples in place. A call that fails or is cancelled changes nothing, except within a budget or a window.
    pub(crate) fn learn(
        &mut self,
        data: Data<'_>,
        groups: &[u64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        check::length("inputs of a sample", data.dimension, self.dimension())?;
        if !self.is_kinky() {
            return Err(NotKinky.into());
        }
        self.recipe.check(data, Metadata { groups, ..Metadata::default() })?;
        let inputs = coded(&self.coding, data.inputs)?;
        let data = Data { inputs: &inputs, dimension: self.predictor.function.dimension(), ..data };
        let held = self.predictor.function.samples_held();
        if let Err(error) = self.learn_unchecked(data, groups, progress) {
            self.predictor.function.forget(held..usize::MAX)?;
            return Err(error);
        }
        self.rows += data.outputs.len();
        self.calibration.take();
        self.contradictions.take();
        Ok(())
    }

    fn learn_unchecked(
        &mut self,
        data: Data<'_>,
        groups: &[u64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let is_bounded = self.is_bounded();
        match &mut self.source {
            CalibrationSource::OwnSamples(known) => {
                let drops_groups = is_bounded && !(known.is_empty() && groups.is_empty());
                let numbers = |function: &Function| {
                    let indexes = function.kinky_parts().filter(|_| drops_groups);
                    Vec::from_iter(indexes.flat_map(|kinky| kinky.index().numbers()))
                };
                let mut candidates = numbers(&self.predictor.function);
                let held = self.predictor.function.samples_held();
                self.predictor.function.learn(data.inputs, data.outputs, progress)?;
                self.importance.take();
                crate::data::append_groups(known, held, groups, data.outputs.len());
                if drops_groups {
                    candidates.extend((self.rows as u64..).take(data.outputs.len()));
                    let place = |number: &u64| candidates.partition_point(|other| other < number);
                    *known = numbers(&self.predictor.function)
                        .iter()
                        .map(|number| known[place(number)])
                        .collect();
                }
            }
            CalibrationSource::Earlier(earlier, updates) => {
                let task =
                    self.recipe.task(data, Metadata { groups, ..Metadata::default() }, progress);
                let units = Units::for_update(&task);
                let sorted = task.subset(&units.sorted_rows());
                let is_known = already_learnt(&self.predictor.function, data)?;
                self.predictor.function.learn(&sorted.inputs, &sorted.outputs, progress)?;
                let mut held_out = leave_out(&self.predictor, &task, units, Update::MAX_CHECKS)?;
                let checks = held_out.rows.iter().zip(&held_out.values);
                (held_out.rows, held_out.values) =
                    checks.filter(|check| is_known.get(*check.0) != Some(&true)).unzip();
                let update = Update::new(&self.predictor, &task, &held_out, self.rows)?;
                let current = self.calibration.get().cloned().or_else(|| {
                    (updates.len() >= MAX_PENDING)
                        .then(|| Arc::new(calibration::updated(earlier, updates)))
                });
                if let Some(current) = current {
                    *earlier = current;
                    updates.clear();
                }
                updates.push(update);
            }
        }
        Ok(())
    }

    /// Takes back one batch, whose rows are counted in order of arrival. Any that came after it stay.
    /// A budget or a window cannot, so its owner keeps a copy instead.
    pub(crate) fn forget(&mut self, rows: Range<usize>) -> Result<(), Error> {
        if self.is_bounded() {
            return Ok(());
        }
        self.contradictions.take();
        // Repeats that were averaged in the fit are rows, but not samples.
        let averaged = self.rows.saturating_sub(self.predictor.function.samples_held());
        self.predictor
            .function
            .forget(rows.start.saturating_sub(averaged)..rows.end.saturating_sub(averaged))?;
        self.rows = averaged + self.predictor.function.samples_held();
        self.calibration.take();
        match &mut self.source {
            CalibrationSource::OwnSamples(groups) => {
                groups.drain(rows.start.min(groups.len())..rows.end.min(groups.len()));
                self.importance.take();
            }
            CalibrationSource::Earlier(_, updates) => {
                updates.retain(|update| update.first_row != rows.start);
                let later = updates.iter_mut().filter(|update| update.first_row > rows.start);
                later.for_each(|update| update.first_row -= rows.len());
            }
        }
        Ok(())
    }
}
