//! Plants of a fixed size.

use control::{Failure, Knowledge, SecondOrderPlant, Terms};
use nalgebra::SMatrix;

/// One number for each of `M` degrees of freedom.
pub type Vector<const M: usize> = SMatrix<f64, M, 1>;
/// A gain between `M` degrees of freedom.
pub type Matrix<const M: usize> = SMatrix<f64, M, M>;
/// The positions `x₁` in the first column, and the velocities `x₂` in the second.
pub type State<const M: usize> = SMatrix<f64, M, 2>;

/// A control-affine plant, `ẋ₁ = x₂` and `ẋ₂ = a(x) + b(x) u` (Eq. 22 and 23), and what its
/// controller believes about it.
pub trait Plant<const M: usize> {
    /// `a`, at a time in seconds.
    fn drift(&self, time: f64, state: &State<M>) -> Vector<M>;

    /// `b`.
    fn input_gain(&self, state: &State<M>) -> Matrix<M>;

    /// `â`. By default the controller knows nothing of the drift.
    fn believed_drift(&self, _state: &State<M>) -> Vector<M> {
        Vector::zeros()
    }

    /// `b̂`, or `None` if `b` is known, as it is by default.
    fn believed_input_gain(&self, _state: &State<M>) -> Option<Matrix<M>> {
        None
    }

    /// Whether the drift is the same at all times. Unless a plant says so, old samples prove nothing,
    /// and the loop reports no bound.
    fn is_steady(&self) -> bool {
        false
    }
}

/// A [`Plant`] as the simulator takes it.
pub(super) struct OnSlices<'a, P, const M: usize>(pub &'a P);

impl<P: Plant<M>, const M: usize> SecondOrderPlant for OnSlices<'_, P, M> {
    #[inline(always)]
    fn degrees(&self) -> usize {
        M
    }

    #[inline(always)]
    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        let state = from_slice(state);
        terms.drift.copy_from_slice(self.0.drift(time, &state).as_slice());
        terms.input_gain.copy_from_slice(self.0.input_gain(&state).transpose().as_slice());
        terms.believed_drift.copy_from_slice(self.0.believed_drift(&state).as_slice());
        let believed_gain = self.0.believed_input_gain(&state);
        if let Some(gain) = believed_gain {
            terms.believed_input_gain.copy_from_slice(gain.transpose().as_slice());
        }
        Ok(Knowledge { has_believed_gain: believed_gain.is_some(), is_steady: self.0.is_steady() })
    }
}

/// A vector or a state from its entries, column by column.
#[inline(always)]
pub(super) fn from_slice<const M: usize, const N: usize>(values: &[f64]) -> SMatrix<f64, M, N> {
    let mut matrix = SMatrix::<f64, M, N>::zeros();
    matrix.as_mut_slice().copy_from_slice(values);
    matrix
}
