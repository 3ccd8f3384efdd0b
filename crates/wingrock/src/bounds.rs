//! Bounds on the tracking error (Calliess, Sec. 3.2), in the max norm.
//!
//! With `b` known and no process noise, the error follows `eₙ₊₁ = M eₙ + Δ (0, Fₙ)`, where
//! `M = [[I, ΔI], [−ΔK₁, I − ΔK₂]]` and `F` is the learner's error.

use base::check;
use nalgebra::{DMatrix, DVector};

use crate::{Error, Mrac};

/// Powers of `M` that are summed before it is declared too slow to settle.
const MOST_POWERS: usize = 10_000_000;

/// The matrix `M` of a loop.
#[derive(Clone, Debug)]
pub struct ErrorDynamics {
    matrix: DMatrix<f64>,
    time_step: f64,
}

/// The norm that the max norm induces.
fn norm(matrix: &DMatrix<f64>) -> f64 {
    matrix.row_iter().map(|row| row.iter().map(|x| x.abs()).sum()).fold(0.0, f64::max)
}

impl<const M: usize> Mrac<M> {
    /// How its tracking error moves.
    pub fn error_dynamics(&self) -> Result<ErrorDynamics, Error> {
        self.validate()?;
        let rate = |row: usize, column: usize| match row.checked_sub(M) {
            None => f64::from(column == row + M),
            Some(row) => -[self.position_gain, self.velocity_gain][column / M][(row, column % M)],
        };
        let matrix = DMatrix::from_fn(2 * M, 2 * M, |row, column| {
            f64::from(row == column) + self.time_step * rate(row, column)
        });
        Ok(ErrorDynamics { matrix, time_step: self.time_step })
    }
}

impl ErrorDynamics {
    /// `ρ(M)`, by Gelfand's formula on the power 2⁶⁰. The loop is stable if it is below 1.
    pub fn spectral_radius(&self) -> f64 {
        let (mut power, mut logarithm) = (self.matrix.clone(), 0.0);
        for squarings in 0..60 {
            let size = norm(&power);
            if size == 0.0 {
                return 0.0;
            }
            logarithm += size.ln() / 2f64.powi(squarings);
            power /= size;
            power = &power * &power;
        }
        logarithm.exp()
    }

    /// Whether the error dies away when the learner is perfect.
    pub fn is_stable(&self) -> bool {
        self.spectral_radius() < 1.0 - 1e-12
    }

    /// `‖M⁰‖`, `‖M¹‖` and so on.
    fn power_norms(&self) -> impl Iterator<Item = f64> {
        let (mut power, mut next) =
            (DMatrix::identity(self.matrix.nrows(), self.matrix.nrows()), self.matrix.clone());
        std::iter::repeat_with(move || {
            let size = norm(&power);
            self.matrix.mul_to(&power, &mut next);
            std::mem::swap(&mut power, &mut next);
            size
        })
    }

    /// Thm 3.2: `‖Mⁿ‖ ‖e₀‖ + Δ Σ ‖Mⁿ⁻¹⁻ⁱ‖ ‖Fᵢ‖`, from a bound on the learner's error at each of `n` steps.
    pub fn bound(&self, first_error: f64, prediction_errors: &[f64]) -> f64 {
        let sizes =
            prediction_errors.iter().rev().map(|error| self.time_step * error).chain([first_error]);
        sizes.zip(self.power_norms()).map(|(size, power)| size * power).sum()
    }

    /// Thm 3.2's closed form at step `n`, where the learner's error is always at most `N̄`. It uses the
    /// first `k` with `‖Mᵏ‖ ≤ 1/2`, and is never below [`bound`](Self::bound).
    pub fn uniform_bound(
        &self,
        first_error: f64,
        prediction_error: f64,
        step: usize,
    ) -> Result<f64, Error> {
        check::non_negative("first_error", first_error)
            .and(check::non_negative("prediction_error", prediction_error))?;
        let Prefix { length, sum, greatest, next } = self.prefix(0.5)?;
        let decay = next.powf((step / length) as f64);
        let tail = greatest * length as f64 * next * (1.0 - decay) / (1.0 - next);
        Ok(greatest * decay * first_error + self.time_step * prediction_error * (sum + tail))
    }

