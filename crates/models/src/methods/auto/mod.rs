//! The method `auto`: several trends, kinky inference on the residuals of each, and the mix of them all with
//! the least error on left-out rows.

mod anchors;
mod mix;
mod tuning_folds;
mod weights;

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Progress;
use gp_baseline::{Kernel, Prior, Shape};
use kernels::{Scaling, gather};
use ki::Norm::{self, Euclidean, Manhattan, Max};
use rayon::prelude::*;
use runtime::function::{Kinky, Mixture, Part, Rule, Trend};
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task, trends};
use crate::validation::{Averages, Units};
use crate::{Data, Error, Knowledge};
use tuning_folds::TuningFolds;
use weights::WeightSearch;

/// Rows on which the Gaussian process is tuned, and to which it is fitted.
const PROCESS_TUNING_ROWS: usize = 500;
const PROCESS_ROWS: usize = 1300;
/// The most entries in the design of a polynomial trend.
const POLYNOMIAL_VALUES: usize = 400_000;
/// A polynomial has at least this many rows for each term.
const ROWS_PER_TERM: usize = 5;
/// A slope that may be due to chance is followed for this many times the range of its input.
const REACH: f64 = 1.0;
/// The most rows on which the mix is chosen.
const MIXING_ROWS: usize = 4000;
/// A fit costs more with more inputs, so fewer rows are held out: about this many rows times inputs.
const CALIBRATION_VALUES: usize = 14_000;
const MIN_CALIBRATION_ROWS: usize = 300;
const MAX_CALIBRATION_ROWS: usize = 1500;
/// A series is tuned on this many stretches.
const STRETCHES: usize = 10;

/// A mix of trends and of kinky inference on their residuals, with tuned input weights. It has no settings.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AutoMethod {}

#[derive(Clone, Copy, PartialEq)]
enum TrendKind {
    Process,
    None,
    Linear,
    Quadratic,
}

/// Each trend, and the norms that are tried on its residuals.
const PLAN: [(TrendKind, &[Norm]); 4] = [
    (TrendKind::Process, &[Euclidean]),
    (TrendKind::Linear, &[Euclidean, Max]),
    (TrendKind::None, &[Euclidean, Manhattan]),
    (TrendKind::Quadratic, &[Manhattan]),
];
/// A fitted trend need not be monotone, so there is none where the function must be.
const MONOTONE_PLAN: [(TrendKind, &[Norm]); 1] = [(TrendKind::None, &[Euclidean, Manhattan, Max])];

/// A trend alone or with kinky inference: one of the models that are mixed.
struct Candidate {
    kind: TrendKind,
    /// Its place in the list of trends.
    trend: usize,
    /// The tuned rule, and the residuals that it learns.
    kinky: Option<(Rule, Vec<f64>)>,
    /// On the rows that choose the mix.
    errors: Vec<f64>,
}

impl Fit for AutoMethod {
    type Function = Function;
    const ABOUT: &'static str =
        "Trends and kinky inference with tuned weights, mixed by validation; needs no settings";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        // Kinky inference would take the midpoint of the extremes of repeated measurements, and not their mean.
        let averages = Averages::of(task);
        let units = Units::new(&task.on(&averages.samples), STRETCHES);
        let (folds, order) = TuningFolds::new(&units, task.seed);
        let mut samples = averages.samples.data().subset(&order, &[]);
        let scaling = Scaling::standard(&samples.inputs, samples.dimension)?;
        samples.inputs = scaling.apply(&samples.inputs);

        let knowledge = Knowledge { min: None, max: None, ..task.knowledge.clone() };
        let (trends, candidates) = candidates(samples.data(), &knowledge, &folds, task.progress)?;
        let (trends, parts) =
            mixed(&trends, candidates, samples.data(), &knowledge, task.progress)?;
        let confinement = knowledge.is_monotone().then(Default::default);
        let mut mixture = Mixture {
            scaling,
            trends,
            parts,
            clipped: Vec::new(),
            anchors: Vec::new(),
            confinement,
            has_own_envelope: false,
        };
        mixture.confine_to_samples();
        let mut function = Function::Mixture(mixture);
        anchors::set(&mut function, &averages, task)?;
        Ok(function)
    }

    fn profile(&self, dimension: usize) -> Profile {
        let calibration_rows = (CALIBRATION_VALUES / dimension.max(1))
            .clamp(MIN_CALIBRATION_ROWS, MAX_CALIBRATION_ROWS);
        Profile {
            calibration_rows,
            takes_monotone: true,
            extend: Some(extend),
            ..Profile::default()
        }
    }
}

fn extend(function: &mut Function, held_out: &Task<'_>, all: &Task<'_>) -> Result<(), Error> {
    let Averages { samples, .. } = Averages::of(held_out);
    if let Function::Mixture(mixture) = function {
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
    }
    anchors::set(function, &Averages::of(all), all)
}

