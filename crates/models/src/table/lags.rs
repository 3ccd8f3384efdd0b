use std::collections::HashMap;

use runtime::History;

use super::{Position, Steps};
use crate::{Error, Schema};

/// The sample period is judged from this many steps.
const FIRST_STEPS: usize = 10_000;

/// Builds a model's inputs from rows as they come. Each group has lags of its own, wherever its rows lie.
pub struct Lags<'a> {
    schema: &'a Schema,
    histories: HashMap<u64, History>,
    rows: usize,
    backward_steps: usize,
    steps: Steps,
}

impl<'a> Lags<'a> {
    /// With no rows yet.
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            histories: HashMap::new(),
            rows: 0,
            backward_steps: 0,
            steps: Steps::default(),
        }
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
        let step = history.move_to(schema, position.time);
        self.backward_steps += usize::from(step < 0.0);
        self.steps.0.extend((step > 0.0 && self.steps.0.len() < FIRST_STEPS).then_some(step));
        history.push(schema, row, features)
    }

    /// Replaces the targets of a group's newest row, so that its later rows build on them.
    pub fn set_targets(&mut self, group: u64, targets: &[f64]) {
        self.histories.get_mut(&group).into_iter().for_each(|history| history.set_targets(targets));
    }

    /// The number of a group's rows since its lags restarted.
    pub fn rows_since_restart(&self, group: u64) -> usize {
        self.histories.get(&group).map_or(0, History::rows)
    }

    /// Refuses rows whose sample period is not the model's.
    pub fn check_period(&self) -> Result<(), Error> {
        self.steps.check(self.schema)
    }

    /// Whether the time has gone back too often for the rows to be a few logs, one after another.
    pub fn are_out_of_order(&self) -> bool {
        self.backward_steps >= 2 && 4 * self.backward_steps > self.rows
    }
}
