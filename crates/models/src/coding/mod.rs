//! Learning how to code levels, times and gaps. Each fit learns its own coding, from its own rows alone.

mod gaps;
mod levels;

use std::borrow::Cow;

use base::column::Kind;
use runtime::Coding;
use runtime::coding::{Cycle, Form, InputCoding};

use crate::{Error, Task};

/// Trees number their inputs in two bytes.
const MAX_CODED_INPUTS: usize = 65_000;
const DAY: f64 = 86_400.0;
/// The day, the week and the year.
const CYCLES: [Cycle; 3] = [
    Cycle { period: DAY, step: 0.0 },
    Cycle { period: 7.0 * DAY, step: DAY },
    Cycle { period: 365.2425 * DAY, step: DAY },
];
/// Times show a cycle if they span this share of it.
const MIN_SPAN: f64 = 0.9;

/// A coding, and the samples that it was learnt from as a method should see them.
pub(crate) struct Coded<'a> {
    pub coding: Coding,
    inputs: Cow<'a, [f64]>,
    weights: Cow<'a, [f64]>,
}

impl<'a> Coded<'a> {
    /// At most `max_indicators` levels get an input of their own.
    pub fn new(task: &Task<'a>, max_indicators: usize) -> Result<Self, Error> {
        let form = |input: usize| match task.kind(input) {
            Kind::Number | Kind::Duration => Form::Number(Vec::new()),
            Kind::Time { .. } => Form::Number(cycles(task, input)),
            &Kind::Periodic(period) => Form::Periodic(period),
            Kind::Category(_) | Kind::Unused => Form::Unused,
        };
        let input =
            |input| InputCoding { form: form(input), gap_share: 1.0, ..InputCoding::default() };
        let mut coding = Coding { inputs: (0..task.data.dimension).map(input).collect() };
        gaps::set_fills(&mut coding, task);
        let out_of_fold = levels::set_codes(&mut coding, task, max_indicators);
        let dimension = coding.dimension();
        base::check::count("coded inputs", dimension, 1, MAX_CODED_INPUTS)?;
        let mut inputs = coding.apply(task.data.inputs)?;
        for (input, codes) in out_of_fold {
            inputs
                .to_mut()
                .chunks_mut(dimension)
                .zip(codes)
                .for_each(|(row, code)| row[input] = code);
        }
        Ok(Self { coding, inputs, weights: task.weights.into() })
    }

    /// Gives the rows with gaps less weight, if the gaps make them far noisier than the others.
    pub fn with_gaps_weighted(mut self, task: &Task<'_>) -> Result<Self, Error> {
        if let Some(weights) = gaps::weights(task, &self.task(task))? {
            self.weights = weights.into();
        }
        Ok(self)
    }

    /// The task on the coded samples.
    pub fn task<'b>(&'b self, task: &Task<'b>) -> Task<'b> {
        Task { weights: &self.weights, ..task.with_inputs(&self.inputs) }
    }
}

/// The cycles that an input of times spans, and in which its phase varies.
fn cycles(task: &Task<'_>, input: usize) -> Vec<Cycle> {
    let times = || task.data.column(input).filter(|time| !time.is_nan());
    let (first, last) = kernels::range(times());
    let is_shown = |cycle: &Cycle| {
        last - first >= MIN_SPAN * cycle.period
            && times().any(|time| cycle.phase(time) != cycle.phase(first))
    };
    CYCLES.into_iter().filter(|cycle| !task.is_monotone_in(input) && is_shown(cycle)).collect()
}
