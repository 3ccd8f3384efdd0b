//! What a fitted model has learnt, for people to read.

use ki::Contradictions;
use runtime::Function;
use runtime::coding::Form;
use runtime::function::{Kinky, Mixture, Smooth, Trend};
use serde::Serialize;

use super::Fitted;
use crate::{DEFAULT_COVERAGE, Error, Knowledge};

/// A model's learnt values.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The samples that it has learnt.
    pub rows: usize,
    /// Those that it still holds, if it has a budget or a window.
    pub rows_held: Option<usize>,
    /// The RMS of its errors on rows that took no part in the fit.
    pub validation_rmse: f64,
    /// The number of those rows, with copies counted once.
    pub validation_rows: usize,
    /// The number of groups that they came from, or 0 if they were not left out by group.
    pub validation_groups: usize,
    /// Half the mean width of its 95% interval among the data.
    pub margin: f64,
    /// The width of the interval follows the local size of the errors.
    pub interval_is_local: bool,
    /// Its bounds widen away from the data. Those of a file of format 1 do not.
    pub knows_domain: bool,
    /// Rows that were added after the fit have shown that the function or its noise has changed.
    pub has_drifted: bool,
    /// The number of rows whose outputs it passed over as gross errors.
    pub suspect_rows: usize,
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

/// What a floor and a ceiling promise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EnvelopeKind {
    /// From constants that the user gave. It always holds the function, if they are true bounds.
    Guarantee,
    /// From the validation errors and the model's slopes, with room to spare. It nearly always holds the function.
    Learnt,
    /// From the least constants that fit the samples. It may be too narrow for the function.
    LeastConstants,
}

/// The fields of the same names in an [`Envelope`].
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Constants {
    pub lipschitz: f64,
    pub noise_bound: f64,
    pub weights: Vec<f64>,
}

/// The values behind an envelope.
#[derive(Clone, Debug, Serialize)]
pub struct Envelope {
    /// What it promises.
    #[serde(rename = "envelope")]
    pub kind: EnvelopeKind,
    /// The constant in force. For `auto`, the model's steepest slope along any input.
    pub lipschitz: f64,
    /// The noise bound in force. For `auto`, half the width of the envelope among the data.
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
    /// The given bound on the slope along each input.
    pub given_slopes: Option<Vec<f64>>,
    /// The given bound on the curvature, for each input.
    pub curvature: Option<Vec<f64>>,
    /// The most gross errors that it allows for.
    pub outliers: usize,
    /// The rows that contradict the given constants, counted from 0 among all that it has learnt.
    pub contradicting_rows: Vec<u64>,
    /// Whether more rows do so than `outliers` allows.
    pub is_refuted: bool,
}

impl Envelope {
    /// That of an index, whose inputs were divided by `scales`. Only a rule that the user has set can have
    /// been tested for `contradictions`.
    fn of_index(
        kinky: &Kinky,
        scales: &[f64],
        trend: &Trend,
        contradictions: Option<&Contradictions>,
    ) -> Self {
        let rule = kinky.rule();
        let index = kinky.index();
        let weight =
            |(input, &scale): (usize, &f64)| match rule.slopes.as_ref().or(rule.weights.as_ref()) {
                Some(weights) if scale > 0.0 => weights[input] / scale,
                _ => scale,
            };
        // Rounding may have raised either a little.
        let is_given =
            index.has_given_constant() && contradictions.is_some_and(|found| !found.is_refuted);
        let is_kept = |now: f64, given: f64| is_given || (contradictions.is_some() && now == given);
        let start = if rule.slopes.is_some() { 1.0 } else { rule.lipschitz0 };
        let lipschitz_is_given = index.has_given_constant() && is_kept(index.lipschitz(), start);
        let noise_bound_is_given = is_kept(index.noise_bound(), rule.noise_bound);
        Self {
            kind: if is_given { EnvelopeKind::Guarantee } else { EnvelopeKind::LeastConstants },
            lipschitz: index.lipschitz(),
            noise_bound: index.noise_bound(),
            lipschitz_is_given,
            noise_bound_is_given,
            trend: trend_of(kinky, trend),
            norm: norm_of(kinky),
            exponent: rule.exponent,
            weights: scales.iter().enumerate().map(weight).collect(),
            given_slopes: rule.slopes.clone(),
            curvature: rule.curvatures.clone(),
            outliers: rule.outliers,
            contradicting_rows: contradictions
                .map(|found| found.samples.clone())
                .unwrap_or_default(),
            is_refuted: contradictions.is_some_and(|found| found.is_refuted),
        }
    }
}

