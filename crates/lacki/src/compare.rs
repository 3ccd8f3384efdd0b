use std::time::Instant;

use anyhow::{Context, Result, ensure};
use base::random::Stream;
use clap::ValueEnum;
use models::Recipe;

use crate::evaluate::Tally;
use crate::fit::{MethodName, Options, note_sampling};
use crate::output::{note, short, table, watched};
use crate::predict::COVERAGE;
use crate::samples::{Choice, Samples, Source};

const FOLDS: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lacki compare pendulum.csv --target period --ignore run,speed")]
pub struct Compare {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    options: Options,
}

/// Each fold's training and test samples. A series is cut into stretches, between groups if there are
/// enough of them.
fn folds(samples: &Samples, by_stretch: bool, seed: u64) -> Vec<[Vec<usize>; 2]> {
    let (count, mut groups) = (samples.len(), samples.group_starts.clone());
    groups.retain(|&start| by_stretch && start < count);
    groups.dedup();
    let mut order: Vec<usize> = (0..count).collect();
    if !by_stretch {
        Stream::named([&seed.to_string(), "compare"]).shuffle(&mut order);
    }
    let cut = |fold: usize| match groups.len() {
        enough @ FOLDS.. if fold > 0 => groups.get(fold * enough / FOLDS).copied().unwrap_or(count),
        _ => fold * count / FOLDS,
    };
    let split = |fold| {
        [
            [&order[..cut(fold)], &order[cut(fold + 1)..]].concat(),
            order[cut(fold)..cut(fold + 1)].to_vec(),
        ]
    };
    (0..FOLDS).map(split).collect()
}

fn cross_validate(recipe: &Recipe, samples: &Samples, target: usize, label: &str) -> Result<Tally> {
    let distinct = recipe.without_copies(samples.data(target)).filter(|rows| rows.len() >= FOLDS);
    let distinct = distinct.map(|rows| samples.subset(&rows));
    let samples = distinct.as_ref().unwrap_or(samples);
    watched(label, |progress| {
        let mut tally = Tally::default();
        for (fold, rows) in folds(samples, recipe.by_stretch, recipe.seed).iter().enumerate() {
            let [training, test] = rows.each_ref().map(|rows| samples.subset(rows));
            let fit = recipe.fit(training.data(target), &|done| {
                progress((fold as f64 + done) / FOLDS as f64)
            })?;
            tally.estimates.extend(fit.estimate(&test.inputs, COVERAGE)?);
            tally.measured.extend(&test.targets[target]);
        }
        Ok(tally)
    })
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let (schema, samples, dataset) = self.source.read(&self.choice)?;
        ensure!(
            samples.len() >= FOLDS,
            "{FOLDS}-fold cross-validation needs {FOLDS} rows, but there are {}",
            samples.len()
        );
        let mut recipes = Vec::new();
        for &method in MethodName::value_variants() {
            let mut recipe = self.options.recipe(method, &schema)?;
            if recipe.knowledge.is_monotone()
                && ![MethodName::Auto, MethodName::Lacki].contains(&method)
            {
                note(format!(
                    "{} cannot use --rising and --falling, and goes without",
                    recipe.method.name()
                ));
                (recipe.knowledge.rising, recipe.knowledge.falling) = Default::default();
            }
            samples.check_bounds(&recipe, &dataset)?;
            note_sampling(&recipe.method, samples.len() - samples.len() / FOLDS, samples.dimension);
            recipes.push(recipe);
        }
        let headings =
            ["target", "method"].into_iter().chain(Tally::HEADINGS).chain(["fit_seconds"]);
        let mut rows = vec![headings.map(String::from).collect()];
        for (target, name) in schema.targets.iter().enumerate() {
            let mut results = Vec::new();
            for recipe in &recipes {
                let (method, start) = (recipe.method.name(), Instant::now());
                let label = format!("{name}, {method}");
                let scores =
                    cross_validate(recipe, &samples, target, &label).context(label)?.scores();
                results.push((scores, method, start.elapsed().as_secs_f64() / FOLDS as f64));
            }
            results.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
            rows.extend(results.into_iter().map(|(scores, method, seconds)| {
                [name.clone(), method.into()]
                    .into_iter()
                    .chain(scores.map(short))
                    .chain([format!("{seconds:.2}")])
                    .collect()
            }));
        }
        table(&rows, 2)
    }
}
