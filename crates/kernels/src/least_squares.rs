use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, ColRef, Mat, MatRef, Par};

/// A factorisation failed. With finite data this is not known to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a matrix factorisation did not converge")]
pub struct NoConvergence;

/// The shortest `w` that minimises `‖design · w − outputs‖`. Directions that the design fixes no
/// better than rounding does are left at 0.
pub fn least_squares(design: MatRef<'_, f64>, outputs: &[f64]) -> Result<Vec<f64>, NoConvergence> {
    let svd = design.thin_svd().map_err(|_| NoConvergence)?;
    let singular = svd.S().column_vector();
    let largest = singular.iter().copied().fold(0.0, f64::max);
    let cutoff = largest * f64::EPSILON * design.nrows().max(design.ncols()) as f64;
    let mut parts = svd.U().transpose() * ColRef::from_slice(outputs);
    for (part, &singular) in parts.iter_mut().zip(singular.iter()) {
        *part = if singular > cutoff { *part / singular } else { 0.0 };
    }
    Ok((svd.V() * parts).iter().copied().collect())
}

/// The lower triangle of `AᵀA`.
pub fn lower_products(a: MatRef<'_, f64>) -> Mat<f64> {
    let mut products = Mat::zeros(a.ncols(), a.ncols());
    matmul(
        &mut products,
        TriangularLower,
        Accum::Replace,
        a.transpose(),
        Rectangular,
        a,
        Rectangular,
        1.0,
        Par::Seq,
    );
    products
}