/// Learnt values in the data's own units. A method has only some of them. An entry for a category or a periodic
/// input is NaN.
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

fn describe(kinky: &Kinky, trend: &Trend) -> String {
    let norm = format!("{:?}", norm_of(kinky)).to_lowercase();
    format!("kinky inference, {norm} norm, on {}", trend_of(kinky, trend))
}

fn norm_of(kinky: &Kinky) -> ki::Norm {
    if kinky.rule().slopes.is_some() { ki::Norm::Manhattan } else { kinky.rule().norm }
}

fn trend_of(kinky: &Kinky, trend: &Trend) -> &'static str {
    if kinky.rule().nominal.is_some() { "what the nominal model leaves" } else { trend.name() }
}

/// A function's parts in words with their shares, and the share that is kinky inference.
fn parts(function: &Function) -> (Vec<(String, f64)>, f64) {
    match function {
        Function::Kinky(kinky) => (vec![(describe(kinky, &Trend::Zero), 1.0)], 1.0),
        Function::Smooth(smooth) => (vec![(format!("{} alone", smooth.trend.name()), 1.0)], 0.0),
        Function::Custom(_) => (Vec::new(), 0.0),
        Function::Mixture(Mixture { trends, parts, .. }) => {
            let kinky =
                parts.iter().map(|part| (describe(&part.kinky, &trends[part.trend].1), part.share));
            let alone = trends.iter().enumerate().map(|(at, (share, trend))| {
                let corrected: f64 =
                    parts.iter().filter(|part| part.trend == at).map(|part| part.share).sum();
                (format!("{} alone", trend.name()), share - corrected)
            });
            let kinky_share = parts.iter().map(|part| part.share).sum::<f64>() + 0.0;
            (kinky.chain(alone).filter(|part| part.1 > 1e-9).collect(), kinky_share)
        }
    }
}

impl Fitted {
    /// What it has learnt.
    pub fn summary(&self) -> Result<Summary, Error> {
        let calibration = self.calibration()?;
        let level = calibration.level(DEFAULT_COVERAGE)?;
        let (parts, kinky_share) = parts(&self.predictor.function);
        Ok(Summary {
            rows: self.rows,
            rows_held: self.is_bounded().then(|| self.predictor.function.samples_held()),
            validation_rmse: calibration.rms_error(),
            validation_rows: calibration.errors().distinct,
            validation_groups: calibration.errors().groups,
            margin: level.below.midpoint(level.above),
            interval_is_local: calibration.scale.is_some(),
            knows_domain: calibration.domain.is_some(),
            has_drifted: calibration.errors().has_drifted,
            suspect_rows: self.suspects().len(),
            importance: self.importance()?.to_vec(),
            parts,
            kinky_share,
            knowledge: self.predictor.knowledge.clone(),
            envelope: self.assumptions()?,
        })
    }

    /// Why its interval of this coverage is infinite, if it is.
    pub fn why_infinite(&self, coverage: f64) -> Result<Option<String>, Error> {
        let calibration = self.calibration()?;
        Ok(calibration.level(coverage)?.above.is_infinite().then(|| {
            let needed = crate::errors_needed(coverage);
            let errors = calibration.errors().distinct;
            format!("a coverage of {coverage} needs {needed} distinct rows to validate on, and the model has {errors}")
        }))
    }

    /// What its envelope rests on, if it has one. Given constants are tested against all the samples.
    pub fn assumptions(&self) -> Result<Option<Envelope>, Error> {
        self.envelope_given(Some(self.contradictions()))
    }

    /// The constants behind its envelope, if it has one. This needs no such test.
    pub fn constants(&self) -> Result<Option<Constants>, Error> {
        let envelope = self.envelope_given(None)?;
        Ok(envelope.map(|Envelope { lipschitz, noise_bound, weights, .. }| Constants {
            lipschitz,
            noise_bound,
            weights,
        }))
    }

