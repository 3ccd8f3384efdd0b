//! The `auto` method: several trends, kinky inference on the residuals of each, and the mix of them
//! all that validates best.

mod mix;
mod weights;

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Progress;
use gp_baseline::{Kernel, Prior, Shape};
use kernels::{Scaling, gather};
use ki::Norm::{self, Euclidean, Manhattan, Max};
use rayon::prelude::*;

use crate::fitted::Kinky;
use crate::fitted::trend::Trend;
use crate::fitted::validation::Validation;
use crate::{Data, Error, Knowledge};
use weights::Task;

/// Rows on which the Gaussian process is tuned, and to which it is fitted.
const PROCESS_TUNING_ROWS: usize = 500;
const PROCESS_ROWS: usize = 1300;
/// The most entries in the design of a polynomial trend.
const POLYNOMIAL_VALUES: usize = 400_000;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Process,
    None,
    Linear,
    Quadratic,
}

/// Each trend, and the norms that are tried on its residuals.
const PLAN: [(Kind, &[Norm]); 4] = [
    (Kind::Process, &[Euclidean]),
    (Kind::Linear, &[Euclidean, Max]),
    (Kind::None, &[Euclidean, Manhattan]),
    (Kind::Quadratic, &[Manhattan]),
];
/// A fitted trend need not be monotone, so there is none where the function must be.
const MONOTONE_PLAN: [(Kind, &[Norm]); 1] = [(Kind::None, &[Euclidean, Manhattan, Max])];

/// A trend alone or with kinky inference, and its errors on the checked rows.
struct Member {
    trend: usize,
    kinky: Option<Kinky>,
    errors: Vec<f64>,
}

/// The trends with their shares, the kinky parts, and the mix's errors on the checked rows.
type Mix = (Vec<(f64, Trend)>, Vec<Kinky>, Vec<f64>);

/// Fits standardised inputs.
pub(crate) fn fit(
    data: Data<'_>,
    knowledge: &Knowledge,
    validation: Validation,
    checked: &[usize],
    progress: Progress<'_>,
) -> Result<Mix, Error> {
    let terms = data.dimension * (data.dimension + 3) / 2;
    let has_room = |kind: Kind| {
        kind != Kind::Quadratic || 5 * terms <= validation.rows.min(POLYNOMIAL_VALUES / terms)
    };
    let plan = if knowledge.is_monotone() { &MONOTONE_PLAN[..] } else { &PLAN };
    let plan: Vec<_> = plan.iter().copied().filter(|entry| has_room(entry.0)).collect();
    let (ticks, total) =
        (AtomicUsize::new(0), Task::TICKS * plan.iter().map(|entry| entry.1.len()).sum::<usize>());
    let report =
        |more: usize| progress(ticks.fetch_add(more, Ordering::Relaxed) as f64 / total as f64);
    let tick = || if report(1).is_break() { Err(ki::Error::Cancelled.into()) } else { Ok(()) };

    let family = |(at, &(kind, norms)): (usize, &(Kind, &[Norm]))| {
        let (trend, honest) = kind.fit(data, validation, &|_| report(0))?;
        // A process nearly interpolates, so its own residuals would say nothing about new rows.
        let stored = if kind == Kind::Process { honest.clone() } else { trend.residuals(data)? };
        let tuned = |&norm: &Norm| {
            let Data { inputs, dimension, .. } = data;
            let task = Task {
                inputs,
                dimension,
                stored: &stored,
                honest: &honest,
                norm,
                knowledge,
                validation,
            };
            let (rule, errors) = task.tune(checked, &tick)?;
            Ok(Member {
                trend: at,
                kinky: Some(Kinky { share: 0.0, trend: at, rule, residuals: stored.clone() }),
                errors,
            })
        };
        let mut members = norms.par_iter().map(tuned).collect::<Result<Vec<_>, Error>>()?;
        members.extend((kind != Kind::None).then(|| Member {
            trend: at,
            kinky: None,
            errors: gather(&honest, 1, checked),
        }));
        Ok((trend, members))
    };
    let families = plan.par_iter().enumerate().map(family).collect::<Result<Vec<_>, Error>>()?;
    let (trends, members): (Vec<_>, Vec<_>) = families.into_iter().unzip();
    Ok(assemble(trends, members.into_iter().flatten().collect()))
}

