//! A [`Basis`] at many points at once.

use base::{InputError, check};
use faer::Mat;
use rayon::prelude::*;

use crate::Basis;

/// Kernel evaluations that are worth a thread.
const PIECE: usize = 1 << 16;

impl Basis {
    /// The lower triangle of the Gram matrix, with zeros above it.
    pub fn lower_gram(&self) -> Mat<f64> {
        let mut gram = Mat::zeros(self.len(), self.len());
        for index in 0..self.len() {
            self.values(&self.centre(index), &mut gram.col_as_slice_mut(index)[index..]);
        }
        gram
    }

    /// The kernel between each centre (by row) and each of some points (by column).
    pub fn cross(&self, points: &[f64]) -> Mat<f64> {
        let points = points.chunks_exact(self.dimension());
        let mut cross = Mat::zeros(self.len(), points.len());
        for (index, point) in points.enumerate() {
            self.values(point, cross.col_as_slice_mut(index));
        }
        cross
    }

    /// The weighted sum of the kernels at each query. A large batch uses all threads.
    pub fn combine(&self, weights: &[f64], queries: &[f64]) -> Result<Vec<f64>, InputError> {
        check::length("weights", weights.len(), self.len())?;
        let mut sums = vec![0.0; check::rows("queries", queries, self.dimension())?];
        let answer = |(sums, queries): (&mut [f64], &[f64])| {
            let mut values = vec![0.0; self.len()];
            for (sum, query) in sums.iter_mut().zip(queries.chunks_exact(self.dimension())) {
                *sum = self.sum(weights, query, &mut values);
            }
        };
        let piece = PIECE.div_ceil(self.len().max(1));
        if sums.len() <= piece {
            answer((&mut sums, queries));
        } else {
            let queries = queries.par_chunks(piece * self.dimension());
            sums.par_chunks_mut(piece).zip(queries).for_each(answer);
        }
        Ok(sums)
    }
}
