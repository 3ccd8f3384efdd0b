//! Random streams that come from names, and are the same on every processor and in every release.

use alloc::string::ToString;
use core::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

/// SHA-256 of the parts, each preceded by its length in bytes as a little-endian `u64`.
pub fn digest<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> [u8; 32] {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part.as_ref());
    }
    hash.finalize().into()
}

/// A number that stands for a text, such as the name of a group: the first eight bytes of its SHA-256. Model
/// files hold such numbers.
pub fn label(text: &[u8]) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A ChaCha8 stream. Its draws are defined here, so that no new version of `rand` can change them.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// The stream whose key is the [`digest`] of `names`.
    pub fn named<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Self(ChaCha8Rng::from_seed(digest(names)))
    }

    /// The stream of some names in one trial of a seeded experiment.
    pub fn of_trial(seed: u64, trial: usize, names: &[&str]) -> Self {
        Self::named([&*seed.to_string(), &*trial.to_string()].iter().chain(names))
    }

    /// Uniform on [0, 1): the top 53 bits of the next 64.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform on [`low`, `high`).
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// Standard normal, by Box and Muller's transform of two uniform draws.
    pub fn normal(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(1.0 - self.unit())) * libm::cos(TAU * self.unit())
    }

    /// Uniform on the whole numbers below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }

    /// Fisher and Yates's shuffle, from the last item down.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values come from a separate implementation of SHA-256 and the ChaCha8 block function.
    #[test]
    fn draws_are_pinned() {
        let mut stream = Stream::named(["1", "0", "inputs"]);
        assert_eq!([stream.unit(), stream.unit()], [0.3859417718339786, 0.5312704392260786]);
        assert!((stream.normal() - -0.6723524426519183).abs() < 1e-15);
        assert_eq!(stream.below(1000), 268);
    }

    #[test]
    fn names_do_not_run_together() {
        assert_ne!(digest(["1", "23"]), digest(["12", "3"]));
    }
}
