use base::{check, math};
use faer::Mat;

use crate::Error;

/// Least squares with an intercept. Inputs that are constant get no weight, and inputs that repeat
/// one another, exactly or all but, share theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    /// The value where every input is 0.
    pub intercept: f64,
    /// One for each input.
    pub slopes: Vec<f64>,
    /// The standard error of each slope, or NaN if there are no degrees of freedom.
    pub standard_errors: Vec<f64>,
    /// The number of samples beyond those that fix the model.
    pub degrees_of_freedom: usize,
}

impl LinearModel {
    /// Fits samples, with the inputs given row by row.
    pub fn fit(inputs: &[f64], dimension: usize, outputs: &[f64]) -> Result<Self, Error> {
        Self::fit_weighted(inputs, dimension, outputs, &[])
    }

    /// As [`fit`](Self::fit), with a positive weight on each sample's squared error, or none.
    pub fn fit_weighted(
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        weights: &[f64],
    ) -> Result<Self, Error> {
        let count = check::samples(inputs, dimension, outputs, usize::MAX)?;
        check::weights(weights, count)?;
        let mut design = Mat::from_fn(count, dimension, |i, k| inputs[i * dimension + k]);
        let mut means = Vec::new();
        let mut sizes = Vec::new();
        for k in 0..dimension {
            let column = design.col_as_slice_mut(k);
            means.push(centre(column, weights));
            let size = column.iter().fold(f64::MIN_POSITIVE, |size, x| x.abs().max(size));
            column.iter_mut().for_each(|x| *x /= size);
            sizes.push(if size > f64::MIN_POSITIVE { size } else { f64::INFINITY });
        }
        let mut centred = outputs.to_vec();
        let mean = centre(&mut centred, weights);
        let fit = kernels::regress(design.as_ref(), &centred)?;
        let [slopes, standard_errors] = [fit.weights, fit.standard_errors].map(|scaled| {
            Vec::from_iter(scaled.iter().zip(&sizes).map(|(value, size)| value / size))
        });
        let intercept = mean - math::dot(&slopes, &means);
        Ok(Self { intercept, slopes, standard_errors, degrees_of_freedom: fit.degrees_of_freedom })
    }

    /// The value at queries given row by row.
    pub fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        check::rows("queries", queries, self.slopes.len())?;
        let rows = queries.chunks_exact(self.slopes.len());
        Ok(rows.map(|query| self.intercept + math::dot(&self.slopes, query)).collect())
    }
}

/// Subtracts the weighted mean, multiplies by the roots of the weights, and returns the mean. Equal values become
/// exactly 0.
fn centre(values: &mut [f64], weights: &[f64]) -> f64 {
    let first = values[0];
    values.iter_mut().for_each(|value| *value -= first);
    let shift = math::weighted_mean(values, weights);
    values.iter_mut().for_each(|value| *value -= shift);
    values.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight.sqrt());
    first + shift
}
