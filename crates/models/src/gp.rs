use base::Progress;
use base::check::NoEffect;
use gp_baseline::{Gp, Kernel, Prior, Shape};
use serde::{Deserialize, Serialize};

use crate::method::thinned;
use crate::{Data, Error, Regressor, Scaling};

/// The likelihood is maximised on at most this many samples, evenly spread through the data.
const MOST_TUNING_SAMPLES: usize = 1200;
/// Without a length scale to start from, searches from these shares of the default are run on
/// `SCOUTING_SAMPLES`, and the best is continued.
const STARTS: [f64; 3] = [1.0, 0.3, 0.1];
const SCOUTING_SAMPLES: usize = 300;

/// An exact Gaussian process. With `optimise`, the hyperparameters are where the search starts.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GpMethod {
    /// By default squared-exponential.
    pub kernel: Shape,
    /// By default 1.
    pub amplitude: f64,
    /// By default the root of the number of inputs, and two shorter ones as further starts.
    pub length_scale: Option<f64>,
    /// One for each input, in place of `length_scale`.
    pub length_scales: Option<Vec<f64>>,
    /// By default 0.1.
    pub noise_variance: f64,
    /// Maximise the marginal likelihood, as is the default.
    pub optimise: bool,
    /// Give each input a length scale of its own, as is the default.
    pub per_input: bool,
    /// Standardise the inputs and the output, as is the default. The hyperparameters are then in
    /// standard units.
    pub standardise: bool,
}

impl Default for GpMethod {
    fn default() -> Self {
        Self {
            kernel: Shape::SquaredExponential,
            amplitude: 1.0,
            length_scale: None,
            length_scales: None,
            noise_variance: 0.1,
            optimise: true,
            per_input: true,
            standardise: true,
        }
    }
}

pub(crate) struct ScaledGp {
    gp: Gp,
    inputs: Scaling,
    output: Scaling,
    samples: usize,
}

impl GpMethod {
    /// `per_input` is refused only where its value would not come true.
    pub(crate) fn ineffective_settings(&self) -> Vec<NoEffect> {
        let has_several = self.length_scales.as_ref().is_some_and(|scales| scales.len() > 1);
        let ineffective = NoEffect::among([
            ("per_input", !self.per_input || self.optimise || has_several, "`optimise`"),
            ("per_input", self.per_input || !has_several, "a single length scale to start from"),
        ]);
        ineffective.collect()
    }

    pub(crate) fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<ScaledGp, Error> {
        let (samples, dimension) = (data.count()?, data.dimension);
        base::check::count("samples of an exact GP", samples, 1, gp_baseline::MOST_SAMPLES)?;
        let (inputs, output) =
            (self.scaling(data.inputs, dimension)?, self.scaling(data.outputs, 1)?);
        let (x, y) = (inputs.apply(data.inputs), output.apply(data.outputs));
        let prior = self.prior(&x, dimension, &y, progress)?;
        Ok(ScaledGp { gp: prior.fit(&x, dimension, &y)?, inputs, output, samples })
    }

    pub(crate) fn scaling(&self, rows: &[f64], columns: usize) -> Result<Scaling, Error> {
        Ok(if self.standardise {
            Scaling::standard(rows, columns)?
        } else {
            Scaling::identity(columns)
        })
    }

    /// The prior for samples that are already scaled.
    pub(crate) fn prior(
        &self,
        x: &[f64],
        dimension: usize,
        y: &[f64],
        progress: Progress<'_>,
    ) -> Result<Prior, Error> {
        let length_scale = self.length_scale.unwrap_or((dimension as f64).sqrt());
        let length_scales = match (&self.length_scales, self.length_scale) {
            (Some(_), Some(_)) => return Err(Error::Needs("length_scales", "no `length_scale`")),
            (Some(scales), None) => scales.clone(),
            (None, _) => vec![length_scale; if self.per_input { dimension } else { 1 }],
        };
        let has_start = self.length_scale.is_some() || self.length_scales.is_some();
        let kernel = Kernel { shape: self.kernel, length_scales };
        let mut prior =
            Prior { kernel, amplitude: self.amplitude, noise_variance: self.noise_variance };
        let tune = |prior: &Prior, most: usize, progress: Progress<'_>| {
            let (x, y) = (thinned(x, dimension, most), thinned(y, 1, most));
            let prior = prior.optimised_watched(&x, dimension, &y, progress)?;
            Ok::<_, Error>((prior.fit(&x, dimension, &y)?.log_likelihood(), prior))
        };
        if self.optimise && !has_start {
            let scout = |share: &f64| {
                let mut start = prior.clone();
                start.kernel.length_scales.fill(share * length_scale);
                tune(&start, SCOUTING_SAMPLES, &|_| progress(0.0))
            };
            let scouts = STARTS.iter().map(scout).collect::<Result<Vec<_>, _>>()?;
            prior =
                scouts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(prior, |best| best.1);
        }
        if self.optimise && (has_start || y.len() > SCOUTING_SAMPLES) {
            if !has_start {
                // A noise that has sunk to its floor has no gradient to bring it back.
                prior.noise_variance = prior.noise_variance.max(1e-4);
            }
            prior = tune(&prior, MOST_TUNING_SAMPLES, progress)?.1;
        }
        Ok(prior)
    }
}

impl Regressor for ScaledGp {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let mut means = self.gp.mean(&self.inputs.apply(queries))?;
        self.output.undo(&mut means);
        Ok(means)
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        let scale = Some(self.output.scales[0]).filter(|&scale| scale > 0.0).unwrap_or(1.0);
        let mean = self.gp.log_likelihood() / self.samples as f64 - scale.ln();
        vec![("mean_log_likelihood", mean)]
    }
}
