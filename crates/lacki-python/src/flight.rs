//! The wing-rock simulation, with a built-in learner or one written in Python.

use models::{Element, Progress};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wingrock::{
    AdaptiveElement, ElementError, Flight, FlightPlan, Observation, Outcome, Step, Stream,
};

use crate::work::{Place, run};
use crate::{refused, settings};

type Named = Vec<(&'static str, f64)>;
/// A row for each step, the measures unless it diverged, and the learnt values.
pub type Record<A> = (A, Option<Named>, Named);

/// A Python object with `predict` and `observe`.
pub struct PythonElement<'a, 'py>(pub &'a Bound<'py, PyAny>);

impl AdaptiveElement for PythonElement<'_, '_> {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        let py = self.0.py();
        let answer =
            self.0.call_method1(intern!(py, "predict"), (PyArray1::from_slice(py, state),))?;
        let number = answer.extract().or_else(|_| answer.call_method0("item")?.extract());
        let numbers = number.map(|number| vec![number]).or_else(|_| answer.extract());
        let wanted =
            if drift.len() == 1 { "one number".into() } else { format!("{} numbers", drift.len()) };
        let numbers: Vec<f64> = numbers
            .ok()
            .filter(|numbers| numbers.len() == drift.len())
            .ok_or_else(|| format!("`predict` must return {wanted}, not {answer:?}"))?;
        drift.copy_from_slice(&numbers);
        Ok(())
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError> {
        let py = self.0.py();
        let [state, error] =
            [observation.state, observation.error].map(|x| PyArray1::from_slice(py, x));
        match observation.drift {
            &[drift] => self.0.call_method1(intern!(py, "observe"), (state, drift, error))?,
            drifts => self.0.call_method1(
                intern!(py, "observe"),
                (state, PyArray1::from_slice(py, drifts), error),
            )?,
        };
        Ok(())
    }
}

/// A built-in learner that gives up after an interrupt.
pub struct Interruptible<'a>(pub Box<dyn AdaptiveElement + Send>, pub Progress<'a>);

impl Interruptible<'_> {
    fn element(&mut self) -> Result<&mut dyn AdaptiveElement, ElementError> {
        if self.1(0.0).is_break() { Err("interrupted".into()) } else { Ok(&mut *self.0) }
    }
}

impl AdaptiveElement for Interruptible<'_> {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        self.element()?.predict(state, drift)
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), ElementError> {
        self.element()?.observe(observation)
    }

    fn track(&mut self, error: &[f64], time_step: f64) {
        self.0.track(error, time_step);
    }

    fn error_bound(&self) -> f64 {
        self.0.error_bound()
    }

    fn learnt(&self) -> Named {
        self.0.learnt()
    }
}

/// An exception in the user's learner or plant reaches the user as it was raised.
pub fn raised(error: wingrock::Error) -> PyErr {
    match error {
        wingrock::Error::Element { cause, .. } | wingrock::Error::Plant { cause, .. }
            if cause.is::<PyErr>() =>
        {
            raised_by(cause)
        }
        other => refused(other),
    }
}

fn raised_by(cause: ElementError) -> PyErr {
    cause.downcast::<PyErr>().map_or_else(refused, |error| *error)
}

fn fly(flight: &Flight, element: &mut dyn AdaptiveElement) -> PyResult<Record<Array2<f64>>> {
    flight.train(element).map_err(raised_by)?;
    let run = flight.fly(element).map_err(raised)?;
    let row = |&Step { time, state, reference, drift, prediction, pseudo_control, error_bound }: &Step<1>| {
        let bound = error_bound.unwrap_or(f64::INFINITY);
        [time, state[0], state[1], reference[0], reference[1], drift[0], prediction[0], pseudo_control[0], bound]
    };
    let measures = match run.outcome {
        Outcome::Completed(measures) => Some(measures.named().into()),
        Outcome::Diverged => None,
    };
    Ok((Vec::from_iter(run.steps.iter().map(row)).into(), measures, element.learnt()))
}

/// `element` is a dictionary from a built-in learner's kind to its settings, or the user's object.
#[pyfunction]
pub fn simulate<'py>(
    element: &Bound<'py, PyAny>,
    plan: &Bound<'py, PyAny>,
    seed: u64,
    trial: usize,
) -> PyResult<Record<Bound<'py, PyArray2<f64>>>> {
    let stream = |name: &str| Stream::of_trial(seed, trial, &[name]);
    let py = plan.py();
    let flight_plan: FlightPlan = settings(plan)?;
    for cause in flight_plan.ineffective_settings() {
        if plan.contains(cause.name)? {
            return Err(refused(cause));
        }
    }
    let flight = flight_plan.prepare(stream).map_err(refused)?;
    let (steps, measures, learnt) = if element.is_exact_instance_of::<PyDict>() {
        let element = settings::<Element>(element)?.build_for(&flight).map_err(refused)?;
        run(py, Place::Threads(1), move |progress| {
            fly(&flight, &mut Interruptible(element, progress))
        })?
    } else {
        fly(&flight, &mut PythonElement(element))?
    };
    Ok((steps.into_pyarray(py), measures, learnt))
}
