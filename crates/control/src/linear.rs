//! Linear algebra on slices that allocates nothing. Square matrices are given row by row.

use nalgebra::{DMatrix, SMatrix};

/// The max norm.
#[inline]
pub(crate) fn max_norm(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).fold(0.0, |max, size| if max >= size { max } else { size })
}

/// One entry of the product of a square matrix and a vector, summed from left to right.
#[inline]
pub(crate) fn row_times(matrix: &[f64], row: usize, vector: &[f64]) -> f64 {
    matrix[row * vector.len()..][..vector.len()].iter().zip(vector).map(|(a, x)| a * x).sum()
}

/// Working space to invert matrices of one size. nalgebra's own inverse, which has the same bits,
/// allocates for dynamic sizes from 4.
pub(crate) struct Inverter {
    factors: DMatrix<f64>,
    inverse: DMatrix<f64>,
}

impl Inverter {
    pub fn new(size: usize) -> Self {
        Self { factors: DMatrix::zeros(size, size), inverse: DMatrix::zeros(size, size) }
    }

    /// Inverts a matrix in place, or returns `None` if it is singular.
    #[inline]
    pub fn invert(&mut self, matrix: &mut [f64]) -> Option<()> {
        match matrix.len() {
            1 => invert_small::<1>(matrix),
            4 => invert_small::<2>(matrix),
            9 => invert_small::<3>(matrix),
            16 => invert_small::<4>(matrix),
            _ => self.invert_large(matrix),
        }
    }

    /// LU factorisation with partial pivoting.
    fn invert_large(&mut self, matrix: &mut [f64]) -> Option<()> {
        let Self { factors, inverse } = self;
        let size = factors.nrows();
        factors.copy_from_slice(matrix);
        factors.transpose_mut();
        inverse.fill_with_identity();
        for i in 0..size {
            let pivot = i + factors.view_range(i.., i).icamax();
            factors.swap_rows(i, pivot);
            inverse.swap_rows(i, pivot);
            let scale = 1.0 / factors[(i, i)];
            for row in i + 1..size {
                factors[(row, i)] *= scale;
                for column in i + 1..size {
                    factors[(row, column)] -= factors[(i, column)] * factors[(row, i)];
                }
            }
        }
        let is_solved = factors.solve_lower_triangular_with_diag_mut(inverse, 1.0)
            && factors.solve_upper_triangular_mut(inverse);
        inverse.transpose_mut();
        is_solved.then(|| matrix.copy_from_slice(inverse.as_slice()))
    }
}

#[inline(always)]
fn invert_small<const N: usize>(matrix: &mut [f64]) -> Option<()> {
    let inverse =
        SMatrix::<f64, N, N>::from_fn(|row, column| matrix[row * N + column]).try_inverse()?;
    matrix.copy_from_slice(inverse.transpose().as_slice());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverses_are_those_of_nalgebra() {
        let mut random = crate::Stream::named(["inverses"]);
        for size in 1..10 {
            let mut matrix = Vec::from_iter((0..size * size).map(|_| random.normal()));
            let expected = DMatrix::from_row_slice(size, size, &matrix).try_inverse().unwrap();
            Inverter::new(size).invert(&mut matrix).unwrap();
            assert_eq!(matrix, expected.transpose().as_slice());
            matrix.iter_mut().step_by(size).for_each(|first_column| *first_column = 0.0);
            assert_eq!(Inverter::new(size).invert(&mut matrix), None);
        }
    }
}