    fn envelope_given(
        &self,
        contradictions: Option<&Contradictions>,
    ) -> Result<Option<Envelope>, Error> {
        Ok(match &self.predictor.function {
            Function::Kinky(kinky) => Some(Envelope::of_index(
                kinky,
                &vec![1.0; self.dimension()],
                &Trend::Zero,
                contradictions,
            )),
            Function::Mixture(Mixture {
                scaling, trends, parts, has_own_envelope: true, ..
            }) => parts.first().map(|part| {
                Envelope::of_index(&part.kinky, &scaling.scales, &trends[part.trend].1, None)
            }),
            Function::Mixture(_) => {
                let calibration = self.calibration()?;
                let slopes = calibration.domain.as_ref().map_or(&[][..], |domain| &domain.slopes);
                let slopes = &slopes[..slopes.len().min(self.dimension())];
                let steepest = slopes.iter().copied().fold(0.0, f64::max);
                Some(Envelope {
                    kind: EnvelopeKind::Learnt,
                    lipschitz: steepest,
                    noise_bound: calibration.noise_bound(),
                    lipschitz_is_given: false,
                    noise_bound_is_given: false,
                    trend: Trend::Zero.name(),
                    norm: ki::Norm::Manhattan,
                    exponent: 1.0,
                    weights: slopes
                        .iter()
                        .map(|slope| slope / steepest.max(f64::MIN_POSITIVE))
                        .collect(),
                    given_slopes: None,
                    curvature: None,
                    outliers: 0,
                    contradicting_rows: Vec::new(),
                    is_refuted: false,
                })
            }
            _ => None,
        })
    }

    /// The learnt values of the methods that fit one smooth function.
    pub fn hyperparameters(&self) -> Hyperparameters {
        let Function::Smooth(Smooth { scaling, trend, learnt, .. }) = &self.predictor.function
        else {
            return Hyperparameters::default();
        };
        let [amplitude, noise_variance, log_likelihood, radius] =
            ["amplitude", "noise_variance", "log_likelihood", "radius"]
                .map(|name| learnt.get(name).copied());
        let mut values = Hyperparameters {
            amplitude,
            noise_variance,
            log_likelihood,
            radius,
            ..Default::default()
        };
        match trend {
            Trend::Kernels(sum) => {
                let own = |(&scale, length): (&f64, &f64)| {
                    if scale > 0.0 { scale * length } else { f64::INFINITY }
                };
                let lengths = sum.kernel().length_scales.iter().cycle();
                values.length_scales = Some(scaling.scales.iter().zip(lengths).map(own).collect());
            }
            Trend::Polynomial(line) => {
                let own =
                    |(&scale, slope): (&f64, &f64)| if scale > 0.0 { slope / scale } else { 0.0 };
                let slopes: Vec<f64> = scaling.scales.iter().zip(&line.slopes).map(own).collect();
                values.intercept = Some(line.intercept - base::math::dot(&slopes, &scaling.shifts));
                values.slopes = Some(slopes);
            }
            _ => {}
        }
        for list in [&mut values.length_scales, &mut values.slopes].into_iter().flatten() {
            list.truncate(self.dimension());
            let inputs = self.coding.iter().flat_map(|coding| &coding.inputs);
            let coded = list.iter_mut().zip(inputs).filter(|(_, input)| {
                matches!(input.form, Form::Category { .. } | Form::Periodic(_))
            });
            coded.for_each(|(value, _)| *value = f64::NAN);
        }
        values
    }

    /// Noise bounds from 0 to that which explains everything, each with the least constant that the
    /// samples then allow. It is infinite where repeats differ by more than the noise explains.
    pub fn constant_curve(&self) -> Result<Vec<(f64, f64)>, Error> {
        let index =
            self.predictor.function.kinky_parts().next().ok_or(runtime::Error::NotKinky)?.index();
        let (low, high) = kernels::range(index.samples().1.into_iter());
        let halvings =
            (0..=20).rev().map(|step| 0.5 * (high - low) * (-0.5 * f64::from(step)).exp2());
        let mut bounds: Vec<f64> = [0.0].into_iter().chain(halvings).collect();
        bounds.dedup();
        let constants = index.least_constants(&bounds)?;
        Ok(bounds.into_iter().zip(constants).collect())
    }
}
