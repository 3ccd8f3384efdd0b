use base::Progress;
use base::check::NoEffect;
use gl_rkhs::{Candidates, Kernel, Predictor, Selector, Settings, Shape};
use runtime::function::{KernelSum, Smooth, Trend};
use serde::{Deserialize, Serialize};

use super::{CustomFunction, Fit, Function, IntoFunction, Profile, Task};
use crate::{Data, Error, Regressor};

/// How a candidate is chosen. [`Selector`] describes each; `theory` is `lepski` at the theory's `τ`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum GlSelector {
    #[default]
    Tuned,
    Lepski,
    Theory,
    HoldOut,
    KFold,
    Generalised,
}

/// The kernel. A Gaussian one without a `width` has its width chosen too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum GlKernel {
    #[default]
    Gaussian,
    Matern12,
    Matern32,
    Matern52,
    Sobolev,
}

/// Kernel regression that picks its own radius and width. It needs no settings.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GlMethod {
    /// By default `tuned`.
    pub selector: GlSelector,
    /// `τ`, which `lepski` needs.
    pub tau: Option<f64>,
    /// `ν`, by default 0.5.
    pub nu: Option<f64>,
    /// `σ`, which `theory` needs.
    pub noise_scale: Option<f64>,
    /// For `k-fold`, by default 5.
    pub folds: Option<usize>,
    /// For `hold-out`, by default 0.2.
    pub held_out: Option<f64>,
    /// By default Gaussian.
    pub kernel: GlKernel,
    /// Of one Gaussian kernel, or the length scale of a Matérn one.
    pub width: Option<f64>,
    /// `Γ`, to choose among the paper's Gaussian kernels. It needs radii.
    pub widths: Option<Vec<f64>>,
    /// `R`. With radii of any of the three kinds, the data are fitted as they are.
    pub radii: Option<Vec<f64>>,
    /// `a` and `b` of the paper's radii.
    pub paper_radii: Option<(f64, f64)>,
    /// The least of radii that rise to `√n`, and how many there are in each doubling.
    pub geometric_radii: Option<(f64, usize)>,
}

impl GlMethod {
    /// The library's settings for these data.
    pub fn settings(&self, data: Data<'_>) -> Result<Settings, Error> {
        let candidates = self.candidates(data.count()?)?;
        let nu = self.nu.unwrap_or(0.5);
        let selector = match self.selector {
            GlSelector::Tuned => Selector::Tuned,
            GlSelector::Lepski => {
                Selector::Lepski { tau: self.tau.ok_or(Error::Needs("lepski", "tau"))?, nu }
            }
            GlSelector::Theory => {
                let noise = self.noise_scale.ok_or(Error::Needs("theory", "noise_scale"))?;
                let tau = match &candidates {
                    Candidates::AutomaticRadii(kernel) | Candidates::Radii(kernel, _) => {
                        gl_rkhs::theory_tau(kernel.height(data.inputs, data.dimension)?, noise)
                    }
                    _ => gl_rkhs::theory_tau_for_widths(noise),
                };
                Selector::Lepski { tau, nu }
            }
            GlSelector::HoldOut => Selector::HoldOut { share: self.held_out.unwrap_or(0.2) },
            GlSelector::KFold => Selector::KFold { folds: self.folds.unwrap_or(5) },
            GlSelector::Generalised => Selector::Generalised,
        };
        Ok(Settings { candidates, selector, ..Settings::default() })
    }

    fn candidates(&self, samples: usize) -> Result<Candidates, Error> {
        let radii = match (&self.radii, self.paper_radii, self.geometric_radii) {
            (radii, None, None) => radii.clone(),
            (None, Some((reach, step)), None) => Some(gl_rkhs::paper_radii(reach, step, samples)?),
            (None, None, Some((least, steps))) => {
                Some(gl_rkhs::geometric_radii(least, (samples as f64).sqrt(), steps)?)
            }
            _ => return Err(Error::Needs("a grid", "one kind of radii")),
        };
        let matern = |shape| {
            Ok::<_, Error>(Kernel::stationary(
                shape,
                self.width.ok_or(Error::Needs("matern", "width"))?,
            ))
        };
        let kernel = match (self.kernel, self.width, &self.widths, &radii) {
            (GlKernel::Gaussian, None, None, None) => return Ok(Candidates::Automatic),
            (GlKernel::Gaussian, None, Some(widths), Some(radii)) => {
                return Ok(Candidates::Widths { widths: widths.clone(), radii: radii.clone() });
            }
            (.., Some(_), _) => {
                return Err(Error::Needs(
                    "widths",
                    "radii, and the Gaussian kernel without a width",
                ));
            }
            (GlKernel::Gaussian, width, ..) => {
                Kernel::gaussian(width.ok_or(Error::Needs("radii", "width or widths"))?)
            }
            (GlKernel::Matern12, ..) => matern(Shape::Matern12)?,
            (GlKernel::Matern32, ..) => matern(Shape::Matern32)?,
            (GlKernel::Matern52, ..) => matern(Shape::Matern52)?,
            (GlKernel::Sobolev, ..) => Kernel::Sobolev,
        };
        Ok(match radii {
            Some(radii) => Candidates::Radii(kernel, radii),
            None => Candidates::AutomaticRadii(kernel),
        })
    }

