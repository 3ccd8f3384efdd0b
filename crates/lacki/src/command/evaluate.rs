use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use models::{Evaluation, TableModel};
use serde_json::{Map, Value, json};

use crate::coverage::{Coverage, note_outside};
use crate::output::{say, short, table};
use crate::samples::{Source, Table};
use crate::store;

#[derive(clap::Args)]
#[command(after_help = "\
The interval score is the mean width of the interval, plus 2 / (1 - coverage) times the mean distance by which a
measurement lies outside it; lower is better. The fifths go from the lowest predictions to the highest.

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
    coverage: Coverage,
    #[command(flatten)]
    source: Source,
}

/// The names of the [`scores`].
pub const HEADINGS: [&str; 4] = ["rmse", "max_error", "coverage", "interval_score"];

pub fn scores(evaluation: &Evaluation) -> [f64; 4] {
    let errors = evaluation.scores();
    [errors.rms_error, errors.max_error, evaluation.coverage(), evaluation.interval_score()]
}

fn free_run(model: &TableModel, table: &Table, coverage: f64) -> Result<Vec<Evaluation>> {
    ensure!(model.schema.lags > 0, "--free-run needs a model that was fitted with --lags");
    let evaluations =
        model.free_run(table.rows(), &table.order, coverage).map_err(|error| match error {
            models::Error::Diverged { row } => {
                anyhow!("the simulation diverged by line {}", table.dataset.line_of(row))
            }
            error => error.into(),
        })?;
    ensure!(
        evaluations.iter().all(|evaluation| !evaluation.measured.is_empty()),
        "no row has both a measured target and its lags at the time step of training"
    );
    Ok(evaluations)
}

fn as_json(evaluation: &Evaluation) -> Value {
    let mut object: Value = HEADINGS.into_iter().zip(scores(evaluation)).collect();
    object["coverage_by_fifth"] = json!(evaluation.coverage_by_fifth());
    object["rows_outside"] = json!(evaluation.rows_outside());
    object
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.model)?;
        let data = self.source.read_for(&model.schema)?;
        let evaluations = match self.free_run {
            true => free_run(&model, &data, self.coverage.share)?,
            false => model.evaluate(&data.samples(&model.schema)?, self.coverage.share)?,
        };
        let by_target = || model.schema.targets.iter().cloned().zip(&evaluations);
        self.coverage.note_limits(&model)?;
        by_target().for_each(|(target, all)| {
            note_outside(&target, all.rows_outside(), all.measured.len())
        });
        if self.json {
            let all: Map<_, _> =
                by_target().map(|(target, evaluation)| (target, as_json(evaluation))).collect();
            return say(serde_json::to_string_pretty(&all)?);
        }
        let headings = ["target"].into_iter().chain(HEADINGS).chain(["coverage_by_fifth"]);
        let mut rows = vec![headings.map(String::from).collect()];
        rows.extend(by_target().map(|(target, evaluation)| {
            let fifths =
                evaluation.coverage_by_fifth().map(|share| format!("{share:.2}")).join("/");
            [target].into_iter().chain(scores(evaluation).map(short)).chain([fifths]).collect()
        }));
        table(&rows, 1)
    }
}
