use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, ColRef, Mat, MatRef, Par};

/// A factorisation failed. With finite data this is not known to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a matrix factorisation did not converge")]
pub struct NoConvergence;

/// A direction whose singular value is under this share of the largest is weak: the design hardly varies along it.
const WEAK: f64 = 1e-3;
/// With no rows to spare for a test, a direction is dropped under this share.
const VERY_WEAK: f64 = 1e-7;
/// A weak direction is kept if the outputs follow it by this many standard errors.
const SIGNIFICANT: f64 = 4.0;

/// A least-squares fit, and how well the data fix it.
#[derive(Clone, Debug)]
pub struct Regression {
    /// One for each column of the design.
    pub weights: Vec<f64>,
    /// The standard error of each weight. They are NaN if no row is to spare.
    pub standard_errors: Vec<f64>,
    /// The rows to spare.
    pub degrees_of_freedom: usize,
}

/// The shortest `w` that minimises `‖design · w − outputs‖`. Directions that the design fixes no
/// better than rounding does are left at 0.
pub fn least_squares(design: MatRef<'_, f64>, outputs: &[f64]) -> Result<Vec<f64>, NoConvergence> {
    Ok(solve(design, outputs, |_, _| true)?.weights)
}

/// As [`least_squares`], for centred columns of like size and centred outputs. It also leaves at 0 each weak
/// direction that the outputs do not clearly follow. Nearly collinear columns would otherwise get huge weights
/// of opposite signs, which cancel only on rows that are as collinear.
pub fn regress(design: MatRef<'_, f64>, outputs: &[f64]) -> Result<Regression, NoConvergence> {
    solve(design, outputs, |strength, t_value| match t_value.is_nan() {
        true => strength >= VERY_WEAK,
        false => strength >= WEAK || t_value.abs() > SIGNIFICANT,
    })
}

/// `keeps` gets each direction's singular value over the largest, and its weight over its standard error.
fn solve(
    design: MatRef<'_, f64>,
    outputs: &[f64],
    keeps: impl Fn(f64, f64) -> bool,
) -> Result<Regression, NoConvergence> {
    let svd = design.thin_svd().map_err(|_| NoConvergence)?;
    let singular: Vec<f64> = svd.S().column_vector().iter().copied().collect();
    let largest = singular.iter().copied().fold(0.0, f64::max);
    let cutoff = largest * f64::EPSILON * design.nrows().max(design.ncols()) as f64;
    let rank = singular.iter().filter(|&&value| value > cutoff).count();
    let mut parts = svd.U().transpose() * ColRef::from_slice(outputs);
    let residuals = ColRef::from_slice(outputs) - svd.U().subcols(0, rank) * parts.subrows(0, rank);
    let degrees_of_freedom = outputs.len().saturating_sub(rank + 1);
    let rounding = f64::EPSILON * ColRef::from_slice(outputs).norm_l2();
    let noise = match degrees_of_freedom {
        0 => f64::NAN,
        spare => (residuals.norm_l2() / (spare as f64).sqrt()).max(rounding),
    };
    let mut inverses = Vec::new();
    for (part, &value) in parts.iter_mut().zip(&singular) {
        let is_kept = value > cutoff && keeps(value / largest, *part / noise);
        *part = if is_kept { *part / value } else { 0.0 };
        inverses.push(if is_kept { 1.0 / value } else { 0.0 });
    }
    let standard_error = |row: faer::RowRef<'_, f64>| {
        noise
            * row
                .iter()
                .zip(&inverses)
                .map(|(v, inverse)| (v * inverse).powi(2))
                .sum::<f64>()
                .sqrt()
    };
    Ok(Regression {
        weights: (svd.V() * parts).iter().copied().collect(),
        standard_errors: svd.V().row_iter().map(standard_error).collect(),
        degrees_of_freedom,
    })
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
