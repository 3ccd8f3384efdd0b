//! A user's Python objects, behind the traits of the built-in ones.

mod element;
mod plants;
mod regressor;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use harness::python_worker::Reference;
use harness::{Cell, PythonCode, StudyError};
use serde::de::{self, Deserialize, IntoDeserializer};
use serde_json::{Map, Value};

pub(crate) use element::PythonElement;
pub(crate) use plants::{PythonDiscretePlant, PythonSecondOrderPlant};
pub(crate) use regressor::PythonRegressor;

/// The `kind` of a method that is a Python object.
pub(crate) const KIND: &str = "python";

/// The keywords of a constructor: all the keys of a section that a study does not know.
pub(crate) type Arguments = Map<String, Value>;

/// The cell's method, if it is a Python object.
pub(crate) fn method(cell: &Cell) -> Result<Option<PythonCode>, StudyError> {
    #[derive(serde::Deserialize)]
    struct Named {
        object: Reference,
    }
    if cell.kind() != KIND {
        return Ok(None);
    }
    let (Named { object }, arguments) = cell.split_method()?;
    PythonCode::new(cell, "object", object, arguments).map(Some)
}

/// The value of a setting that names a built-in `T` or a Python object.
#[derive(Clone)]
pub(crate) enum Choice<T> {
    BuiltIn(T),
    Python(Reference),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Choice<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        if name.contains([':', '.']) {
            return name.parse().map(Self::Python).map_err(de::Error::custom);
        }
        T::deserialize(name.into_deserializer()).map(Self::BuiltIn).map_err(
            |error: de::value::Error| {
                de::Error::custom(format!("{error}, or a Python object such as \"mine.py:Name\""))
            },
        )
    }
}

/// A built-in one prints as `T` does, since that text keys random streams.
impl<T: fmt::Debug> fmt::Debug for Choice<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(built_in) => built_in.fmt(formatter),
            Self::Python(reference) => write!(formatter, "{reference}"),
        }
    }
}

/// The values of an object's `learnt()`, if it has that method.
#[derive(serde::Deserialize)]
struct Learnt(Map<String, Value>);

impl Learnt {
    fn named(self) -> Vec<(&'static str, f64)> {
        let named =
            |(name, value): (String, Value)| (interned(name), value.as_f64().unwrap_or(f64::NAN));
        self.0.into_iter().map(named).collect()
    }
}

/// A measure's name lives as long as the program, so each distinct one is kept once.
fn interned(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}
