//! Identifying and simulating dynamic systems.

use models::dynamics::FreeRuns;
use models::table::{Position, Rows};
use models::{Estimate, LagChoice, OnlineModel, Schema, TableModel};
use numpy::IntoPyArray;
use numpy::ndarray::Array3;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::columns::{Column, column_of, kind_of};
use crate::model::{Answers, Matrix, Model, recipe_of, rows};
use crate::work::{Place, run};
use crate::{refused, refused_setting, settings};

/// A simulation looks for an interrupt after each so many steps.
const STEPS_PER_CHECK: usize = 256;

fn position(group: usize, row: usize) -> Position {
    Position { time: f64::NAN, group: group as u64, starts_log: row == 0 }
}

/// Each log has the inputs and then the targets in its columns.
#[pyfunction]
pub fn identify(
    recipe: &Bound<'_, PyAny>,
    choice: &Bound<'_, PyAny>,
    logs: Vec<Matrix<'_>>,
    columns: (Vec<String>, Vec<Column>, Vec<String>),
    threads: usize,
) -> PyResult<Model> {
    let py = recipe.py();
    let (recipe, choice): (_, LagChoice) = (recipe_of(recipe)?, settings(choice)?);
    let values: Vec<f64> = logs.iter().flat_map(rows).collect();
    let of_log = |(log, cells): (usize, &Matrix<'_>)| {
        (0..cells.as_array().nrows()).map(move |row| position(log, row))
    };
    let positions: Vec<Position> = logs.iter().enumerate().flat_map(of_log).collect();
    let (inputs, kinds, targets) = columns;
    let kinds = kinds.into_iter().map(kind_of).collect();
    let schema = Schema {
        inputs,
        kinds,
        targets,
        takes_gaps: recipe.method.codes_inputs(),
        ..Schema::default()
    };
    run(py, Place::Threads(threads), move |progress| {
        let rows = Rows { values: &values, positions: &positions, weights: &[] };
        let model = TableModel::identify(&recipe, schema, choice, rows, progress)
            .map_err(refused_setting)?;
        Ok(OnlineModel { model, stream: None }.into())
    })
}

/// The value and the ends of the band, at each row of a log after its first `measured_rows`.
#[pyfunction]
pub fn free_run<'py>(
    model: &Model,
    log: Matrix<'py>,
    measured_rows: usize,
    coverage: f64,
) -> Answers<'py> {
    let (count, width) = log.as_array().dim();
    let values = rows(&log);
    let answers = model.read(log.py(), Place::Threads(1), move |model, progress| {
        base::check::length(
            "the columns of the log",
            width,
            model.schema.inputs.len() + model.fits.len(),
        )?;
        base::check::rows_with_gaps("the log", &values, width)?;
        // The rows have no times, and are taken to be one usual step apart.
        let step = model.schema.time.as_ref().map_or(1.0, |time| time.1);
        let at = |row: usize| Position { time: row as f64 * step, ..position(0, row) };
        let mut runs = FreeRuns::new(model, measured_rows, coverage)?;
        let mut answers =
            Array3::from_elem((3, count.saturating_sub(measured_rows), model.fits.len()), f64::NAN);
        for (row, cells) in values.chunks(width).enumerate() {
            if row % STEPS_PER_CHECK == 0 && progress(row as f64 / count as f64).is_break() {
                break;
            }
            for (target, at) in runs.push(row, cells, at(row))?.into_iter().flatten().enumerate() {
                for (quantity, number) in numbers(at).into_iter().enumerate() {
                    answers[[quantity, row - measured_rows, target]] = number;
                }
            }
        }
        Ok(answers)
    })?;
    Ok(answers.into_pyarray(log.py()))
}

fn numbers(at: &Estimate) -> [f64; 3] {
    [at.value, at.interval.0, at.interval.1]
}

/// Each input's name, kind, first lag and last lag; the lags of the targets; and the longest lag.
type Lags = (Vec<(String, Column, usize, usize)>, usize, usize);

#[pyfunction]
pub fn lags(py: Python<'_>, model: &Model) -> PyResult<Lags> {
    model.read(py, Place::Here, |TableModel { schema, .. }, _| {
        let input = |(input, name): (usize, &String)| {
            let (first, last) = schema.lags_of(input).into_inner();
            (name.clone(), column_of(schema.kind(input).clone()), first, last)
        };
        Ok((
            schema.inputs.iter().enumerate().map(input).collect(),
            schema.output_lags(),
            schema.lags,
        ))
    })
}

#[pyfunction]
pub fn simulation_summaries<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, &model.read(py, Place::Here, |model, _| Ok(model.simulation_summaries()))?)?)
}

/// A copy of a model that takes one step at a time.
#[pyclass(module = "lacki._native")]
pub struct Stepper(models::Stepper);

#[pymethods]
impl Stepper {
    #[new]
    fn new(py: Python<'_>, model: &Model, coverage: f64) -> PyResult<Self> {
        model.read(py, Place::Threads(1), move |model, _| model.stepper(coverage)).map(Self)
    }

    /// For each target, the value and the ends of its interval or band.
    fn step(&mut self, inputs: Vec<f64>, is_free: bool) -> PyResult<Option<Vec<[f64; 3]>>> {
        let estimates = if is_free { self.0.simulate(&inputs) } else { self.0.step(&inputs) };
        Ok(estimates.map_err(refused)?.map(|all| all.iter().map(numbers).collect()))
    }

    fn measure(&mut self, targets: Vec<f64>) -> PyResult<()> {
        self.0.measure(&targets).map_err(refused)
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        Self(self.0.clone())
    }

    fn restart(&mut self) {
        self.0.restart();
    }
}
