//! Allowances for rounding, in the results that must hold whatever it does.

use base::math;

use crate::{Axis, Model, Real};

/// The least relative error that is allowed for in an input.
const INPUT_ERROR: f64 = 3e-14;

impl<F: Real> Model<F> {
    /// A bound on the relative error of an output as it is given, of a term `L dᵅ`, and of a sum over
    /// the inputs. In `f64` it is a thousand roundings, since an output is often a small difference of
    /// larger numbers.
    #[inline]
    pub(crate) fn relative_error(&self) -> f64 {
        F::epsilon().into() * (4.0 + 0.5 * self.inputs() as f64) + math::POW_ERROR
    }

    /// The `dᵅ` by which rounding may move an input. That of a periodic one is relative to its period.
    #[inline]
    pub(crate) fn input_rounding(&self, input: &[F]) -> f64 {
        let size = self.axes().iter().zip(input).map(|(along, x)| {
            let period = if let Axis::Periodic(period) = along.axis { period } else { F::zero() };
            along.weight.into() * (x.abs().into() + period.into())
        });
        self.raised((4.0 * F::epsilon().into()).max(INPUT_ERROR) * size.sum::<f64>())
    }

    /// The rounding error of a cone that lies within the range of the outputs.
    pub(crate) fn output_rounding(&self) -> f64 {
        let columns = self.inputs()..self.inputs() + self.outputs();
        let size = columns.map(|column| self.tree.size_of(column)).fold(F::zero(), F::max);
        4.0 * self.relative_error() * (size + self.subtracted).into()
    }

    /// A distance to the power `α`.
    #[inline]
    pub(crate) fn raised(&self, distance: f64) -> f64 {
        let exponent = self.tree.geometry.exponent;
        if exponent == F::one() { distance } else { math::pow(distance, exponent.into()) }
    }
}
