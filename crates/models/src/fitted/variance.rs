//! The posterior variance of the method `gp`.

use std::sync::Arc;

use gp_baseline::Prior;
use runtime::Function;
use runtime::function::{Smooth, Trend};

use super::{Fitted, coded, get_or_try_init};
use crate::Error;

impl Fitted {
    /// For the method `gp`, the posterior standard deviation of the function at each query. It leaves out the
    /// noise of a new measurement.
    pub fn deviation(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let Function::Smooth(Smooth {
            scaling,
            trend: Trend::Kernels(sum),
            learnt,
            sample_weights,
        }) = &self.predictor.function
        else {
            return Err(Error::NoPrior);
        };
        let (amplitude, noise) =
            learnt.get("amplitude").zip(learnt.get("noise_variance")).ok_or(Error::NoPrior)?;
        let (queries, dimension) = (coded(&self.coding, queries)?, scaling.scales.len());
        base::check::rows("queries", &queries, dimension)?;
        let gp = get_or_try_init(&self.factorised, || {
            let noise_variance = noise / amplitude / amplitude;
            let prior = Prior { kernel: sum.kernel().clone(), amplitude: 1.0, noise_variance };
            // The variance does not depend on the outputs.
            Ok(Arc::new(prior.fit_weighted(
                &sum.centres(),
                dimension,
                &vec![0.0; sum.weights().len()],
                sample_weights,
            )?))
        })?;
        let variances = gp.variance(&scaling.apply(&queries))?;
        Ok(variances.into_iter().map(|variance| variance.sqrt() * amplitude).collect())
    }
}
