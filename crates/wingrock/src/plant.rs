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

/// The roll of a delta wing (Eq. 28 and 29). The state is in degrees and degrees a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WingRock {
    /// `W`: the drift's weights on 1, `x₁`, `x₂`, `|x₁|x₂`, `|x₂|x₂` and `x₁³`.
    pub weights: [f64; 6],
    /// `b`.
    pub input_gain: f64,
}

impl Default for WingRock {
    fn default() -> Self {
        Self { weights: [0.8, 0.2314, 0.6918, -0.6245, 0.0095, 0.0214], input_gain: 3.0 }
    }
}

impl Plant<1> for WingRock {
    fn drift(&self, _time: f64, state: &State<1>) -> Vector<1> {
        let (angle, rate) = (state[0], state[1]);
        let terms =
            [1.0, angle, rate, angle.abs() * rate, rate.abs() * rate, angle * angle * angle];
        Vector::<1>::new(base::math::dot(&self.weights, &terms))
    }

    fn input_gain(&self, _state: &State<1>) -> Matrix<1> {
        Matrix::<1>::new(self.input_gain)
    }

    fn is_steady(&self) -> bool {
        true
    }
}
