//! The records of the kinds and the codings of the inputs, and the way to and from them. No name here may change.

use alloc::string::String;
use alloc::vec::Vec;

use base::column;
use serde::{Deserialize, Serialize};

use super::numbers::Numbers;
use crate::coding::{self, Cycle, InputCoding, Surrogate};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Number,
    Periodic(f64),
    Category(Vec<String>),
    Time { is_day_first: Option<bool> },
    Duration,
    Unused,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Input {
    form: Form,
    /// Its input, intercept, slope and spread.
    surrogate: Option<(usize, f64, f64, f64)>,
    fill: f64,
    had_gaps: bool,
    marks_gaps: bool,
    spread: f64,
    gap_share: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    /// Each cycle's period and step.
    Number(Vec<(f64, f64)>),
    Periodic(f64),
    Category {
        codes: Numbers,
        indicators: Vec<(usize, f64)>,
    },
    Unused,
}

impl From<column::Kind> for Kind {
    fn from(kind: column::Kind) -> Self {
        match kind {
            column::Kind::Number => Self::Number,
            column::Kind::Periodic(period) => Self::Periodic(period),
            column::Kind::Category(levels) => Self::Category(levels),
            column::Kind::Time { is_day_first } => Self::Time { is_day_first },
            column::Kind::Duration => Self::Duration,
            column::Kind::Unused => Self::Unused,
        }
    }
}

impl From<Kind> for column::Kind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Number => Self::Number,
            Kind::Periodic(period) => Self::Periodic(period),
            Kind::Category(levels) => Self::Category(levels),
            Kind::Time { is_day_first } => Self::Time { is_day_first },
            Kind::Duration => Self::Duration,
            Kind::Unused => Self::Unused,
        }
    }
}

impl From<InputCoding> for Input {
    fn from(input: InputCoding) -> Self {
        let InputCoding { form, surrogate, fill, had_gaps, marks_gaps, spread, gap_share } = input;
        let form = match form {
            coding::Form::Number(cycles) => {
                Form::Number(cycles.iter().map(|cycle| (cycle.period, cycle.step)).collect())
            }
            coding::Form::Periodic(period) => Form::Periodic(period),
            coding::Form::Category { codes, indicators } => {
                Form::Category { codes: Numbers(codes), indicators }
            }
            coding::Form::Unused => Form::Unused,
        };
        let surrogate = surrogate.map(|line| (line.input, line.intercept, line.slope, line.spread));
        Self { form, surrogate, fill, had_gaps, marks_gaps, spread, gap_share }
    }
}

impl From<Input> for InputCoding {
    fn from(input: Input) -> Self {
        let Input { form, surrogate, fill, had_gaps, marks_gaps, spread, gap_share } = input;
        let form = match form {
            Form::Number(cycles) => coding::Form::Number(
                cycles.into_iter().map(|(period, step)| Cycle { period, step }).collect(),
            ),
            Form::Periodic(period) => coding::Form::Periodic(period),
            Form::Category { codes, indicators } => {
                coding::Form::Category { codes: codes.0, indicators }
            }
            Form::Unused => coding::Form::Unused,
        };
        let surrogate = surrogate.map(|(input, intercept, slope, spread)| Surrogate {
            input,
            intercept,
            slope,
            spread,
        });
        Self { form, surrogate, fill, had_gaps, marks_gaps, spread, gap_share }
    }
}