    /// `σ = Δ Σ ‖Mⁱ‖`. By Thm 3.4, the tracking error tends to at most `σ` times the limit of the
    /// learner's error, which `ki::theory` gives for LACKI.
    pub fn gain(&self) -> Result<f64, Error> {
        let prefix = self.prefix(1e-9)?;
        Ok(self.time_step * prefix.sum / (1.0 - prefix.next))
    }

    fn prefix(&self, until: f64) -> Result<Prefix, Error> {
        let (mut sum, mut greatest) = (0.0, 0.0_f64);
        for (length, next) in
            self.power_norms().enumerate().take(if self.is_stable() { MOST_POWERS } else { 0 })
        {
            if next <= until {
                return Ok(Prefix { length, sum, greatest, next });
            }
            (sum, greatest) = (sum + next, greatest.max(next));
        }
        Err(Error::Unstable)
    }

    /// A bound that is kept up in constant time, or `None` if the loop is not stable.
    ///
    /// It works in a norm `‖e‖_P` in which each step contracts by `r`, where `P` sums `(M/r)ᵀⁱ (M/r)ⁱ`.
    /// Unlike an eigenbasis, that exists for critically damped gains too. Of several `r` between `ρ(M)`
    /// and 1, it takes that with the least lasting bound.
    pub(crate) fn tracker(&self) -> Option<Tracker> {
        let (radius, size) = (self.spectral_radius(), self.matrix.nrows());
        let tracker = |share: f64| {
            let rate = radius + share * (1.0 - radius);
            let (mut power, mut metric) = (&self.matrix / rate, DMatrix::identity(size, size));
            for _ in 0..60 {
                metric += power.transpose() * &metric * &power;
                power = &power * &power;
            }
            let factor = metric.cholesky().filter(|_| norm(&power) < 1e-12)?;
            let out = factor.inverse().diagonal().max().sqrt();
            let whiten = factor.l().transpose();
            let into = self.time_step
                * whiten
                    .columns(size / 2, size / 2)
                    .column_iter()
                    .map(|column| column.norm())
                    .sum::<f64>();
            Some(Tracker { rate, whiten, into, out, size: f64::INFINITY })
        };
        let lasting = |tracker: &Tracker| tracker.out * tracker.into / (1.0 - tracker.rate);
        let shares =
            [0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7].into_iter().filter(|_| self.is_stable());
        shares.filter_map(tracker).min_by(|a, b| lasting(a).total_cmp(&lasting(b)))
    }
}

/// The norms of the first `length` powers, and that of the next.
struct Prefix {
    length: usize,
    sum: f64,
    greatest: f64,
    next: f64,
}

/// The running bound on the tracking error.
pub(crate) struct Tracker {
    rate: f64,
    /// `‖e‖_P` is the length of this times `e`.
    whiten: DMatrix<f64>,
    /// The most that a unit error of the learner adds to `‖e‖_P`, and that `‖e‖∞` is for each unit of it.
    into: f64,
    out: f64,
    size: f64,
}

impl Tracker {
    /// Gives the bound at a step, and takes it through that step, at which the learner's error is at
    /// most `prediction_error`. Where it has none to go on, it starts from the measured error.
    pub fn step(&mut self, error: &[f64], prediction_error: f64) -> Option<f64> {
        if !self.size.is_finite() && prediction_error.is_finite() {
            self.size = (&self.whiten * DVector::from_column_slice(error)).norm();
        }
        let bound = self.out * self.size;
        self.size = self.rate * self.size + self.into * prediction_error;
        Some(bound).filter(|bound| bound.is_finite())
    }
}
