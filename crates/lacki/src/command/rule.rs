//! The options of the method `lacki`.

use anyhow::{Result, anyhow, bail, ensure};
use clap::ValueEnum;
use models::{Kind, LackiMethod, PerInput, Schema};

use crate::command::options::features_named;
use crate::command::samples::{input_named, names};

const HEADING: &str = "Method lacki";

#[derive(Clone, Copy, ValueEnum)]
enum Norm {
    Max,
    Euclidean,
    Manhattan,
}

#[derive(clap::Args)]
pub struct RuleOptions {
    /// The Lipschitz constant to start from; it rises only as far as the data demand [default: 0]
    #[arg(long, value_name = "L", allow_negative_numbers = true, help_heading = HEADING)]
    lipschitz: Option<f64>,
    /// The noise bound: the largest error of a measured target [default: 0]
    #[arg(long, value_name = "E", allow_negative_numbers = true, help_heading = HEADING)]
    noise: Option<f64>,
    /// The Hölder exponent, above 0 and at most 1 [default: 1]
    #[arg(long, allow_negative_numbers = true, help_heading = HEADING)]
    exponent: Option<f64>,
    /// The distance between inputs [default: max]
    #[arg(long, value_enum, help_heading = HEADING)]
    norm: Option<Norm>,
    /// A bound on the slope along each input, in place of --lipschitz. TARGET:COL=L is for one target
    #[arg(long, value_name = "COL=L,…", conflicts_with_all = ["lipschitz", "norm", "exponent"], help_heading = HEADING)]
    slopes: Vec<String>,
    /// A bound on the second derivative in any direction, or COL=K,… for one along each input
    #[arg(long, value_name = "K", allow_negative_numbers = true, conflicts_with = "exponent", help_heading = HEADING)]
    curvature: Vec<String>,
    /// The column of a known model's predictions, or one for each target. Only what it leaves over is learnt,
    /// and the slopes and the curvature are those of that remainder
    #[arg(long, value_name = "COL,…", help_heading = HEADING)]
    pub nominal: Vec<String>,
    /// The envelope still holds if this many rows are wrong by any amount [default: 0]
    #[arg(long, value_name = "K", help_heading = HEADING)]
    outliers: Option<usize>,
    /// Keep at most this many rows: those that tighten the envelope most
    #[arg(long, value_name = "B", conflicts_with = "window", help_heading = HEADING)]
    budget: Option<usize>,
    /// Keep only this many of the latest rows
    #[arg(long, value_name = "W", help_heading = HEADING)]
    window: Option<usize>,
}

impl RuleOptions {
    /// One of these options that is given.
    pub fn any_given(&self) -> Option<&'static str> {
        let options = [
            ("--lipschitz", self.lipschitz.is_some()),
            ("--noise", self.noise.is_some()),
            ("--exponent", self.exponent.is_some()),
            ("--norm", self.norm.is_some()),
            ("--slopes", !self.slopes.is_empty()),
            ("--curvature", !self.curvature.is_empty()),
            ("--nominal", !self.nominal.is_empty()),
            ("--outliers", self.outliers.is_some()),
            ("--budget", self.budget.is_some()),
            ("--window", self.window.is_some()),
        ];
        options.into_iter().find(|option| option.1).map(|option| option.0)
    }

    /// Whether the options hold only for the lags that the model has.
    pub fn depends_on_lags(&self) -> bool {
        !self.slopes.is_empty() || !self.curvature.is_empty()
    }

    pub fn apply(&self, rule: &mut LackiMethod, schema: &Schema) -> Result<()> {
        rule.lipschitz0 = self.lipschitz.unwrap_or(rule.lipschitz0);
        rule.noise_bound = self.noise.unwrap_or(rule.noise_bound);
        rule.exponent = self.exponent.unwrap_or(rule.exponent);
        rule.norm = match self.norm {
            Some(Norm::Max) => ki::Norm::Max,
            Some(Norm::Euclidean) => ki::Norm::Euclidean,
            Some(Norm::Manhattan) => ki::Norm::Manhattan,
            None => rule.norm,
        };
        rule.outliers = self.outliers.unwrap_or(rule.outliers);
        rule.budget = self.budget.or(rule.budget);
        rule.window = self.window.or(rule.window);
        if !self.nominal.is_empty() {
            ensure!(
                schema.lags == 0,
                "--nominal needs a model without lags, since a simulation could not compute that column"
            );
            let inputs = names(&self.nominal)
                .into_iter()
                .map(|name| input_named(schema, &name, "--nominal"));
            rule.nominal = inputs.collect::<Result<_>>()?;
        }
        if !self.slopes.is_empty() {
            rule.slopes = Some(per_input("--slopes", &self.slopes, schema, &rule.nominal)?);
        }
        if !self.curvature.is_empty() {
            rule.curvature =
                Some(per_input("--curvature", &self.curvature, schema, &rule.nominal)?);
        }
        Ok(())
    }
}

