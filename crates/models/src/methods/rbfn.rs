use std::f64::consts::FRAC_1_SQRT_2;

use kernels::Kernel;
use rbfn_baseline::Network;
use runtime::function::{KernelSum, Smooth, Trend};
use serde::{Deserialize, Serialize};

use super::{Fit, Function, Profile, Task};
use crate::data::thinned;
use crate::{Error, Scaling};

/// The most rows times weights of its least-squares problem.
const MAX_ENTRIES: usize = 1 << 27;
/// Without a length scale it learns from at most this many rows, which fix its few weights well enough.
const MAX_ROWS: usize = 100_000;
/// Without a length scale, each centre has at least this many rows.
const ROWS_PER_CENTRE: usize = 4;

/// A radial basis function network, by least squares. Its centres are samples, evenly spread through the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RbfnMethod {
    /// The most centres. By default 100.
    pub centres: usize,
    /// In the units of the inputs. Without it the inputs are standardised, the length scale is the typical
    /// distance between two samples, and predictions stay near the range of the outputs.
    pub length_scale: Option<f64>,
}

impl Default for RbfnMethod {
    fn default() -> Self {
        Self { centres: 100, length_scale: None }
    }
}

impl Fit for RbfnMethod {
    type Function = Function;
    const ABOUT: &'static str = "A radial basis function network, by least squares";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        let data = task.data;
        let (scaling, max_centres) = match self.length_scale {
            Some(_) => (Scaling::identity(data.dimension), self.centres),
            None => (
                Scaling::standard(data.inputs, data.dimension)?,
                self.centres.min(task.rows().div_ceil(ROWS_PER_CENTRE)),
            ),
        };
        let length_scale =
            self.length_scale.unwrap_or((2.0 * scaling.varying().max(1) as f64).sqrt());
        let inputs = scaling.apply(data.inputs);
        let centres = thinned(&inputs, data.dimension, max_centres);
        let mut network = Network::new(&centres, data.dimension, length_scale, 1)?;
        network.fit_weighted(&inputs, data.outputs, task.weights)?;

        let mut weights = network.weights()[0].clone();
        let offset = weights.pop().unwrap_or(0.0);
        let kernel = Kernel::squared_exponential(length_scale * FRAC_1_SQRT_2);
        let mut sum = KernelSum::new(kernel, &centres, data.dimension, weights)?;
        sum.offset = offset;
        if self.length_scale.is_none() {
            sum.clip = data.plausible_outputs();
        }
        let trend = Trend::Kernels(sum);
        Ok(Function::Smooth(Smooth::new(scaling, trend)))
    }

    fn profile(&self, _dimension: usize) -> Profile {
        let max_rows = (MAX_ENTRIES / self.centres.saturating_add(1)).max(1);
        let max_rows = if self.length_scale.is_some() { max_rows } else { max_rows.min(MAX_ROWS) };
        Profile { max_rows, ..Profile::weighted() }
    }
}
