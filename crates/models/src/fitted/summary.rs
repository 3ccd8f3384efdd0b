//! What a fitted model has learnt, for people to read.

use serde::Serialize;

use super::trend::Trend;
use super::{Fitted, Knowledge, Parts};
use crate::Error;

/// A model's learnt values.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The samples that it has learnt.
    pub rows: usize,
    /// The RMS of its validation errors.
    pub validation_rmse: f64,
    /// Half the width of its 95% interval.
    pub margin: f64,
    /// For each input, the RMS change of the prediction when that input is shuffled.
    pub importance: Vec<f64>,
    /// Its parts in words, each with its share of the prediction.
    pub parts: Vec<(String, f64)>,
    /// The share of the prediction that is kinky inference, and so learns new samples.
    pub kinky_share: f64,
    /// What it was told.
    pub knowledge: Knowledge,
    /// What its envelope rests on, if it has one.
    #[serde(flatten)]
    pub envelope: Option<Envelope>,
}

/// The values behind an envelope.
#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    /// The constant in force.
    pub lipschitz: f64,
    /// The noise bound in force.
    pub noise_bound: f64,
    /// Whether the constant is the one that the user gave.
    pub lipschitz_is_given: bool,
    /// Whether the noise bound is the one that the user gave, or else 0.
    pub noise_bound_is_given: bool,
    /// The trend, in words, whose residuals the constant is of.
    pub trend: &'static str,
    /// The norm.
    pub norm: ki::Norm,
    /// The exponent.
    pub exponent: f64,
    /// The weight on each input, in its own units.
    pub weights: Vec<f64>,
}

/// Learnt values in the data's own units. A method has only some of them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hyperparameters {
    /// Of `gp` and `gl`, for each input. It is infinite for one that never varied.
    pub length_scales: Option<Vec<f64>>,
    /// Of `gp`: the prior standard deviation of the function.
    pub amplitude: Option<f64>,
    /// Of `gp`.
    pub noise_variance: Option<f64>,
    /// Of `gp`: the log marginal likelihood of the samples that it learnt from.
    pub log_likelihood: Option<f64>,
    /// Of `gl`: the radius of the chosen ball.
    pub radius: Option<f64>,
    /// Of `linear`, for each input.
    pub slopes: Option<Vec<f64>>,
    /// Of `linear`.
    pub intercept: Option<f64>,
}

impl Fitted {
    /// What it has learnt.
    pub fn summary(&self) -> Summary {
        let parts = &self.parts;
        let kinky = parts.kinky.iter().map(|kinky| {
            let (norm, trend) = (
                format!("{:?}", kinky.rule.norm).to_lowercase(),
                parts.trends[kinky.trend].1.name(),
            );
            (format!("kinky inference, {norm} norm, on {trend}"), kinky.share)
        });
        let alone = parts.trends.iter().enumerate().map(|(at, (share, trend))| {
            let corrected: f64 =
                parts.kinky.iter().filter(|kinky| kinky.trend == at).map(|kinky| kinky.share).sum();
            (format!("{} alone", trend.name()), share - corrected)
        });
        let errors = self.errors();
        Summary {
            rows: parts.rows,
            validation_rmse: (base::math::dot(errors, errors) / errors.len() as f64).sqrt(),
            margin: self.margin(0.95),
            importance: self.importance().to_vec(),
            parts: kinky.chain(alone).filter(|part| part.1 > 1e-9).collect(),
            kinky_share: parts.kinky.iter().map(|kinky| kinky.share).sum::<f64>() + 0.0,
            knowledge: parts.knowledge.clone(),
            envelope: self.assumptions(),
        }
    }

    /// What its envelope rests on, if it has one.
    pub fn assumptions(&self) -> Option<Envelope> {
        let parts = &self.parts;
        parts.kinky.first().zip(self.indexes.first()).map(|(kinky, index)| {
            let weight = |(k, &scale): (usize, &f64)| match &kinky.rule.weights {
                Some(weights) if scale > 0.0 => weights[k] / scale,
                _ => scale,
            };
            Envelope {
                lipschitz: index.lipschitz(),
                noise_bound: index.noise_bound(),
                lipschitz_is_given: parts.refit.is_some()
                    && kinky.rule.lipschitz0 > 0.0
                    && index.lipschitz() == kinky.rule.lipschitz0,
                noise_bound_is_given: parts.refit.is_some()
                    && index.noise_bound() == kinky.rule.noise_bound,
                trend: parts.trends[kinky.trend].1.name(),
                norm: kinky.rule.norm,
                exponent: kinky.rule.exponent,
                weights: parts.scaling.scales.iter().enumerate().map(weight).collect(),
            }
        })
    }

    /// The learnt values of the methods `gp`, `gl` and `linear`.
    pub fn hyperparameters(&self) -> Hyperparameters {
        let Parts { scaling, trends, process, radius, .. } = &self.parts;
        let mut learnt = Hyperparameters { radius: *radius, ..Hyperparameters::default() };
        match &trends[..] {
            _ if self.is_kinky() => {}
            [(_, Trend::Kernels { length_scales, .. })] => {
                let own = |(&scale, length): (&f64, &f64)| {
                    if scale > 0.0 { scale * length } else { f64::INFINITY }
                };
                learnt.length_scales = Some(
                    scaling.scales.iter().zip(length_scales.iter().cycle()).map(own).collect(),
                );
            }
            [(_, Trend::Polynomial { intercept, slopes, .. })] => {
                let own =
                    |(&scale, slope): (&f64, &f64)| if scale > 0.0 { slope / scale } else { 0.0 };
                let slopes: Vec<f64> = scaling.scales.iter().zip(slopes).map(own).collect();
                learnt.intercept = Some(intercept - base::math::dot(&slopes, &scaling.shifts));
                learnt.slopes = Some(slopes);
            }
            _ => {}
        }
        if let Some(process) = process {
            learnt.amplitude = Some(process.amplitude * process.unit);
            learnt.noise_variance = Some(process.noise_variance * process.unit.powi(2));
            learnt.log_likelihood = Some(process.log_likelihood);
        }
        learnt
    }

    /// Noise bounds from 0 to that which explains everything, each with the least constant that the
    /// samples then allow. It is infinite where repeats differ by more than the noise explains.
    pub fn constant_curve(&self) -> Result<Vec<(f64, f64)>, Error> {
        let (kinky, index) =
            self.parts.kinky.first().zip(self.indexes.first()).ok_or(Error::NotKinky)?;
        let (low, high) = kernels::range(kinky.residuals.iter().copied());
        let halvings =
            (0..=20).rev().map(|step| 0.5 * (high - low) * (-0.5 * f64::from(step)).exp2());
        let mut bounds: Vec<f64> = [0.0].into_iter().chain(halvings).collect();
        bounds.dedup();
        let constants = index.least_constants(&bounds)?;
        Ok(bounds.into_iter().zip(constants).collect())
    }
}
