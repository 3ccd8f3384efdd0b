//! Tubes, predictive control, and the loop of a plant in discrete time.

use std::sync::{Arc, Mutex, PoisonError};

use control::{Failure, Integrator, Stream};
use numpy::PyArray1;
use plants::{Constrained, Regulation};
use predictive::{ControllerSettings, ModelSettings, Nominal};
use pyo3::prelude::*;

use crate::flight::raised;
use crate::{refused, settings};

type Limits = Vec<(f64, f64)>;
/// The centres and the radii.
type Tube = (Vec<f64>, Vec<f64>);

/// Where an exception in a nominal model waits, while the NaN that stands for it ends the work.
#[derive(Clone, Default)]
struct Pending(Arc<Mutex<Option<PyErr>>>);

impl Pending {
    fn or(&self, error: predictive::Error) -> PyErr {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
            .unwrap_or_else(|| refused(error))
    }

    fn nominal(&self, function: Py<PyAny>) -> Nominal {
        let pending = self.clone();
        Nominal::Function(Arc::new(move |state, input, next| {
            if let Err(error) = Python::attach(|py| {
                call(function.bind(py), "nominal", (array(py, state), array(py, input)), next)
            }) {
                next.fill(f64::NAN);
                *pending.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            }
        }))
    }
}

fn array<'py>(py: Python<'py>, values: &[f64]) -> Bound<'py, PyArray1<f64>> {
    PyArray1::from_slice(py, values)
}

fn copy(name: &str, values: &[f64], to: &mut [f64]) -> PyResult<()> {
    if values.len() != to.len() {
        return Err(refused(format!(
            "`{name}` must return {} numbers, not {}",
            to.len(),
            values.len()
        )));
    }
    to.copy_from_slice(values);
    Ok(())
}

/// Calls a function that returns a list of numbers.
fn call<'py>(
    function: &Bound<'py, PyAny>,
    name: &str,
    arguments: impl pyo3::call::PyCallArgs<'py>,
    to: &mut [f64],
) -> PyResult<()> {
    copy(name, &function.call1(arguments)?.extract::<Vec<f64>>()?, to)
}

/// The fields of [`ModelSettings`], from a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ModelFields {
    states: usize,
    inputs: usize,
    slopes: Option<Vec<f64>>,
    curvatures: Vec<f64>,
    matrix: Option<Vec<f64>>,
    function: Option<Py<PyAny>>,
    disturbance: Vec<f64>,
    noise: Vec<f64>,
    state_slopes: Option<Vec<f64>>,
    feedback: Vec<f64>,
    domain: Limits,
    budget: Option<usize>,
}

/// Those of [`ControllerSettings`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ControllerFields {
    state_limits: Limits,
    input_limits: Limits,
    horizon: usize,
    state_weights: Vec<f64>,
    input_weights: Vec<f64>,
    input_reference: Vec<f64>,
    terminal_weight: f64,
    plans: usize,
    uses_tube: bool,
    learns: bool,
    seed: u64,
}

#[pyclass(module = "lacki._native")]
pub struct PlantModel(predictive::Model, Pending);

#[pymethods]
impl PlantModel {
    #[new]
    fn new(fields: ModelFields) -> PyResult<Self> {
        let ModelFields {
            states,
            inputs,
            slopes,
            curvatures,
            matrix,
            function,
            disturbance,
            noise,
            state_slopes,
            feedback,
            domain,
            budget,
        } = fields;
        let pending = Pending::default();
        let nominal = function
            .map(|function| pending.nominal(function))
            .or(matrix.map(Nominal::Linear))
            .unwrap_or_default();
        let settings = ModelSettings {
            states,
            inputs,
            slopes,
            curvatures,
            nominal,
            disturbance,
            noise,
            state_slopes,
            feedback,
            domain,
            budget,
        };
        Ok(Self(settings.build().map_err(refused)?, pending))
    }

    fn learn(&mut self, states: Vec<f64>, inputs: Vec<f64>, next: Vec<f64>) -> PyResult<usize> {
        self.0.learn_all(&states, &inputs, &next).map_err(|error| self.1.or(error))
    }

    fn tube(&mut self, state: Vec<f64>, inputs: Vec<f64>) -> PyResult<Tube> {
        let tube = self.0.tube(&state, &inputs).map_err(|error| self.1.or(error))?;
        Ok((tube.centres, tube.radii))
    }

    fn is_refuted(&self) -> bool {
        self.0.is_refuted()
    }
}

#[pyclass(module = "lacki._native")]
pub struct Controller(predictive::Controller, Pending);

