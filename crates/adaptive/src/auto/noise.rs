//! Which kind of noise the samples have, from the correlation of neighbouring second differences.
//!
//! That is positive for a smooth drift, −2/3 for white noise, and −3/4 for noise that has been differenced.

/// The correlation is that of about this many samples, and counts for nothing before there are the first few.
const SAMPLES: (f64, f64) = (2000.0, 400.0);
/// The correlations under which the noise is white, and differenced.
const LIMITS: (f64, f64) = (-0.55, -0.71);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Noise {
    Little,
    White,
    Differenced,
}

#[derive(Clone, Debug, Default)]
pub(super) struct NoiseDetector {
    /// The last sample, and its first and its second difference.
    last: [f64; 3],
    count: f64,
    /// Running means of the square of a second difference, and of its product with the one before.
    square: f64,
    product: f64,
    /// Differences that span a restart are not counted.
    since_restart: usize,
}

impl NoiseDetector {
    pub fn restart(&mut self) {
        self.since_restart = 0;
    }

    #[inline(always)]
    pub fn add(&mut self, sample: f64) -> Noise {
        let first = sample - self.last[0];
        let second = first - self.last[1];
        if self.since_restart >= self.last.len() {
            self.count = SAMPLES.0.min(self.count + 1.0);
            let share = self.count.recip();
            self.square += share * (second * second - self.square);
            self.product += share * (second * self.last[2] - self.product);
        } else {
            self.since_restart += 1;
        }
        self.last = [sample, first, second];
        match self.product / self.square {
            _ if self.count < SAMPLES.1 => Noise::Little,
            correlation if correlation < LIMITS.1 => Noise::Differenced,
            correlation if correlation < LIMITS.0 => Noise::White,
            _ => Noise::Little,
        }
    }
}
