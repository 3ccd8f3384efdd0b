//! What the benchmarks share: the standard case, and the loop that it is measured against.

// Each benchmark uses only some of this.
#![allow(dead_code)]

pub mod textbook;

use wingrock::Stream;

pub fn target(x: &[f64]) -> f64 {
    x.iter().map(|x| (3.0 * x).sin()).sum()
}

/// Uniform inputs on the unit cube, and the target there.
pub fn draw(name: &str, count: usize, dimension: usize) -> (Vec<f64>, Vec<f64>) {
    let mut random = Stream::named([name]);
    let inputs: Vec<f64> = (0..count * dimension).map(|_| random.unit()).collect();
    let outputs = inputs.chunks(dimension).map(target).collect();
    (inputs, outputs)
}
