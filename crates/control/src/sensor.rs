//! What a controller gets to see of the drift.

use crate::Stream;

/// Stands between the plant and the learner. Any closure of the same form is one.
pub trait Sensor {
    /// Turns the true drift into the measured one, and says whether there is a sample at this step.
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool;
}

impl<F: FnMut(usize, &mut [f64]) -> bool> Sensor for F {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        self(step, drift)
    }
}

/// Gives the true drift at every step.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactSensor;

impl Sensor for ExactSensor {
    fn measure(&mut self, _step: usize, _drift: &mut [f64]) -> bool {
        true
    }
}

/// Gives samples with uniform noise, at regular steps, until some step.
#[derive(Clone, Debug)]
pub struct SampleSensor {
    /// The most by which each entry of a sample is off.
    pub noise_bound: f64,
    /// The number of steps from one sample to the next.
    pub every: usize,
    /// There is no sample from this step on.
    pub until: usize,
    /// The source of the noise. It is drawn from at every step, with or without a sample.
    pub stream: Stream,
}

impl Sensor for SampleSensor {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        if self.noise_bound > 0.0 {
            drift
                .iter_mut()
                .for_each(|x| *x += self.stream.uniform(-self.noise_bound, self.noise_bound));
        }
        step < self.until && step.is_multiple_of(self.every)
    }
}