#[pymethods]
impl Controller {
    #[new]
    fn new(model: &PlantModel, fields: ControllerFields) -> PyResult<Self> {
        let ControllerFields {
            state_limits,
            input_limits,
            horizon,
            state_weights,
            input_weights,
            input_reference,
            terminal_weight,
            plans,
            uses_tube,
            learns,
            seed,
        } = fields;
        let settings = ControllerSettings {
            state_limits,
            input_limits,
            horizon,
            state_weights,
            input_weights,
            input_reference,
            terminal_weight,
            plans,
            uses_tube,
            learns,
            seed,
        };
        Ok(Self(
            predictive::Controller::new(model.0.clone(), settings).map_err(refused)?,
            model.1.clone(),
        ))
    }

    /// `aim` is the wanted input of a filter, or else the reference.
    fn step(
        &mut self,
        py: Python<'_>,
        state: Vec<f64>,
        aim: Vec<f64>,
        is_filter: bool,
    ) -> PyResult<(Vec<f64>, bool)> {
        let step =
            if is_filter { predictive::Controller::filter } else { predictive::Controller::step };
        let decision = py.detach(|| {
            step(&mut self.0, &state, &aim)
                .map(|decision| (decision.input.to_vec(), decision.is_safe))
        });
        decision.map_err(|error| self.1.or(error))
    }

    fn plan(&self) -> (Vec<f64>, Tube) {
        let (inputs, tube) = self.0.plan();
        (inputs.into(), (tube.centres.clone(), tube.radii.clone()))
    }

    fn note_applied(&mut self, input: Vec<f64>) -> PyResult<()> {
        self.0.note_applied(&input).map_err(refused)
    }

    fn restart(&mut self) {
        self.0.restart();
    }

    fn is_refuted(&mut self) -> bool {
        self.0.model_mut().is_refuted()
    }
}

/// The default start of a built-in plant in discrete time, the length of its input, and its time step.
#[pyfunction]
pub fn constrained_defaults(name: &Bound<'_, PyAny>) -> PyResult<(Vec<f64>, usize, f64)> {
    let plant: Constrained = settings(name)?;
    Ok((plant.start(), plant.sizes().1, plant.time_step()))
}

/// One step of such a plant.
#[pyfunction]
pub fn constrained_step(
    name: &Bound<'_, PyAny>,
    state: Vec<f64>,
    input: Vec<f64>,
) -> PyResult<Vec<f64>> {
    let plant: Constrained = settings(name)?;
    base::check::length("state", state.len(), plant.sizes().0).map_err(refused)?;
    base::check::length("input", input.len(), plant.sizes().1).map_err(refused)?;
    let mut next = state.clone();
    plant.step(&state, &input, &mut next);
    Ok(next)
}

/// One step of a `rate` that takes the time since the step's start, and the state.
#[pyfunction]
pub fn integrate(
    rate: &Bound<'_, PyAny>,
    state: Vec<f64>,
    time_step: f64,
    integrator: &Bound<'_, PyAny>,
) -> PyResult<Vec<f64>> {
    let rate_at = |later: f64, state: &[f64], to: &mut [f64]| {
        call(rate, "rate", (later, array(rate.py(), state)), to)
    };
    let [mut first, mut next] = [state.clone(), state.clone()];
    rate_at(0.0, &state, &mut first)?;
    settings::<Integrator>(integrator)?.advance(
        (&state, &first),
        time_step,
        rate_at,
        &mut state.repeat(2),
        &mut next,
    )?;
    Ok(next)
}

/// The states, the inputs, whether each was safe, and the seconds that each took.
type Trace = (Vec<f64>, Vec<f64>, Vec<bool>, Vec<f64>);

/// `run` has the start, the length of the input, the references and the disturbance.
#[pyfunction]
pub fn regulate(
    plant: &Bound<'_, PyAny>,
    controller: &Bound<'_, PyAny>,
    run: (Vec<f64>, usize, Vec<f64>, Vec<f64>),
    seed: u64,
    trial: usize,
) -> PyResult<Trace> {
    let py = plant.py();
    let (start, inputs, references, disturbance) = run;
    let regulation = Regulation {
        start,
        inputs,
        references,
        disturbance,
        stream: Stream::of_trial(seed, trial, &["disturbance"]),
    };
    let step = |step: usize, state: &[f64], input: &[f64], next: &mut [f64]| {
        Ok(call(plant, "step", (step, array(py, state), array(py, input)), next)?)
    };
    let decide = |state: &[f64], reference: &[f64], input: &mut [f64]| {
        let (decided, is_safe): (Vec<f64>, bool) =
            controller.call1((array(py, state), array(py, reference)))?.extract()?;
        copy("controller", &decided, input)?;
        Ok::<_, Failure>(is_safe)
    };
    let trace = regulation.run(step, decide).map_err(raised)?;
    Ok((trace.states, trace.inputs, trace.is_safe, trace.seconds))
}
