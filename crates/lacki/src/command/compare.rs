use std::time::Instant;

use anyhow::{Context, Result, ensure};
use models::validation::cross_validate;
use models::{Data, Kind, Method, Recipe};

use crate::command::coverage::Coverage;
use crate::command::evaluate::{HEADINGS, scores};
use crate::command::fit::{identify, note_sampling};
use crate::command::options::Options;
use crate::command::output::{note, short, table, watched};
use crate::command::samples::{Choice, Source, note_inputs};

const MIN_ROWS: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lacki compare pendulum.csv --target period --ignore run,speed")]
pub struct Compare {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    options: Options,
}

/// The recipe for a model that has only the inputs at these places.
fn on_inputs(recipe: &Recipe, places: &[usize]) -> Recipe {
    let mut recipe = recipe.clone();
    for inputs in [&mut recipe.knowledge.rising, &mut recipe.knowledge.falling] {
        *inputs = inputs.iter().filter_map(|input| places.binary_search(input).ok()).collect();
    }
    if let Method::Lacki(rule) = &mut recipe.method {
        *rule = rule.on_inputs(places);
    }
    recipe
}

impl Compare {
    pub fn run(mut self) -> Result<()> {
        self.choice.admit(&self.options.rule)?;
        let (mut schema, data) = self.source.read(&self.choice, true)?;
        let choice = self.choice.lags.choice();
        if choice.inputs.is_none() || choice.outputs.is_none() {
            let recipe = self.options.recipe(Method::default(), &schema)?;
            schema =
                identify(&recipe, &schema, choice, &data)?.map_or(schema, |chosen| chosen.schema);
        }
        note_inputs(&schema);
        let samples = data.samples(&schema)?;
        ensure!(
            samples.len() >= MIN_ROWS,
            "5-fold cross-validation needs {MIN_ROWS} rows, but there are {}",
            samples.len()
        );
        let kinds = schema.feature_kinds();
        let mut recipes = Vec::new();
        for method in Method::all() {
            let mut recipe = self.options.recipe(method, &schema)?;
            if recipe.knowledge.is_monotone()
                && !recipe.method.profile(samples.dimension).takes_monotone
            {
                note(format!(
                    "{} cannot use --rising and --falling, and goes without",
                    recipe.method.name()
                ));
                (recipe.knowledge.rising, recipe.knowledge.falling) = Default::default();
            }
            if !recipe.method.codes_inputs() {
                if !kinds.iter().any(|kind| matches!(kind, Kind::Number | Kind::Periodic(_))) {
                    note("lacki takes only numeric inputs, so it is not compared");
                    continue;
                }
                if kinds.iter().any(|kind| !matches!(kind, Kind::Number | Kind::Periodic(_)))
                    || samples.inputs.iter().any(|x| x.is_nan())
                {
                    note("lacki gets only the numeric inputs, with their medians in any gaps");
                }
            }
            data.check_bounds(&samples, &recipe)?;
            note_sampling(&recipe.method, samples.len() - samples.len() / 5, samples.dimension);
            recipes.push(recipe);
        }
        let headings = ["target", "method"].into_iter().chain(HEADINGS).chain(["fit_seconds"]);
        let mut rows = vec![headings.map(String::from).collect()];
        for (target, (name, data)) in schema.targets.iter().zip(samples.by_target()).enumerate() {
            let mut results = Vec::new();
            for recipe in &recipes {
                let recipe = &recipe.for_target(target);
                let method = recipe.method.name();
                let label = format!("{name}, {method}");
                let start = Instant::now();
                let validated = watched(&label, |progress| {
                    let coverage = self.coverage.share;
                    if recipe.method.codes_inputs() {
                        return cross_validate(
                            recipe,
                            data,
                            samples.metadata(&kinds),
                            coverage,
                            progress,
                        );
                    }
                    let (inputs, places) = data.numbers_only(&kinds);
                    let data = Data { inputs: &inputs, dimension: places.len(), ..data };
                    cross_validate(
                        &on_inputs(recipe, &places),
                        data,
                        samples.metadata(&Vec::from_iter(
                            places.iter().map(|&input| kinds[input].clone()),
                        )),
                        coverage,
                        progress,
                    )
                });
                let (evaluation, folds) = validated.context(label)?;
                results.push((
                    scores(&evaluation),
                    method,
                    start.elapsed().as_secs_f64() / folds as f64,
                ));
            }
            results.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
            rows.extend(results.into_iter().map(|(scores, method, seconds)| {
                let names = [name.clone(), method.into()];
                names
                    .into_iter()
                    .chain(scores.map(short))
                    .chain([format!("{seconds:.2}")])
                    .collect()
            }));
        }
        table(&rows, 2)
    }
}
