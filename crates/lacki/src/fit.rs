use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use models::{Knowledge, LackiMethod, Recipe, Schema, TableMethod, TableModel};

use crate::output::{note, short, watched};
use crate::samples::{Choice, Source, names};
use crate::store;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MethodName {
    /// Trends and kinky inference with tuned weights, mixed by validation; needs no settings
    Auto,
    /// The paper's rule, on the inputs as they are
    Lacki,
    /// A Gaussian process
    Gp,
    /// Kernel regression with Goldenshluger–Lepski selection
    Gl,
    /// Least squares
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum Norm {
    Max,
    Euclidean,
    Manhattan,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lacki fit pendulum.csv --target period --ignore run,speed -o period.lacki
  lacki fit pendulum.csv --target speed --inputs length,swing --rising swing --min 0 -o speed.lacki
  lacki fit pendulum.csv --target period --inputs length,swing --method lacki --noise 0.02 -o rule.lacki
  lacki fit log.csv --target angle --inputs torque --lags 2 --time t -o plant.lacki")]
pub struct Fit {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[arg(long, value_enum, default_value_t = MethodName::Auto)]
    method: MethodName,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    options: Options,
}

/// What `fit` and `compare` tell the methods.
#[derive(clap::Args)]
pub struct Options {
    /// For the random samples and folds
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The constant to start from; it rises only as far as the data demand [default: 0]
    #[arg(long, value_name = "L", allow_negative_numbers = true, help_heading = "Method lacki")]
    lipschitz: Option<f64>,
    /// The most by which a measured output is off [default: 0]
    #[arg(long, value_name = "E", allow_negative_numbers = true, help_heading = "Method lacki")]
    noise: Option<f64>,
    /// The Hölder exponent, above 0 and at most 1 [default: 1]
    #[arg(long, allow_negative_numbers = true, help_heading = "Method lacki")]
    exponent: Option<f64>,
    /// [default: max]
    #[arg(long, value_enum, help_heading = "Method lacki")]
    norm: Option<Norm>,
    /// Inputs as which the targets never fall (methods auto and lacki)
    #[arg(long, value_name = "COL,…", help_heading = "Prior knowledge")]
    rising: Vec<String>,
    /// Inputs as which the targets never rise (methods auto and lacki)
    #[arg(long, value_name = "COL,…", help_heading = "Prior knowledge")]
    falling: Vec<String>,
    /// The least that a target can be
    #[arg(long, allow_negative_numbers = true, help_heading = "Prior knowledge")]
    min: Option<f64>,
    /// The greatest that a target can be
    #[arg(long, allow_negative_numbers = true, help_heading = "Prior knowledge")]
    max: Option<f64>,
}

/// The model's inputs that these names stand for: a column at all its lags, or one such as `u[-1]`.
fn features(schema: &Schema, lists: &[String]) -> Result<Vec<usize>> {
    let (known, mut found) = (schema.feature_names(), Vec::new());
    for name in names(lists) {
        let (whole, lagged) = (name.to_lowercase(), name.to_lowercase() + "[-");
        let matches = |&at: &usize| {
            known[at].to_lowercase() == whole || known[at].to_lowercase().starts_with(&lagged)
        };
        let before = found.len();
        found.extend((0..known.len()).filter(matches));
        ensure!(
            found.len() > before,
            "{name:?} is not an input, so it cannot be rising or falling"
        );
    }
    Ok(found)
}

impl Options {
    pub fn recipe(&self, method: MethodName, schema: &Schema) -> Result<Recipe> {
        let Self { lipschitz, noise, exponent, .. } = *self;
        base::check::non_negative("--lipschitz", lipschitz.unwrap_or(0.0))?;
        base::check::non_negative("--noise", noise.unwrap_or(0.0))?;
        let rule = LackiMethod {
            lipschitz0: lipschitz.unwrap_or(0.0),
            noise_bound: noise.unwrap_or(0.0),
            exponent: exponent.unwrap_or(1.0),
            norm: [ki::Norm::Max, ki::Norm::Euclidean, ki::Norm::Manhattan]
                [self.norm.unwrap_or(Norm::Max) as usize],
            ..LackiMethod::default()
        };
        let method = match method {
            MethodName::Auto => TableMethod::Auto,
            MethodName::Lacki => TableMethod::Lacki(rule),
            MethodName::Gp => TableMethod::Gp(Default::default()),
            MethodName::Gl => TableMethod::Gl(Default::default()),
            MethodName::Linear => TableMethod::Linear,
        };
        let (rising, falling) = (features(schema, &self.rising)?, features(schema, &self.falling)?);
        let knowledge = Knowledge { rising, falling, min: self.min, max: self.max };
        let by_stretch = schema.lags > 0 || schema.time.is_some() || schema.group.is_some();
        Ok(Recipe { method, knowledge, by_stretch, seed: self.seed })
    }
}

/// Says so if a method will see only some of the rows.
pub fn note_sampling(method: &TableMethod, rows: usize, dimension: usize) {
    let most = method.most_rows(dimension);
    if rows > most {
        note(format!(
            "{} is too costly on {rows} rows, so it is approximated on a random {most} of them",
            method.name()
        ));
    }
}

impl Fit {
    pub fn run(self) -> Result<()> {
        let Options { lipschitz, noise, exponent, norm, .. } = self.options;
        let has_rule = lipschitz.or(noise).or(exponent).is_some() || norm.is_some();
        ensure!(
            !has_rule || self.method == MethodName::Lacki,
            "--lipschitz, --noise, --exponent and --norm need --method lacki"
        );
        store::check_replaceable(&self.output)?;
        let (schema, samples, dataset) = self.source.read(&self.choice)?;
        let recipe = self.options.recipe(self.method, &schema)?;
        samples.check_bounds(&recipe, &dataset)?;
        drop(dataset);
        note_sampling(&recipe.method, samples.len(), samples.dimension);

        let mut fits = Vec::new();
        for (target, name) in schema.targets.iter().enumerate() {
            if let Some(rows) = recipe.without_copies(samples.data(target)) {
                note(format!(
                    "{name}: {} rows are copies of others, and are not counted again",
                    samples.len() - rows.len()
                ));
            }
            let fit = watched(name, |progress| recipe.fit(samples.data(target), progress))
                .with_context(|| name.clone())?;
            let (method, summary) = (recipe.method.name(), fit.summary());
            let (error, margin) = (short(summary.validation_rmse), short(summary.margin));
            note(format!(
                "{name}: {method} on {} rows; validation RMSE {error}, 95% interval ± {margin}",
                summary.rows
            ));
            fits.push(fit);
        }
        let model = TableModel { method: recipe.method.name().into(), schema, fits };
        let lock = store::lock(&self.output)?;
        store::check_replaceable(&self.output)?;
        store::save(&model, &self.output, lock)
    }
}
