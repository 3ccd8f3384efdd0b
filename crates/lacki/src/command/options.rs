//! From the command's options to a recipe.

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use models::{Kind, Knowledge, Method, Recipe, Schema};

use crate::command::rule::RuleOptions;
use crate::command::samples::names;

/// The settings that have options of their own.
const OPTION_NAMES: &[(&str, &str)] = &[
    ("lipschitz0", "--lipschitz"),
    ("noise_bound", "--noise"),
    ("exponent", "--exponent"),
    ("slopes", "--slopes"),
    ("curvature", "--curvature"),
    ("nominal", "--nominal"),
    ("outliers", "--outliers"),
    ("budget", "--budget"),
    ("window", "--window"),
    ("min", "--min"),
    ("max", "--max"),
];

/// What `fit` and `compare` tell the methods.
#[derive(clap::Args)]
pub struct Options {
    /// For the random samples and folds
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    pub rule: RuleOptions,
    /// Inputs in which the targets are non-decreasing (methods auto and lacki)
    #[arg(long, value_name = "COL,…", help_heading = "Prior knowledge")]
    rising: Vec<String>,
    /// Inputs in which the targets are non-increasing (methods auto and lacki)
    #[arg(long, value_name = "COL,…", help_heading = "Prior knowledge")]
    falling: Vec<String>,
    /// A lower bound on the targets
    #[arg(long, allow_negative_numbers = true, help_heading = "Prior knowledge")]
    min: Option<f64>,
    /// An upper bound on the targets
    #[arg(long, allow_negative_numbers = true, help_heading = "Prior knowledge")]
    max: Option<f64>,
}

/// The model's inputs that a name stands for: a column at all its lags, or one such as `u[-1]`. Case counts only
/// where it tells columns apart.
pub fn features_named(schema: &Schema, name: &str) -> Vec<usize> {
    let known = schema.feature_names();
    let matching = |fold: fn(&str) -> String| {
        let whole = fold(name);
        let lagged = format!("{whole}[-");
        let matches =
            |&at: &usize| fold(&known[at]) == whole || fold(&known[at]).starts_with(&lagged);
        Some((0..known.len()).filter(matches).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    matching(str::to_owned).or_else(|| matching(str::to_lowercase)).unwrap_or_default()
}

fn features(schema: &Schema, lists: &[String]) -> Result<Vec<usize>> {
    let mut all = Vec::new();
    for name in names(lists) {
        let found = features_named(schema, &name);
        ensure!(!found.is_empty(), "{name:?} is not an input, so it cannot be rising or falling");
        all.extend(found);
    }
    Ok(all)
}

impl Options {
    pub fn recipe(&self, mut method: Method, schema: &Schema) -> Result<Recipe> {
        if let Method::Lacki(rule) = &mut method {
            self.rule.apply(rule, schema)?;
            let checked =
                method.validate(schema.dimension()).and(method.check_targets(schema.targets.len()));
            checked.map_err(|error| error.renamed(OPTION_NAMES))?;
        }
        let rising = features(schema, &self.rising)?;
        let falling = features(schema, &self.falling)?;
        if let Some(&both) = rising.iter().find(|input| falling.contains(input)) {
            bail!("{} cannot be both rising and falling", schema.feature_names()[both]);
        }
        let kinds = schema.feature_kinds();
        let is_unordered =
            |&&input: &&usize| matches!(kinds[input], Kind::Category(_) | Kind::Periodic(_));
        if let Some(&input) = rising.iter().chain(&falling).find(is_unordered) {
            bail!(
                "{} is a category or wraps round, so it cannot be rising or falling",
                schema.feature_names()[input]
            );
        }
        let knowledge = Knowledge { rising, falling, min: self.min, max: self.max };
        knowledge.validate().map_err(|error| models::Error::from(error).renamed(OPTION_NAMES))?;
        let is_series = schema.lags > 0 || schema.time.is_some();
        Ok(Recipe {
            method,
            knowledge,
            is_series,
            has_lags: schema.lags > 0,
            seed: self.seed,
            target: 0,
        })
    }
}

/// Reads the name of a method, and lists them all in `--help`.
pub fn method_parser() -> impl TypedValueParser<Value = Method> {
    let values = Method::all()
        .into_iter()
        .map(|method| PossibleValue::new(method.name()).help(method.about()));
    PossibleValuesParser::new(values).try_map(|name| Method::named(&name).ok_or("no such method"))
}

/// A method with some `KEY=VALUE` settings changed. A value is JSON, or else a word.
pub fn with_settings(mut method: Method, settings: &[String]) -> Result<Method> {
    let mut keys = Vec::new();
    for setting in settings {
        let (key, value) = setting
            .split_once('=')
            .ok_or_else(|| anyhow!("--set {setting}: expected KEY=VALUE"))?;
        let mut tagged = serde_json::to_value(&method)?;
        tagged[method.name()][key.trim()] =
            serde_json::from_str(value).unwrap_or(value.trim().into());
        method = serde_json::from_value(tagged).with_context(|| format!("--set {setting}"))?;
        keys.push(key.trim());
    }
    match method.ineffective_settings().into_iter().find(|cause| keys.contains(&cause.name)) {
        Some(cause) => Err(cause.into()),
        None => Ok(method),
    }
}
