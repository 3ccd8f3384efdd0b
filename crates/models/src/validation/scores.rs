//! How good predictions and intervals were.

use crate::Estimate;

/// The errors of some predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    /// The root of the mean squared error.
    pub rms_error: f64,
    /// The largest absolute error.
    pub max_error: f64,
}

impl Scores {
    /// Compares predictions with the truth, pair by pair.
    pub fn of(predictions: &[f64], truth: &[f64]) -> Self {
        let errors = || predictions.iter().zip(truth).map(|(a, b)| (a - b).abs());
        let mean_square = errors().map(|error| error * error).sum::<f64>() / errors().len() as f64;
        Self { rms_error: mean_square.sqrt(), max_error: errors().fold(0.0, f64::max) }
    }
}

/// Estimates of one target, beside the measurements.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Evaluation {
    /// The coverage that the intervals were asked for.
    pub nominal_coverage: f64,
    pub estimates: Vec<Estimate>,
    pub measured: Vec<f64>,
}

/// How far a measurement lies outside an interval.
fn excess(estimate: &Estimate, measured: f64) -> f64 {
    (estimate.interval.0 - measured).max(measured - estimate.interval.1).max(0.0)
}

impl Evaluation {
    /// With no rows yet.
    pub fn new(nominal_coverage: f64) -> Self {
        Self { nominal_coverage, estimates: Vec::new(), measured: Vec::new() }
    }

    fn mean(&self, of_row: impl Fn(&Estimate, f64) -> f64) -> f64 {
        let rows = self.estimates.iter().zip(&self.measured);
        rows.map(|(estimate, &measured)| of_row(estimate, measured)).sum::<f64>()
            / self.measured.len() as f64
    }

    /// The errors of the predictions.
    pub fn scores(&self) -> Scores {
        Scores::of(&Vec::from_iter(self.estimates.iter().map(|at| at.value)), &self.measured)
    }

    /// The share of the measurements that lie in their intervals.
    pub fn coverage(&self) -> f64 {
        self.mean(|estimate, measured| f64::from(excess(estimate, measured) == 0.0))
    }

    /// Half the mean width of the intervals.
    pub fn half_width(&self) -> f64 {
        self.mean(|at, _| 0.5 * (at.interval.1 - at.interval.0))
    }

    /// The mean width of the intervals, plus `2 / (1 − coverage)` times the mean distance by which a
    /// measurement lies outside. Lower is better, and the true quantiles give the least.
    pub fn interval_score(&self) -> f64 {
        let penalty = 2.0 / (1.0 - self.nominal_coverage);
        self.mean(|at, measured| at.interval.1 - at.interval.0 + penalty * excess(at, measured))
    }

    /// The coverage in each fifth of the rows, from the lowest predictions to the highest. An empty fifth has NaN.
    pub fn coverage_by_fifth(&self) -> [f64; 5] {
        let mut rows: Vec<(&Estimate, &f64)> = self.estimates.iter().zip(&self.measured).collect();
        rows.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
        std::array::from_fn(|fifth| {
            let rows = &rows[fifth * rows.len() / 5..(fifth + 1) * rows.len() / 5];
            rows.iter().filter(|(at, y)| excess(at, **y) == 0.0).count() as f64 / rows.len() as f64
        })
    }

    /// The number of rows that are far from the model's samples.
    pub fn rows_outside(&self) -> usize {
        self.estimates.iter().filter(|at| at.is_outside == Some(true)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_score_charges_for_width_and_for_misses() {
        let estimate = |value: f64| Estimate {
            value,
            interval: (value - 1.0, value + 1.0),
            envelope: None,
            is_outside: None,
        };
        let evaluation = Evaluation {
            nominal_coverage: 0.75,
            estimates: [4.0, 3.0, 2.0, 1.0, 0.0].map(estimate).into(),
            measured: vec![7.0, 3.0, 3.0, 1.0, -1.5],
        };
        assert_eq!(evaluation.interval_score(), 2.0 + 8.0 * (2.0 + 0.5) / 5.0);
        assert_eq!(evaluation.coverage_by_fifth(), [0.0, 1.0, 1.0, 1.0, 0.0]);
    }
}
