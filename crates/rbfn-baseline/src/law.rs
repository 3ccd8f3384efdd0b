//! The adaptive law `ẇ = Proj(w, −Γ (eᵀPB) φ)`, as in Chowdhary and Kingravi's GP-MRAC program.

use base::check;
use base::math::{add_scaled, dot};
use nalgebra::{DMatrix, DVector};

use crate::{Error, Network};

/// The settings of an [`AdaptiveLaw`]. All are positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LawSettings {
    /// `Γ`, by default 10.
    pub learning_rate: f64,
    /// The norm of an output's weights at which the projection begins, by default 7.
    pub weight_bound: f64,
    /// The projection is complete where the squared norm exceeds the squared bound by this
    /// fraction. By default 0.001.
    pub projection_tolerance: f64,
}

impl Default for LawSettings {
    fn default() -> Self {
        Self { learning_rate: 10.0, weight_bound: 7.0, projection_tolerance: 0.001 }
    }
}

/// Moves a network's weights so that a Lyapunov function of the tracking error falls.
#[derive(Clone, Debug)]
pub struct AdaptiveLaw {
    settings: LawSettings,
    /// `PB`, by column.
    error_weights: DMatrix<f64>,
    time_step: f64,
}

impl LawSettings {
    /// The law for the error dynamics `A = [[0, I], [−K₁, −K₂]]` and `B = [0; I]`, with `P` from
    /// `AᵀP + PA = −I`. The gains are square, of side `degrees`, and given row by row.
    pub fn build(
        self,
        degrees: usize,
        position_gain: &[f64],
        velocity_gain: &[f64],
        time_step: f64,
    ) -> Result<AdaptiveLaw, Error> {
        check::positive("learning_rate", self.learning_rate)?;
        check::positive("weight_bound", self.weight_bound)?;
        check::positive("projection_tolerance", self.projection_tolerance)?;
        check::positive("time_step", time_step)?;
        check::count("degrees", degrees, 1, 16)?;
        check::row("position_gain", position_gain, degrees * degrees)?;
        check::row("velocity_gain", velocity_gain, degrees * degrees)?;
        let size = 2 * degrees;
        let transposed =
            DMatrix::from_fn(size, size, |column, row| match row.checked_sub(degrees) {
                None => f64::from(column == row + degrees),
                Some(row) => -[position_gain, velocity_gain][column / degrees]
                    [row * degrees + column % degrees],
            });
        let identity = DMatrix::identity(size, size);
        let system = identity.kronecker(&transposed) + transposed.kronecker(&identity);
        let solution = system.lu().solve(&-DVector::from_column_slice(identity.as_slice()));
        let lyapunov =
            DMatrix::from_column_slice(size, size, solution.ok_or(Error::Unstable)?.as_slice());
        lyapunov.clone().cholesky().ok_or(Error::Unstable)?;
        let error_weights = lyapunov.columns(degrees, degrees).into_owned();
        Ok(AdaptiveLaw { settings: self, error_weights, time_step })
    }
}

impl AdaptiveLaw {
    /// One Euler step of the weights, at an input and a tracking error (positions, then velocities).
    pub fn step(&self, network: &mut Network, input: &[f64], error: &[f64]) -> Result<(), Error> {
        check::row("error", error, self.error_weights.nrows())?;
        check::length("network outputs", network.weights.len(), self.error_weights.ncols())?;
        network.load_features(input)?;
        let LawSettings { learning_rate, weight_bound, projection_tolerance } = self.settings;
        let columns = self.error_weights.as_slice().chunks_exact(error.len());
        for (weights, error_weights) in network.weights.iter_mut().zip(columns) {
            let rate = -learning_rate * dot(error, error_weights);
            let size = dot(weights, weights);
            let outward = rate * dot(weights, &network.features);
            let limit = weight_bound * weight_bound;
            if size >= limit && outward > 0.0 {
                let excess = (size - limit) / (projection_tolerance * limit);
                let shrink = 1.0 - self.time_step * excess * outward / size;
                weights.iter_mut().for_each(|weight| *weight *= shrink);
            }
            add_scaled(weights, self.time_step * rate, &network.features);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lyapunov_solution_matches_its_closed_form() {
        let law = LawSettings::default()
            .build(2, &[2.0, 0.0, 0.0, 1.2], &[5.0, 0.0, 0.0, 1.2], 0.01)
            .unwrap();
        let closed = |kp: f64, kd: f64| (0.5 / kp, (1.0 + 1.0 / kp) / (2.0 * kd));
        let first = closed(2.0, 5.0);
        let second = closed(1.2, 1.2);
        let expected = [first.0, 0.0, first.1, 0.0, 0.0, second.0, 0.0, second.1];
        assert!((law.error_weights - DMatrix::from_column_slice(4, 2, &expected)).amax() < 1e-14);
    }

    #[test]
    fn unstable_gains_are_refused() {
        for (kp, kd) in [(0.0, 1.0), (1.0, -1.0)] {
            assert_eq!(
                LawSettings::default().build(1, &[kp], &[kd], 0.01).unwrap_err(),
                Error::Unstable
            );
        }
    }

    #[test]
    fn the_projection_holds_the_weights_near_their_bound() {
        let law = LawSettings::default().build(1, &[1.0], &[1.0], 1e-4).unwrap();
        let mut network = Network::on_grid(&[(-1.0, 1.0); 2], 3, 0.5, 1).unwrap();
        (0..50_000).for_each(|_| law.step(&mut network, &[0.1, 0.2], &[1.0, 1.0]).unwrap());
        let weights = network.weights()[0].clone();
        assert!((dot(&weights, &weights) / 49.0 - 1.001).abs() < 1e-6);

        let refusal = law.step(&mut network, &[0.1, f64::NAN], &[1.0, 1.0]).unwrap_err();
        assert!(refusal.to_string().contains("column 1 is NaN"));
        assert_eq!(network.weights()[0], weights);
    }
}
