//! Tells a glitch from a jump of the drift, one sample later.

/// An error is suspect beyond this many times the recent RMS error, plus a share of the samples' spread.
const SUSPECT_ERRORS: f64 = 6.0;
const SUSPECT_SPREAD: f64 = 0.02;
/// A jump of more than this share of the spread is a change of the plant.
const CHANGE_SPREAD: f64 = 0.3;
/// No sample is suspect before there have been this many.
const FIRST_SAMPLES: usize = 8;
/// Those have a glitch if their range is this many times what it is without the two extremes.
const EARLY_GLITCH: f64 = 10.0;
/// The spread is that of about this many samples.
const SPREAD_SAMPLES: f64 = 2000.0;
/// After this many suspects in a row, the drift must have moved.
const MAX_SUSPECTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Usual,
    /// It is not to be used, unless the next one bears it out.
    Suspect,
    /// It is the last of the first samples, which were not judged, and one of those was a glitch.
    AfterEarlyGlitch,
    /// It bears out the suspects before it.
    Jump {
        is_change: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Gate {
    /// The number, the mean and the variance of the recent samples.
    count: f64,
    mean: f64,
    variance: f64,
    /// The first samples, and how many of them there have been.
    first: [f64; FIRST_SAMPLES],
    seen: usize,
    /// The number of suspects in a row, and the last one's error.
    suspects: usize,
    last_error: f64,
}

impl Gate {
    /// That of the recent samples.
    pub fn variance(&self) -> f64 {
        self.variance
    }

    /// Whether it has seen enough samples to judge one.
    fn is_ready(&self) -> bool {
        self.seen == FIRST_SAMPLES
    }

    /// `loss` is the mean squared error of late. It says less of an `error` that has had many `steps` to grow.
    #[inline(always)]
    pub fn judge(&mut self, sample: f64, error: f64, loss: f64, steps: usize) -> Verdict {
        let steps = steps.saturating_sub(self.suspects).max(1) as f64;
        let spread = (SUSPECT_SPREAD * steps * steps).min(0.5 * SUSPECT_ERRORS);
        let limit = SUSPECT_ERRORS * SUSPECT_ERRORS * loss + spread * spread * self.variance;
        let mut verdict = Verdict::Usual;
        if self.is_ready() && error * error > limit {
            let last_error = core::mem::replace(&mut self.last_error, error);
            let agrees = self.suspects > 0 && (0.6..=4.0).contains(&(error / last_error));
            if !agrees && self.suspects < MAX_SUSPECTS {
                self.suspects += 1;
                return Verdict::Suspect;
            }
            verdict = Verdict::Jump {
                is_change: error * error > CHANGE_SPREAD * CHANGE_SPREAD * self.variance,
            };
        }
        self.suspects = 0;
        self.add(sample);
        if !self.is_ready() {
            self.first[self.seen] = sample;
            self.seen += 1;
            // The first samples were not judged, so their extremes stay out of the spread.
            if self.is_ready() {
                self.count = 0.0;
                let mut first = self.first;
                first.sort_unstable_by(f64::total_cmp);
                let span = |skipped: usize| first[FIRST_SAMPLES - 1 - skipped] - first[skipped];
                verdict = if span(0) > EARLY_GLITCH * span(1) {
                    Verdict::AfterEarlyGlitch
                } else {
                    verdict
                };
                first[1..FIRST_SAMPLES - 1].iter().for_each(|&sample| self.add(sample));
            }
        }
        verdict
    }

    #[inline(always)]
    fn add(&mut self, sample: f64) {
        self.count = SPREAD_SAMPLES.min(self.count + 1.0);
        let deviation = sample - self.mean;
        self.mean += deviation / self.count;
        self.variance += (deviation * (sample - self.mean) - self.variance) / self.count;
    }
}
