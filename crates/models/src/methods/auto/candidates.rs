//! The models that `auto` mixes, each with its errors on left-out rows.

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Progress;
use base::math::dot;
use ki::Norm::{self, Euclidean, Manhattan, Max};
use rayon::prelude::*;
use runtime::function::{Rule, Trend};

use super::tuning_folds::TuningFolds;
use super::weights::WeightSearch;
use super::{process, trees};
use crate::methods::trends;
use crate::{Data, Error, Knowledge};

/// The most entries in the design of a polynomial trend.
const POLYNOMIAL_VALUES: usize = 400_000;
/// A polynomial has at least this many rows for each term.
const ROWS_PER_TERM: usize = 5;
/// A slope that may be due to chance is followed for this many times the range of its input.
const REACH: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TrendKind {
    Process,
    /// On the logarithms of whatever is skewed.
    WarpedProcess,
    None,
    Linear,
    /// Linear, but level along the monotone inputs, whose whole effect is then in the residuals.
    PartlyLinear,
    Quadratic,
    Trees,
}

/// Each trend, and the norms that are tried on its residuals. The trees come after them all.
type Plan = [(TrendKind, &'static [Norm])];
const PLAN: &Plan = &[
    (TrendKind::Process, &[Euclidean]),
    (TrendKind::WarpedProcess, &[Euclidean]),
    (TrendKind::Linear, &[Max]),
    (TrendKind::None, &[Manhattan]),
    (TrendKind::Quadratic, &[Manhattan]),
];
/// With monotone inputs, each of these is made monotone, and so is the kinky inference on its residuals.
const MONOTONE_PLAN: &Plan = &[
    (TrendKind::Process, &[Euclidean]),
    (TrendKind::WarpedProcess, &[Euclidean]),
    (TrendKind::Linear, &[Max]),
    (TrendKind::PartlyLinear, &[Max, Manhattan]),
    (TrendKind::None, &[Euclidean]),
];
/// A monotone process is slow, so in a larger table its residuals are not learnt.
const MAX_MONOTONE_RESIDUALS: usize = 10_000;

/// A trend alone or with kinky inference.
pub(super) struct Candidate {
    pub kind: TrendKind,
    /// Its place in the list of trends.
    pub trend: usize,
    /// The tuned rule, and the residuals that it learns.
    pub kinky: Option<(Rule, Vec<f64>)>,
    /// On the rows that choose the mix, each times the root of its weight.
    pub errors: Vec<f64>,
}

impl Candidate {
    pub fn is_plain_line(&self) -> bool {
        self.kinky.is_none() && self.kind == TrendKind::Linear
    }
}

/// A trend, and what is known about its errors.
pub(super) struct FittedTrend {
    pub trend: Trend,
    /// Each row's residual from a fit that has not seen it. Only those of the rows that were asked for are set.
    pub out_of_fold: Vec<f64>,
    /// It found next to no noise in the outputs.
    pub is_noiseless: bool,
}

#[derive(Default)]
pub(super) struct Candidates {
    pub trends: Vec<Trend>,
    pub candidates: Vec<Candidate>,
    /// Some trend found next to no noise in the outputs.
    pub is_noiseless: bool,
}

/// Standardised samples, and what a trend needs to know about them.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub data: Data<'a>,
    pub knowledge: &'a Knowledge,
    pub folds: &'a TuningFolds,
    pub progress: Progress<'a>,
}

impl Candidates {
    /// Fits the trends of the plan to standardised inputs, and tunes kinky inference on the residuals of each.
    pub fn fit(
        data: Data<'_>,
        knowledge: &Knowledge,
        folds: &TuningFolds,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let plan = if knowledge.is_monotone() { MONOTONE_PLAN } else { PLAN };
        let ticks = AtomicUsize::new(0);
        let total =
            WeightSearch::TICKS * (1 + plan.iter().map(|entry| entry.1.len()).sum::<usize>());
        let report = |more: usize| {
            progress((ticks.fetch_add(more, Ordering::Relaxed) as f64 / total as f64).min(1.0))
        };
        let tick = || if report(1).is_break() { Err(ki::Error::Cancelled.into()) } else { Ok(()) };
        let problem = Problem { data, knowledge, folds, progress: &|_| report(0) };

        let fit = |&(kind, norms): &(TrendKind, &[Norm])| {
            let is_slow = knowledge.is_monotone() && kind.is_process();
            let norms = if is_slow && folds.rows() > MAX_MONOTONE_RESIDUALS { &[] } else { norms };
            let all_rows = Vec::from_iter(0..folds.rows());
            let tested = if norms.is_empty() { folds.mixing_rows() } else { &all_rows };
            let fitted = kind.fit(problem, tested)?;
            fitted.map(|fitted| Self::on_trend(kind, fitted, norms, problem, &tick)).transpose()
        };
        let mut all = Self::default();
        let fitted: Vec<Option<Self>> =
            plan.par_iter().with_max_len(1).map(fit).collect::<Result<_, Error>>()?;
        fitted.into_iter().flatten().for_each(|more| all.append(more));
        let squares =
            all.candidates.iter().map(|candidate| dot(&candidate.errors, &candidate.errors));
        if let Some(fitted) = trees::fit(problem, squares.fold(f64::INFINITY, f64::min), &tick)? {
            all.append(Self::on_trend(TrendKind::Trees, fitted, &[], problem, &tick)?);
        }
        Ok(all)
    }

    fn append(&mut self, more: Self) {
        let offset = self.trends.len();
        let moved =
            |candidate: Candidate| Candidate { trend: offset + candidate.trend, ..candidate };
        self.candidates.extend(more.candidates.into_iter().map(moved));
        self.trends.extend(more.trends);
        self.is_noiseless |= more.is_noiseless;
    }

    /// Kinky inference in each norm on a trend's residuals, and the trend alone.
    fn on_trend(
        kind: TrendKind,
        FittedTrend { trend, out_of_fold, is_noiseless }: FittedTrend,
        norms: &[Norm],
        Problem { data, knowledge, folds, .. }: Problem<'_>,
        tick: &(dyn Fn() -> Result<(), Error> + Sync),
    ) -> Result<Self, Error> {
        let Data { inputs, dimension, outputs } = data;
        // A process nearly interpolates, so its own residuals would say nothing about new rows.
        let stored = match kind {
            TrendKind::Linear | TrendKind::PartlyLinear | TrendKind::Quadratic => {
                trend.residuals(inputs, dimension, outputs)
            }
            _ => out_of_fold.clone(),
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
            let (rule, errors) = search.tune(tick)?;
            Ok(Candidate { kind, trend: 0, kinky: Some((rule, stored.clone())), errors })
        };
        let mut candidates = norms.par_iter().map(tuned).collect::<Result<Vec<_>, Error>>()?;
        if kind != TrendKind::None {
            let errors = folds
                .mixing_rows()
                .iter()
                .map(|&row| folds.weighted(row, out_of_fold[row]))
                .collect();
            candidates.push(Candidate { kind, trend: 0, kinky: None, errors });
        }
        // Tuning a weight or a length scale for each input flatters the errors, by Akaike's estimate.
        for candidate in &mut candidates {
            let tunings = usize::from(candidate.kinky.is_some()) + usize::from(kind.is_process());
            let optimism = 2.0 * (tunings * dimension) as f64 / folds.rows() as f64;
            candidate.errors.iter_mut().for_each(|error| *error *= (1.0 + optimism).sqrt());
        }
        Ok(Self { trends: vec![trend], candidates, is_noiseless })
    }
}

impl TrendKind {
    fn is_process(self) -> bool {
        matches!(self, Self::Process | Self::WarpedProcess)
    }

    /// The trend with its residuals at the `tested` rows, unless it does not suit the samples.
    fn fit(self, problem: Problem<'_>, tested: &[usize]) -> Result<Option<FittedTrend>, Error> {
        let Problem { data, knowledge, folds, .. } = problem;
        let terms = if self == Self::Quadratic {
            data.dimension * (data.dimension + 3) / 2
        } else {
            data.dimension
        };
        let rows = || folds.sample("trend", (POLYNOMIAL_VALUES / terms).max(ROWS_PER_TERM * terms));
        match self {
            Self::None => Ok(Some(FittedTrend {
                trend: Trend::Zero,
                out_of_fold: data.outputs.to_vec(),
                is_noiseless: false,
            })),
            Self::Linear | Self::PartlyLinear => {
                let line = |data: Data<'_>, weights: &[f64]| {
                    let mut trend = trends::monotone_linear(data, weights, REACH, knowledge)?;
                    if let (Self::PartlyLinear, Trend::Polynomial(line)) = (self, &mut trend) {
                        let monotone = knowledge.rising.iter().chain(&knowledge.falling);
                        monotone.for_each(|&input| line.slopes[input] = 0.0);
                    }
                    Ok(trend)
                };
                folds.fit_trend(data, &rows(), tested, line).map(Some)
            }
            Self::Quadratic
                if ROWS_PER_TERM * terms <= folds.rows().min(POLYNOMIAL_VALUES / terms) =>
            {
                let quadratic =
                    |data: Data<'_>, weights: &[f64]| trends::quadratic(data, weights, REACH);
                folds.fit_trend(data, &rows(), tested, quadratic).map(Some)
            }
            Self::Process | Self::WarpedProcess => {
                process::fit(problem, tested, self == Self::WarpedProcess)
            }
            Self::Quadratic | Self::Trees => Ok(None),
        }
    }
}
