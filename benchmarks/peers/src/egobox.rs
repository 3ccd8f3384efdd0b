//! A likelihood fit with noise, by L-BFGS-B from one start, and its predictions. The figures end with the
//! amplitude, the noise variance and the length scales, in the data's units.

use anyhow::Result;
use egobox_gp::{Kriging, ParamTuning, ThetaOptimizer};
use linfa::prelude::*;
use ndarray::{Array1, Array2, Axis, array};
use peers::timed;

fn main() -> Result<()> {
    let [inputs, outputs, queries] = peers::read()?;
    let dimension = inputs.len() / outputs.len();
    let matrix = |rows: Vec<f64>| Array2::from_shape_vec((rows.len() / dimension, dimension), rows);
    let (inputs, queries) = (matrix(inputs)?, matrix(queries)?);
    let (spreads, samples) =
        (inputs.std_axis(Axis(0), 1.0), Dataset::new(inputs, Array1::from(outputs)));
    let settings = Kriging::params()
        .theta_init(array![1.0])
        .noise_ratio(ParamTuning::Optimized { init: 0.1, bounds: (1e-8, 1e3) })
        .theta_optimizer(ThetaOptimizer::Lbfgsb)
        .n_start(0);
    let (fit, gp) = timed(|| settings.fit(&samples));
    let gp = gp?;
    let (predict, answers) = timed(|| gp.predict(&queries));
    let mut figures = vec![fit, predict, gp.variance().sqrt(), gp.noise_variance()];
    figures.extend(spreads / gp.theta());
    peers::write(&figures, &answers?.to_vec())
}