/// Reads entries of the forms `NUMBER`, `COL=NUMBER` and `TARGET:COL=NUMBER`. A later one replaces an earlier
/// one, and every input but the `nominal` ones must get a number.
fn per_input(
    option: &str,
    lists: &[String],
    schema: &Schema,
    nominal: &[usize],
) -> Result<PerInput> {
    let mut rows = vec![vec![None; schema.dimension()]; schema.targets.len()];
    for entry in names(lists) {
        let (name, number) =
            entry.rsplit_once('=').map_or((None, &*entry), |(name, number)| (Some(name), number));
        let Some(number) = number.trim().parse::<f64>().ok().filter(|x| *x >= 0.0 && x.is_finite())
        else {
            bail!(
                "{option} {entry}: expected a number that is at least 0, or a column with one, such as angle=9.81"
            );
        };
        let (targets, inputs) = match name {
            None => (0..rows.len(), (0..schema.dimension()).collect()),
            Some(name) => place(schema, name)
                .ok_or_else(|| anyhow!("{option} names {name:?}, which is not an input"))?,
        };
        ensure!(
            name.is_none() || !inputs.iter().any(|input| nominal.contains(input)),
            "{option} {entry}: that column is the nominal model, and the remainder does not depend on it"
        );
        for row in &mut rows[targets] {
            inputs.iter().for_each(|&input| row[input] = Some(number));
        }
    }
    let (inputs, kinds) = (schema.feature_names(), schema.feature_kinds());
    let mut complete = Vec::new();
    for (row, target) in rows.iter().zip(&schema.targets) {
        let is_needed = |input: usize| {
            !nominal.contains(&input) && matches!(kinds[input], Kind::Number | Kind::Periodic(_))
        };
        let lacking = (0..row.len()).filter(|&input| row[input].is_none() && is_needed(input));
        let lacking: Vec<&str> = lacking.map(|input| &*inputs[input]).collect();
        ensure!(
            lacking.is_empty(),
            "{option} gives no bound for {target} along {}; give one for every input, or leave an input out with --ignore",
            lacking.join(", ")
        );
        complete.push(row.iter().map(|number| number.unwrap_or(0.0)).collect::<Vec<f64>>());
    }
    if complete.iter().all(|row| *row == complete[0]) {
        complete.truncate(1);
    }
    Ok(PerInput(complete))
}

/// The targets and the inputs that `COL` or `TARGET:COL` stands for.
fn place(schema: &Schema, name: &str) -> Option<(std::ops::Range<usize>, Vec<usize>)> {
    let inputs = |name: &str| {
        Some(features_named(schema, name.trim().trim_matches('"')))
            .filter(|found| !found.is_empty())
    };
    let of_one_target = || {
        name.match_indices(':').find_map(|(colon, _)| {
            let wanted = name[..colon].trim().trim_matches('"').to_lowercase();
            let target =
                schema.targets.iter().position(|target| target.to_lowercase() == wanted)?;
            Some((target..target + 1, inputs(&name[colon + 1..])?))
        })
    };
    inputs(name).map(|inputs| (0..schema.targets.len(), inputs)).or_else(of_one_target)
}
