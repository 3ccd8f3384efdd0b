//! The commands that ask about a box of inputs: `range` and `suggest`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use models::{Fitted, Goal, RangeBounds, TableModel};
use serde_json::Map;

use crate::command::options::features_named;
use crate::command::output::{note, say, table};
use crate::command::samples::names;
use crate::command::{contradictions, store};

#[derive(clap::Args)]
struct Region {
    /// A file that `fit --method lacki` wrote
    model: PathBuf,
    /// The ends of every input, or COL=VALUE to hold one still
    #[arg(long = "box", value_name = "COL=LOW..HIGH,…", required = true)]
    sides: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lacki range rule.lacki --box length=0.5..1,swing=10..30")]
pub struct Range {
    #[command(flatten)]
    region: Region,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
It prints a header and one row. Measure the target there, add the row with `lacki update`, and ask again.

Examples:
  lacki suggest cost.lacki --box gain=0..5,damping=0..2
  lacki suggest yield.lacki --box heat=300..400 --maximise --safe-above 0.6")]
pub struct Suggest {
    #[command(flatten)]
    region: Region,
    /// The target to optimise, if the model has several
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// Seek the greatest value, and not the least
    #[arg(long, alias = "maximize")]
    maximise: bool,
    /// Suggest only an input at which the function is sure to be at least this
    #[arg(long, value_name = "H", allow_negative_numbers = true)]
    safe_above: Option<f64>,
}

/// Reads `COL=LOW..HIGH` or `COL=VALUE`.
fn side(entry: &str) -> Option<(&str, [f64; 2])> {
    let (name, ends) = entry.rsplit_once('=')?;
    let (low, high) = ends.split_once("..").unwrap_or((ends, ends));
    // In `1...5`, the third point could belong to either number.
    let number = |text: &str| {
        text.trim().parse().ok().filter(|x: &f64| x.is_finite() && !ends.contains("..."))
    };
    Some((name.trim().trim_matches('"'), [number(low)?, number(high)?]))
}

impl Region {
    /// The low and the high corner. An input that `may_lack` its ends is held at 0.
    fn corners(
        &self,
        model: &TableModel,
        may_lack: impl Fn(usize) -> bool,
    ) -> Result<[Vec<f64>; 2]> {
        let inputs = model.schema.feature_names();
        let mut sides = vec![None; inputs.len()];
        for entry in names(&self.sides) {
            let (name, ends) = side(&entry).ok_or_else(|| {
                anyhow!("--box {entry}: expected a column and its ends, such as angle=-0.5..0.5")
            })?;
            ensure!(
                ends[0] <= ends[1],
                "--box {entry}: the low end is above the high one; a periodic input may run past its period, as in 350..370"
            );
            let found = features_named(&model.schema, name);
            ensure!(
                !found.is_empty(),
                "--box names {name:?}, but the inputs are {}",
                inputs.join(", ")
            );
            found.into_iter().for_each(|input| sides[input] = Some(ends));
        }
        let lacking = (0..inputs.len()).filter(|&input| sides[input].is_none() && !may_lack(input));
        let lacking: Vec<&str> = lacking.map(|input| &*inputs[input]).collect();
        ensure!(
            lacking.is_empty(),
            "--box needs the ends of every input, and lacks {}",
            lacking.join(", ")
        );
        Ok([0, 1].map(|end| sides.iter().map(|side| side.map_or(0.0, |ends| ends[end])).collect()))
    }
}

/// Puts a refusal in the command's own words.
fn explained(error: models::Error, target: &str, fit: &Fitted) -> anyhow::Error {
    match error {
        models::Error::Ki(ki::Error::Refuted(_)) => {
            anyhow!(
                "{target}: {}",
                contradictions::describe(fit, contradictions::by_order).unwrap_or_default()
            )
        }
        models::Error::Ki(ki::Error::NoGivenConstant) => {
            anyhow!("{error}; fit with --lipschitz or --slopes")
        }
        error => error.into(),
    }
}

/// A pair of bounds to six digits, rounded outwards.
fn describe((low, high): (f64, f64)) -> [String; 2] {
    [(low, -1.0), (high, 1.0)].map(|(end, outwards): (f64, f64)| {
        let rounded = |value: f64| tables::Value::rounded(value, 6).to_string();
        let is_inside = rounded(end).parse().is_ok_and(|near: f64| outwards * (near - end) < 0.0);
        rounded(if is_inside {
            end + outwards * 0.51 * 10f64.powf(end.abs().log10().floor() - 5.0)
        } else {
            end
        })
    })
}

impl Range {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.region.model)?;
        model.fits.iter().try_for_each(|fit| fit.check_takes_boxes("range"))?;
        let [low, high] =
            self.region.corners(&model, |input| model.fits.iter().all(|fit| fit.ignores(input)))?;
        let mut ranges = Vec::new();
        for (fit, target) in model.fits.iter().zip(&model.schema.targets) {
            ranges.push((
                target,
                fit.range(&low, &high).map_err(|error| explained(error, target, fit))?,
            ));
        }
        if !model.fits[0].has_given_constant() {
            note(
                "the constant was learnt, so these bounds are no guarantee; fit with --lipschitz or --slopes for one",
            );
        }
        if self.json {
            let entries = ranges
                .into_iter()
                .map(|(target, range)| Ok((target.clone(), serde_json::to_value(range)?)));
            return say(format!(
                "{:#}",
                serde_json::Value::Object(entries.collect::<Result<Map<_, _>>>()?)
            ));
        }
        let mut rows = vec![["target", "value", "at least", "at most"].map(String::from).to_vec()];
        for (target, RangeBounds { least, greatest, mean }) in ranges {
            for (name, bounds) in [("least", least), ("greatest", greatest), ("mean", mean)] {
                rows.push([[target.clone(), name.into()], describe(bounds)].concat());
            }
        }
        table(&rows, 2)
    }
}

impl Suggest {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.region.model)?;
        let targets = &model.schema.targets;
        let place = match &self.target {
            Some(name) => {
                targets.iter().position(|target| target.to_lowercase() == name.to_lowercase())
            }
            None => (targets.len() == 1).then_some(0),
        };
        let Some(place) = place else {
            bail!("give --target one of the model's targets: {}", targets.join(", "))
        };
        let (fit, target) = (&model.fits[place], &targets[place]);
        fit.check_takes_boxes("suggest")?;
        let [low, high] = self.region.corners(&model, |_| false)?;
        let goal = if self.maximise { Goal::Maximum } else { Goal::Minimum };
        let next = fit
            .suggest(&low, &high, goal, self.safe_above)
            .map_err(|error| explained(error, target, fit))?;
        let [floor, ceiling] = describe((next.prediction.floor, next.prediction.ceiling));
        let [lower, upper] = describe(next.extreme);
        let extreme = if self.maximise { "greatest" } else { "least" };
        note(format!(
            "{target} is from {floor} to {ceiling} at this input, and its {extreme} value in the box is from {lower} to {upper}"
        ));
        Ok(tables::write_row(std::io::stdout().lock(), &model.schema.feature_names(), &next.input)?)
    }
}
