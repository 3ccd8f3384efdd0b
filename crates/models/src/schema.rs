//! Which columns a model reads, and how its inputs are built from them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The most lags.
pub const MOST_LAGS: usize = 1000;
/// A step of time that differs from the usual one by this factor restarts the lags.
const GAP: f64 = 1.5;

/// The columns of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The input columns.
    pub inputs: Vec<String>,
    /// The target columns.
    pub targets: Vec<String>,
    /// The model sees the targets at lags 1 to this, and the inputs at lags 0 to this.
    pub lags: usize,
    /// The column of times, and their usual step. Any other step, such as a gap, restarts the lags.
    pub time: Option<(String, f64)>,
    /// The column whose change restarts the lags.
    pub group: Option<String>,
    /// The columns, counted among the inputs and then the targets, that were dates or durations. The model
    /// sees them as seconds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub time_valued: Vec<usize>,
}

impl Schema {
    /// For each of the model's inputs, its column among the inputs and then the targets, and its lag.
    pub fn features(&self) -> impl Iterator<Item = (usize, usize)> {
        let lags = |column: usize| {
            (usize::from(column >= self.inputs.len())..=self.lags).map(move |lag| (column, lag))
        };
        (0..self.inputs.len() + self.targets.len()).flat_map(lags)
    }

    /// The name of each of the model's inputs, such as `u` and `y[-2]`.
    pub fn feature_names(&self) -> Vec<String> {
        let columns: Vec<&String> = self.inputs.iter().chain(&self.targets).collect();
        let name = |(column, lag): (usize, usize)| match lag {
            0 => columns[column].clone(),
            _ => format!("{}[-{lag}]", columns[column]),
        };
        self.features().map(name).collect()
    }

    /// The median of the forward steps between times, or 0 if there are none.
    pub fn usual_step(times: &[f64]) -> f64 {
        let mut steps: Vec<f64> =
            times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0).collect();
        steps.sort_by(f64::total_cmp);
        steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }
}

/// The last few rows of a table, from which the lagged inputs are built.
#[derive(Clone, Debug)]
pub struct History<'a> {
    schema: &'a Schema,
    /// One more than there are lags, the newest first. What is not known is NaN.
    rows: VecDeque<Vec<f64>>,
    time: f64,
}

impl<'a> History<'a> {
    /// The history at the top of a file.
    pub fn new(schema: &'a Schema) -> Self {
        let unknown = vec![f64::NAN; schema.inputs.len() + schema.targets.len()];
        Self { schema, rows: vec![unknown; schema.lags + 1].into(), time: f64::NAN }
    }

    pub(crate) fn restart(&mut self) {
        self.rows.iter_mut().for_each(|row| row.fill(f64::NAN));
    }

    /// Takes the next row: its inputs and then its targets, with NaN for a missing cell. If the model's
    /// inputs are all known there, it appends them to `features` and returns true.
    pub fn advance(
        &mut self,
        row: &[f64],
        time: f64,
        starts_group: bool,
        features: &mut Vec<f64>,
    ) -> bool {
        let step = time - std::mem::replace(&mut self.time, time);
        if starts_group
            || self
                .schema
                .time
                .as_ref()
                .is_some_and(|(_, usual)| !(step > usual / GAP && step <= GAP * usual))
        {
            self.restart();
        }
        self.push(row, features)
    }

    /// As [`advance`](Self::advance), for a row that follows the last.
    pub(crate) fn push(&mut self, row: &[f64], features: &mut Vec<f64>) -> bool {
        self.rows.rotate_right(1);
        let cells = row.iter().copied().chain(std::iter::repeat(f64::NAN));
        self.rows[0].iter_mut().zip(cells).for_each(|(old, new)| *old = new);
        let start = features.len();
        features.extend(self.schema.features().map(|(column, lag)| self.rows[lag][column]));
        let is_complete = !features[start..].iter().any(|value| value.is_nan());
        if !is_complete {
            features.truncate(start);
        }
        is_complete
    }

    /// Puts a prediction in place of a target of the newest row, so that later rows build on it.
    pub fn replace_target(&mut self, target: usize, value: f64) {
        if let Some(cell) =
            self.rows.front_mut().and_then(|row| row.get_mut(self.schema.inputs.len() + target))
        {
            *cell = value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lags_restart_at_gaps_and_groups_and_skip_missing_cells() {
        let (inputs, targets, time) = (vec!["u".into()], vec!["y".into()], Some(("t".into(), 1.0)));
        let schema = Schema { inputs, targets, lags: 1, time, ..Schema::default() };
        assert_eq!(schema.feature_names(), ["u", "u[-1]", "y[-1]"]);
        let (mut history, mut features) = (History::new(&schema), Vec::new());
        for (time, y, starts_group, expected) in [
            (0.0, 10.0, false, false),
            (1.0, f64::NAN, false, true),
            (2.0, 12.0, false, false),
            (3.0, 13.0, false, true),
            (5.0, 15.0, false, false),
            (6.0, 16.0, true, false),
            (6.0, 16.0, false, false),
        ] {
            assert_eq!(
                history.advance(&[time, y], time, starts_group, &mut features),
                expected,
                "at {time}"
            );
        }
        assert_eq!(features, [1.0, 0.0, 10.0, 3.0, 2.0, 12.0]);
    }
}
