//! Functions that give the same bits on every processor, and that the compiler can vectorise.
//!
//! A platform's `exp` may round differently from another's, and a call to `libm` stops
//! vectorisation. These use only IEEE 754 arithmetic, with no fused multiply-add and no branch.

use core::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// `ln 2` in two parts. The first has enough trailing zeros to multiply any exponent exactly.
const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Sums `coefficients[i] · xⁱ`, as two interleaved chains that run side by side.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + odd * x
}

/// `eˣ` to 2 units in the last place, for `x` up to 709. It is 0 below −708.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // 1/2!, 1/3!, …
    const SERIES: [f64; 12] = {
        let mut series = [0.0; 12];
        let mut factorial = 1.0;
        let mut i = 0;
        while i < 12 {
            factorial *= (i + 2) as f64;
            series[i] = 1.0 / factorial;
            i += 1;
        }
        series
    };
    // Adding 1.5 · 2⁵² rounds to an integer, and leaves that integer in the low bits.
    let shifted = x * LOG2_E + 1.5 * TWO_TO_52;
    let twos = shifted - 1.5 * TWO_TO_52;
    let rest = (x - twos * LN_2_HIGH) - twos * LN_2_LOW;
    let near_one = 1.0 + (rest + rest * rest * polynomial(&SERIES, rest));
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { near_one * scale }
}

/// The hyperbolic tangent, to 1e-15.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    1.0 - 2.0 / (exp(if x > 20.0 { 40.0 } else { 2.0 * x }) + 1.0)
}

/// The natural logarithm of a positive normal number.
#[inline(always)]
fn ln(x: f64) -> f64 {
    // 2/3, 2/5, …: the series of 2 atanh.
    const SERIES: [f64; 10] = {
        let mut series = [0.0; 10];
        let mut i = 0;
        while i < 10 {
            series[i] = 2.0 / (2 * i + 3) as f64;
            i += 1;
        }
        series
    };
    // x = 2^twos · fraction, with the fraction in [√½, √2).
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let twos = f64::from_bits(TWO_TO_52.to_bits() | (bits >> 52)) - (TWO_TO_52 + 1023.0);
    let fraction = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (fraction - 1.0) / (fraction + 1.0);
    let series = s * (2.0 + s * s * polynomial(&SERIES, s * s));
    twos * LN_2_HIGH + (series + twos * LN_2_LOW)
}

/// A bound on the relative error of [`pow`]. Between 1e-4 and 1e4 the error is below 3e-15.
pub const POW_ERROR: f64 = 2e-13;

/// `x` to an `exponent` in (0, 1], for `x ≥ 0`. A subnormal `x` counts as 0.
#[inline(always)]
pub fn pow(x: f64, exponent: f64) -> f64 {
    let power = exp(exponent * ln(x));
    if x < f64::MIN_POSITIVE { 0.0 } else { power }
}

/// The dot product, in a fixed order of summation.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 8;
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<LANES>();
    let (b, b_rest) = b[..length].as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    let half = [sums[0] + sums[4], sums[1] + sums[5], sums[2] + sums[6], sums[3] + sums[7]];
    ((half[0] + half[2]) + (half[1] + half[3])) + rest
}

/// Adds `factor · source` to `target`.
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// The weight of a sample, where an empty list weighs all alike.
#[inline]
pub fn weight(weights: &[f64], sample: usize) -> f64 {
    weights.get(sample).copied().unwrap_or(1.0)
}

/// The mean of some values under their [`weight`]s. That of equal values is exact.
pub fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    let first = values.first().copied().unwrap_or(0.0);
    let (mut sum, mut total) = (0.0, 0.0);
    for (sample, value) in values.iter().enumerate() {
        sum += weight(weights, sample) * (value - first);
        total += weight(weights, sample);
    }
    first + sum / total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_libm() {
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.010_07;
            assert!((exp(x) / libm::exp(x) - 1.0).abs() <= 2.0 * f64::EPSILON, "exp({x})");
        }
        assert_eq!([exp(0.0), exp(-709.0), exp(-1e300), exp(f64::NEG_INFINITY)], [1., 0., 0., 0.]);
    }

    #[test]
    fn pow_keeps_its_error_bounds() {
        for exponent in [0.01, 0.3, 0.7, 0.999] {
            for step in -30_000..15_000 {
                let x = libm::pow(10.0, f64::from(step) * 0.010_03);
                let bound = if (1e-4..1e4).contains(&x) { 3e-15 } else { POW_ERROR };
                let error = (pow(x, exponent) / libm::pow(x, exponent) - 1.0).abs();
                assert!(error <= bound, "{x}^{exponent} is off by {error}");
            }
            assert_eq!([pow(0.0, exponent), pow(1.0, exponent)], [0.0, 1.0]);
        }
    }

    #[test]
    fn dot_covers_every_length() {
        let ones: std::vec::Vec<f64> = (1..=20).map(f64::from).collect();
        for n in 0..=20 {
            assert_eq!(dot(&ones[..n], &ones), (n * (n + 1) * (2 * n + 1) / 6) as f64);
        }
    }
}
