//! Simulating a user's logs.

use std::collections::HashMap;

use base::check;
use rayon::prelude::*;
use runtime::file::TargetRef;
use runtime::simulation::FreeRun;

use super::logs::Logs;
use crate::table::{Lags, Order, Position, Rows};
use crate::{Error, Estimate, Evaluation, TableModel};

/// The numbers of steps ahead at which a simulation is scored.
pub(super) const HORIZONS: [usize; 4] = [1, 10, 100, 1000];
/// Each gets runs of about this many steps in all, and between so many runs.
const STEPS_PER_HORIZON: usize = 20_000;
const RUNS: (usize, usize) = (20, 1000);

/// Simulates rows as they come. Each stretch of each group starts from its first measured targets, and its later
/// ones are not read.
pub struct FreeRuns<'a> {
    model: &'a TableModel,
    targets: Vec<TargetRef<'a>>,
    coverage: f64,
    measured_rows: usize,
    /// Its targets are the simulated ones.
    pub lags: Lags<'a>,
    runs: HashMap<u64, FreeRun>,
    features: Vec<f64>,
}

/// The simulation of a table.
#[derive(Clone, Debug)]
pub struct Simulated {
    /// The rows that have estimates, in order of time.
    pub rows: Vec<usize>,
    /// For each target, its estimate at each of those rows, and the measurement or NaN.
    pub targets: Vec<Evaluation>,
}

impl<'a> FreeRuns<'a> {
    /// The first `measured_rows` of a stretch, and at least as many as the lags need, are not simulated.
    pub fn new(model: &'a TableModel, measured_rows: usize, coverage: f64) -> Result<Self, Error> {
        check::fraction("coverage", coverage)?;
        if model.schema.lags == 0 {
            return Err(Error::Static);
        }
        let (targets, lags) = (model.stored()?.1, Lags::new(&model.schema));
        Ok(Self {
            model,
            targets,
            coverage,
            measured_rows,
            lags,
            runs: HashMap::new(),
            features: Vec::new(),
        })
    }

    /// Takes a row's inputs and then its targets, and estimates each target unless the row starts a simulation. An
    /// error names the row by its `number`.
    pub fn push(
        &mut self,
        number: usize,
        row: &[f64],
        position: Position,
    ) -> Result<Option<&[Estimate]>, Error> {
        let TableModel { schema, simulation, .. } = self.model;
        self.features.clear();
        let has_lags = self.lags.push(row, position, &mut self.features);
        let run = self.runs.entry(position.group).or_default();
        if !has_lags || self.lags.rows_since_restart(position.group) <= self.measured_rows {
            run.restart();
            return Ok(None);
        }
        match run.step(
            schema,
            simulation,
            self.targets.iter().copied(),
            &self.features,
            self.coverage,
        ) {
            Ok(estimates) => {
                self.lags.set_targets(
                    position.group,
                    &Vec::from_iter(estimates.iter().map(|at| at.value)),
                );
                Ok(Some(estimates))
            }
            Err(runtime::Error::Diverged) => Err(Error::Diverged { row: number }),
            Err(runtime::Error::LongGap) => Err(Error::LongGap { row: number }),
            Err(error) => Err(error.into()),
        }
    }
}

impl Simulated {
    /// For each target, the rows that were measured.
    pub fn measured(mut self) -> Vec<Evaluation> {
        for Evaluation { estimates, measured, .. } in &mut self.targets {
            let mut values = measured.iter();
            estimates.retain(|_| values.next().is_some_and(|y| !y.is_nan()));
            measured.retain(|y| !y.is_nan());
        }
        self.targets
    }
}

impl TableModel {
    /// Simulates each log of a table, as [`FreeRuns`] describes.
    pub fn free_run(
        &self,
        rows: Rows<'_>,
        order: &Order,
        measured_rows: usize,
        coverage: f64,
    ) -> Result<Simulated, Error> {
        rows.check(&self.schema)?;
        check::length("the order of the rows", order.rows.len(), rows.positions.len())?;
        let mut runs = FreeRuns::new(self, measured_rows, coverage)?;
        let mut simulated = Simulated {
            rows: Vec::new(),
            targets: vec![Evaluation::new(coverage); self.fits.len()],
        };
        for (row, position) in order.positions(rows.positions) {
            let Some(estimates) = runs.push(row, rows.row(row), position)? else { continue };
            simulated.rows.push(row);
            let measured = &rows.row(row)[self.schema.inputs.len()..];
            for ((all, &estimate), &y) in simulated.targets.iter_mut().zip(estimates).zip(measured)
            {
                all.estimates.push(estimate);
                all.measured.push(y);
            }
        }
        Ok(simulated)
    }

    /// For 1, 10, 100 and 1,000 steps, as far as the logs allow: each target's estimates at the ends of simulations of
    /// that length, which start at evenly spread rows. One that diverges has an infinite value.
    pub fn by_horizon(
        &self,
        rows: Rows<'_>,
        order: &Order,
        coverage: f64,
    ) -> Result<Vec<(usize, Vec<Evaluation>)>, Error> {
        let Self { schema, simulation, .. } = self;
        let (logs, targets) = (Logs::new(schema, rows, order)?, self.stored()?.1);
        let stretches = logs.stretches(0..logs.rows(), schema.lags);
        let last_estimates = |start: usize, steps: usize| {
            let (mut run, mut features, mut last) = (FreeRun::default(), Vec::new(), Vec::new());
            for row in start..start + steps {
                features.clear();
                logs.push_features(schema, row, &mut features);
                match run.step(schema, simulation, targets.iter().copied(), &features, coverage) {
                    Ok(estimates) => estimates.clone_into(&mut last),
                    Err(runtime::Error::Diverged) => {
                        let value = f64::INFINITY;
                        let lost = Estimate {
                            value,
                            interval: (value, value),
                            envelope: None,
                            is_outside: None,
                        };
                        return Ok(vec![lost; logs.targets]);
                    }
                    Err(error) => return Err(error),
                }
            }
            Ok(last)
        };
        let mut all = Vec::new();
        for steps in HORIZONS {
            let starts = stretches
                .iter()
                .flat_map(|stretch| stretch.start..(stretch.end + 1).saturating_sub(steps));
            let is_usable = |&row: &usize| {
                logs.can_start(row, schema.output_lags()) && logs.can_start(row + steps, 1)
            };
            let starts: Vec<usize> = starts.filter(is_usable).collect();
            if starts.len() < steps {
                break;
            }
            let spacing = starts.len().div_ceil((STEPS_PER_HORIZON / steps).clamp(RUNS.0, RUNS.1));
            let ends = starts
                .par_iter()
                .step_by(spacing)
                .map(|&start| Ok((start + steps - 1, last_estimates(start, steps)?)));
            let ends = ends.collect::<Result<Vec<_>, Error>>()?;
            let of_target = |target: usize| Evaluation {
                nominal_coverage: coverage,
                estimates: ends.iter().map(|end| end.1[target]).collect(),
                measured: ends.iter().map(|end| logs.output(end.0, target)).collect(),
            };
            all.push((steps, (0..logs.targets).map(of_target).collect()));
        }
        Ok(all)
    }
}
