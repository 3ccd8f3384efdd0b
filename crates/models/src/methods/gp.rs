use base::Progress;
use base::check::{self, NoEffect};
use gp_baseline::{Kernel, MAX_SAMPLES, Prior, Shape, Stopping};
use runtime::function::Smooth;
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task, trends};
use crate::data::{OwnedData, heavy_weight};
use crate::{Data, Error, Scaling};

/// The likelihood is maximised on at most this many random samples.
const MAX_TUNING_ROWS: usize = 1200;
/// Without a length scale to start from, a search starts from each of these shares of the default, on
/// `FIRST_SEARCH_ROWS` rows, and the best is continued.
const STARTS: [f64; 3] = [1.0, 0.3, 0.1];
const FIRST_SEARCH_ROWS: usize = 300;
const MAX_ROWS_OPTIMISED: usize = 4000;

/// An exact Gaussian process. With `optimise`, the hyperparameters are where the search starts.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GpMethod {
    /// By default squared-exponential.
    pub kernel: Shape,
    /// By default 1.
    pub amplitude: f64,
    /// By default the root of the number of inputs, in their deviations, and two shorter ones as further starts.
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
    /// Of a larger table it learns from a random sample. By default 4,000, or 20,000 without `optimise`.
    pub max_rows: Option<usize>,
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
            max_rows: None,
        }
    }
}

impl Fit for GpMethod {
    type Function = Function;
    const ABOUT: &'static str = "A Gaussian process";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        let Task { data, weights, .. } = *task;
        check::count("max_rows", self.max_rows.unwrap_or(1), 1, MAX_SAMPLES)?;
        let scaling = self.scaling(data.inputs, data.dimension)?;
        let output = self.scaling(data.outputs, 1)?;
        let scaled = Data { inputs: &scaling.apply(data.inputs), ..data };
        let prior = self.prior(&Task {
            data: Data { outputs: &output.apply(data.outputs), ..scaled },
            ..*task
        })?;
        let (trend, gp) = trends::posterior_mean(scaled, weights, &prior, &output)?;
        let unit = output.scales[0];
        let learnt = [
            ("amplitude", prior.amplitude * unit),
            ("noise_variance", prior.noise_variance * unit * unit),
            ("log_likelihood", gp.log_likelihood() - data.outputs.len() as f64 * unit.ln()),
        ];
        let learnt = learnt.map(|(name, value)| (name.into(), value)).into();
        Ok(Function::Smooth(Smooth { scaling, trend, learnt, sample_weights: weights.into() }))
    }

    fn profile(&self, _dimension: usize) -> Profile {
        let by_default = if self.optimise { MAX_ROWS_OPTIMISED } else { MAX_SAMPLES };
        Profile {
            max_rows: self.max_rows.unwrap_or(by_default).clamp(1, MAX_SAMPLES),
            calibration_rows: 300,
            needs_distinct_rows: self.optimise,
            merges_copies: self.optimise,
            ..Profile::weighted()
        }
    }

    /// `per_input` is refused only where its value would not come true.
    fn ineffective_settings(&self) -> Vec<NoEffect> {
        let has_several = self.length_scales.as_ref().is_some_and(|scales| scales.len() > 1);
        let ineffective = NoEffect::among([
            ("per_input", !self.per_input || self.optimise || has_several, "`optimise`"),
            ("per_input", self.per_input || !has_several, "a single length scale to start from"),
        ]);
        ineffective.collect()
    }
}

impl GpMethod {
    /// Where nothing varies, as in one sample, the units stay as they are.
    fn scaling(&self, rows: &[f64], columns: usize) -> Result<Scaling, Error> {
        if !self.standardise {
            return Ok(Scaling::identity(columns));
        }
        let mut scaling = Scaling::standard(rows, columns)?;
        if scaling.varying() == 0 {
            scaling.scales.fill(1.0);
        }
        Ok(scaling)
    }

    /// For each length scale, the spread of the inputs that it measures.
    fn units(&self, task: &Task<'_>) -> Result<Vec<f64>, Error> {
        let Data { inputs, dimension, .. } = task.data;
        let mut units = match self.standardise {
            true => vec![1.0; dimension],
            false => Scaling::standard(inputs, dimension)?.scales,
        };
        if !self.per_input {
            units = vec![units.into_iter().fold(0.0, f64::max)];
        }
        Ok(units.into_iter().map(|unit| if unit > 0.0 { unit } else { 1.0 }).collect())
    }

    /// The prior for samples that are already scaled.
    fn prior(&self, task: &Task<'_>) -> Result<Prior, Error> {
        let Task { data: Data { dimension, outputs, .. }, progress, .. } = *task;
        let length_scale = self.length_scale.unwrap_or((dimension as f64).sqrt());
        let length_scales = match (&self.length_scales, self.length_scale) {
            (Some(_), Some(_)) => return Err(Error::Needs("length_scales", "no `length_scale`")),
            (Some(scales), None) => scales.clone(),
            (None, _) => vec![length_scale; if self.per_input { dimension } else { 1 }],
        };
        let kernel = Kernel { shape: self.kernel, length_scales };
        let mut start =
            Prior { kernel, amplitude: self.amplitude, noise_variance: self.noise_variance };
        if !self.optimise {
            return Ok(start);
        }
        // On outputs that are all alike, the likelihood grows without end as the amplitude falls to 0.
        if outputs.iter().all(|&y| y == outputs[0]) {
            check::positive("noise_variance", self.noise_variance)?;
            return Ok(start);
        }
        let tune = |prior: &Prior, max_rows: usize, progress: Progress<'_>| {
            let OwnedData { inputs, outputs, weights, .. } =
                task.subset(&task.sample("tuning", max_rows));
            let prior = prior.optimised_watched(
                &inputs,
                dimension,
                &outputs,
                &weights,
                Stopping::default(),
                progress,
            )?;
            Ok::<_, Error>((
                prior.fit_weighted(&inputs, dimension, &outputs, &weights)?.log_likelihood(),
                prior,
            ))
        };
        start.noise_variance *= heavy_weight(task.weights);
        if self.length_scale.is_some() || self.length_scales.is_some() {
            return Ok(tune(&start, MAX_TUNING_ROWS, progress)?.1);
        }
        let units = self.units(task)?;
        let search = |share: &f64| {
            let mut start = start.clone();
            let scales = units.iter().map(|unit| share * length_scale * unit);
            start.kernel.length_scales = scales.collect();
            tune(&start, FIRST_SEARCH_ROWS, &|_| progress(0.0))
        };
        let found = STARTS.iter().map(search).collect::<Result<Vec<_>, _>>()?;
        let best = found.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let mut prior = best.map_or(start, |best| best.1);
        if outputs.len() > FIRST_SEARCH_ROWS {
            // A noise that has sunk to its floor has no gradient to bring it back.
            let mean_square = base::math::dot(outputs, outputs) / outputs.len() as f64;
            prior.noise_variance = prior.noise_variance.max(1e-4 * mean_square);
            prior = tune(&prior, MAX_TUNING_ROWS, progress)?.1;
        }
        Ok(prior)
    }
}
