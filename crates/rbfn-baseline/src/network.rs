use std::f64::consts::FRAC_1_SQRT_2;

use base::{check, math};
use kernels::{Basis, Kernel};

use crate::Error;

const MAX_CENTRES: usize = 1 << 20;
/// The most entries of a batch fit's design matrix: 1 GB.
const MAX_ENTRIES: usize = 1 << 27;

/// A weighted sum of the features `exp(−r² / ℓ²)` and a constant. The weights start at 0.
#[derive(Clone, Debug)]
pub struct Network {
    basis: Basis,
    /// For each output, a weight for each centre and then the constant's.
    pub(crate) weights: Vec<Vec<f64>>,
    /// The features at the last input.
    pub(crate) features: Vec<f64>,
}

impl Network {
    /// A network with these centres, given row by row.
    pub fn new(
        centres: &[f64],
        dimension: usize,
        length_scale: f64,
        outputs: usize,
    ) -> Result<Self, Error> {
        check::positive("length_scale", length_scale)?;
        check::count("outputs", outputs, 1, 1024)?;
        let kernel = Kernel::squared_exponential(length_scale * FRAC_1_SQRT_2);
        let basis = Basis::new(&kernel, centres, dimension)?;
        check::count("centres", basis.len(), 1, MAX_CENTRES)?;
        let features = vec![1.0; basis.len() + 1];
        Ok(Self { weights: vec![vec![0.0; features.len()]; outputs], features, basis })
    }

    /// A network with `side` evenly spaced centres along each input's range.
    pub fn on_grid(
        ranges: &[(f64, f64)],
        side: usize,
        length_scale: f64,
        outputs: usize,
    ) -> Result<Self, Error> {
        check::count("side", side, 2, MAX_CENTRES)?;
        let count = ranges.iter().fold(1, |count: usize, _| count.saturating_mul(side));
        check::count("centres", count, 1, MAX_CENTRES)?;
        let mut centres = Vec::new();
        for index in 0..count {
            let mut stride = count;
            for (low, high) in ranges {
                stride /= side;
                centres
                    .push(low + (high - low) * (index / stride % side) as f64 / (side - 1) as f64);
            }
        }
        Self::new(&centres, ranges.len(), length_scale, outputs)
    }

    /// The weights of each output: one for each centre, and then the constant's.
    pub fn weights(&self) -> &[Vec<f64>] {
        &self.weights
    }

    /// The outputs at one input. It takes `&mut self` for working space.
    pub fn predict(&mut self, input: &[f64], outputs: &mut [f64]) -> Result<(), Error> {
        check::length("outputs", outputs.len(), self.weights.len())?;
        self.load_features(input)?;
        outputs.iter_mut().zip(&self.weights).for_each(|(y, w)| *y = math::dot(w, &self.features));
        Ok(())
    }

    /// The outputs at queries, both row by row.
    pub fn predict_batch(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let outputs = self.weights.len();
        let centres = self.basis.len();
        let mut values = vec![0.0; queries.len() / self.basis.dimension() * outputs];
        for (output, weights) in self.weights.iter().enumerate() {
            let sums = self.basis.combine(&weights[..centres], queries)?;
            for (row, sum) in values.chunks_exact_mut(outputs).zip(sums) {
                row[output] = sum + weights[centres];
            }
        }
        Ok(values)
    }

    /// Sets the weights by least squares, from samples given row by row.
    pub fn fit(&mut self, inputs: &[f64], outputs: &[f64]) -> Result<(), Error> {
        self.fit_weighted(inputs, outputs, &[])
    }

    /// As [`fit`](Self::fit), with a positive weight on each sample's squared error, or none.
    pub fn fit_weighted(
        &mut self,
        inputs: &[f64],
        outputs: &[f64],
        sample_weights: &[f64],
    ) -> Result<(), Error> {
        let count = check::rows("inputs", inputs, self.basis.dimension())?;
        check::weights(sample_weights, count)?;
        let width = self.weights.len();
        check::count("samples", count, 1, MAX_ENTRIES / self.features.len())?;
        check::length("outputs", outputs.len(), count * width)?;
        check::rows("outputs", outputs, width)?;
        let mut features = self.basis.cross(inputs);
        features.resize_with(self.features.len(), count, |_, _| 1.0);
        let roots: Vec<f64> = sample_weights.iter().map(|weight| weight.sqrt()).collect();
        for (sample, root) in roots.iter().enumerate() {
            features.col_as_slice_mut(sample).iter_mut().for_each(|feature| *feature *= root);
        }
        let solve = |output: usize| {
            let mut values: Vec<f64> = outputs.chunks_exact(width).map(|row| row[output]).collect();
            values.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            kernels::least_squares(features.transpose(), &values)
        };
        self.weights = (0..width).map(solve).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub(crate) fn load_features(&mut self, input: &[f64]) -> Result<(), Error> {
        check::row("input", input, self.basis.dimension())?;
        self.basis.values(input, &mut self.features[..self.basis.len()]);
        Ok(())
    }
}
