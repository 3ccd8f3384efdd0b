use base::check;
use faer::ColRef;
use kernels::Scaling;

use crate::kernel::PlacedKernel;
use crate::{Error, Kernel};

/// A chosen fit: a clipped, weighted sum of kernels.
#[derive(Clone, Debug)]
pub struct Predictor {
    /// What is done to a query first.
    pub scaling: Scaling,
    /// On scaled inputs.
    pub kernel: Kernel,
    /// Scaled inputs, row by row.
    pub centres: Vec<f64>,
    /// One for each centre.
    pub weights: Vec<f64>,
    /// Added to the sum.
    pub offset: f64,
    /// The least and the greatest prediction.
    pub clip: (f64, f64),
}

impl Predictor {
    /// The value at queries given row by row.
    pub fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let dimension = self.scaling.scales.len();
        check::rows("queries", queries, dimension)?;
        check::length("centres", self.centres.len(), self.weights.len() * dimension)?;
        let queries = self.scaling.apply(queries);
        let mut sums = Vec::new();
        match self.kernel.at(&self.centres, dimension)? {
            PlacedKernel::Basis(basis) => sums = basis.combine(&self.weights, &queries)?,
            placed => {
                for queries in queries.chunks(64 * dimension) {
                    sums.extend(
                        (placed.cross(queries)?.transpose() * ColRef::from_slice(&self.weights))
                            .iter(),
                    );
                }
            }
        }
        Ok(sums
            .into_iter()
            .map(|sum| (sum + self.offset).max(self.clip.0).min(self.clip.1))
            .collect())
    }
}