    /// The chosen predictor, with the evidence behind the choice.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<gl_rkhs::Fit, Error> {
        Ok(self.settings(data)?.fit_watched(data.inputs, data.dimension, data.outputs, progress)?)
    }
}

impl Fit for GlMethod {
    type Function = GlFunction;
    const ABOUT: &'static str = "Kernel regression with Goldenshluger–Lepski selection";

    fn fit(
        &self,
        &Task { data, weights, seed, progress, .. }: &Task<'_>,
    ) -> Result<GlFunction, Error> {
        let settings = Settings { seed, ..self.settings(data)? };
        let fit =
            settings.fit_weighted(data.inputs, data.dimension, data.outputs, weights, progress)?;
        let Predictor { scaling, kernel, centres, weights, offset, clip } = fit.predictor;
        let Kernel::Stationary(kernel) = kernel else {
            let scaling = (scaling.shifts, scaling.scales);
            return Ok(GlFunction::Sobolev(SobolevSum { scaling, centres, weights, offset, clip }));
        };
        let mut sum = KernelSum::new(kernel, &centres, data.dimension, weights)?;
        (sum.offset, sum.clip) = (offset, clip);
        let learnt = [("radius".into(), fit.candidates[fit.chosen].radius)].into();
        Ok(GlFunction::Stationary(Box::new(Smooth {
            learnt,
            ..Smooth::new(scaling, Trend::Kernels(sum))
        })))
    }

    fn profile(&self, dimension: usize) -> Profile {
        let max_rows = if dimension == 1 { 20_000 } else { 2000 };
        Profile {
            max_rows,
            calibration_rows: 300,
            needs_distinct_rows: true,
            ..Profile::weighted()
        }
    }

    fn ineffective_settings(&self) -> Vec<NoEffect> {
        use GlSelector::{HoldOut, KFold, Lepski, Theory};
        let ineffective = NoEffect::among([
            ("tau", matches!(self.selector, Lepski), "selector='lepski'"),
            ("nu", matches!(self.selector, Lepski | Theory), "selector='lepski' or 'theory'"),
            ("noise_scale", matches!(self.selector, Theory), "selector='theory'"),
            ("folds", matches!(self.selector, KFold), "selector='k-fold'"),
            ("held_out", matches!(self.selector, HoldOut), "selector='hold-out'"),
            ("width", self.kernel != GlKernel::Sobolev, "a kernel other than 'sobolev'"),
        ]);
        ineffective.collect()
    }

    fn validate(&self, task: &Task<'_>) -> Result<(), Error> {
        Ok(self.settings(task.data)?.validate()?)
    }
}

/// What the method fits. The runtime has a form for stationary kernels only.
pub enum GlFunction {
    Stationary(Box<Smooth>),
    Sobolev(SobolevSum),
}

/// A weighted sum of Sobolev kernels, with the fields of a [`Predictor`]. Model files hold these names.
#[derive(Debug, Serialize, Deserialize)]
pub struct SobolevSum {
    /// The shifts and the scales.
    scaling: (Vec<f64>, Vec<f64>),
    centres: Vec<f64>,
    weights: Vec<f64>,
    offset: f64,
    clip: (f64, f64),
}

impl CustomFunction for SobolevSum {
    fn value(&self, query: &[f64]) -> f64 {
        let kernel = |centre: &[f64]| {
            let scaling = self.scaling.0.iter().zip(&self.scaling.1);
            let factor = |((&x, at), (shift, &scale)): ((&f64, &f64), (&f64, &f64))| {
                1.0 + at.min(if scale > 0.0 { (x - shift) / scale } else { 0.0 }).max(0.0)
            };
            query.iter().zip(centre).zip(scaling).map(factor).product::<f64>()
        };
        let terms = self.centres.chunks(query.len()).zip(&self.weights);
        let sum: f64 = terms.map(|(centre, weight)| weight * kernel(centre)).sum();
        (sum + self.offset).max(self.clip.0).min(self.clip.1)
    }
}

impl IntoFunction for GlFunction {
    fn into_function(self, dimension: usize) -> Result<Function, runtime::Error> {
        match self {
            Self::Stationary(smooth) => Ok(Function::Smooth(*smooth)),
            Self::Sobolev(sum) => sum.into_function(dimension),
        }
    }

    fn decode(dimension: usize, stored: &[u8]) -> Result<Function, runtime::Error> {
        SobolevSum::decode(dimension, stored)
    }
}

impl Regressor for Predictor {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(Predictor::predict(self, queries)?)
    }
}
