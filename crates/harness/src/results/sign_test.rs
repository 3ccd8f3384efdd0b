//! The median and its 95% interval by the sign test.
//!
//! The test assumes no distribution, and can count a diverged run as infinitely bad where a mean
//! would have to drop it.

use statrs::distribution::{Binomial, DiscreteCDF};

/// Values, of which some may be unknown. A range allows for whatever those are.
pub(super) struct Sample {
    /// In ascending order.
    known: Vec<f64>,
    unknown: usize,
}

impl Sample {
    /// It needs one known value.
    pub fn new(values: impl ExactSizeIterator<Item = Option<f64>>) -> Option<Self> {
        let count = values.len();
        let mut known: Vec<f64> = values.flatten().collect();
        known.sort_by(f64::total_cmp);
        (!known.is_empty()).then(|| Self { unknown: count - known.len(), known })
    }

    pub fn known(&self) -> &[f64] {
        &self.known
    }

    pub fn count(&self) -> usize {
        self.known.len() + self.unknown
    }

    /// The median of the known values.
    pub fn median(&self) -> f64 {
        self.known[(self.known.len() - 1) / 2].midpoint(self.known[self.known.len() / 2])
    }

    /// The lowest and the highest value that is left, without `dropped` values at each end.
    pub fn trimmed_range(&self, dropped: usize) -> (f64, f64) {
        match dropped.checked_sub(self.unknown) {
            Some(dropped) => (self.known[dropped], self.known[self.known.len() - 1 - dropped]),
            None => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// Where the median of the sample itself lies.
    pub fn median_range(&self) -> (f64, f64) {
        match self.unknown {
            0 => (self.median(), self.median()),
            _ => self.trimmed_range((self.count() - 1) / 2),
        }
    }

    /// The narrowest pair of order statistics that holds the true median with a probability of 95%.
    pub fn interval(&self) -> Option<(f64, f64)> {
        let below_median = Binomial::new(0.5, self.count() as u64).ok()?;
        let ranks =
            (0..self.count() / 2).take_while(|&rank| below_median.cdf(rank as u64) <= 0.025);
        Some(self.trimmed_range(ranks.last()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The textbook ranks for 6 and 30 values are 1 and 10 from each end.
    #[test]
    fn intervals_match_the_tables_of_the_sign_test() {
        let ranks = |count: i32, unknown: i32| {
            let values = (1..count + 1).map(|value| (value > unknown).then_some(f64::from(value)));
            Sample::new(values).unwrap().interval()
        };
        assert_eq!(
            [ranks(5, 0), ranks(6, 0), ranks(30, 0)],
            [None, Some((1.0, 6.0)), Some((10.0, 21.0))]
        );
        // The four unknown values may all be below 5, or all above 30.
        assert_eq!(ranks(30, 4), Some((10.0, 25.0)));
        assert_eq!(ranks(30, 10), Some((f64::NEG_INFINITY, f64::INFINITY)));
    }
}
