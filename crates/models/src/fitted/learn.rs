//! Adding samples to a fitted model.

use std::ops::Range;

use base::{Progress, check};

use super::Fitted;
use crate::{Data, Error, TableModel};

impl Fitted {
    /// The model with more samples. The paper's rule becomes what one fit to all of them gives. `auto`
    /// keeps its trends, weights and interval, and learns the samples in its kinky parts.
    pub fn updated(&self, data: Data<'_>) -> Result<Self, Error> {
        let mut updated = self.clone();
        updated.extend(data, base::UNWATCHED).map(|()| updated)
    }

    /// After a failure the model must forget the samples.
    fn extend(&mut self, data: Data<'_>, progress: Progress<'_>) -> Result<(), Error> {
        check::length("inputs of a sample", data.dimension, self.dimension())?;
        let (count, parts) = (data.count()?, &mut self.parts);
        if self.indexes.is_empty() {
            return Err(Error::NotKinky);
        }
        let inputs = parts.scaling.apply(data.inputs);
        for (kinky, index) in parts.kinky.iter_mut().zip(&mut self.indexes) {
            let residuals =
                parts.trends[kinky.trend].1.residuals(Data { inputs: &inputs, ..data })?;
            index.extend_watched(&inputs, &residuals, progress)?;
            kinky.residuals.extend(residuals);
        }
        parts.inputs.extend(inputs);
        parts.rows += count;
        if parts.refit.is_some() {
            (parts.errors, parts.importance) = Default::default();
        }
        Ok(())
    }

    /// Forgets some samples, counted in the order of their arrival, as if they had never come.
    pub(crate) fn forget(&mut self, rows: Range<usize>) -> Result<(), Error> {
        let drain = |values: &mut Vec<f64>, width: usize| {
            let [start, end] = [rows.start, rows.end].map(|row| values.len().min(row * width));
            values.drain(start..end);
        };
        let dimension = self.dimension();
        drain(&mut self.parts.inputs, dimension);
        self.parts.kinky.iter_mut().for_each(|kinky| drain(&mut kinky.residuals, 1));
        for (kinky, index) in self.parts.kinky.iter().zip(&mut self.indexes) {
            if index.len() > kinky.residuals.len() {
                *index = self.parts.index(kinky, base::UNWATCHED)?;
            }
            self.parts.rows = kinky.residuals.len();
        }
        if self.parts.refit.is_some() {
            (self.parts.errors, self.parts.importance) = Default::default();
        }
        Ok(())
    }

    /// The inputs and the outputs that it has learnt. Those of `auto` are exact only to rounding.
    pub(crate) fn samples(&self) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let kinky = self.parts.kinky.first().ok_or(Error::NotKinky)?;
        let mut inputs = self.parts.inputs.clone();
        let trend = self.parts.trends[kinky.trend].1.predict(&inputs, self.dimension())?;
        self.parts.scaling.undo(&mut inputs);
        Ok((inputs, kinky.residuals.iter().zip(trend).map(|(rest, trend)| rest + trend).collect()))
    }
}

impl TableModel {
    /// Learns more samples in place, as [`Fitted::updated`] describes, with one column for each target.
    /// A call that fails or is cancelled changes nothing.
    pub fn learn(
        &mut self,
        inputs: &[f64],
        targets: &[Vec<f64>],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        check::length("targets", targets.len(), self.fits.len())?;
        let before: Vec<usize> = self.fits.iter().map(Fitted::rows).collect();
        let recipe = self.recipe();
        targets.iter().try_for_each(|outputs| recipe.check_bounds(outputs))?;
        let learnt = self.fits.iter_mut().zip(targets).try_for_each(|(fit, outputs)| {
            fit.extend(Data { inputs, dimension: fit.dimension(), outputs }, progress)
        });
        if learnt.is_err() {
            self.fits
                .iter_mut()
                .zip(before)
                .try_for_each(|(fit, rows)| fit.forget(rows..rows + inputs.len()))?;
        }
        learnt
    }
}
