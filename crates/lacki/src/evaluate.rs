use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use models::{Estimate, History, Scores, TableModel};
use serde_json::{Map, json};
use tables::Dataset;

use crate::output::{say, short, table};
use crate::predict::COVERAGE;
use crate::samples::{Samples, Source};
use crate::store;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lacki evaluate period.lacki test.csv --json
  lacki evaluate plant.lacki flight.csv --free-run")]
pub struct Evaluate {
    /// A file that `fit` wrote
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Simulate: feed a model with lags its own outputs, after the first measured ones
    #[arg(long)]
    free_run: bool,
    #[command(flatten)]
    source: Source,
}

/// Estimates of one target, beside the measurements.
#[derive(Clone, Default)]
pub struct Tally {
    pub estimates: Vec<Estimate>,
    pub measured: Vec<f64>,
}

impl Tally {
    pub const HEADINGS: [&str; 3] = ["rmse", "max_error", "coverage"];

    pub fn scores(&self) -> [f64; 3] {
        let values: Vec<f64> = self.estimates.iter().map(|estimate| estimate.value).collect();
        let Scores { rms_error, max_error } = Scores::of(&values, &self.measured);
        let covers = |(at, y): &(&Estimate, &f64)| (at.interval.0..=at.interval.1).contains(*y);
        let covered = self.estimates.iter().zip(&self.measured).filter(covers).count();
        [rms_error, max_error, covered as f64 / values.len() as f64]
    }
}

/// One step ahead, from the measured lags.
pub fn tallies(model: &TableModel, samples: &Samples) -> Result<Vec<Tally>> {
    let tally = |(fit, measured): (&models::Fitted, &Vec<f64>)| {
        Ok(Tally {
            estimates: fit.estimate(&samples.inputs, COVERAGE)?,
            measured: measured.clone(),
        })
    };
    model.fits.iter().zip(&samples.targets).map(tally).collect()
}

fn free_run(model: &TableModel, dataset: &Dataset) -> Result<Vec<Tally>> {
    ensure!(model.schema.lags > 0, "--free-run needs a model that was fitted with --lags");
    let (mut history, mut tallies) =
        (History::new(&model.schema), vec![Tally::default(); model.fits.len()]);
    for ((row, place), line) in dataset.rows().zip(&dataset.places).zip(&dataset.lines) {
        let mut query = Vec::new();
        if !history.advance(row, place.time, place.starts_group, &mut query) {
            continue;
        }
        for (target, (fit, tally)) in model.fits.iter().zip(&mut tallies).enumerate() {
            let estimate = fit
                .estimate(&query, COVERAGE)
                .with_context(|| format!("the simulation diverged by line {line}"))?[0];
            history.replace_target(target, estimate.value);
            let measured = row[model.schema.inputs.len() + target];
            if !measured.is_nan() {
                tally.estimates.push(estimate);
                tally.measured.push(measured);
            }
        }
    }
    ensure!(
        tallies.iter().all(|tally| !tally.measured.is_empty()),
        "no row has both a measured target and its lags at the time step of training"
    );
    Ok(tallies)
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.model)?;
        let dataset = self.source.read_for(&model.schema)?;
        let tallies = if self.free_run {
            free_run(&model, &dataset)?
        } else {
            tallies(&model, &Samples::new(&model.schema, &dataset)?)?
        };
        let scores = model.schema.targets.iter().cloned().zip(tallies.iter().map(Tally::scores));
        if self.json {
            let object = |[rmse, max_error, coverage]: [f64; 3]| json!({ "rmse": rmse, "max_error": max_error, "coverage": coverage });
            let all: Map<_, _> = scores.map(|(target, scores)| (target, object(scores))).collect();
            return say(serde_json::to_string_pretty(&all)?);
        }
        let mut rows =
            vec![["target"].into_iter().chain(Tally::HEADINGS).map(String::from).collect()];
        rows.extend(
            scores.map(|(target, scores)| [target].into_iter().chain(scores.map(short)).collect()),
        );
        table(&rows, 1)
    }
}
