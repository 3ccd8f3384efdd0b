use std::collections::HashMap;

use runtime::History;

use super::Position;
use crate::Schema;

/// Builds a model's inputs from rows as they come. Each group has lags of its own, wherever its rows lie.
pub struct Lags<'a> {
    schema: &'a Schema,
    histories: HashMap<u64, History>,
    rows: usize,
    backward_steps: usize,
}

impl<'a> Lags<'a> {
    /// With no rows yet.
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, histories: HashMap::new(), rows: 0, backward_steps: 0 }
    }

    /// Takes the next row: its inputs and then its targets, with NaN for a missing cell. If the model can answer
    /// there, it appends its inputs to `features` and returns true.
    pub fn push(&mut self, row: &[f64], position: Position, features: &mut Vec<f64>) -> bool {
        let schema = self.schema;
        if schema.lags == 0 {
            let inputs = row
                .get(..schema.inputs.len())
                .filter(|inputs| schema.takes_gaps || !inputs.iter().any(|x| x.is_nan()));
            return inputs.map(|inputs| features.extend(inputs)).is_some();
        }
        if position.starts_log {
            self.histories.clear();
        }
        let history = self.histories.entry(position.group).or_insert_with(|| History::new(schema));
        self.rows += 1;
        self.backward_steps += usize::from(history.move_to(schema, position.time));
        history.push(schema, row, features)
    }

    /// Replaces the targets of a group's newest row, so that its later rows build on them.
    pub fn set_targets(&mut self, group: u64, targets: &[f64]) {
        self.histories.get_mut(&group).into_iter().for_each(|history| history.set_targets(targets));
    }

    /// Whether the time has gone back too often for the rows to be a few logs, one after another.
    pub fn are_out_of_order(&self) -> bool {
        self.backward_steps >= 2 && 4 * self.backward_steps > self.rows
    }
}
