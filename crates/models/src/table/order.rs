//! Putting the rows of a series in order.

use std::collections::HashMap;

use super::Position;
use crate::Error;

/// A clock that goes back at most once in this many rows was reset, as between two runs.
const ROWS_PER_RESET: usize = 20;
/// Shorter runs count too, if they all start at the same time and have this many rows on average.
const ROWS_PER_SHORT_RUN: usize = 3;

/// The rows of a table by file, then by group, and then by time.
#[derive(Clone, Debug)]
pub struct Order {
    /// Their numbers in the table.
    pub rows: Vec<usize>,
    /// Some were out of order in time.
    pub was_sorted: bool,
    /// The median step of time between neighbours, or 0 if there is none.
    pub usual_step: f64,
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
        steps.sort_unstable_by(f64::total_cmp);
        let usual_step = steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        Ok(Self { rows: logs.concat(), was_sorted, usual_step })
    }

    /// Each row with its position, in which the first row of each group also starts a log.
    pub(super) fn positions(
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
