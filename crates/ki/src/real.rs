use core::fmt::Debug;

use num_traits::Float;

use crate::simd::Vectors;

/// `f64` or `f32`.
pub trait Real: Float + Into<f64> + Debug + Default + Send + Sync + Vectors + 'static {
    /// The largest magnitude of an output, a weighted input or the constant. Within it, no step of
    /// the rule overflows.
    const LIMIT: f64;

    /// The nearest number of this type.
    fn nearest(value: f64) -> Self;

    /// The greatest number of this type that is not above `value`.
    fn at_most(value: f64) -> Self;

    /// The least number of this type that is not below `value`.
    #[inline(always)]
    fn at_least(value: f64) -> Self {
        -Self::at_most(-value)
    }
}

impl Real for f64 {
    const LIMIT: f64 = base::check::LIMIT;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn at_most(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    const LIMIT: f64 = 1e16;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn at_most(value: f64) -> Self {
        let nearest = value as f32;
        if f64::from(nearest) > value { nearest.next_down() } else { nearest }
    }
}

/// The lesser number. Unlike `Float::min`, this is a single vector instruction.
#[inline(always)]
pub(crate) fn least<F: Real>(a: F, b: F) -> F {
    if a < b { a } else { b }
}

/// The greater number.
#[inline(always)]
pub(crate) fn greatest<F: Real>(a: F, b: F) -> F {
    if a > b { a } else { b }
}

/// A bound on the rounding error of a few operations on numbers no larger than `size`.
#[inline(always)]
pub(crate) fn rounding_margin<F: Real>(size: F) -> F {
    F::nearest(16.0) * F::epsilon() * size + F::min_positive_value()
}

/// Nudges a tiny `limit` up, so that `x − limit` is negative for every `x < limit` even on a
/// processor that flushes subnormal numbers to zero. Other limits are unchanged.
#[inline(always)]
pub(crate) fn flush_safe<F: Real>(limit: F) -> F {
    limit + least(limit.abs(), F::min_positive_value())
}
