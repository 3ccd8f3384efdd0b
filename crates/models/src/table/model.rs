//! The model of all the targets of a table.

use base::{Progress, check};
use ciborium::Value;
use runtime::file::TargetRef;
use runtime::{Origin, Target};

use super::Samples;
use crate::{Data, Error, Evaluation, Fitted, Method, Recipe, Schema, Simulation, Stepper};

/// A model of each target of a table. It is what a model file holds.
#[derive(Clone, Debug)]
pub struct TableModel {
    /// Its columns.
    pub schema: Schema,
    /// One for each target, all from one recipe.
    pub fits: Vec<Fitted>,
    /// With lags, how it simulates.
    pub simulation: Simulation,
}

impl From<Fitted> for TableModel {
    /// The columns get the names of those in a file without a header.
    fn from(fitted: Fitted) -> Self {
        let schema =
            Schema { takes_gaps: fitted.takes_gaps(), ..Schema::unnamed(fitted.dimension(), 1) };
        Self::new(schema, vec![fitted])
    }
}

fn damaged(cause: impl ToString) -> Error {
    runtime::Error::Damaged(cause.to_string()).into()
}

impl TableModel {
    /// A model with one fit for each target. With lags, use [`identify`](Self::identify), or simulations have no band.
    pub fn new(schema: Schema, fits: Vec<Fitted>) -> Self {
        Self { schema, fits, simulation: Simulation::default() }
    }

    /// How it was fitted.
    pub fn recipe(&self) -> Recipe {
        self.fits.first().map(Fitted::recipe).cloned().unwrap_or_default()
    }

    /// The name of its method.
    pub fn method(&self) -> &'static str {
        self.recipe().method.name()
    }

    /// Whether it keeps only some of its samples, within a budget or a window.
    pub fn is_bounded(&self) -> bool {
        self.fits.iter().any(Fitted::is_bounded)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (origin, targets) = self.stored()?;
        Ok(runtime::file::write(&self.schema, &origin, &targets, &self.simulation)?)
    }

    /// Checks the contents of a file of any released format, and builds the model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let runtime::Model { schema, origin, targets, simulation } =
            runtime::Model::from_bytes_with(bytes, &Method::decode)?;
        let Origin { method, settings, is_series, seed } = origin;
        Method::named(&method).ok_or_else(|| runtime::Error::UnknownMethod(method.clone()))?;
        let method: Method =
            Value::Map(vec![(method.into(), settings)]).deserialized().map_err(damaged)?;
        let fit = |(place, target): (usize, Target)| {
            let knowledge = target.predictor.knowledge.clone();
            Fitted::from_stored(
                &Recipe {
                    method: method.clone(),
                    knowledge,
                    is_series,
                    has_lags: schema.lags > 0,
                    seed,
                    target: place,
                },
                target,
            )
        };
        let fits = targets.into_iter().enumerate().map(fit).collect();
        Ok(Self { schema, fits, simulation })
    }

    pub(crate) fn stored(&self) -> Result<(Origin, Vec<TargetRef<'_>>), Error> {
        check::count("targets", self.fits.len(), 1, usize::MAX)?;
        check::length("the models of the targets", self.fits.len(), self.schema.targets.len())?;
        for fit in &self.fits {
            check::length("a model's inputs", fit.dimension(), self.schema.dimension())?;
        }
        let Recipe { method, is_series, seed, .. } = self.recipe();
        let tagged = Value::serialized(&method).map_err(damaged)?.into_map().unwrap_or_default();
        let settings = tagged.into_iter().next().map_or(Value::Null, |entry| entry.1);
        let origin = Origin { method: method.name().into(), settings, is_series, seed };
        Ok((origin, self.fits.iter().map(Fitted::to_stored).collect::<Result<_, _>>()?))
    }

    /// A copy of the model for a real-time loop, with no history yet, whose intervals have this coverage.
    pub fn stepper(&self, coverage: f64) -> Result<Stepper, Error> {
        let (origin, targets) = self.stored()?;
        let owned = |target: TargetRef<'_>| Target {
            coding: target.coding.cloned(),
            predictor: target.predictor.clone(),
            calibration: target.calibration.clone(),
            rows: target.rows,
            importance: target.importance.to_vec(),
            groups: target.groups.to_vec(),
        };
        let targets = targets.into_iter().map(owned).collect();
        Ok(runtime::Model {
            schema: self.schema.clone(),
            origin,
            targets,
            simulation: self.simulation.clone(),
        }
        .into_stepper(coverage)?)
    }

    /// Learns more samples in place, as [`Fitted::updated`] describes, with one column for each target, and a
    /// group for each row or none. A call that fails or is cancelled changes nothing.
    pub fn learn(
        &mut self,
        inputs: &[f64],
        targets: &[Vec<f64>],
        groups: &[u64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        check::length("targets", targets.len(), self.fits.len())?;
        let before = self.is_bounded().then(|| self.fits.clone());
        for (done, outputs) in targets.iter().enumerate() {
            let fit = &mut self.fits[done];
            if let Err(error) =
                fit.learn(Data { inputs, dimension: fit.dimension(), outputs }, groups, progress)
            {
                for fit in &mut self.fits[..done] {
                    fit.forget(fit.rows() - targets[0].len()..fit.rows())?;
                }
                before.into_iter().for_each(|fits| self.fits = fits);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Estimates each target of some samples. With lags, that is one step ahead of the measurements.
    pub fn evaluate(&self, samples: &Samples, coverage: f64) -> Result<Vec<Evaluation>, Error> {
        let evaluate = |(fit, measured): (&Fitted, &Vec<f64>)| {
            let estimates = fit.estimate(&samples.inputs, coverage)?;
            Ok(Evaluation { nominal_coverage: coverage, estimates, measured: measured.clone() })
        };
        self.fits.iter().zip(&samples.targets).map(evaluate).collect()
    }
}
