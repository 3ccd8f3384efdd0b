//! Plants for adaptive and for predictive control.

use std::cell::RefCell;

use control::{Failure, Knowledge, SecondOrderPlant, Terms};
use harness::python_worker::{Object, Role};
use harness::{PythonCode, StudyError};
use predictive::{ControllerSettings, ModelSettings, Nominal};
use serde::Deserialize;

/// An object with `drift`.
pub(crate) struct PythonSecondOrderPlant {
    object: RefCell<Object>,
    facts: Facts,
}

#[derive(Deserialize)]
struct Facts {
    degrees: usize,
    is_steady: bool,
    has_believed_gain: bool,
}

impl PythonSecondOrderPlant {
    /// The length of `start` gives the degrees of freedom, unless the object does.
    pub fn new(code: &PythonCode, start: &[f64]) -> Result<Self, StudyError> {
        let mut object = code.start(Role::SecondOrderPlant)?;
        Ok(Self { facts: object.ask_for("describe", &[start])?, object: object.into() })
    }
}

impl SecondOrderPlant for PythonSecondOrderPlant {
    fn degrees(&self) -> usize {
        self.facts.degrees
    }

    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        terms.fill(self.object.borrow_mut().ask("terms", &[&[time], state])?);
        let Facts { is_steady, has_believed_gain, .. } = self.facts;
        Ok(Knowledge { has_believed_gain, is_steady })
    }
}

/// Pairs of limits, where `None` is no limit.
type Limits = Vec<(Option<f64>, Option<f64>)>;

fn with_infinities(limits: &Limits) -> Vec<(f64, f64)> {
    let pair = |&(low, high): &(Option<f64>, Option<f64>)| {
        (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
    };
    limits.iter().map(pair).collect()
}

/// An object with `step`, and attributes that say what is known of it.
pub(crate) struct PythonDiscretePlant {
    object: Object,
    pub attributes: Attributes,
}

/// They have the meanings of those of [`ModelSettings`] and [`ControllerSettings`].
#[derive(Deserialize)]
pub(crate) struct Attributes {
    pub start: Vec<f64>,
    pub time_step: f64,
    /// A row for each step. The last holds from then on.
    pub reference: Vec<f64>,
    slopes: Vec<f64>,
    curvature: Vec<f64>,
    nominal: Option<Vec<f64>>,
    state_slopes: Option<Vec<f64>>,
    feedback: Vec<f64>,
    domain: Limits,
    state_limits: Limits,
    input_limits: Limits,
    state_weights: Vec<f64>,
    input_weights: Vec<f64>,
    input_reference: Vec<f64>,
    terminal_weight: f64,
}

impl PythonDiscretePlant {
    pub fn new(code: &PythonCode) -> Result<Self, StudyError> {
        let mut object = code.start(Role::DiscretePlant)?;
        Ok(Self { attributes: object.ask_for("describe", &[])?, object })
    }

    pub fn step(&mut self, state: &[f64], input: &[f64], next: &mut [f64]) -> Result<(), Failure> {
        next.iter_mut().zip(self.object.ask("step", &[state, input])?).for_each(|(to, x)| *to = x);
        Ok(())
    }
}

impl Attributes {
    pub fn model(&self) -> ModelSettings {
        ModelSettings {
            curvatures: self.curvature.clone(),
            nominal: self.nominal.clone().map_or(Nominal::Identity, Nominal::Linear),
            state_slopes: self.state_slopes.clone(),
            feedback: self.feedback.clone(),
            domain: with_infinities(&self.domain),
            ..ModelSettings::new(self.start.len(), self.input_limits.len(), &self.slopes)
        }
    }

    pub fn controller(&self) -> ControllerSettings {
        let [states, inputs] = [&self.state_limits, &self.input_limits].map(with_infinities);
        ControllerSettings {
            state_weights: self.state_weights.clone(),
            input_weights: self.input_weights.clone(),
            input_reference: self.input_reference.clone(),
            terminal_weight: self.terminal_weight,
            ..ControllerSettings::new(&states, &inputs)
        }
    }
}
