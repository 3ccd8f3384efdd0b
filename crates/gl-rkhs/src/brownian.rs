//! Paths for the Sobolev kernel on one input, in linear time.
//!
//! `1 + min(x, x')` is the covariance of a Brownian motion that starts at −1. So a ridge fit is a
//! Kalman smoother, and no matrix is needed.

use faer::Mat;

use crate::path::{Path, Ridge};

/// The distinct inputs, in order.
struct Chain {
    /// The distance of each input from the previous one.
    gaps: Vec<f64>,
    /// The number of samples at each input.
    counts: Vec<f64>,
    /// The mean output at each input.
    means: Vec<f64>,
}

/// For each input, the Kalman filter's innovation variance and gain.
type Gains = Vec<(f64, f64)>;

impl Chain {
    fn gains(&self, ridge: f64) -> Gains {
        let mut variance = 0.0;
        let step = |(gap, count): (&f64, &f64)| {
            let prior = variance + gap;
            let noise = ridge / count;
            variance = prior * noise / (prior + noise);
            (prior + noise, prior / (prior + noise))
        };
        self.gaps.iter().zip(&self.counts).map(step).collect()
    }

    /// The slope, just before each input, of the fit to `values`. It is the sum of the weights from
    /// that input on.
    fn slopes(&self, gains: &Gains, values: &[f64]) -> Vec<f64> {
        let mut level = 0.0;
        let innovate = |(&(variance, gain), value): (&(f64, f64), &f64)| {
            let innovation = value - level;
            level += gain * innovation;
            innovation / variance
        };
        let mut slopes: Vec<f64> = gains.iter().zip(values).map(innovate).collect();
        for i in (1..slopes.len()).rev() {
            slopes[i - 1] += (1.0 - gains[i - 1].1) * slopes[i];
        }
        slopes
    }
}

fn weights(slopes: &[f64]) -> impl Iterator<Item = f64> {
    slopes.iter().zip(slopes[1..].iter().chain(&[0.0])).map(|(before, after)| before - after)
}

impl Ridge for Chain {
    fn squared_norm(&self, ridge: f64) -> (f64, f64) {
        let gains = self.gains(ridge);
        let slopes = self.slopes(&gains, &self.means);
        let scaled_weights: Vec<f64> =
            weights(&slopes).zip(&self.counts).map(|(weight, count)| weight / count).collect();
        let product = |other: &[f64]| {
            self.gaps.iter().zip(&slopes).zip(other).map(|((gap, a), b)| gap * a * b).sum()
        };
        (product(&slopes), product(&self.slopes(&gains, &scaled_weights)))
    }

    fn degrees_of_freedom(&self, ridge: f64) -> f64 {
        let mut later = 0.0;
        let mut total = 0.0;
        for (&(variance, gain), count) in self.gains(ridge).iter().zip(&self.counts).rev() {
            total += 1.0 - ridge / count * (1.0 / variance + gain * gain * later);
            later = 1.0 / variance + (1.0 - gain).powi(2) * later;
        }
        total
    }
}

pub(crate) fn path(inputs: &[f64], outputs: &[f64], radii: &[f64]) -> Path {
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    order.sort_by(|&a, &b| inputs[a].total_cmp(&inputs[b]));
    let place = |row: usize| 1.0 + inputs[row];
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| place(a) == place(b)).collect();
    let centres: Vec<usize> = groups.iter().map(|rows| rows[0]).collect();
    let before = [0.0].into_iter().chain(centres.iter().map(|&row| place(row)));
    let chain = Chain {
        gaps: centres.iter().zip(before).map(|(&row, before)| place(row) - before).collect(),
        counts: groups.iter().map(|rows| rows.len() as f64).collect(),
        means: groups
            .iter()
            .map(|rows| rows.iter().map(|&row| outputs[row]).sum::<f64>() / rows.len() as f64)
            .collect(),
    };
    let balls = chain.balls(radii);
    let mut all_weights = Mat::zeros(centres.len(), radii.len());
    let mut fitted = Mat::zeros(inputs.len(), radii.len());
    for (column, ball) in balls.iter().enumerate().filter(|(_, ball)| ball.ridge.is_finite()) {
        let slopes = chain.slopes(&chain.gains(ball.ridge), &chain.means);
        let mut level = 0.0;
        for (at, weight) in weights(&slopes).enumerate() {
            level += chain.gaps[at] * slopes[at];
            all_weights[(at, column)] = weight;
            groups[at].iter().for_each(|&row| fitted[(row, column)] = level);
        }
    }
    Path { centres, weights: all_weights, fitted, balls }
}
