use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use models::dynamics::Identified;
use models::{LackiMethod, LagChoice, Method, Recipe, Schema, TableModel};

use crate::command::contradictions::note_contradictions;
use crate::command::info::describe_validation;
use crate::command::options::{Options, method_parser, with_settings};
use crate::command::output::{note, short, watched};
use crate::command::samples::{Choice, Source, Table, note_inputs};
use crate::command::{dynamics, store};

const MAX_SUSPECTS_SHOWN: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lacki fit pendulum.csv --target period --ignore run,speed -o period.lacki
  lacki fit pendulum.csv --target speed --inputs length,swing --rising swing --min 0 -o speed.lacki
  lacki fit pendulum.csv --target period --inputs length,swing --method lacki --noise 0.02 -o rule.lacki
  lacki fit rig.csv --target torque --method lacki --slopes angle=2,speed=0.1 --curvature 3 --noise 0.01 -o rig.lacki
  lacki fit log.csv --target angle --inputs torque --lags auto --time t -o plant.lacki")]
pub struct Fit {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The regression method
    #[arg(long, default_value = "auto", value_parser = method_parser())]
    method: Method,
    /// A setting of the method, under its name in a manifest, such as kernel=matern52
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    options: Options,
}

/// Says so if a method will see only some of the rows.
pub fn note_sampling(method: &Method, rows: usize, dimension: usize) {
    let limit = method.profile(dimension).max_rows;
    if rows > limit {
        note(format!(
            "{} is too costly on {rows} rows, so it is approximated on a random {limit} of them",
            method.name()
        ));
    }
}

/// For a model with lags, chooses any that were not given, and fits its simulation.
pub fn identify(
    recipe: &Recipe,
    schema: &Schema,
    choice: LagChoice,
    table: &Table,
) -> Result<Option<Identified>> {
    if schema.lags == 0 {
        return Ok(None);
    }
    table.check_series(schema)?;
    let rows = (table.rows(), &table.order);
    let identified =
        watched("simulation", |progress| Identified::new(recipe, schema, choice, rows, progress))?;
    if choice.inputs.is_none() || choice.outputs.is_none() {
        note(format!("chosen lags: {}", dynamics::describe_lags(&identified.schema)));
    }
    Ok(Some(identified))
}

/// Names the lines, each with its value, whose targets the fit has passed over.
fn note_suspects(target: &str, lines: &[String]) {
    let shown = lines[..lines.len().min(MAX_SUSPECTS_SHOWN)].join(", ");
    let which = match lines.len() {
        0 => return,
        1 => format!("1 value looks like a gross error, at line {shown}"),
        count @ ..=MAX_SUSPECTS_SHOWN => {
            format!("{count} values look like gross errors, at lines {shown}")
        }
        count => format!("{count} values look like gross errors, first at lines {shown}"),
    };
    note(format!(
        "{target}: {which}. Such rows count in the interval, but are not fitted unless you give --set skip_gross_errors=false."
    ));
}

impl Fit {
    pub fn run(mut self) -> Result<()> {
        if let Some(option) = self.options.rule.any_given() {
            ensure!(matches!(self.method, Method::Lacki(_)), "{option} needs --method lacki");
        }
        self.choice.admit(&self.options.rule)?;
        let method = with_settings(self.method, &self.set)?;
        store::check_replaceable(&self.output)?;
        let (mut schema, mut table) = self.source.read(&self.choice, method.codes_inputs())?;
        let mut recipe = self.options.recipe(method, &schema)?;
        let identified = identify(&recipe, &schema, self.choice.lags.choice(), &table)?;
        if let Some(chosen) = &identified {
            (schema, recipe) = (chosen.schema.clone(), chosen.recipe.clone());
        }
        note_inputs(&schema);
        let samples = table.samples(&schema)?;
        table.check_bounds(&samples, &recipe)?;
        table.dataset.values = Vec::new();
        let kinds = schema.feature_kinds();
        note_sampling(&recipe.method, samples.len(), samples.dimension);

        let mut fits = Vec::new();
        for (target, (name, data)) in schema.targets.iter().zip(samples.by_target()).enumerate() {
            let recipe = recipe.for_target(target);
            let fit =
                watched(name, |progress| recipe.fit_with(data, samples.metadata(&kinds), progress))
                    .with_context(|| name.clone())?;
            note(format!(
                "{name}: {} on {} rows; {}",
                recipe.method.name(),
                fit.rows(),
                describe_validation(&fit)?
            ));
            let suspect = |&at: &usize| {
                format!("{} ({})", table.dataset.line_of(samples.rows[at]), short(data.outputs[at]))
            };
            note_suspects(name, &Vec::from_iter(fit.suspects().iter().map(suspect)));
            note_contradictions(name, &fit, |row| format!("line {}", suspect(&(row as usize))));
            fits.push(fit);
        }
        if let Method::Lacki(LackiMethod { curvature: Some(_), .. }) = recipe.method
            && !fits[0].has_given_constant()
        {
            note(
                "the constant is learnt, so the envelope is no guarantee; give --lipschitz or --slopes too",
            );
        }
        let model = match identified {
            Some(identified) => {
                watched("responses", |progress| identified.with_fits(fits, progress))?
            }
            None => TableModel::new(schema, fits),
        };
        for (name, summary) in model.schema.targets.iter().zip(model.simulation_summaries()) {
            note(format!("{name}: free run: {}", dynamics::describe_validation(&summary)));
        }
        let lock = store::lock(&self.output)?;
        store::check_replaceable(&self.output)?;
        store::save(&model, &self.output, lock)
    }
}
