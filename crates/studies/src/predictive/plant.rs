//! The plant of a run: a built-in one, or a user's in Python.

use base::check;
use base::random::Stream;
use control::Failure;
use harness::StudyError;
use plants::Constrained;
use predictive::{ControllerSettings, ModelSettings};
use serde::Deserialize;

use crate::python::PythonDiscretePlant;

/// The tank's reference changes after this many steps.
const REFERENCE_STEPS: usize = 120;
/// The limits on the tank's levels in this study, in metres, and how clearly a reference is within or beyond them.
pub(super) const LEVELS: (f64, f64) = (0.4, 0.8);
const CLEARANCE: f64 = 0.05;

/// Where the tank's references lie, with respect to the limits.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum References {
    #[default]
    Within,
    Beyond,
}

/// Steady levels of the tank, for random flows.
fn tank_reference(kind: References, random: &mut Stream) -> [f64; 4] {
    loop {
        let levels =
            Constrained::steady_levels([random.uniform(0.8, 2.4), random.uniform(1.0, 2.8)]);
        let are_within =
            |by: f64| levels.iter().all(|level| (LEVELS.0 + by..LEVELS.1 - by).contains(level));
        if if kind == References::Within { are_within(CLEARANCE) } else { !are_within(-CLEARANCE) }
        {
            return levels;
        }
    }
}

pub(super) enum Plant {
    BuiltIn(Constrained),
    Python(Box<PythonDiscretePlant>),
}

impl Plant {
    pub fn start(&self) -> Vec<f64> {
        match self {
            Self::BuiltIn(plant) => plant.start(),
            Self::Python(plant) => plant.attributes.start.clone(),
        }
    }

    pub fn time_step(&self) -> f64 {
        match self {
            Self::BuiltIn(plant) => plant.time_step(),
            Self::Python(plant) => plant.attributes.time_step,
        }
    }

    pub fn step(&mut self, state: &[f64], input: &[f64], next: &mut [f64]) -> Result<(), Failure> {
        match self {
            Self::BuiltIn(plant) => plant.step(state, input, next),
            Self::Python(plant) => plant.step(state, input, next)?,
        }
        Ok(())
    }

    /// What is known of it, or with `is_known` the plant itself; and its limits and costs.
    pub fn settings(&self, is_known: bool) -> (ModelSettings, ControllerSettings) {
        match *self {
            Self::Python(ref plant) => (plant.attributes.model(), plant.attributes.controller()),
            Self::BuiltIn(plant) => {
                let mut settings = plant.controller();
                if plant == Constrained::Tank {
                    settings.state_limits.fill(LEVELS);
                }
                let model = if is_known { Constrained::true_model } else { Constrained::model };
                (model(plant, &settings.state_limits), settings)
            }
        }
    }

    /// The reference at each step, row by row.
    pub fn references(
        &self,
        kind: References,
        steps: usize,
        mut random: Stream,
    ) -> Result<Vec<f64>, StudyError> {
        let states = self.start().len();
        let mut rows = match self {
            Self::Python(plant) => plant.attributes.reference.clone(),
            Self::BuiltIn(Constrained::Zuliani) => vec![0.0; states],
            Self::BuiltIn(Constrained::Tank) => (0..steps.div_ceil(REFERENCE_STEPS))
                .flat_map(|_| tank_reference(kind, &mut random).repeat(REFERENCE_STEPS))
                .collect(),
        };
        let given = check::rows("reference", &rows, states)?;
        check::count("the rows of `reference`", given, 1, usize::MAX)?;
        let last = rows[rows.len() - states..].repeat(steps.saturating_sub(given));
        rows.extend(last);
        rows.truncate(states * steps);
        Ok(rows)
    }
}
