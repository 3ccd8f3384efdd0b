//! Putting the rows of a series in order.

use std::collections::HashMap;

use super::Position;
use crate::{Error, Schema};

/// A clock that goes back at most once in this many rows was reset, as between two runs.
const ROWS_PER_RESET: usize = 20;
/// Shorter runs count too, if they all start at the same time and have this many rows on average.
const ROWS_PER_SHORT_RUN: usize = 3;

/// A log has another sample period if the median of at least this many steps is off by this factor. With fewer, all
/// must be off by so much that they restart the lags.
const OTHER_PERIOD: (usize, f64) = (8, 1.05);

/// Steps of time in a log.
#[derive(Clone, Debug, Default)]
pub struct Steps(pub(super) Vec<f64>);

impl Steps {
    /// Their median, or 0 if there is none.
    pub fn usual(&self) -> f64 {
        let mut steps = self.0.clone();
        let middle = steps.len().saturating_sub(1) / 2;
        if steps.is_empty() { 0.0 } else { *steps.select_nth_unstable_by(middle, f64::total_cmp).1 }
    }

    /// Refuses a log whose sample period is not that of a model with lags.
    pub fn check(&self, schema: &Schema) -> Result<(), Error> {
        let Some(&(_, usual)) = schema.time.as_ref().filter(|_| schema.lags > 0) else {
            return Ok(());
        };
        let step = self.usual();
        let is_other = match self.0.len() {
            0 => false,
            count if count < OTHER_PERIOD.0 => {
                !self.0.iter().any(|&step| schema.is_usual_step(step))
            }
            _ => (step / usual).max(usual / step) > OTHER_PERIOD.1,
        };
        if is_other { Err(Error::OtherPeriod { step, usual }) } else { Ok(()) }
    }
}

/// The rows of a table by file, then by group, and then by time.
#[derive(Clone, Debug)]
pub struct Order {
    /// Their numbers in the table.
    pub rows: Vec<usize>,
    /// Some were out of order in time.
    pub was_sorted: bool,
    /// The steps of time between neighbours that are positive.
    pub steps: Steps,
}

impl Order {
    /// With lags, rows that are out of order must have distinct times, since their order is otherwise not known.
    pub fn new(positions: &[Position], has_lags: bool) -> Result<Self, Error> {
        let mut logs: Vec<Vec<usize>> = Vec::new();
        let mut log_of_group = HashMap::new();
        let mut current = 0;
        for (row, position) in positions.iter().enumerate() {
            if position.starts_log {
                log_of_group.clear();
            }
            if row == 0 || position.starts_log || position.group != positions[row - 1].group {
                current = *log_of_group.entry(position.group).or_insert(logs.len());
                logs.resize(logs.len().max(current + 1), Vec::new());
            }
            logs[current].push(row);
        }

        let time = |row: usize| positions[row].time;
        let mut was_sorted = false;
        let mut steps = Vec::new();
        for log in &mut logs {
            let resets: Vec<usize> = log
                .windows(2)
                .filter(|pair| time(pair[1]) < time(pair[0]))
                .map(|pair| pair[1])
                .collect();
            let start_alike = resets.iter().all(|&row| time(row) == time(log[0]));
            if resets.len() * if start_alike { ROWS_PER_SHORT_RUN } else { ROWS_PER_RESET }
                > log.len()
            {
                log.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
                was_sorted = true;
                if let Some(pair) =
                    log.windows(2).find(|pair| has_lags && time(pair[0]) == time(pair[1]))
                {
                    return Err(Error::AmbiguousOrder { rows: [pair[0], pair[1]] });
                }
            }
            steps.extend(
                log.windows(2).map(|pair| time(pair[1]) - time(pair[0])).filter(|&step| step > 0.0),
            );
        }
        Ok(Self { rows: logs.concat(), was_sorted, steps: Steps(steps) })
    }

    /// Each row with its position, in which the first row of each group also starts a log.
    pub(crate) fn positions(
        &self,
        positions: &[Position],
    ) -> impl Iterator<Item = (usize, Position)> {
        let mut file = 0;
        let files: Vec<usize> = positions
            .iter()
            .map(|at| {
                file += usize::from(at.starts_log);
                file
            })
            .collect();
        let mut last = None;
        self.rows.iter().map(move |&row| {
            let log = Some((files[row], positions[row].group));
            (
                row,
                Position { starts_log: std::mem::replace(&mut last, log) != log, ..positions[row] },
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(times: &[u32], groups: u64) -> Result<Vec<usize>, Error> {
        let position = |(row, &time): (usize, &u32)| Position {
            time: time.into(),
            group: row as u64 % groups,
            starts_log: row == 0,
        };
        Order::new(&Vec::from_iter(times.iter().enumerate().map(position)), true)
            .map(|order| order.rows)
    }

    #[test]
    fn rows_are_sorted_within_their_groups_unless_the_clock_was_reset() {
        assert_eq!(order(&[3, 1, 2, 0], 1), Ok(vec![3, 1, 2, 0]));
        assert_eq!(order(&[2, 0, 1, 1, 0, 2], 2), Ok(vec![4, 2, 0, 1, 3, 5]));
        assert_eq!(order(&[0, 1, 2, 0, 1, 2], 1), Ok(vec![0, 1, 2, 3, 4, 5]));
        assert_eq!(order(&[1, 0, 2, 0, 1, 2], 1), Err(Error::AmbiguousOrder { rows: [1, 3] }));
    }
}
