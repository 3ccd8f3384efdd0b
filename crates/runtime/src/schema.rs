//! Which columns a model reads, and which inputs it makes of them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use base::column::Kind;

/// The most lags.
pub const MAX_LAGS: usize = 1000;

/// The columns of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// The input columns.
    pub inputs: Vec<String>,
    /// What each of them holds. Any that this list does not reach holds numbers.
    pub kinds: Vec<Kind>,
    /// A row with a missing input is still learnt and predicted.
    pub takes_gaps: bool,
    /// The target columns.
    pub targets: Vec<String>,
    /// The model sees the targets at lags 1 to this, and the inputs at lags 0 to this.
    pub lags: usize,
    /// The column of times, and their usual step. Any other step, such as a gap, restarts the lags.
    pub time: Option<(String, f64)>,
    /// The column of groups, each of which has lags of its own.
    pub group: Option<String>,
    /// The column of the rows' weights.
    pub weight: Option<String>,
    /// The columns, counted among the inputs and then the targets, that were dates or durations. The model
    /// sees them as seconds.
    pub time_valued: Vec<usize>,
    /// The words and numbers that the user said stand for a missing value.
    pub missing: Vec<String>,
    /// The form that the user gave for the times.
    pub time_format: Option<String>,
}

impl Schema {
    /// For samples without names. The inputs are `1`, `2` and so on, as in a file without a header, and the
    /// targets are `y`, or `y1`, `y2` and so on.
    pub fn unnamed(inputs: usize, targets: usize) -> Self {
        let target = |number| if targets == 1 { "y".into() } else { format!("y{number}") };
        Self {
            inputs: (1..=inputs).map(|number| number.to_string()).collect(),
            targets: (1..=targets).map(target).collect(),
            ..Self::default()
        }
    }

    /// What a column holds, counted among the inputs and then the targets.
    pub fn kind(&self, column: usize) -> &Kind {
        self.kinds.get(column).unwrap_or(&Kind::Number)
    }

    /// What each of the model's inputs holds, lags included.
    pub fn feature_kinds(&self) -> Vec<Kind> {
        self.features().map(|(column, _)| self.kind(column).clone()).collect()
    }

    /// For each of the model's inputs, its column among the inputs and then the targets, and its lag.
    pub fn features(&self) -> impl Iterator<Item = (usize, usize)> {
        let lags = |column: usize| {
            (usize::from(column >= self.inputs.len())..=self.lags).map(move |lag| (column, lag))
        };
        (0..self.inputs.len() + self.targets.len()).flat_map(lags)
    }

    /// The number of the model's inputs, lags included.
    pub fn dimension(&self) -> usize {
        self.inputs.len() + self.lags * (self.inputs.len() + self.targets.len())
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
}
