//! Paths from an eigendecomposition, of the Gram matrix or of a low-rank factor's small one.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors, tridiag};
use faer::linalg::householder as reflect;
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Col, ColRef, Conj, Mat, MatMut, Par};
use kernels::NoConvergence;

use crate::Error;
use crate::low_rank::Factor;
use crate::path::{Ball, Path, Ridge};

/// A symmetric matrix as `QV diag(l) (QV)ᵀ`. The product `QV` is never formed: a path needs it only on
/// a few vectors.
struct Eigen {
    /// `Q`, as the reflections that make the matrix tridiagonal.
    reflections: (Mat<f64>, Mat<f64>),
    vectors: Mat<f64>,
    values: Col<f64>,
}

impl Eigen {
    /// Of the matrix with this lower triangle.
    fn new(mut matrix: Mat<f64>) -> Result<Self, Error> {
        let size = matrix.nrows();
        let mut factors = Mat::zeros(recommended_block_size::<f64>(size, size), size - 1);
        let scratch = evd::self_adjoint_evd_scratch::<f64>(
            size,
            ComputeEigenvectors::Yes,
            Par::Seq,
            Default::default(),
        );
        let mut scratch = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut scratch);
        tridiag::tridiag_in_place(
            matrix.as_mut(),
            factors.as_mut(),
            Par::Seq,
            stack,
            Default::default(),
        );
        let below = Col::from_fn(size, |i| if i + 1 < size { matrix[(i + 1, i)] } else { 0.0 });
        let mut values = Col::zeros(size);
        let mut vectors = Mat::zeros(size, size);
        let diagonal = matrix.diagonal();
        let eigenvalues = values.as_diagonal_mut();
        let into = Some(vectors.as_mut());
        evd::tridiagonal_self_adjoint_evd(
            diagonal,
            below.as_diagonal(),
            eigenvalues,
            into,
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(|_| NoConvergence)?;
        Ok(Self { reflections: (matrix, factors), vectors, values })
    }

    /// Multiplies by `Q`, or by its transpose.
    fn reflect(&self, columns: MatMut<'_, f64>, transposed: bool) {
        let (basis, factors) = &self.reflections;
        let rest = self.values.nrows() - 1;
        let scratch = reflect::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>;
        let mut scratch = MemBuffer::new(scratch(rest, factors.nrows(), columns.ncols()));
        let apply = match transposed {
            true => {
                reflect::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj
            }
            false => reflect::apply_block_householder_sequence_on_the_left_in_place_with_conj,
        };
        let basis = basis.submatrix(1, 0, rest, rest);
        let columns = columns.subrows_mut(1, rest);
        apply(basis, factors.as_ref(), Conj::No, columns, Par::Seq, MemStack::new(&mut scratch));
    }

    fn coordinates(&self, mut vector: Col<f64>) -> Col<f64> {
        self.reflect(vector.as_mat_mut(), true);
        self.vectors.transpose() * vector
    }

    /// For each ball, the vector with the coordinates `part(i, ridge)`.
    fn combine(&self, balls: &[Ball], part: impl Fn(usize, f64) -> f64) -> Mat<f64> {
        let mut combined = &self.vectors
            * Mat::from_fn(self.values.nrows(), balls.len(), |i, j| part(i, balls[j].ridge));
        self.reflect(combined.as_mut(), false);
        combined
    }

    /// Which eigenvalues are more than the rounding error of a matrix of this many samples.
    fn significant(&self, samples: usize) -> Result<Vec<bool>, Error> {
        let largest = self.values.iter().copied().fold(0.0, f64::max);
        if self.values.iter().any(|&value| value < -1e-6 * largest) {
            return Err(Error::NotAKernel);
        }
        Ok(self
            .values
            .iter()
            .map(|&value| value > samples as f64 * f64::EPSILON * largest)
            .collect())
    }
}

/// Each significant eigenvalue `lᵢ`, with `√lᵢ |zᵢ|` for the output's coordinate `zᵢ`.
struct Spectrum(Vec<(f64, f64)>);

impl Ridge for Spectrum {
    fn squared_norm(&self, ridge: f64) -> (f64, f64) {
        self.0.iter().fold((0.0, 0.0), |(squared, slope), (value, size)| {
            let inverse = 1.0 / (value + ridge);
            let part = (size * inverse).powi(2);
            (squared + part, slope + part * inverse)
        })
    }

    fn lower_bound(&self, radius: f64) -> f64 {
        self.0.iter().map(|(value, size)| size / radius - value).fold(0.0, f64::max)
    }

    fn degrees_of_freedom(&self, ridge: f64) -> f64 {
        self.0.iter().map(|(value, _)| value / (value + ridge)).sum()
    }
}

/// Multiplies each row by the root of its sample's weight, if there are weights.
fn weigh_rows(mut matrix: MatMut<'_, f64>, roots: &[f64]) {
    for column in matrix.as_mut().col_iter_mut() {
        column.iter_mut().zip(roots).for_each(|(entry, root)| *entry *= root);
    }
}

/// With weights `W`, the problem is that of `W^½ K W^½` and the outputs `W^½ y`.
pub(crate) fn dense_path(
    mut gram: Mat<f64>,
    outputs: &[f64],
    roots: &[f64],
    radii: &[f64],
) -> Result<Path, Error> {
    weigh_rows(gram.as_mut(), roots);
    weigh_rows(gram.as_mut().transpose_mut(), roots);
    let eigen = Eigen::new(gram)?;
    let kept = eigen.significant(outputs.len())?;
    let l = &eigen.values;
    let z = eigen.coordinates(ColRef::from_slice(outputs).to_owned());
    let terms = (0..kept.len()).filter(|&i| kept[i]).map(|i| (l[i], l[i].sqrt() * z[i].abs()));
    let balls = Spectrum(terms.collect()).balls(radii);
    let weight = |i: usize, ridge: f64| if kept[i] { z[i] / (l[i] + ridge) } else { 0.0 };
    let mut weights = eigen.combine(&balls, weight);
    weigh_rows(weights.as_mut(), roots);
    let fitted = eigen.combine(&balls, |i, ridge| l[i] * weight(i, ridge));
    Ok(Path { centres: (0..outputs.len()).collect(), weights, fitted, balls })
}

/// With `K ≈ LLᵀ`, a fit is `Lβ` at the samples and has the norm `‖β‖`. It is a sum of the kernels at
/// the pivots alone.
pub(crate) fn low_rank_path(
    Factor { mut columns, pivots }: Factor,
    outputs: &[f64],
    roots: &[f64],
    radii: &[f64],
) -> Result<Path, Error> {
    let at_pivots = Mat::from_fn(pivots.len(), pivots.len(), |i, j| columns[(pivots[j], i)]);
    weigh_rows(columns.as_mut(), roots);
    let eigen = Eigen::new(kernels::lower_products(columns.as_ref()))?;
    let kept = eigen.significant(outputs.len())?;
    let l = &eigen.values;
    let z = eigen.coordinates(columns.transpose() * ColRef::from_slice(outputs));
    let balls =
        Spectrum((0..kept.len()).filter(|&i| kept[i]).map(|i| (l[i], z[i].abs())).collect())
            .balls(radii);
    let mut weights =
        eigen.combine(&balls, |i, ridge| if kept[i] { z[i] / (l[i] + ridge) } else { 0.0 });
    let fitted = &columns * &weights;
    solve_upper_triangular_in_place(at_pivots.as_ref(), weights.as_mut(), Par::Seq);
    Ok(Path { centres: pivots, weights, fitted, balls })
}
