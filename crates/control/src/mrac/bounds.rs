//! Bounds on the tracking error (Calliess, Sec. 3.2), in the max norm.
//!
//! With `b` known and no process noise, the error follows `eₙ₊₁ = M eₙ + Δ (0, Fₙ)`, where
//! `M = [[I, ΔI], [−ΔK₁, I − ΔK₂]]` and `F` is the learner's error.

use base::check;
use nalgebra::{DMatrix, DVector, DVectorView};

use crate::{Error, Gains};

/// Powers of `M` that are summed before it is declared too slow to settle.
const MAX_POWERS: usize = 10_000_000;
/// A spectral radius below this is below 1 by more than rounding.
const STABLE_RADIUS: f64 = 1.0 - 1e-12;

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

impl ErrorDynamics {
    /// How the tracking error moves under these gains.
    pub fn new(gains: &Gains, time_step: f64) -> Result<Self, Error> {
        let degrees = gains.degrees()?;
        check::positive("time_step", time_step)?;
        let rate = |row: usize, column: usize| match row.checked_sub(degrees) {
            None => f64::from(column == row + degrees),
            Some(row) => -[&gains.position, &gains.velocity][column / degrees]
                [row * degrees + column % degrees],
        };
        let matrix = DMatrix::from_fn(2 * degrees, 2 * degrees, |row, column| {
            f64::from(row == column) + time_step * rate(row, column)
        });
        Ok(Self { matrix, time_step })
    }

    /// `ρ(M)`, by Gelfand's formula on the power 2⁶⁰. The loop is stable if it is below 1.
    pub fn spectral_radius(&self) -> f64 {
        let mut power = self.matrix.clone();
        let mut logarithm = 0.0;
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
        self.spectral_radius() < STABLE_RADIUS
    }

    /// `‖M⁰‖`, `‖M¹‖` and so on.
    fn power_norms(&self) -> impl Iterator<Item = f64> {
        let mut power = DMatrix::identity(self.matrix.nrows(), self.matrix.nrows());
        let mut next = self.matrix.clone();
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

    /// The powers before the first whose norm is at most `until`.
    fn prefix(&self, until: f64) -> Result<Prefix, Error> {
        let mut sum = 0.0;
        let mut greatest = 0.0_f64;
        for (length, next) in
            self.power_norms().enumerate().take(if self.is_stable() { MAX_POWERS } else { 0 })
        {
            if next <= until {
                return Ok(Prefix { length, sum, greatest, next });
            }
            (sum, greatest) = (sum + next, greatest.max(next));
        }
        Err(Error::Unstable)
    }

    /// A bound that is updated in constant time, or `None` if the loop is not stable.
    ///
    /// It works in a norm `‖e‖_P` in which each step contracts by `r`, where `P` sums `(M/r)ᵀⁱ (M/r)ⁱ`.
    /// Unlike an eigenbasis, that exists for critically damped gains too. Of several `r` between `ρ(M)`
    /// and 1, it takes the one whose bound has the least limit.
    pub(crate) fn running_bound(&self) -> Option<RunningBound> {
        let radius = Some(self.spectral_radius()).filter(|&radius| radius < STABLE_RADIUS)?;
        let size = self.matrix.nrows();
        let candidate = |share: f64| {
            let rate = radius + share * (1.0 - radius);
            let mut power = &self.matrix / rate;
            let mut metric = DMatrix::identity(size, size);
            for _ in 0..60 {
                metric += power.transpose() * &metric * &power;
                power = &power * &power;
                if power.iter().all(|&entry| entry == 0.0) {
                    break;
                }
            }
            let factor = metric.cholesky().filter(|_| norm(&power) < 1e-12)?;
            let output_gain = factor.inverse().diagonal().max().sqrt();
            let whiten = factor.l().transpose();
            let input_gain = self.time_step
                * whiten
                    .columns(size / 2, size / 2)
                    .column_iter()
                    .map(|column| column.norm())
                    .sum::<f64>();
            let whitened = DVector::zeros(size);
            Some(RunningBound {
                rate,
                whiten,
                whitened,
                input_gain,
                output_gain,
                size: f64::INFINITY,
            })
        };
        let limit =
            |bound: &RunningBound| bound.output_gain * bound.input_gain / (1.0 - bound.rate);
        let shares = [0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7].into_iter();
        shares.filter_map(candidate).min_by(|a, b| limit(a).total_cmp(&limit(b)))
    }
}

/// The norms of the first `length` powers, and that of the next.
struct Prefix {
    length: usize,
    sum: f64,
    greatest: f64,
    next: f64,
}

/// A bound on the tracking error that is updated at each step.
pub(crate) struct RunningBound {
    /// `r`: the factor by which a step contracts `‖e‖_P`.
    rate: f64,
    /// `‖e‖_P` is the length of this times `e`.
    whiten: DMatrix<f64>,
    /// Working space for that product.
    whitened: DVector<f64>,
    /// The most that a unit error of the prediction adds to `‖e‖_P`.
    input_gain: f64,
    /// The greatest `‖e‖∞ / ‖e‖_P`.
    output_gain: f64,
    /// The current bound on `‖e‖_P`, or infinity if there is none.
    size: f64,
}

impl RunningBound {
    pub fn reset(&mut self) {
        self.size = f64::INFINITY;
    }

    /// Returns the bound at this step, and advances it to the next, given a bound on the error of this
    /// step's prediction. If there was no bound, it restarts from the measured error.
    #[inline]
    pub fn step(&mut self, error: &[f64], prediction_error: f64) -> Option<f64> {
        if !self.size.is_finite() && prediction_error.is_finite() {
            self.whiten.mul_to(&DVectorView::from_slice(error, error.len()), &mut self.whitened);
            self.size = self.whitened.norm();
        }
        let bound = self.output_gain * self.size;
        self.size = self.rate * self.size + self.input_gain * prediction_error;
        Some(bound).filter(|bound| bound.is_finite())
    }
}
