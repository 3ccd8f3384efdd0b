//! The method `gp`: its fit, and its posterior variance.

use std::sync::{Arc, OnceLock};

use base::{Progress, check};
use gp_baseline::{Gp, Kernel, Prior};
use kernels::gather;
use serde::{Deserialize, Serialize};

use super::Fitted;
use super::trend::Trend;
use super::validation::Validation;
use crate::{Data, Error, GpMethod};

/// What a Gaussian process has beside its mean, which is the model's trend.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Process {
    /// The unit of the output in which the next two are given.
    pub unit: f64,
    pub amplitude: f64,
    pub noise_variance: f64,
    /// Of the outputs in their own units.
    pub log_likelihood: f64,
    /// Factorised when a variance is first needed, since it is far larger than the rest.
    #[serde(skip)]
    factorised: OnceLock<Arc<Gp>>,
}

impl Process {
    /// Fits the rows `own` of scaled inputs, and gives the errors on the `checked` ones.
    pub fn fit(
        method: &GpMethod,
        data: Data<'_>,
        validation: Validation,
        (own, checked): (&[usize], &[usize]),
        progress: Progress<'_>,
    ) -> Result<(Self, Trend, Vec<f64>), Error> {
        let mut output = method.scaling(data.outputs, 1)?;
        output.scales.iter_mut().filter(|scale| **scale == 0.0).for_each(|scale| *scale = 1.0);
        let prior =
            method.prior(data.inputs, data.dimension, &output.apply(data.outputs), progress)?;
        let (trend, gp) = Trend::process(data, own, &prior, &output)?;
        let unit = output.scales[0];
        let errors = validation.of_process(data, (own, checked), (&trend, &gp), &output)?;
        let process = Self {
            unit,
            amplitude: prior.amplitude,
            noise_variance: prior.noise_variance,
            log_likelihood: gp.log_likelihood() - own.len() as f64 * unit.ln(),
            factorised: OnceLock::new(),
        };
        Ok((process, trend, errors))
    }
}

impl Trend {
    /// The posterior mean on some rows, and the process itself, which sees the outputs scaled.
    pub fn process(
        data: Data<'_>,
        rows: &[usize],
        prior: &Prior,
        output: &kernels::Scaling,
    ) -> Result<(Self, Gp), Error> {
        let (centres, Kernel { shape, length_scales }) =
            (gather(data.inputs, data.dimension, rows), prior.kernel.clone());
        let gp =
            prior.fit(&centres, data.dimension, &output.apply(&gather(data.outputs, 1, rows)))?;
        let weights = gp.weights().iter().map(|weight| weight * output.scales[0]).collect();
        let (offset, clip) = (output.shifts[0], (f64::NEG_INFINITY, f64::INFINITY));
        Ok((Self::Kernels { shape, length_scales, centres, weights, offset, clip }, gp))
    }
}

impl Validation {
    /// As [`honest`](Self::honest), for a process. Leaving single rows out needs no further fit.
    fn of_process(
        &self,
        data: Data<'_>,
        (own, wanted): (&[usize], &[usize]),
        (trend, gp): (&Trend, &Gp),
        output: &kernels::Scaling,
    ) -> Result<Vec<f64>, Error> {
        if self.by_stretch {
            let fit = |rows: &[usize]| Ok(Trend::process(data, rows, gp.prior(), output)?.0);
            return self.honest(data, (own, wanted), trend, fit);
        }
        let (inputs, outputs) =
            (gather(data.inputs, data.dimension, wanted), gather(data.outputs, 1, wanted));
        let mut errors = trend.residuals(Data { inputs: &inputs, outputs: &outputs, ..data })?;
        for (row, error) in own.iter().zip(gp.left_out_errors()) {
            if let Ok(at) = wanted.binary_search(row) {
                errors[at] = error * output.scales[0];
            }
        }
        Ok(errors)
    }
}

impl Fitted {
    /// For the method `gp`, the posterior standard deviation of the function at queries given row by row.
    /// It leaves out the noise of a new measurement.
    pub fn deviation(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let (Some(process), [(_, Trend::Kernels { shape, length_scales, centres, weights, .. })]) =
            (&self.parts.process, &self.parts.trends[..])
        else {
            return Err(Error::NoPrior);
        };
        check::rows("queries", queries, self.dimension())?;
        let gp = match process.factorised.get() {
            Some(gp) => gp,
            None => {
                let kernel = Kernel { shape: *shape, length_scales: length_scales.clone() };
                let prior = Prior {
                    kernel,
                    amplitude: process.amplitude,
                    noise_variance: process.noise_variance,
                };
                // The variance does not depend on the outputs.
                let gp = prior.fit(centres, self.dimension(), &vec![0.0; weights.len()])?;
                process.factorised.get_or_init(|| Arc::new(gp))
            }
        };
        let variances = gp.variance(&self.parts.scaling.apply(queries))?;
        Ok(variances.into_iter().map(|variance| variance.sqrt() * process.unit).collect())
    }
}
