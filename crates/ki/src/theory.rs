//! The paper's bounds on the error, with constants derived from its proofs.
//!
//! They assume a learnt constant, a true and constant noise bound `e`, a threshold `λ = 2e + q` with
//! `q ≥ 0`, no prior bounds and no monotone inputs.

use base::check;
use num_traits::Float;

use crate::Error;

/// The settings that the bounds depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assumptions {
    /// `e`.
    pub noise_bound: f64,
    /// `λ`, at least `2e`.
    pub threshold: f64,
    /// `α`.
    pub exponent: f64,
}

impl Assumptions {
    /// `q`.
    fn spare(&self) -> Result<f64, Error> {
        check::non_negative("noise_bound", self.noise_bound)?;
        check_exponent(self.exponent)?;
        let spare = self.threshold - 2.0 * self.noise_bound;
        check::setting(
            "threshold",
            self.threshold,
            spare >= 0.0,
            "at least twice the noise bound",
        )?;
        Ok(spare)
    }

    /// Cor. 2.10: the error at this distance from the nearest sample, `(L + L*) rᵅ + λ/2 + e`.
    pub fn error_bound(
        &self,
        lipschitz: f64,
        true_lipschitz: f64,
        distance: f64,
    ) -> Result<f64, Error> {
        self.spare()?;
        check::non_negative("lipschitz", lipschitz)
            .and(check::non_negative("true_lipschitz", true_lipschitz))?;
        check::non_negative("distance", distance)?;
        Ok((lipschitz + true_lipschitz) * Float::powf(distance, self.exponent)
            + 0.5 * self.threshold
            + self.noise_bound)
    }

    /// Thm 2.14: the limit of the worst error, `2e + 3q/2`, for any continuous target on a compact
    /// domain that the samples fill. It needs `q > 0`.
    pub fn continuous_limit(&self) -> Result<f64, Error> {
        let spare = self.spare()?;
        check::setting("threshold", self.threshold, spare > 0.0, "above twice the noise bound")?;
        Ok(2.0 * self.noise_bound + 1.5 * spare)
    }

    /// Thm 2.17: the limit of the one-step error along a bounded trajectory, `q/2 + 2e + 2E`, for a
    /// target within `E` of a Hölder function. It needs `q ≥ 2E`, which keeps the constant bounded.
    pub fn online_limit(&self, roughness: f64) -> Result<f64, Error> {
        let spare = self.spare()?;
        check::setting(
            "roughness",
            roughness,
            (0.0..=0.5 * spare).contains(&roughness),
            "from 0 to half of λ − 2e",
        )?;
        Ok(0.5 * spare + 2.0 * self.noise_bound + 2.0 * roughness)
    }
}

pub(crate) fn check_exponent(exponent: f64) -> Result<(), Error> {
    Ok(check::setting(
        "exponent",
        exponent,
        exponent > 0.0 && exponent <= 1.0,
        "above 0 and at most 1",
    )?)
}

/// Thm 2.15: how many exact, uniform samples of the unit cube give a worst error of at most `error`
/// with a probability of `1 − risk`, under the max norm and `λ = 0`. It soon exceeds any integer type,
/// and may be infinite.
pub fn sample_count(
    true_lipschitz: f64,
    exponent: f64,
    inputs: usize,
    error: f64,
    risk: f64,
) -> Result<f64, Error> {
    check::non_negative("true_lipschitz", true_lipschitz).and(check::positive("error", error))?;
    check::fraction("risk", risk)?;
    check::count("inputs", inputs, 1, usize::MAX)?;
    check_exponent(exponent)?;
    if error >= 2.0 * true_lipschitz {
        return Ok(1.0);
    }
    // The cube is halved this many times, and each cell must get a sample.
    let halvings =
        Float::ceil(Float::log2(2.0 * true_lipschitz / error) / exponent) * inputs as f64;
    let miss = Float::ln(risk) - halvings * core::f64::consts::LN_2;
    Ok(Float::ceil(miss / Float::ln_1p(-Float::exp2(-halvings))))
}
