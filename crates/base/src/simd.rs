//! The choice of vector instructions, made at run time.

use pulp::{Scalar, Simd, WithSimd};

/// Runs `work` with AVX2 or NEON where the processor has it, unless the environment variable
/// `LACKI_SIMD` is `off`. The results have the same bits either way.
#[inline(always)]
pub fn dispatch<W: WithSimd>(work: W) -> W::Output {
    if !turned_off() {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return Simd::vectorize(simd, work);
        }
        #[cfg(target_arch = "aarch64")]
        if let Some(simd) = pulp::aarch64::Neon::try_new() {
            return Simd::vectorize(simd, work);
        }
    }
    Simd::vectorize(Scalar::new(), work)
}

/// [`dispatch`] for plain loops. Only inlined code is compiled for each instruction set, so mark
/// the closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch(work)
}

#[cfg(feature = "std")]
#[inline]
fn turned_off() -> bool {
    static OFF: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var_os("LACKI_SIMD").is_some_and(|v| v == "off"));
    *OFF
}

#[cfg(not(feature = "std"))]
fn turned_off() -> bool {
    false
}
