//! Adaptive control of a built-in plant, or of one written in Python.

use control::{AdaptiveElement, Failure, Knowledge, Outcome, SecondOrderPlant, Stream, Terms};
use models::Element;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use plants::{SecondOrder, Tracking, TrackingPlan};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pythonize::pythonize;

use crate::flight::{Interruptible, PythonElement, Record, raised};
use crate::work::{Place, run};
use crate::{refused, settings};

/// A function of the time and the state that returns the entries of all the [`Terms`], and whether the last is given.
struct PythonPlant<'a, 'py> {
    terms: &'a Bound<'py, PyAny>,
    degrees: usize,
    is_steady: bool,
}

impl SecondOrderPlant for PythonPlant<'_, '_> {
    fn degrees(&self) -> usize {
        self.degrees
    }

    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        let state = PyArray1::from_slice(self.terms.py(), state);
        let (entries, has_believed_gain): (Vec<f64>, bool) =
            self.terms.call1((time, state))?.extract()?;
        terms.fill(entries);
        Ok(Knowledge { has_believed_gain, is_steady: self.is_steady })
    }
}

/// The default settings of a built-in plant and its degrees of freedom or, with no name, those for any plant.
#[pyfunction]
pub fn tracking_defaults<'py>(name: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyAny>, usize)> {
    let plant: Option<SecondOrder> = settings(name)?;
    let plan = plant.map_or_else(TrackingPlan::default, SecondOrder::plan);
    Ok((pythonize(name.py(), &plan)?, plant.map_or(0, |plant| plant.degrees())))
}

/// Each row has the time, the error bound, the state, the reference, the command, the drift and its prediction.
fn record(
    tracking: &Tracking,
    plant: &dyn SecondOrderPlant,
    element: &mut dyn AdaptiveElement,
) -> PyResult<Record<Array2<f64>>> {
    let run = tracking.run(plant, element).map_err(raised)?;
    let mut rows = Vec::new();
    for step in run.steps() {
        rows.extend([step.start.time, step.error_bound.unwrap_or(f64::INFINITY)]);
        [step.start.state, step.start.reference, step.input, step.drift, step.prediction]
            .into_iter()
            .for_each(|part| rows.extend(part));
    }
    let measures = match run.outcome {
        Outcome::Completed(measures) => Some(measures.named().into()),
        Outcome::Diverged => None,
    };
    let rows = Array2::from_shape_vec((run.steps().len(), 2 + 7 * plant.degrees()), rows)
        .map_err(refused)?;
    Ok((rows, measures, element.learnt()))
}

/// `plant` has a name or a function, the degrees of freedom, and whether it is steady. `plan` has all the settings, and
/// the keys of those that the user gave.
#[pyfunction]
pub fn track<'py>(
    plant: (Bound<'py, PyAny>, usize, bool),
    element: &Bound<'py, PyAny>,
    plan: (Bound<'py, PyAny>, Vec<String>),
    seed: u64,
    trial: usize,
) -> PyResult<Record<Bound<'py, PyArray2<f64>>>> {
    let (py, (plant, degrees, is_steady)) = (element.py(), plant);
    let (plan, given): (TrackingPlan, _) = (settings(&plan.0)?, plan.1);
    if let Some(cause) = plan
        .ineffective_settings()
        .into_iter()
        .find(|cause| given.iter().any(|key| key == cause.name))
    {
        return Err(refused(cause));
    }
    let tracking =
        plan.prepare(degrees, |name| Stream::of_trial(seed, trial, &[name])).map_err(refused)?;
    let build = |element: Element| {
        element
            .told_of(&tracking.faults, plan.time_step)?
            .build_with(&tracking.gains, &tracking.simulation)
    };
    let built = element
        .is_exact_instance_of::<PyDict>()
        .then(|| build(settings(element)?).map_err(refused))
        .transpose()?;
    let named: Option<SecondOrder> =
        plant.is_instance_of::<PyString>().then(|| settings(&plant)).transpose()?;
    let own_plant = PythonPlant { terms: &plant, degrees, is_steady };
    let (steps, measures, learnt) = match (named, built) {
        (Some(plant), Some(element)) => run(py, Place::Threads(1), move |progress| {
            record(&tracking, &plant, &mut Interruptible(element, progress))
        })?,
        (Some(plant), None) => record(&tracking, &plant, &mut PythonElement(element))?,
        (None, Some(mut element)) => record(&tracking, &own_plant, &mut *element)?,
        (None, None) => record(&tracking, &own_plant, &mut PythonElement(element))?,
    };
    Ok((steps.into_pyarray(py), measures, learnt))
}

/// The element `auto`, for a loop of the user's own.
#[pyclass(module = "lacki._native")]
pub struct DriftLearner(adaptive::Auto, Vec<f64>);

#[pymethods]
impl DriftLearner {
    #[new]
    fn new(states: usize, drifts: usize) -> PyResult<Self> {
        Ok(Self(adaptive::Auto::new(states, drifts).map_err(refused)?, vec![0.0; drifts]))
    }

    fn predict(&mut self, state: Vec<f64>) -> PyResult<Vec<f64>> {
        self.0.predict(&state, &mut self.1).map_err(refused)?;
        Ok(self.1.clone())
    }

    fn observe(&mut self, state: Vec<f64>, drift: Vec<f64>) -> PyResult<()> {
        self.0.observe(&state, &drift).map_err(refused)
    }
}
