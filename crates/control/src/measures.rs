//! Measures of how well a run tracked its reference.

use crate::Step;
use crate::linear::max_norm;

/// How well a run went, from the values at the start of each step. Each is taken of the largest
/// magnitude over the degrees of freedom. An `iae` is its integral over time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measures {
    /// Of the position error `e₁`.
    pub angle_rms: f64,
    /// Of `e₁`.
    pub angle_max: f64,
    /// Of `e₁`.
    pub angle_iae: f64,
    /// Of the velocity error `e₂`.
    pub rate_rms: f64,
    /// Of `e₂`.
    pub rate_max: f64,
    /// Of `e₂`.
    pub rate_iae: f64,
    /// Of the prediction less the true drift.
    pub prediction_iae: f64,
    /// Of the controller's command, such as the pseudo-control `ν`.
    pub command_iae: f64,
    /// The RMS change from one step to the next of that command, less the reference's own acceleration.
    pub command_jitter: f64,
}

impl Measures {
    /// The measures with their names, in the order of the fields.
    pub fn named(&self) -> [(&'static str, f64); 9] {
        [
            ("angle_rms", self.angle_rms),
            ("angle_max", self.angle_max),
            ("angle_iae", self.angle_iae),
            ("rate_rms", self.rate_rms),
            ("rate_max", self.rate_max),
            ("rate_iae", self.rate_iae),
            ("prediction_iae", self.prediction_iae),
            ("command_iae", self.command_iae),
            ("command_jitter", self.command_jitter),
        ]
    }
}

/// Running sums of a magnitude.
#[derive(Default)]
struct Total {
    sum: f64,
    squares: f64,
    max: f64,
}

impl Total {
    #[inline(always)]
    fn add(&mut self, size: f64) {
        self.sum += size;
        self.squares += size * size;
        self.max = self.max.max(size);
    }
}

/// What is summed during a run to give its [`Measures`].
#[derive(Default)]
pub(crate) struct Totals {
    position: Total,
    velocity: Total,
    prediction: f64,
    command: f64,
    command_change: Total,
}

impl Totals {
    #[inline(always)]
    pub fn add(&mut self, step: &Step<'_>, last_feedback: &mut [f64], positions: usize) {
        let (position, velocity) = step.start.error.split_at(positions);
        self.position.add(max_norm(position.iter().copied()));
        self.velocity.add(max_norm(velocity.iter().copied()));
        self.prediction += max_norm(step.prediction.iter().zip(step.drift).map(|(a, b)| a - b));
        self.command += max_norm(step.input.iter().copied());
        let accelerations =
            step.start.reference_rate[positions..].iter().chain(std::iter::repeat(&0.0));
        let feedback = step.input.iter().zip(accelerations).map(|(input, ahead)| input - ahead);
        let change = max_norm(
            feedback.zip(last_feedback).map(|(new, last)| new - std::mem::replace(last, new)),
        );
        self.command_change.add(if step.start.step > 0 { change } else { 0.0 });
    }

    pub fn measures(&self, steps: usize, time_step: f64) -> Measures {
        Measures {
            angle_rms: (self.position.squares / steps as f64).sqrt(),
            angle_max: self.position.max,
            angle_iae: time_step * self.position.sum,
            rate_rms: (self.velocity.squares / steps as f64).sqrt(),
            rate_max: self.velocity.max,
            rate_iae: time_step * self.velocity.sum,
            prediction_iae: time_step * self.prediction,
            command_iae: time_step * self.command,
            command_jitter: (self.command_change.squares / (steps.max(2) - 1) as f64).sqrt(),
        }
    }
}
