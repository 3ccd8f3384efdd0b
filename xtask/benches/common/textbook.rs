//! LACKI as the paper gives it, in plain Rust: max norm, exponent 1, and a loop over every sample.

use wingrock::{AdaptiveElement, ElementError, Observation};

#[derive(Clone)]
pub struct Textbook {
    pub inputs: Vec<f64>,
    pub outputs: Vec<f64>,
    pub lipschitz: f64,
}

/// One instruction, where `f64::max` must also look for NaN.
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Textbook {
    pub fn new(lipschitz: f64) -> Self {
        Self { inputs: Vec::new(), outputs: Vec::new(), lipschitz }
    }

    /// Each sample's distance from `x`, and its output.
    fn samples(&self, x: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        let distance =
            move |s: &[f64]| s.iter().zip(x).map(|(s, x)| (x - s).abs()).fold(0.0, greater);
        self.inputs.chunks_exact(x.len()).map(distance).zip(self.outputs.iter().copied())
    }

    pub fn value(&self, x: &[f64]) -> f64 {
        let (mut floor, mut ceiling) = (f64::NEG_INFINITY, f64::INFINITY);
        for (distance, y) in self.samples(x) {
            let cone = self.lipschitz * distance;
            floor = greater(floor, y - cone);
            ceiling = if ceiling < y + cone { ceiling } else { y + cone };
        }
        if self.outputs.is_empty() { 0.0 } else { (floor + ceiling) / 2.0 }
    }

    pub fn insert(&mut self, x: &[f64], y: f64) {
        let slopes =
            self.samples(x).filter(|sample| sample.0 > 0.0).map(|(d, other)| (y - other).abs() / d);
        self.lipschitz = slopes.fold(self.lipschitz, greater);
        self.inputs.extend(x);
        self.outputs.push(y);
    }
}

impl AdaptiveElement for Textbook {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        drift[0] = self.value(state);
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError> {
        self.insert(observation.state, observation.drift[0]);
        Ok(())
    }
}
