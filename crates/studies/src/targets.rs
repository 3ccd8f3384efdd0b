//! The functions and the noise that the synthetic regression studies draw their samples from. They
//! use a software sine, so that the data are the same on every platform.

use std::f64::consts::{PI, TAU};

use base::check;
use base::random::Stream;
use harness::python_worker::Role;
use harness::{Cell, PythonCode, SettingError, StudyError};
use libm::{cos, exp, exp2, sin};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::python::{Arguments, Choice};

/// Functions on the unit cube, from smooth to discontinuous and from one input to ten.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Formula {
    /// Calliess's two.
    F1,
    F2,
    Sine,
    Sine6,
    Sines,
    Kink,
    Kinks,
    Bump,
    Step,
    Chirp,
    Waves,
    Cone,
    Ridge,
    /// A tenth of the next.
    Friedman,
    /// Friedman's first test function (Annals of Statistics 19, 1991).
    Friedman1,
    Sparse,
    Weierstrass,
}

impl Formula {
    /// The inputs that it depends on. It ignores any further ones.
    fn dimension(self) -> usize {
        match self {
            Self::F2 | Self::Sines | Self::Kink | Self::Waves | Self::Cone => 2,
            Self::Ridge | Self::Sparse => 3,
            Self::Friedman | Self::Friedman1 => 5,
            _ => 1,
        }
    }

    fn at(self, x: &[f64], beta: f64) -> f64 {
        let square = |x: f64| x * x;
        let waves = |rate: f64| sin(rate * x[0]) * sin(rate * x[1]);
        match self {
            Self::F1 | Self::Kinks => cos(TAU * x[0]).abs() + x[0],
            Self::F2 => waves(1.0) + 0.05 * libm::pow(waves(5.0), 3.0),
            Self::Sine => sin(TAU * x[0]),
            Self::Sine6 => sin(6.0 * x[0]),
            Self::Sines => sin(3.0 * x[0]) + sin(3.0 * x[1]),
            Self::Kink => cos(TAU * x[0]).abs() + x[1],
            Self::Bump => x[0] + 2.0 * exp(-square((x[0] - 0.5) / 0.06)),
            Self::Step => f64::from(x[0] > 0.4),
            Self::Chirp => sin(6.0 * PI * x[0] * x[0]),
            Self::Waves => sin(TAU * x[0]) * cos(PI * x[1]),
            Self::Cone => 4.0 * (square(x[0] - 0.5) + square(x[1] - 0.5)).sqrt(),
            Self::Ridge => sin(2.0 * (x[0] + x[1] + x[2])),
            Self::Friedman => sin(PI * x[0] * x[1]) + 2.0 * square(x[2] - 0.5) + x[3] + 0.5 * x[4],
            Self::Friedman1 => {
                10.0 * sin(PI * x[0] * x[1]) + 20.0 * square(x[2] - 0.5) + 10.0 * x[3] + 5.0 * x[4]
            }
            Self::Sparse => sin(PI * x[0]) + 2.0 * x[1] * x[2],
            Self::Weierstrass => {
                // Doubling the phase within its period is exact, and keeps the cosine quick.
                let phases = std::iter::successors(Some(x[0]), |phase| Some((2.0 * phase).fract()));
                (0..30)
                    .zip(phases)
                    .map(|(j, phase)| exp2(-f64::from(j) * beta) * cos(TAU * phase))
                    .sum()
            }
        }
    }
}

/// The usual inputs of `sparse`, of which most do not matter.
const SPARSE_INPUTS: usize = 10;

/// The settings that choose a [`Target`].
#[derive(Clone, Copy)]
pub(crate) struct TargetSettings<'a> {
    pub target: &'a Choice<Formula>,
    pub dimension: Option<usize>,
    /// The smoothness of `weierstrass`.
    pub beta: Option<f64>,
}

/// The function to be learnt.
pub(crate) struct Target {
    pub dimension: usize,
    function: Function,
}

enum Function {
    BuiltIn { formula: Formula, beta: f64 },
    Python(PythonCode),
}

impl Target {
    /// `arguments` are the settings that the study's own type `S` lacks. Only a Python target takes them.
    pub fn new<S: DeserializeOwned>(
        cell: &Cell,
        TargetSettings { target, dimension, beta }: TargetSettings<'_>,
        mut arguments: Arguments,
    ) -> Result<Self, StudyError> {
        let (function, least, usual) = match *target {
            Choice::BuiltIn(formula) => {
                cell.settings::<S>()?;
                if beta.is_some() != (formula == Formula::Weierstrass) {
                    let message = "`beta` is needed by the target `weierstrass`, and by no other";
                    return Err(SettingError::new("beta", message).into());
                }
                let beta = beta.unwrap_or(1.0);
                check::positive("beta", beta)?;
                let least = formula.dimension();
                let usual = if formula == Formula::Sparse { SPARSE_INPUTS } else { least };
                (Function::BuiltIn { formula, beta }, least, Some(usual))
            }
            Choice::Python(ref reference) => {
                arguments.extend(beta.map(|beta| ("beta".into(), beta.into())));
                let code = PythonCode::new(cell, "target", reference.clone(), arguments)?;
                (Function::Python(code), 1, None)
            }
        };
        let missing = || SettingError::new("target", "a Python target needs a `dimension`");
        let dimension = dimension.or(usual).ok_or_else(missing)?;
        check::count("dimension", dimension, least, models::MAX_INPUTS)?;
        Ok(Self { dimension, function })
    }

    /// Its value at each row.
    pub fn values(&self, inputs: &[f64]) -> Result<Vec<f64>, StudyError> {
        Ok(match &self.function {
            Function::BuiltIn { formula, beta } => {
                inputs.chunks(self.dimension).map(|x| formula.at(x, *beta)).collect()
            }
            Function::Python(code) => {
                code.start(Role::Target)?.ask("values", &[&[self.dimension as f64], inputs])?
            }
        })
    }

    /// Uniform inputs on the unit cube, and its exact values at them.
    pub fn draw(&self, random: Stream, count: usize) -> Result<(Vec<f64>, Vec<f64>), StudyError> {
        let inputs = uniform(random, count * self.dimension);
        self.values(&inputs).map(|outputs| (inputs, outputs))
    }
}

pub(crate) fn uniform(mut random: Stream, count: usize) -> Vec<f64> {
    (0..count).map(|_| random.unit()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Noise {
    None,
    Uniform,
    /// Another name for `uniform`.
    Bounded,
    Gaussian,
    /// Gaussian, with a deviation in proportion to the first input.
    Growing,
}

impl Noise {
    /// Adds noise to the outputs. Its standard deviation is `deviation`, on average over the unit cube.
    pub fn add(self, deviation: f64, inputs: &[f64], outputs: &mut [f64], random: &mut Stream) {
        for (x, y) in inputs.chunks(inputs.len() / outputs.len()).zip(outputs) {
            *y += deviation
                * match self {
                    Self::None => 0.0,
                    Self::Uniform | Self::Bounded => 3_f64.sqrt() * random.uniform(-1.0, 1.0),
                    Self::Gaussian => random.normal(),
                    Self::Growing => 2.0 * x[0] * random.normal(),
                };
        }
    }
}
