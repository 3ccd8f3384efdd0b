//! A new learner and a new kind of experiment, run by the project's own commands:
//!
//! ```sh
//! cargo run --example extend -- reproduce step --out out/extend
//! ```

use std::num::NonZeroUsize;
use std::path::Path;

use clap::Parser;
use figures::Figure;
use harness::{Cell, Job, Project, Study, StudyError, View};
use models::{Data, Method, Regressor};
use serde::Deserialize;

/// The learner: the mean output of the nearest samples of one input.
struct Neighbours {
    samples: Vec<(f64, f64)>,
    count: usize,
}

impl Regressor for Neighbours {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, models::Error> {
        let mut samples = self.samples.clone();
        let mean_near = |x: &f64| {
            samples.sort_by(|a, b| (a.0 - x).abs().total_cmp(&(b.0 - x).abs()));
            let nearest = samples.iter().take(self.count);
            nearest.clone().map(|sample| sample.1).sum::<f64>() / nearest.len() as f64
        };
        Ok(queries.iter().map(mean_near).collect())
    }
}

/// A method's `kind` and settings in the manifest.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum Learner {
    Neighbours {
        count: NonZeroUsize,
    },
    #[serde(skip)]
    BuiltIn(Method),
}

impl Learner {
    fn fit(&self, data: Data<'_>) -> Result<Box<dyn Regressor>, models::Error> {
        match self {
            Self::BuiltIn(method) => method.fit(data, models::UNWATCHED),
            Self::Neighbours { count } => {
                let samples = data.inputs.iter().copied().zip(data.outputs.iter().copied());
                Ok(Box::new(Neighbours { samples: samples.collect(), count: count.get() }))
            }
        }
    }
}

/// The experiment: exact samples of a step.
struct Step;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    samples: NonZeroUsize,
}

impl Study for Step {
    fn kind(&self) -> &'static str {
        "step"
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let Settings { samples } = cell.settings()?;
        let learner = match cell.kind() {
            "neighbours" => cell.method()?,
            _ => Learner::BuiltIn(cell.method()?),
        };
        Ok(Box::new(move || {
            let draw = |name, count| -> (Vec<f64>, Vec<f64>) {
                let mut random = cell.stream(name);
                (0..count).map(|_| random.unit()).map(|x| (x, x.round())).unzip()
            };
            let (training, test) = (draw("inputs", samples.get()), draw("test inputs", 2000));
            let [training, test] =
                [&training, &test].map(|(inputs, outputs)| Data { inputs, dimension: 1, outputs });
            Ok(lacki_studies::score(|data| learner.fit(data), training, test)?.1)
        }))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["errors"]
    }

    fn draw(&self, _plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        Ok(Figure::new(2, lacki_studies::comparison(results, &lacki_studies::MEASURES)))
    }
}

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: harness::Command,
}

fn main() -> anyhow::Result<()> {
    let experiments = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/extend");
    let results = experiments.join("results");
    let project = Project { experiments, results, studies: &[&Step], commit: "unknown".into() };
    Ok(Arguments::parse().command.run(&project)?)
}
