//! Observers of several gains, weighted by their recent errors.

use crate::observer::{MAX_EXTRAPOLATED, rate_gain};

/// The share of an error that moves each observer's level. The first half follow the samples, and the second
/// what the memory leaves of them. The last is the memory alone.
const GAINS: [f64; COUNT] = [
    1.0, 0.8, 0.55, 0.35, 0.2, 0.14, 0.1, 0.06, //
    1.0, 0.5, 0.2, 0.08, 0.4, 0.1, 0.003, 0.0,
];
const COUNT: usize = 16;
const SLOW: usize = 3;
const FIRST_WITH_MEMORY: usize = 8;
/// The observers from this one on have no rate.
const FIRST_WITHOUT_RATE: usize = 12;
/// The share of its loss that an observer forgets in a step, and at most in one sample.
const FORGETTING: (f64, f64) = (0.01, 0.1);
/// A weight is the least loss over the observer's own, squared this many times.
const SHARPNESS: usize = 5;

type Each = [f64; COUNT];

#[derive(Clone, Debug, Default)]
pub(super) struct Bank {
    levels: Each,
    rates: Each,
    /// Running means of the squared errors.
    losses: Each,
    least_loss: f64,
    /// They add up to 1, once there has been a sample.
    weights: Each,
    samples: f64,
}

#[inline(always)]
fn with_memory(at: usize, remembered: f64) -> f64 {
    if at >= FIRST_WITH_MEMORY { remembered } else { 0.0 }
}

impl Bank {
    /// Takes a step, `age` steps after a sample, and returns the weighted prediction.
    #[inline(always)]
    pub fn step(&mut self, remembered: f64, age: usize, usual_gap: usize) -> f64 {
        if self.is_empty() {
            return remembered;
        } else if age <= MAX_EXTRAPOLATED.max(usual_gap) {
            base::math::add_scaled(&mut self.levels, 1.0, &self.rates);
        }
        let predictions: Each =
            core::array::from_fn(|at| self.levels[at] + with_memory(at, remembered));
        base::math::dot(&self.weights, &predictions)
    }

    /// Whether it has had no sample yet.
    pub fn is_empty(&self) -> bool {
        self.samples == 0.0
    }

    /// The prediction of an observer that is slow enough to bear a wrong input gain.
    pub fn slow_prediction(&self) -> f64 {
        self.levels[SLOW]
    }

    /// The best observer's mean squared error, which is about the variance of any noise.
    pub fn least_loss(&self) -> f64 {
        self.least_loss
    }

    /// The mean squared error of the memory alone.
    pub fn memory_loss(&self) -> f64 {
        self.losses[COUNT - 1]
    }

    /// By how much the samples have lately been above the memory.
    #[inline(always)]
    pub fn offset(&self) -> f64 {
        let candidates = FIRST_WITHOUT_RATE..COUNT;
        candidates
            .min_by(|&a, &b| self.losses[a].total_cmp(&self.losses[b]))
            .map_or(0.0, |best| self.levels[best])
    }

    /// Puts the levels at a sample that what came before says nothing about.
    pub fn restart(&mut self, sample: f64, remembered: f64) {
        for (at, gain) in GAINS.into_iter().enumerate() {
            self.levels[at] = if gain > 0.0 { sample - with_memory(at, remembered) } else { 0.0 };
        }
        if self.is_empty() {
            self.weights[0] = 1.0;
            self.samples = 1.0;
        }
    }

    /// Takes a sample that comes so many `steps` after the last.
    #[inline(always)]
    pub fn update(&mut self, sample: f64, remembered: f64, steps: usize) {
        let forgetting = (FORGETTING.0 * steps as f64).min(FORGETTING.1).max(1.0 / self.samples);
        let per_step = 1.0 / steps as f64;
        self.samples += 1.0;
        for (at, &gain) in GAINS.iter().enumerate() {
            let error = sample - with_memory(at, remembered) - self.levels[at];
            self.losses[at] += forgetting * (error * error - self.losses[at]) + f64::MIN_POSITIVE;
            self.levels[at] += gain * error;
            self.rates[at] +=
                if at < FIRST_WITHOUT_RATE { rate_gain(gain) * error * per_step } else { 0.0 };
        }
        self.least_loss = self
            .losses
            .iter()
            .fold(f64::INFINITY, |least, &loss| if loss < least { loss } else { least });
        for at in 0..COUNT {
            // A smaller ratio would give a subnormal weight, which is slow.
            let ratio = (self.least_loss / self.losses[at]).max(1e-3);
            self.weights[at] = (0..SHARPNESS).fold(ratio, |weight, _| weight * weight);
        }
        let share = 1.0 / base::math::dot(&self.weights, &[1.0; COUNT]);
        self.weights.iter_mut().for_each(|weight| *weight *= share);
    }
}
