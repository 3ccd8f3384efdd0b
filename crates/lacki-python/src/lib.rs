//! The compiled half of the Python package. `python/lacki` gives it scikit-learn's conventions.

mod columns;
mod command;
mod dynamics;
mod flight;
mod model;
mod predictive;
mod regions;
mod tracking;
mod work;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn refused(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// The settings whose parameters have other names.
const PARAMETER_NAMES: &[(&str, &str)] = &[
    ("lipschitz0", "lipschitz"),
    ("noise_bound", "noise"),
    ("min", "bounds[0]"),
    ("max", "bounds[1]"),
];

fn refused_setting(error: models::Error) -> PyErr {
    refused(error.renamed(PARAMETER_NAMES))
}

/// Reads settings from Python's dictionaries and lists. An error names the setting.
fn settings<T: serde::de::DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    settings_named(object, &[])
}

/// As [`settings`], with Python's own name for some of them.
fn settings_named<T: serde::de::DeserializeOwned>(
    object: &Bound<'_, PyAny>,
    names: &[(&str, &str)],
) -> PyResult<T> {
    let mut reader = pythonize::Depythonizer::from_object(object);
    serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let is_key = |part: &&_| matches!(part, serde_path_to_error::Segment::Map { .. });
        match error.path().iter().rfind(is_key) {
            Some(key) => {
                let key = key.to_string();
                let name = names.iter().find(|pair| pair.0 == key).map_or(&*key, |pair| pair.1);
                refused(format!("`{name}`: {}", error.inner()))
            }
            None => refused(error.inner()),
        }
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::columns::{is_free_text, is_id, level_name};
    #[pymodule_export]
    use crate::command::{read_table, run_command};
    #[pymodule_export]
    use crate::dynamics::{Stepper, free_run, identify, lags, simulation_summaries};
    #[pymodule_export]
    use crate::flight::simulate;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::predictive::{
        Controller, PlantModel, constrained_defaults, constrained_step, integrate, regulate,
    };
    #[pymodule_export]
    use crate::regions::{Minimiser, range_bounds, suggest};
    #[pymodule_export]
    use crate::tracking::{DriftLearner, track, tracking_defaults};

    #[pymodule_export]
    const FEW_ROWS: usize = models::FEW_ROWS;
    #[pymodule_export]
    const MAGIC: &[u8] = models::MAGIC;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
