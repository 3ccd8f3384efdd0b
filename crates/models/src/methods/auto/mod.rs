//! The method `auto`: several trends, kinky inference on the residuals of each, boosted trees, and the mix of them
//! all with the least error on left-out rows.

mod anchors;
mod candidates;
mod exact;
mod process;
mod trees;
mod tuning_folds;
mod weights;

use base::Progress;
use kernels::Scaling;
use rayon::prelude::*;
use runtime::function::{Kinky, Mixture, Part, Trend};
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task, mix};
use crate::validation::{Averages, Units};
use crate::{Data, Error, Knowledge};
use candidates::{Candidate, Candidates, TrendKind};
use tuning_folds::TuningFolds;

/// A fit costs more with more inputs, so fewer rows are held out: about this many rows times inputs.
const CALIBRATION_VALUES: usize = 14_000;
const MIN_CALIBRATION_ROWS: usize = 300;
const MAX_CALIBRATION_ROWS: usize = 1500;
/// Each further input slows kinky inference, so few levels get one of their own.
const MAX_INDICATORS: usize = 8;
/// A series is tuned on this many stretches.
const STRETCHES: usize = 10;

/// A mix of trends, of kinky inference on their residuals, and of boosted trees.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoMethod {
    /// Leave outputs that look like gross errors out of the fit, as is the default.
    pub skip_gross_errors: bool,
}

impl Default for AutoMethod {
    fn default() -> Self {
        Self { skip_gross_errors: true }
    }
}

impl Fit for AutoMethod {
    type Function = Function;
    const ABOUT: &'static str =
        "Trends, kinky inference and boosted trees, mixed by validation; needs no settings";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        // Kinky inference would take the midpoint of the extremes of repeated measurements, and not their mean.
        let averages = Averages::of(task);
        let distinct = task.on(&averages.samples);
        let (folds, order) = TuningFolds::new(&Units::new(&distinct, STRETCHES), &distinct);
        let mut samples = distinct.subset(&order);
        let scaling = Scaling::standard(&samples.inputs, samples.dimension)?;
        samples.inputs = scaling.apply(&samples.inputs);

        let knowledge = Knowledge { min: None, max: None, ..task.knowledge.clone() };
        let all = Candidates::fit(samples.data(), &knowledge, &folds, task.progress)?;
        let errors: Vec<&[f64]> =
            all.candidates.iter().map(|candidate| &candidate.errors[..]).collect();
        let shares = mix::shares(&errors, all.candidates.iter().position(Candidate::is_plain_line));
        let is_exact =
            exact::is_exact(&averages, all.is_noiseless, &mix::errors(&errors, &shares), task);
        let (trends, parts) = mixed(all, &shares, samples.data(), &knowledge, task.progress)?;
        let mut mixture = Mixture {
            scaling,
            trends,
            parts,
            clipped: Vec::new(),
            anchors: Vec::new(),
            interpolation: None,
            confinement: knowledge.is_monotone().then(Default::default),
            has_own_envelope: false,
        };
        mixture.confine_to_samples();
        finish(Function::Mixture(mixture), &averages, is_exact, task)
    }

    fn profile(&self, dimension: usize) -> Profile {
        let calibration_rows = (CALIBRATION_VALUES / dimension.max(1))
            .clamp(MIN_CALIBRATION_ROWS, MAX_CALIBRATION_ROWS);
        Profile {
            calibration_rows,
            takes_monotone: true,
            takes_weights: true,
            skips_gross_errors: self.skip_gross_errors,
            max_indicators: MAX_INDICATORS,
            extend: Some(extend),
            ..Profile::default()
        }
    }
}

/// Adds the corrections at the samples.
fn finish(
    mut function: Function,
    averages: &Averages,
    is_exact: bool,
    task: &Task<'_>,
) -> Result<Function, Error> {
    anchors::set(&mut function, averages, task)?;
    if is_exact {
        exact::interpolate(&mut function)?;
    }
    Ok(function)
}

fn extend(mut function: Function, held_out: &Task<'_>, all: &Task<'_>) -> Result<Function, Error> {
    let Averages { samples, .. } = Averages::of(held_out);
    let Function::Mixture(mixture) = &mut function else { return Ok(function) };
    let scaled = mixture.scaling.apply(&samples.inputs);
    // An index that is built at once answers faster than one that has grown.
    let rebuild = |Part { trend, kinky, .. }: &mut Part| {
        let (mut inputs, mut residuals) = kinky.index().samples();
        inputs.extend(&scaled);
        residuals.extend(mixture.trends[*trend].1.residuals(
            &scaled,
            samples.dimension,
            &samples.outputs,
        ));
        kinky.with_samples(&inputs, &residuals).map(|rebuilt| *kinky = rebuilt)
    };
    mixture.parts.par_iter_mut().try_for_each(rebuild)?;
    mixture.confine_to_samples();
    let is_exact = mixture.interpolation.take().is_some();
    finish(function, &Averages::of(all), is_exact, all)
}

/// The trends, each with its share, and the kinky parts.
type Mix = (Vec<(f64, Trend)>, Vec<Part>);

/// Keeps the candidates that have a share, and builds their indexes.
fn mixed(
    Candidates { trends, candidates, .. }: Candidates,
    shares: &[f64],
    data: Data<'_>,
    knowledge: &Knowledge,
    progress: Progress<'_>,
) -> Result<Mix, Error> {
    // The first part must hold the outputs less its trend, so that the samples can be recovered from it. With
    // monotone inputs it also gives the range of the outputs.
    let holds_samples = |&at: &usize| match candidates[at].kind {
        _ if candidates[at].kinky.is_none() => false,
        TrendKind::Linear | TrendKind::Quadratic => !knowledge.is_monotone(),
        kind => kind == TrendKind::None,
    };
    let first = (0..candidates.len())
        .filter(holds_samples)
        .max_by(|&a, &b| shares[a].total_cmp(&shares[b]));

    let mut kept_trends = Vec::new();
    let mut new_places = vec![None; trends.len()];
    let mut parts = Vec::new();
    for (at, (candidate, &share)) in candidates.into_iter().zip(shares).enumerate() {
        if share == 0.0 && Some(at) != first {
            continue;
        }
        let trend = *new_places[candidate.trend].get_or_insert_with(|| {
            kept_trends.push((0.0, trends[candidate.trend].clone()));
            kept_trends.len() - 1
        });
        kept_trends[trend].0 += share;
        if let Some((rule, residuals)) = candidate.kinky {
            let samples = (data.inputs, data.dimension, &residuals[..]);
            let kinky = Kinky::new(rule, knowledge.clone(), samples, &|_| progress(1.0))?;
            parts.insert(
                if Some(at) == first { 0 } else { parts.len() },
                Part { share, trend, kinky },
            );
        }
    }
    Ok((kept_trends, parts))
}
