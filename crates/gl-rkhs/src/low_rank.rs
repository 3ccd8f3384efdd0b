//! Pivoted Cholesky factorisation, in blocks.
//!
//! Pivoting over all rows costs a pass over the factor for each pivot. Here each round pivots within a
//! few hundred rows, and extends the new columns to the others by matrix products.

use base::math::add_scaled;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, Par};
use kernels::gather;

use crate::{Error, Kernel};

/// Rows among which a round pivots.
const BLOCK: usize = 256;
/// A pivot is at least this share of the largest residual, which bounds the growth of errors.
const MIN_PIVOT: f64 = 0.02;

/// `K ≈ LLᵀ`, where the rows of `L` at the pivots are lower triangular.
pub(crate) struct Factor {
    pub columns: Mat<f64>,
    pub pivots: Vec<usize>,
}

/// The factor, or `None` if its rank is 0 or is expected to exceed `max_rank`. No entry of the Gram matrix is off
/// by more than `tolerance` times the largest.
pub(crate) fn factorise(
    kernel: &Kernel,
    inputs: &[f64],
    dimension: usize,
    max_rank: usize,
    tolerance: f64,
) -> Result<Option<Factor>, Error> {
    let mut residuals = kernel.diagonal(inputs, dimension)?;
    let at_samples = kernel.at(inputs, dimension)?;
    let height = residuals.iter().copied().fold(0.0, f64::max);
    let mut factor = Factor { columns: Mat::zeros(residuals.len(), 0), pivots: Vec::new() };
    loop {
        let worst = (0..residuals.len())
            .max_by(|&a, &b| residuals[a].total_cmp(&residuals[b]))
            .unwrap_or(0);
        let largest = residuals[worst];
        let rank = factor.pivots.len();
        if largest <= tolerance * height {
            return Ok((rank > 0).then_some(factor));
        }
        // Residuals fall tenfold well before the final rank. If they have not by a third of
        // `max_rank`, give up early.
        let is_slow = max_rank < residuals.len() && 3 * rank >= max_rank && largest > 0.1 * height;
        if is_slow || rank == max_rank {
            return Ok(None);
        }
        let least = (MIN_PIVOT * largest).max(tolerance * height);
        let eligible: Vec<usize> =
            (0..residuals.len()).filter(|&row| residuals[row] > least && row != worst).collect();
        let spread = eligible.iter().step_by(eligible.len().div_ceil(BLOCK - 1).max(1));
        let rows: Vec<usize> = [worst].into_iter().chain(spread.copied()).collect();

        let points = gather(inputs, dimension, &rows);
        let mut schur = kernel.at(&points, dimension)?.cross(&points)?;
        let known = Mat::from_fn(rows.len(), rank, |i, j| factor.columns[(rows[i], j)]);
        matmul(&mut schur, Accum::Add, &known, known.transpose(), -1.0, Par::Seq);
        let (chosen, triangle) = pivot(&schur, least, max_rank - rank);
        if chosen.is_empty() {
            return Err(Error::NotAKernel);
        }

        let mut new = at_samples.cross(&gather(&points, dimension, &chosen))?;
        let known = Mat::from_fn(rank, chosen.len(), |j, i| known[(chosen[i], j)]);
        matmul(&mut new, Accum::Add, &factor.columns, &known, -1.0, Par::Seq);
        solve_lower_triangular_in_place(triangle.as_ref(), new.as_mut().transpose_mut(), Par::Seq);
        for column in 0..chosen.len() {
            residuals
                .iter_mut()
                .zip(new.col_as_slice(column))
                .for_each(|(residual, x)| *residual -= x * x);
        }
        if residuals.iter().any(|&residual| residual.is_nan() || residual < -1e-6 * height) {
            return Err(Error::NotAKernel);
        }
        factor.columns.resize_with(residuals.len(), rank + chosen.len(), |i, j| new[(i, j - rank)]);
        factor.pivots.extend(chosen.iter().map(|&at| rows[at]));
    }
}

/// Greedy Cholesky steps on a small matrix, while the pivots exceed `least`. It returns the pivots and
/// the triangular factor on them.
fn pivot(matrix: &Mat<f64>, least: f64, most: usize) -> (Vec<usize>, Mat<f64>) {
    let mut diagonal: Vec<f64> = matrix.diagonal().column_vector().iter().copied().collect();
    let mut chosen = Vec::new();
    let mut columns = Vec::<Vec<f64>>::new();
    while let Some(at) = (0..diagonal.len()).max_by(|&a, &b| diagonal[a].total_cmp(&diagonal[b])) {
        // The caller has checked the first pivot, so it is accepted even if rounding has lowered
        // it.
        if chosen.len() == most || diagonal[at] <= if chosen.is_empty() { 0.0 } else { least } {
            break;
        }
        let mut column = matrix.col_as_slice(at).to_vec();
        let root = diagonal[at].sqrt();
        columns.iter().for_each(|earlier| add_scaled(&mut column, -earlier[at], earlier));
        column.iter_mut().for_each(|x| *x /= root);
        diagonal.iter_mut().zip(&column).for_each(|(residual, x)| *residual -= x * x);
        chosen.push(at);
        columns.push(column);
    }
    let triangle = Mat::from_fn(chosen.len(), chosen.len(), |i, j| columns[j][chosen[i]]);
    (chosen, triangle)
}
