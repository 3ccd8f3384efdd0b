//! A model that grows batch by batch, and can take a batch back.

use std::ops::Range;

use base::{Progress, check};
use serde::{Deserialize, Serialize};

use crate::{Data, Error, Metadata, Method, Recipe, Schema, TableModel};

/// A stream is tuned for the last time when it has this many rows.
const MAX_TUNED_ROWS: usize = 50_000;

/// Rows of inputs, a column for each target, and a group for each row or none.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Batch {
    pub inputs: Vec<f64>,
    pub targets: Vec<Vec<f64>>,
    #[serde(default)]
    pub groups: Vec<u64>,
    /// Of a first fit: one for each row, or none.
    #[serde(default)]
    pub weights: Vec<f64>,
}

impl Batch {
    fn rows(&self) -> usize {
        self.targets.first().map_or(0, Vec::len)
    }

    fn append(&mut self, other: &Self) {
        crate::data::append_groups(
            &mut self.groups,
            self.targets.first().map_or(0, Vec::len),
            &other.groups,
            other.rows(),
        );
        self.inputs.extend(&other.inputs);
        self.targets.iter_mut().zip(&other.targets).for_each(|(own, more)| own.extend(more));
    }
}

/// A model, and what it needs to be tuned again.
#[derive(Clone, Debug)]
pub struct OnlineModel {
    /// As it stands.
    pub model: TableModel,
    /// Of a stream that will be tuned again: its rows at the last tuning, and all its samples.
    pub stream: Option<(usize, Batch)>,
}

/// What [`OnlineModel::undo`] needs to take a batch back.
pub struct Addition {
    rows: Range<usize>,
    /// The model before the batch, if the batch led to a new fit, or may have pushed samples out.
    replaced: Option<Box<OnlineModel>>,
}

impl OnlineModel {
    /// Fits each target. If this `starts_stream`, `auto` is tuned afresh each time its rows have doubled.
    pub fn fit(
        recipe: &Recipe,
        schema: Schema,
        samples: Batch,
        starts_stream: bool,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        check::count("targets", samples.targets.len(), 1, usize::MAX)?;
        recipe.method.check_targets(samples.targets.len())?;
        let kinds = schema.feature_kinds();
        let metadata =
            Metadata { groups: &samples.groups, weights: &samples.weights, kinds: &kinds };
        let fit = |(target, outputs): (usize, &Vec<f64>)| {
            let data = Data { inputs: &samples.inputs, dimension: schema.dimension(), outputs };
            recipe.for_target(target).fit_with(data, metadata, progress)
        };
        let fits = samples.targets.iter().enumerate().map(fit).collect::<Result<_, _>>()?;
        let is_tuned_again = starts_stream
            && matches!(recipe.method, Method::Auto(_))
            && samples.rows() < MAX_TUNED_ROWS;
        Ok(Self {
            model: TableModel::new(schema, fits),
            stream: is_tuned_again.then(|| (samples.rows(), samples)),
        })
    }

    /// Whether this many more rows would have it tuned again.
    pub fn is_due_for_tuning(&self, rows: usize) -> bool {
        self.stream.as_ref().is_some_and(|(tuned, all)| all.rows() + rows >= 2 * tuned)
    }

    /// Learns a batch. With a new `recipe`, all the samples are fitted afresh. A call that fails or is
    /// cancelled changes nothing.
    pub fn add(
        &mut self,
        batch: &Batch,
        recipe: Option<Recipe>,
        progress: Progress<'_>,
    ) -> Result<Addition, Error> {
        check::length("targets", batch.targets.len(), self.model.fits.len())?;
        if recipe.is_none() && !self.is_due_for_tuning(batch.rows()) {
            let start = self.model.fits[0].rows();
            let replaced = self.model.is_bounded().then(|| Box::new(self.clone()));
            self.model.learn(&batch.inputs, &batch.targets, &batch.groups, progress)?;
            self.stream.iter_mut().for_each(|(_, all)| all.append(batch));
            return Ok(Addition { rows: start..start + batch.rows(), replaced });
        }
        let mut all = self.samples()?;
        all.append(batch);
        let recipe = recipe.unwrap_or_else(|| self.model.recipe());
        let mut fitted =
            Self::fit(&recipe, self.model.schema.clone(), all, self.stream.is_some(), progress)?;
        fitted.model.simulation = self.model.simulation.clone();
        let end = fitted.model.fits[0].rows();
        let replaced = Some(Box::new(std::mem::replace(self, fitted)));
        Ok(Addition { rows: end.saturating_sub(batch.rows())..end, replaced })
    }

    /// Whether the batch that was added last contradicts the given constants of any target.
    pub fn is_contradicted_by(&self, latest: &Batch) -> Result<bool, Error> {
        self.model.fits.iter().zip(&latest.targets).try_fold(false, |found, (fit, outputs)| {
            let data = Data { inputs: &latest.inputs, dimension: fit.dimension(), outputs };
            Ok(found || fit.is_contradicted_by(data)?)
        })
    }

    /// Takes a batch back. Any that were added after it stay.
    pub fn undo(&mut self, Addition { rows, replaced }: Addition) -> Result<(), Error> {
        if let Some(before) = replaced.filter(|_| self.model.fits[0].rows() == rows.end) {
            *self = *before;
            return Ok(());
        }
        let later = self.model.fits[0].rows().saturating_sub(rows.end);
        if let Some((_, all)) = &mut self.stream {
            let width = self.model.fits[0].dimension();
            let end = all.rows().saturating_sub(later);
            let start = end.saturating_sub(rows.len());
            all.inputs.drain(start * width..end * width);
            all.groups.drain(start.min(all.groups.len())..end.min(all.groups.len()));
            all.targets.iter_mut().for_each(|column| drop(column.drain(start..end)));
        }
        self.model.fits.iter_mut().try_for_each(|fit| fit.forget(rows.clone()))
    }

    fn samples(&self) -> Result<Batch, Error> {
        if let Some((_, all)) = &self.stream {
            return Ok(all.clone());
        }
        let mut all = Batch::default();
        for fit in &self.model.fits {
            let samples = fit.samples()?;
            let is_other = || {
                samples.outputs.len() != all.rows()
                    || (fit.is_bounded() && samples.inputs != all.inputs)
            };
            if !all.targets.is_empty() && is_other() {
                return Err(Error::RowsNotHeld);
            }
            all.inputs = samples.inputs;
            all.groups = samples.groups;
            all.targets.push(samples.outputs);
        }
        Ok(all)
    }
}
