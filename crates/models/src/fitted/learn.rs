//! Adding samples to a fitted model, and taking them back.

use std::ops::Range;
use std::sync::Arc;

use base::{Progress, UNWATCHED, check};
use runtime::Error::NotKinky;

use super::{CalibrationSource, Fitted};
use crate::calibration::{self, Update};
use crate::validation::{Units, leave_out};
use crate::{Data, Error};

/// The calibration is brought up to date after this many batches, so that they do not pile up.
const MAX_PENDING: usize = 1024;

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
        let task = self.recipe.task(data, &[], UNWATCHED);
        Ok(calibration::shows_drift(
            self.calibration()?,
            &Update::unlearnt(&self.predictor, &task)?,
        ))
    }

    /// Learns samples in place. A call that fails or is cancelled changes nothing.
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
        self.recipe.check(data, groups)?;
        let held = self.predictor.function.samples_held();
        if let Err(error) = self.learn_unchecked(data, groups, progress) {
            self.predictor.function.forget(held..usize::MAX)?;
            return Err(error);
        }
        self.rows += data.outputs.len();
        self.calibration.take();
        Ok(())
    }

    fn learn_unchecked(
        &mut self,
        data: Data<'_>,
        groups: &[u64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        match &mut self.source {
            CalibrationSource::OwnSamples(known) => {
                self.predictor.function.learn(data.inputs, data.outputs, progress)?;
                self.importance.take();
                crate::data::append_groups(known, self.rows, groups, data.outputs.len());
            }
            CalibrationSource::Earlier(earlier, updates) => {
                let task = self.recipe.task(data, groups, progress);
                let units = Units::for_update(&task);
                let sorted = task.subset(&units.sorted_rows());
                self.predictor.function.learn(&sorted.inputs, &sorted.outputs, progress)?;
                let held_out = leave_out(&self.predictor, &task, units, Update::MAX_CHECKS)?;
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
    pub(crate) fn forget(&mut self, rows: Range<usize>) -> Result<(), Error> {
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
