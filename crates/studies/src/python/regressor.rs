//! An object with `fit` and `predict`.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use harness::PythonCode;
use harness::python_worker::{self, Object, Role};
use models::{Coding, Data, Error, Kind, Regressor};

pub(crate) struct PythonRegressor {
    state: Mutex<State>,
    /// How levels, times and gaps become numbers, if there are any.
    coding: Option<Coding>,
    /// That of the coded inputs.
    dimension: f64,
    learnt: Vec<(&'static str, f64)>,
}

struct State {
    object: Object,
    /// Those of the last fit or prediction, without the exchange with Python.
    seconds: f64,
}

#[derive(serde::Deserialize)]
struct Fit {
    seconds: f64,
    learnt: super::Learnt,
}

fn failed(cause: python_worker::Error) -> Error {
    Error::External(cause.to_string())
}

impl PythonRegressor {
    /// It gets the inputs that the method `linear` would.
    pub fn fit(code: &PythonCode, data: Data<'_>, kinds: &[Kind]) -> Result<Self, Error> {
        let start = Instant::now();
        let is_plain = kinds.iter().all(|kind| *kind == Kind::Number)
            && !data.inputs.iter().any(|x| x.is_nan());
        let coded = (!is_plain).then(|| models::code_inputs(data, kinds)).transpose()?;
        let (coding, inputs) = coded.unzip();
        let inputs = inputs.as_deref().unwrap_or(data.inputs);
        let coding_seconds = start.elapsed().as_secs_f64();

        let dimension = (inputs.len() / data.outputs.len()) as f64;
        let mut object = code.start(Role::Regressor).map_err(failed)?;
        let Fit { seconds, learnt } =
            object.ask_for("fit", &[&[dimension], inputs, data.outputs]).map_err(failed)?;
        let seconds = seconds + if is_plain { 0.0 } else { coding_seconds };
        let learnt = learnt.named();
        Ok(Self { state: Mutex::new(State { object, seconds }), coding, dimension, learnt })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(&self, request: &str, options: &[f64], queries: &[f64]) -> Result<Vec<f64>, Error> {
        let queries = self.coding.as_ref().map_or(Ok(Cow::from(queries)), |c| c.apply(queries))?;
        self.state().object.ask(request, &[options, &[self.dimension], &queries]).map_err(failed)
    }
}

fn pairs(ends: Vec<f64>) -> Option<Vec<(f64, f64)>> {
    (!ends.is_empty()).then(|| ends.as_chunks().0.iter().map(|&[low, high]| (low, high)).collect())
}

impl Regressor for PythonRegressor {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let mut reply = self.ask("predict", &[], queries)?;
        self.state().seconds = reply.drain(..1).sum();
        Ok(reply)
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        self.ask("envelope", &[], queries).map(pairs)
    }

    fn interval(&self, queries: &[f64], coverage: f64) -> Result<Option<Vec<(f64, f64)>>, Error> {
        self.ask("interval", &[coverage], queries).map(pairs)
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        self.learnt.clone()
    }

    fn own_seconds(&self) -> Option<f64> {
        Some(self.state().seconds)
    }
}
