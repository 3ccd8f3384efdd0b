//! Adding samples to a fitted model.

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

    /// After a failure the model must be truncated.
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

    /// Forgets all but the first samples.
    fn truncate(&mut self, rows: usize) -> Result<(), Error> {
        self.parts.inputs.truncate(rows.saturating_mul(self.dimension()));
        self.parts.kinky.iter_mut().for_each(|kinky| kinky.residuals.truncate(rows));
        self.parts.rows = rows;
        for (kinky, index) in self.parts.kinky.iter().zip(&mut self.indexes) {
            if index.len() > rows {
                *index = self.parts.index(kinky, base::UNWATCHED)?;
            }
        }
        Ok(())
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
        let learnt = self.fits.iter_mut().zip(targets).try_for_each(|(fit, outputs)| {
            fit.extend(Data { inputs, dimension: fit.dimension(), outputs }, progress)
        });
        if learnt.is_err() {
            self.fits.iter_mut().zip(before).try_for_each(|(fit, rows)| fit.truncate(rows))?;
        }
        learnt
    }
}