/// Fits the trends of the plan to standardised inputs, and tunes kinky inference on the residuals of each.
fn candidates(
    data: Data<'_>,
    knowledge: &Knowledge,
    folds: &TuningFolds,
    progress: Progress<'_>,
) -> Result<(Vec<Trend>, Vec<Candidate>), Error> {
    let terms = TrendKind::Quadratic.terms(data.dimension);
    let has_quadratic = ROWS_PER_TERM * terms <= folds.rows().min(POLYNOMIAL_VALUES / terms);
    let mut plan = if knowledge.is_monotone() { MONOTONE_PLAN.to_vec() } else { PLAN.to_vec() };
    plan.retain(|entry| entry.0 != TrendKind::Quadratic || has_quadratic);
    let mixing_rows = folds.sample("mixing", MIXING_ROWS);

    let ticks = AtomicUsize::new(0);
    let total = WeightSearch::TICKS * plan.iter().map(|entry| entry.1.len()).sum::<usize>();
    let report =
        |more: usize| progress(ticks.fetch_add(more, Ordering::Relaxed) as f64 / total as f64);
    let tick = || if report(1).is_break() { Err(ki::Error::Cancelled.into()) } else { Ok(()) };

    let on_one_trend = |(place, &(kind, norms)): (usize, &(TrendKind, &[Norm]))| {
        let Data { inputs, dimension, outputs } = data;
        let (trend, out_of_fold) = kind.fit(data, folds, &|_| report(0))?;
        // A process nearly interpolates, so its own residuals would say nothing about new rows.
        let stored = match kind {
            TrendKind::Process => out_of_fold.clone(),
            _ => trend.residuals(inputs, dimension, outputs),
        };
        let tuned = |&norm: &Norm| {
            let search = WeightSearch {
                inputs,
                dimension,
                stored: &stored,
                out_of_fold: &out_of_fold,
                norm,
                knowledge,
                folds,
            };
            let (rule, errors) = search.tune(&mixing_rows, &tick)?;
            Ok(Candidate { kind, trend: place, kinky: Some((rule, stored.clone())), errors })
        };
        let mut candidates = norms.par_iter().map(tuned).collect::<Result<Vec<_>, Error>>()?;
        if kind != TrendKind::None {
            let errors = gather(&out_of_fold, 1, &mixing_rows);
            candidates.push(Candidate { kind, trend: place, kinky: None, errors });
        }
        Ok((trend, candidates))
    };
    let all = plan.par_iter().enumerate().map(on_one_trend).collect::<Result<Vec<_>, Error>>()?;
    let (trends, candidates): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    Ok((trends, candidates.into_iter().flatten().collect()))
}

/// The trends, each with its share, and the kinky parts.
type Mix = (Vec<(f64, Trend)>, Vec<Part>);

/// Chooses the candidates' shares, and builds the index of each that has one.
fn mixed(
    trends: &[Trend],
    candidates: Vec<Candidate>,
    data: Data<'_>,
    knowledge: &Knowledge,
    progress: Progress<'_>,
) -> Result<Mix, Error> {
    let errors: Vec<&[f64]> = candidates.iter().map(|candidate| &candidate.errors[..]).collect();
    let is_line =
        |candidate: &Candidate| candidate.kinky.is_none() && candidate.kind == TrendKind::Linear;
    let shares = mix::shares(&errors, candidates.iter().position(is_line));
    // The first part must hold the outputs less its trend, so that the samples can be recovered from it.
    let holds_samples =
        |&at: &usize| candidates[at].kinky.is_some() && candidates[at].kind != TrendKind::Process;
    let first = (0..candidates.len())
        .filter(holds_samples)
        .max_by(|&a, &b| shares[a].total_cmp(&shares[b]));

    let mut kept_trends = Vec::new();
    let mut new_places = vec![None; trends.len()];
    let mut parts = Vec::new();
    for (at, (candidate, share)) in candidates.into_iter().zip(shares).enumerate() {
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

impl TrendKind {
    /// The number of a polynomial's slopes.
    fn terms(self, dimension: usize) -> usize {
        if self == Self::Quadratic { dimension * (dimension + 3) / 2 } else { dimension }
    }

    /// The trend, and each row's residual from a fit that has not seen it.
    fn fit(
        self,
        data: Data<'_>,
        folds: &TuningFolds,
        progress: Progress<'_>,
    ) -> Result<(Trend, Vec<f64>), Error> {
        let terms = self.terms(data.dimension);
        let polynomial_rows =
            || folds.sample("trend", (POLYNOMIAL_VALUES / terms).max(ROWS_PER_TERM * terms));
        match self {
            Self::None => Ok((Trend::Zero, data.outputs.to_vec())),
            Self::Linear => {
                folds.fit_trend(data, &polynomial_rows(), |data| trends::linear(data, REACH, 1))
            }
            Self::Quadratic => {
                folds.fit_trend(data, &polynomial_rows(), |data| trends::quadratic(data, REACH))
            }
            Self::Process => {
                let tuning = data.subset(&folds.sample("trend", PROCESS_TUNING_ROWS), &[]);
                let output = Scaling::standard(data.outputs, 1)?;
                let length_scales = vec![(data.dimension as f64).sqrt(); data.dimension];
                let kernel = Kernel { shape: Shape::Matern52, length_scales };
                let start = Prior { kernel, amplitude: 1.0, noise_variance: 0.1 };
                let outputs = output.apply(&tuning.outputs);
                let prior =
                    start.optimised_watched(&tuning.inputs, data.dimension, &outputs, progress)?;
                // The mean depends on the ratio of noise to amplitude, and so not on the output's unit.
                let centring = Scaling { scales: vec![1.0], ..output };
                let fit = |data: Data<'_>| Ok(trends::posterior_mean(data, &prior, &centring)?.0);
                folds.fit_trend(data, &folds.sample("trend", PROCESS_ROWS), fit)
            }
        }
    }
}