fn assemble(trends: Vec<Trend>, members: Vec<Member>) -> Mix {
    let is_line = |member: &Member| member.kinky.is_none() && trends[member.trend].is_linear();
    let errors: Vec<&[f64]> = members.iter().map(|member| &member.errors[..]).collect();
    let shares = mix::shares(&errors, members.iter().position(is_line));
    // The envelope is that of the best kinky member whose samples are the outputs less its trend, so
    // that it agrees with every sample.
    let loss = |at: &usize| base::math::dot(&members[*at].errors, &members[*at].errors);
    let is_exact = |at: &usize| {
        members[*at].kinky.is_some() && !matches!(trends[members[*at].trend], Trend::Kernels { .. })
    };
    let envelope = (0..members.len()).filter(is_exact).min_by(|a, b| loss(a).total_cmp(&loss(b)));

    let (mut kept, mut places, mut all_kinky) = (Vec::new(), vec![None; trends.len()], Vec::new());
    let mut errors = vec![0.0; members[0].errors.len()];
    for (at, (member, share)) in members.into_iter().zip(shares).enumerate() {
        let is_envelope = Some(at) == envelope;
        if share == 0.0 && !is_envelope {
            continue;
        }
        let trend = *places[member.trend].get_or_insert_with(|| {
            kept.push((0.0, trends[member.trend].clone()));
            kept.len() - 1
        });
        kept[trend].0 += share;
        base::math::add_scaled(&mut errors, share, &member.errors);
        if let Some(mut kinky) = member.kinky {
            // From 0, the noise bound rises just as far as the samples demand.
            kinky.rule.noise_bound *= f64::from(!is_envelope);
            all_kinky.insert(
                if is_envelope { 0 } else { all_kinky.len() },
                Kinky { share, trend, ..kinky },
            );
        }
    }
    (kept, all_kinky, errors)
}

impl Kind {
    /// The trend, and each row's residual from a fit that has not seen it.
    fn fit(
        self,
        data: Data<'_>,
        validation: Validation,
        progress: Progress<'_>,
    ) -> Result<(Trend, Vec<f64>), Error> {
        let all: Vec<usize> = (0..validation.rows).collect();
        let finish = |most: usize, fit: &(dyn Fn(&[usize]) -> Result<Trend, Error> + Sync)| {
            let own = validation.sample("own", most);
            let trend = fit(&own)?;
            validation.honest(data, (&own, &all), &trend, fit).map(|honest| (trend, honest))
        };
        let polynomial_rows = |terms: usize| (POLYNOMIAL_VALUES / terms).max(5 * terms);
        match self {
            Self::None => Ok((Trend::Zero, data.outputs.to_vec())),
            Self::Linear => finish(polynomial_rows(data.dimension), &|rows| {
                Trend::polynomial(data, rows, false)
            }),
            Self::Quadratic => {
                finish(polynomial_rows(data.dimension * (data.dimension + 3) / 2), &|rows| {
                    Trend::polynomial(data, rows, true)
                })
            }
            Self::Process => {
                let (rows, output) = (
                    validation.sample("own", PROCESS_TUNING_ROWS),
                    Scaling::standard(data.outputs, 1)?,
                );
                let (inputs, outputs) = (
                    gather(data.inputs, data.dimension, &rows),
                    output.apply(&gather(data.outputs, 1, &rows)),
                );
                let kernel = Kernel {
                    shape: Shape::Matern52,
                    length_scales: vec![(data.dimension as f64).sqrt(); data.dimension],
                };
                let start = Prior { kernel, amplitude: 1.0, noise_variance: 0.1 };
                let prior = start.optimised_watched(&inputs, data.dimension, &outputs, progress)?;
                // The mean depends on the ratio of noise to amplitude, and so not on the output's unit.
                let centring = Scaling { scales: vec![1.0], ..output };
                finish(PROCESS_ROWS, &|rows| Ok(Trend::process(data, rows, &prior, &centring)?.0))
            }
        }
    }
}
