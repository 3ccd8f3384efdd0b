//! The compiled half of the Python package. `python/lacki` gives it scikit-learn's conventions.

mod flight;
mod model;
mod work;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn refused(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// Reads settings from Python's dictionaries and lists. An error names the setting.
fn settings<T: serde::de::DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    let mut reader = pythonize::Depythonizer::from_object(object);
    serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let is_key = |part: &&_| matches!(part, serde_path_to_error::Segment::Map { .. });
        match error.path().iter().rfind(is_key) {
            Some(key) => refused(format!("`{key}`: {}", error.inner())),
            None => refused(error.inner()),
        }
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::flight::simulate;
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const FEW_ROWS: usize = models::FEW_ROWS;
    #[pymodule_export]
    const MAGIC: &[u8] = models::MAGIC;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
