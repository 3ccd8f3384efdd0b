use std::path::PathBuf;

use anyhow::{Result, ensure};
use models::Evaluation;
use serde_json::{Map, Value, json};

use crate::command::coverage::{Coverage, note_outside};
use crate::command::dynamics::FreeRun;
use crate::command::output::{say, short, table};
use crate::command::samples::Source;
use crate::command::store;

#[derive(clap::Args)]
#[command(after_help = "\
The interval score is the mean width of the interval, plus 2 / (1 - coverage) times the mean distance by which a
measurement lies outside it; lower is better. The fifths go from the lowest predictions to the highest.
A free run is also scored 1, 10, 100 and 1,000 steps ahead, in simulations that start at many rows.

Examples:
  lacki evaluate period.lacki test.csv --json
  lacki evaluate plant.lacki flight.csv --free-run")]
pub struct Evaluate {
    /// A file that `fit` wrote
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    free_run: FreeRun,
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

fn as_json(evaluation: &Evaluation) -> Value {
    let mut object: Value = HEADINGS.into_iter().zip(scores(evaluation)).collect();
    object["coverage_by_fifth"] = json!(evaluation.coverage_by_fifth());
    object["half_width"] = json!(evaluation.half_width());
    object["rows_outside"] = json!(evaluation.rows_outside());
    object
}

/// The names of the [`horizon_scores`].
const HORIZON_HEADINGS: [&str; 3] = ["rmse", "coverage", "half_width"];

fn horizon_scores(evaluation: &Evaluation) -> [f64; 3] {
    [evaluation.scores().rms_error, evaluation.coverage(), evaluation.half_width()]
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.model)?;
        let data = self.source.read_for(&model.schema)?;
        let coverage = self.coverage.share;
        let (evaluations, horizons) = if self.free_run.is_wanted {
            let evaluations = self.free_run.simulate(&model, &data, coverage)?.measured();
            ensure!(
                evaluations.iter().all(|evaluation| !evaluation.measured.is_empty()),
                "no simulated row has a measured target to score; use `predict --free-run`"
            );
            (evaluations, model.by_horizon(data.rows(), &data.order, coverage)?)
        } else {
            self.coverage.note_limits(&model)?;
            (model.evaluate(&data.samples(&model.schema)?, coverage)?, Vec::new())
        };
        let by_target = || model.schema.targets.iter().cloned().zip(&evaluations);
        by_target().for_each(|(target, all)| {
            note_outside(&target, all.rows_outside(), all.measured.len())
        });
        if self.json {
            let mut all: Map<_, _> =
                by_target().map(|(target, evaluation)| (target, as_json(evaluation))).collect();
            for (steps, evaluations) in &horizons {
                for (name, evaluation) in model.schema.targets.iter().zip(evaluations) {
                    all[name]["by_horizon"][steps.to_string()] =
                        HORIZON_HEADINGS.into_iter().zip(horizon_scores(evaluation)).collect();
                }
            }
            return say(serde_json::to_string_pretty(&all)?);
        }
        let headings = ["target"].into_iter().chain(HEADINGS).chain(["coverage_by_fifth"]);
        let mut rows = vec![headings.map(String::from).collect()];
        rows.extend(by_target().map(|(target, evaluation)| {
            let fifths =
                evaluation.coverage_by_fifth().map(|share| format!("{share:.2}")).join("/");
            [target].into_iter().chain(scores(evaluation).map(short)).chain([fifths]).collect()
        }));
        table(&rows, 1)?;
        if horizons.is_empty() {
            return Ok(());
        }
        let headings = ["target", "steps_ahead"].into_iter().chain(HORIZON_HEADINGS);
        let mut rows = vec![headings.map(String::from).collect()];
        for (target, name) in model.schema.targets.iter().enumerate() {
            rows.extend(horizons.iter().map(|(steps, all)| {
                [name.clone(), steps.to_string()]
                    .into_iter()
                    .chain(horizon_scores(&all[target]).map(short))
                    .collect()
            }));
        }
        say("").and_then(|()| table(&rows, 1))
    }
}
