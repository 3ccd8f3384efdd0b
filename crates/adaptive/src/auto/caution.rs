//! Notices when the learner is chasing its own command.
//!
//! If the controller has the input gain wrong, the drift depends on the command, and a quick learner makes it oscillate.
//! The prediction then jumps by more than the drift's whole spread, and by ever more.

/// A jump is wild if it is this many times the spread, and its square passes a peak that decays by the next in each step.
const WILD: f64 = 1.5;
const PEAK_DECAY: f64 = 0.99;
/// So many wild jumps in 32 steps raise the alarm.
const ALARM: u32 = 7;
/// The first alarm lasts this many steps, and each later one eight times as long as the one before.
const FIRST_STEPS: u32 = 100;

#[derive(Clone, Debug, Default)]
pub(super) struct Caution {
    last_prediction: f64,
    peak: f64,
    /// A bit for each of the last steps, which is set if its jump was wild.
    wild: u32,
    duration: u32,
    steps_left: u32,
}

impl Caution {
    /// Whether only a slow observer is to be used.
    pub fn is_on(&self) -> bool {
        self.steps_left > 0
    }

    /// Takes this step's prediction and the drift's variance, and says whether they raise the alarm.
    #[inline(always)]
    pub fn step(&mut self, prediction: f64, variance: f64) -> bool {
        let jump = prediction - core::mem::replace(&mut self.last_prediction, prediction);
        self.wild =
            self.wild << 1 | u32::from(jump * jump > (WILD * WILD * variance).max(self.peak));
        self.peak = (jump * jump).max(PEAK_DECAY * self.peak + f64::MIN_POSITIVE);
        self.steps_left = self.steps_left.saturating_sub(1);
        let is_alarm = !self.is_on() && self.wild.count_ones() >= ALARM;
        if is_alarm {
            self.duration = self.duration.saturating_mul(8).max(FIRST_STEPS);
            self.steps_left = self.duration;
        }
        is_alarm
    }
}
