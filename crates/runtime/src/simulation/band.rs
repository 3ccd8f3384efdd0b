//! The band around a simulation, for each number of steps ahead.

use alloc::vec::Vec;

use crate::bounds::{normal_quantile, rank};

/// The errors at about one number of steps ahead.
#[derive(Clone, Debug, Default)]
pub struct Bin {
    /// That number.
    pub horizon: f64,
    /// How many distinct rows they came from.
    pub rows: usize,
    /// Evenly spaced quantiles, up to the greatest, of their sizes.
    pub sizes: Vec<f64>,
}

/// Without bins it is infinite.
#[derive(Clone, Debug, Default)]
pub struct Band {
    /// In order.
    pub bins: Vec<Bin>,
    /// Beyond the last, it grows like this power of the steps. That is 0 if the plant forgets its start.
    pub growth: f64,
}

impl Bin {
    fn half_width(&self, coverage: f64) -> f64 {
        let share = rank(self.rows, coverage) as f64 / self.rows as f64;
        let place = libm::ceil(share * self.sizes.len() as f64) as usize;
        self.sizes.get(place.wrapping_sub(1)).copied().unwrap_or(f64::INFINITY)
    }
}

impl Band {
    /// For a value this many steps after the last measured one. Where its members have a large RMS `spread`, the band
    /// is that of a normal error of that size.
    pub fn half_width(&self, steps: usize, spread: f64, coverage: f64) -> f64 {
        let steps = steps as f64;
        let next = self.bins.partition_point(|bin| bin.horizon < steps);
        let validated = match (self.bins[..next].last(), self.bins.get(next)) {
            (None, None) => f64::INFINITY,
            (None, Some(first)) => first.half_width(coverage),
            (Some(last), None) => last.half_width(coverage) * libm::pow(steps / last.horizon, self.growth),
            (Some(before), Some(after)) => {
                let share = (steps - before.horizon) / (after.horizon - before.horizon);
                let [low, high] = [before, after].map(|bin| bin.half_width(coverage));
                if (low + high).is_finite() { low + share * (high - low) } else { f64::INFINITY }
            }
        };
        validated.max(normal_quantile(coverage) * spread)
    }
}
