//! The `lacki` command, and reading the tables that it writes.

use std::ffi::OsString;
use std::path::PathBuf;

use lacki::command::Launcher;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tables::{Table, Value};

use crate::refused;

/// Runs the command, and returns its exit status. It takes over the process's signals. `library` is
/// this module's file, and `command` starts another such process.
#[pyfunction]
pub fn run_command(
    py: Python<'_>,
    arguments: Vec<OsString>,
    library: PathBuf,
    command: Vec<OsString>,
) -> u8 {
    py.detach(|| lacki::command::run(arguments, Some(Launcher { library, command })))
}

/// A result table, as a list for each column. An empty cell is `None`.
#[pyfunction]
pub fn read_table(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let table = py.detach(|| Table::read(&path)).map_err(refused)?;
    let object = |value: Option<&Value>| match value {
        None => Ok(py.None()),
        Some(Value::Bool(value)) => value.into_py_any(py),
        Some(Value::Int(value)) => value.into_py_any(py),
        Some(Value::Float(value)) => value.into_py_any(py),
        Some(Value::Text(value)) => value.into_py_any(py),
    };
    let columns = PyDict::new(py);
    for name in table.names() {
        let values = table.rows().map(|row| object(row.get(name)));
        columns.set_item(name, values.collect::<PyResult<Vec<_>>>()?)?;
    }
    Ok(columns)
}
