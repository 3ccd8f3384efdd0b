//! A cell's method: one of ours, or a user's in Python.

use base::check::NoEffect;
use control::{AdaptiveElement, Failure};
use harness::python_worker::Role;
use harness::{Cell, PythonCode, StudyError};
use models::{Data, Element, Kind, Method, Regressor, UNWATCHED};
use serde::de::DeserializeOwned;

use crate::errors::keyed;
use crate::python::{self, PythonElement, PythonRegressor};
use crate::timed::{Clocked, SelfTimed};

pub(crate) enum Learner<T> {
    BuiltIn(T),
    Python(PythonCode),
}

impl<T: DeserializeOwned> Learner<T> {
    pub fn of(cell: &Cell) -> Result<Self, StudyError> {
        python::method(cell)?
            .map_or_else(|| cell.method().map(Self::BuiltIn), |code| Ok(Self::Python(code)))
    }

    pub fn built_in(&self) -> Option<&T> {
        if let Self::BuiltIn(built_in) = self { Some(built_in) } else { None }
    }
}

impl Learner<Method> {
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        self.built_in().map(Method::ineffective_settings).unwrap_or_default()
    }

    pub fn validate(&self, dimension: usize) -> Result<(), StudyError> {
        Ok(self.built_in().map_or(Ok(()), |method| method.validate(dimension)).map_err(keyed)?)
    }

    /// Whether it takes levels, times and missing inputs.
    pub fn codes_inputs(&self) -> bool {
        self.built_in().is_none_or(Method::codes_inputs)
    }

    /// With no `kinds`, all the inputs are numbers.
    pub fn fit(&self, data: Data<'_>, kinds: &[Kind]) -> Result<Box<dyn Regressor>, models::Error> {
        match self {
            Self::BuiltIn(method) => method.fit_kinds(data, kinds, UNWATCHED),
            Self::Python(code) => Ok(Box::new(PythonRegressor::fit(code, data, kinds)?)),
        }
    }
}

pub(crate) type Built = Result<Box<dyn AdaptiveElement + Send>, models::Error>;

impl Learner<Element> {
    /// A new element. `build` makes a built-in one for the loop.
    pub fn element(
        &self,
        build: impl FnOnce(Element) -> Built,
    ) -> Result<Box<dyn SelfTimed>, Failure> {
        Ok(match self {
            Self::BuiltIn(element) => {
                Box::new(Clocked::new(build(element.clone()).map_err(keyed)?))
            }
            Self::Python(code) => Box::new(PythonElement(code.start(Role::Element)?)),
        })
    }

    /// Checks a built-in element's settings. It starts no Python.
    pub fn validate(&self, build: impl FnOnce(Element) -> Built) -> Result<(), Failure> {
        self.built_in().map_or(Ok(()), |_| self.element(build).map(drop))
    }
}
