//! Which columns a model reads, and which inputs it makes of them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use base::column::Kind;
use base::{InputError, check};

/// The most lags.
pub const MAX_LAGS: usize = 1000;
/// A step of time that differs from the usual one by this factor restarts the lags.
const GAP: f64 = 1.5;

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
    /// The longest lag. The model sees the inputs at lags 0 to this and the targets at lags 1 to this, unless
    /// [`set_lags`](Self::set_lags) has said otherwise.
    pub lags: usize,
    /// For each input and then each target, its first and its last lag. Or none.
    pub spans: Vec<(usize, usize)>,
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
        let lags = |column: usize| self.lags_of(column).map(move |lag| (column, lag));
        (0..self.inputs.len() + self.targets.len()).flat_map(lags)
    }

    /// The number of the model's inputs, lags included.
    pub fn dimension(&self) -> usize {
        self.lagged_inputs() + self.output_lags() * self.targets.len()
    }

    /// The number of those that are not lags of the targets, which come last.
    pub fn lagged_inputs(&self) -> usize {
        (0..self.inputs.len()).map(|input| self.lags_of(input).count()).sum()
    }

    /// The number of the lags of each target.
    pub fn output_lags(&self) -> usize {
        *self.lags_of(self.inputs.len()).end()
    }

    /// The lags of a column, counted among the inputs and then the targets.
    pub fn lags_of(&self, column: usize) -> RangeInclusive<usize> {
        let usual = (usize::from(column >= self.inputs.len()), self.lags);
        let (first, last) = self.spans.get(column).copied().unwrap_or(usual);
        first..=last
    }

    /// Gives each input a first lag, which is its dead time, and a last one. The targets get lags 1 to `outputs`.
    pub fn set_lags(&mut self, mut inputs: Vec<(usize, usize)>, outputs: usize) {
        self.lags = inputs.iter().fold(outputs, |longest, lags| longest.max(lags.1));
        let is_usual = outputs == self.lags && inputs.iter().all(|&lags| lags == (0, outputs));
        inputs.extend(self.targets.iter().map(|_| (1, outputs)));
        self.spans = if is_usual { Vec::new() } else { inputs };
    }

    pub(crate) fn check_lags(&self) -> Result<(), InputError> {
        check::count("lags", self.lags, 0, MAX_LAGS)?;
        let mut rebuilt = self.clone();
        let inputs = (0..self.inputs.len()).map(|input| self.lags_of(input).into_inner());
        rebuilt.set_lags(inputs.collect(), self.output_lags());
        check::length("the longest lag", self.lags, rebuilt.lags)?;
        check::length("the lags of the columns", usize::from(self.spans != rebuilt.spans), 0)
    }

    /// Whether a row comes one usual step of time after the last, so that its lags go on.
    pub fn is_usual_step(&self, step: f64) -> bool {
        self.time.as_ref().is_none_or(|(_, usual)| step > usual / GAP && step <= GAP * usual)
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
