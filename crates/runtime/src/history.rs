//! The last few rows of a log, from which the lagged inputs are built.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;

use crate::{Kind, Schema};

/// The last few rows of one log. Its methods take the schema that it was made for.
#[derive(Clone, Debug)]
pub struct History {
    /// One more than there are lags, the newest first. What is not known is NaN.
    rows: VecDeque<Vec<f64>>,
    /// How many have come since the last restart.
    count: usize,
    time: f64,
}

impl History {
    /// The history at the start of a log.
    pub fn new(schema: &Schema) -> Self {
        let unknown = vec![f64::NAN; schema.inputs.len() + schema.targets.len()];
        Self { rows: vec![unknown; schema.lags + 1].into(), count: 0, time: f64::NAN }
    }

    /// Forgets the rows so far.
    pub fn restart(&mut self) {
        self.rows.iter_mut().for_each(|row| row.fill(f64::NAN));
        self.count = 0;
    }

    /// Takes the time of the next row, and restarts unless it is one usual step after the last. It gives
    /// the step.
    pub fn move_to(&mut self, schema: &Schema, time: f64) -> f64 {
        let step = time - core::mem::replace(&mut self.time, time);
        if !schema.is_usual_step(step) {
            self.restart();
        }
        step
    }

    /// Takes the next row: its inputs and then its targets, with NaN for a missing cell. If the model
    /// can answer there, it appends its inputs to `features` and returns true. That needs the earlier targets, and
    /// all the inputs too unless the schema takes gaps.
    pub fn push(&mut self, schema: &Schema, row: &[f64], features: &mut Vec<f64>) -> bool {
        self.rows.rotate_right(1);
        let cells = row.iter().copied().chain(core::iter::repeat(f64::NAN));
        self.rows[0].iter_mut().zip(cells).for_each(|(old, new)| *old = new);
        let start = features.len();
        let cell = |(column, lag): (usize, usize)| self.rows.get(lag)?.get(column).copied();
        features.extend(schema.features().map(|feature| cell(feature).unwrap_or(f64::NAN)));
        // The paper's rule has no coding, and holds a periodic input within its first period.
        if !schema.takes_gaps && schema.kinds.iter().any(|kind| matches!(kind, Kind::Periodic(_))) {
            for (x, (column, _)) in features[start..].iter_mut().zip(schema.features()) {
                if let &Kind::Periodic(period) = schema.kind(column) {
                    *x = ki::Axis::Periodic(period).wrap(*x);
                }
            }
        }
        self.count = self.count.saturating_add(1);
        let optional = if schema.takes_gaps { schema.lagged_inputs() } else { 0 };
        let is_complete =
            self.count > schema.lags && !features[start + optional..].iter().any(|x| x.is_nan());
        if !is_complete {
            features.truncate(start);
        }
        is_complete
    }

    /// The number of rows since the last restart.
    pub fn rows(&self) -> usize {
        self.count
    }

    /// Sets the targets of the newest row, so that later rows build on them.
    pub fn set_targets(&mut self, targets: &[f64]) {
        self.rows[0].iter_mut().rev().zip(targets.iter().rev()).for_each(|(old, new)| *old = *new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lags_restart_at_gaps_and_skip_missing_cells() {
        let schema = Schema { lags: 1, time: Some(("t".into(), 1.0)), ..Schema::unnamed(1, 1) };
        assert_eq!(schema.feature_names(), ["1", "1[-1]", "y[-1]"]);
        let mut history = History::new(&schema);
        let mut features = Vec::new();
        for (time, y, is_complete) in [
            (0.0, 10.0, false),
            (1.0, f64::NAN, true),
            (2.0, 12.0, false),
            (3.0, 13.0, true),
            (5.0, 15.0, false),
            (5.0, 16.0, false),
        ] {
            history.move_to(&schema, time);
            assert_eq!(history.push(&schema, &[time, y], &mut features), is_complete, "at {time}");
        }
        assert_eq!(features, [1.0, 0.0, 10.0, 3.0, 2.0, 12.0]);
    }
}
