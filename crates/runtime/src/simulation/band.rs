//! The band around a simulation, for each number of steps ahead.

use alloc::vec::Vec;

use crate::bounds::rank;

/// The errors at about one number of steps ahead.
#[derive(Clone, Debug, Default)]
pub struct Bin {
    /// That number.
    pub horizon: f64,
    /// The part of the unit of `scores` that does not depend on the members.
    pub scale: f64,
    /// How many distinct rows they came from.
    pub rows: usize,
    /// Evenly spaced quantiles, up to the greatest, of their sizes over `hypot(scale, spread of the members)`.
    pub scores: Vec<f64>,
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
    fn half_width(&self, growth: f64, spread: f64, coverage: f64) -> f64 {
        let share = rank(self.rows, coverage) as f64 / self.rows as f64;
        let place = libm::ceil(share * self.scores.len() as f64) as usize;
        match self.scores.get(place.wrapping_sub(1)) {
            Some(score) if score.is_finite() => score * libm::hypot(growth * self.scale, spread),
            _ => f64::INFINITY,
        }
    }
}

impl Band {
    /// For a value this many steps after the last measured one, whose members have this RMS `spread`.
    pub fn half_width(&self, steps: usize, spread: f64, coverage: f64) -> f64 {
        let steps = steps as f64;
        let next = self.bins.partition_point(|bin| bin.horizon < steps);
        match (self.bins[..next].last(), self.bins.get(next)) {
            (None, None) => f64::INFINITY,
            (None, Some(first)) => first.half_width(1.0, spread, coverage),
            (Some(last), None) => {
                last.half_width(libm::pow(steps / last.horizon, self.growth), spread, coverage)
            }
            (Some(before), Some(after)) => {
                let share = (steps - before.horizon) / (after.horizon - before.horizon);
                let [low, high] = [before, after].map(|bin| bin.half_width(1.0, spread, coverage));
                if (low + high).is_finite() { low + share * (high - low) } else { f64::INFINITY }
            }
        }
    }
}
