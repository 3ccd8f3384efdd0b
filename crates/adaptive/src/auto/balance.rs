//! Makes up for errors after the event.
//!
//! The plant integrates the error of a prediction. So an error that a later sample reveals can be cancelled,
//! by as much again in the other direction. That does harm only where the errors are the samples' own white
//! noise, so there it is done only as far as they have a bias that noise does not explain.

use super::noise::Noise;

/// The share of the running means of the errors, and of their squares, that one sample replaces.
const FORGETTING: (f64, f64) = (0.02, 0.01);
/// The bias counts from this many times its variance under white noise.
const SIGNIFICANCE: f64 = 2.0;
/// The share of the sum that is made up in one step, where the noise comes from differencing. That mostly cancels
/// by itself, so a quicker response would only make the command jitter.
const SLOW_SHARE: f64 = 0.5;

/// The drift less the predictions, summed over steps. Between two samples the drift is taken to follow the parabola through
/// those and the one before.
#[derive(Clone, Copy, Debug, Default)]
struct Errors {
    sum: f64,
    last_sample: f64,
    /// The slope up to the last sample, and the steps that it took.
    last_slope: Option<(f64, f64)>,
    steps: f64,
}

impl Errors {
    fn add_sample(&mut self, sample: f64) {
        self.sum += self.steps * sample - 0.5 * (self.steps - 1.0) * (sample - self.last_sample);
        let slope = (sample - self.last_sample) / self.steps.max(1.0);
        if let Some((last_slope, steps)) = self.last_slope.replace((slope, self.steps)) {
            let half_curvature = (slope - last_slope) / (steps + self.steps).max(1.0);
            self.sum -= half_curvature * self.steps * (self.steps * self.steps - 1.0) / 6.0;
        }
        self.last_sample = sample;
        self.steps = 0.0;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Balance {
    /// Since the last sample that was used: without the suspect samples, and with them.
    errors: [Errors; 2],
    /// What has not been made up yet.
    outstanding: f64,
    /// Running means of an error and of its square.
    bias: f64,
    square: f64,
    /// The correction in each step until the next sample.
    per_step: f64,
    steps_left: usize,
}

impl Balance {
    /// Takes this step's prediction, and returns the correction to add to it.
    #[inline(always)]
    pub fn step(&mut self, expected: f64) -> f64 {
        for errors in &mut self.errors {
            errors.sum -= expected;
            errors.steps += 1.0;
        }
        let correction = if self.steps_left > 0 { self.per_step } else { 0.0 };
        self.steps_left = self.steps_left.saturating_sub(1);
        self.outstanding -= correction;
        correction
    }

    /// Takes a sample that may turn out to be a glitch.
    pub fn add_suspect(&mut self, sample: f64) {
        self.errors[1].add_sample(sample);
    }

    /// Takes a sample, which may bear out the suspects before it.
    #[inline(always)]
    pub fn add(&mut self, sample: f64, bears_out_suspects: bool, noise: Noise, usual_gap: usize) {
        let mut errors = self.errors[usize::from(bears_out_suspects)];
        errors.add_sample(sample);
        self.bias += FORGETTING.0 * (errors.sum - self.bias);
        self.square += FORGETTING.1 * (errors.sum * errors.sum - self.square);
        let by_chance = SIGNIFICANCE * 0.5 * FORGETTING.0 * self.square;
        let real_errors = match noise == Noise::White && !bears_out_suspects && usual_gap == 1 {
            true => self.bias * (1.0 - by_chance / (self.bias * self.bias)).max(0.0),
            false => errors.sum,
        };
        self.restart(sample, real_errors, usual_gap);
        self.errors
            .iter_mut()
            .for_each(|own| own.last_slope = errors.last_slope.filter(|_| usual_gap > 1));
        self.per_step *=
            if noise == Noise::Differenced && usual_gap == 1 { SLOW_SHARE } else { 1.0 };
    }

    /// Starts afresh from a sample, with these errors to make up before the next.
    #[inline(always)]
    pub fn restart(&mut self, sample: f64, errors: f64, usual_gap: usize) {
        self.errors = [Errors { last_sample: sample, ..Errors::default() }; 2];
        self.outstanding += errors;
        self.per_step = self.outstanding / usual_gap as f64;
        self.steps_left = usual_gap;
    }
}
