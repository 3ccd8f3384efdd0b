//! Files of format 1, in which every method has the form of a mixture, and their migration to format 2.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use ciborium::Value;
use serde::Deserialize;

use super::numbers::Numbers;
use super::records::{self, Function, Knowledge, Part, Scaling, Schema, Trend};
use crate::Error;

#[derive(Deserialize)]
pub(super) struct Model {
    method: String,
    schema: Schema,
    fits: Vec<Fit>,
}

#[derive(Deserialize)]
struct Fit {
    scaling: Scaling,
    knowledge: Knowledge,
    trends: Vec<(f64, Trend)>,
    kinky: Vec<Part>,
    inputs: Numbers,
    rows: usize,
    /// The sizes of the validation errors, in order.
    errors: Numbers,
    importance: Numbers,
    /// Only the paper's rule has this: its seed, and whether its rows were a series.
    refit: Option<(u64, bool)>,
    /// This and what follows are absent from the earliest files.
    recipe: Option<Recipe>,
    process: Option<Process>,
    radius: Option<f64>,
}

#[derive(Deserialize)]
struct Recipe {
    /// The method's name, or a map from that to its settings.
    method: Value,
    by_stretch: bool,
    seed: u64,
}

#[derive(Deserialize)]
struct Process {
    /// The unit of the output in which the next two are given.
    unit: f64,
    amplitude: f64,
    noise_variance: f64,
    log_likelihood: f64,
}

pub(super) fn migrate(Model { method, schema, fits }: Model) -> Result<records::Model, Error> {
    let first = fits.first().ok_or_else(|| Error::Damaged("it has no target".into()))?;
    let given = first.recipe.as_ref().and_then(|recipe| recipe.method.as_map()?.first());
    let settings = match (given, first.kinky.first().filter(|_| first.refit.is_some())) {
        (Some((_, settings)), _) => settings.clone(),
        (None, Some(part)) => Value::serialized(&part.rule).map_err(Error::damaged)?,
        (None, None) => Value::Map(Vec::new()),
    };
    let recipe = first.recipe.as_ref().map(|recipe| (recipe.seed, recipe.by_stretch));
    let (seed, is_series) = recipe.or(first.refit).unwrap_or((0, schema.lags > 0));
    let targets = fits.into_iter().map(migrate_fit).collect::<Result<_, _>>()?;
    Ok(records::Model { schema, method, settings, is_series, seed, targets, simulation: None })
}

fn migrate_fit(fit: Fit) -> Result<records::Target, Error> {
    let Fit { scaling, knowledge, mut trends, mut kinky, inputs, rows, errors, importance, .. } =
        fit;
    let lacks = |what: &str| Error::Damaged(alloc::format!("it has no {what}"));
    let function = if fit.refit.is_some() {
        let part = kinky.pop().ok_or_else(|| lacks("samples"))?;
        Function::Kinky { rule: part.rule, inputs, outputs: part.residuals }
    } else if kinky.is_empty() {
        let mut learnt = BTreeMap::from_iter(fit.radius.map(|radius| ("radius".into(), radius)));
        if let Some(Process { unit, amplitude, noise_variance, log_likelihood }) = fit.process {
            learnt.insert("amplitude".into(), amplitude * unit);
            learnt.insert("noise_variance".into(), noise_variance * unit * unit);
            learnt.insert("log_likelihood".into(), log_likelihood);
        }
        Function::Smooth {
            scaling,
            trend: trends.pop().ok_or_else(|| lacks("trend"))?.1,
            learnt,
            sample_weights: Numbers::default(),
        }
    } else {
        let anchors = Vec::new();
        Function::Mixture {
            scaling,
            trends,
            inputs,
            parts: kinky,
            clipped: Vec::new(),
            anchors,
            interpolation: None,
            is_confined: false,
            has_own_envelope: true,
        }
    };
    let calibration =
        records::Calibration { distinct: errors.0.len(), residuals: errors, ..Default::default() };
    Ok(records::Target {
        coding: None,
        function,
        knowledge,
        calibration,
        rows,
        importance,
        groups: Vec::new(),
    })
}
