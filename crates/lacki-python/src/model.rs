//! A fitted model of one or more targets.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use models::{Data, Error, FEW_ROWS, Fitted, Progress, Recipe, Regressor, Schema, TableModel};
use numpy::ndarray::Array3;
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray2};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::work::{Place, run};
use crate::{refused, settings};

/// Work on more pairs of numbers than this may take long enough to need interrupting.
const BRIEF: usize = 1 << 29;
/// A long batch looks for an interrupt about this often.
const BLOCK_SECONDS: f64 = 0.5;

type Matrix<'py> = PyReadonlyArray2<'py, f64>;
/// By quantity, row and target.
type Answers<'py> = PyResult<Bound<'py, PyArray3<f64>>>;

/// The lock is taken only without the GIL, so that neither can wait for the other.
#[pyclass(frozen, module = "lacki._native")]
pub struct Model(Arc<RwLock<TableModel>>);

/// A copy row by row, which no other thread can change.
fn rows(matrix: &Matrix<'_>) -> Vec<f64> {
    let matrix = matrix.as_array();
    matrix.as_slice().map_or_else(|| matrix.iter().copied().collect(), <[f64]>::to_vec)
}

fn columns(matrix: &Matrix<'_>) -> Vec<Vec<f64>> {
    matrix.as_array().columns().into_iter().map(|column| column.to_vec()).collect()
}

impl From<TableModel> for Model {
    fn from(model: TableModel) -> Self {
        Self(Arc::new(RwLock::new(model)))
    }
}

impl Model {
    fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        place: Place,
        work: impl FnOnce(&TableModel, Progress<'_>) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.0.clone();
        run(py, place, move |progress| {
            work(&model.read().unwrap_or_else(PoisonError::into_inner), progress).map_err(refused)
        })
    }

    /// Checks the width of some inputs, and says where work on them belongs.
    fn place(
        &self,
        inputs: &Matrix<'_>,
        threads: usize,
        is_ready: fn(&Fitted) -> bool,
    ) -> PyResult<Place> {
        let (count, width) = inputs.as_array().dim();
        self.read(inputs.py(), Place::Here, move |model, _| {
            base::check::length("inputs of a row", width, model.fits[0].dimension())?;
            let size = model.fits.iter().map(Fitted::rows).sum::<usize>() * width;
            let is_brief =
                count <= FEW_ROWS && count * size <= BRIEF && model.fits.iter().all(is_ready);
            Ok(if is_brief { Place::Here } else { Place::Threads(threads) })
        })
    }

    /// `N` numbers about each target at each query.
    fn ask<'py, const N: usize>(
        &self,
        queries: &Matrix<'py>,
        place: Place,
        ask: impl Fn(&Fitted, &[f64]) -> Result<Vec<[f64; N]>, Error> + Send + 'static,
    ) -> Answers<'py> {
        let (py, queries) = (queries.py(), rows(queries));
        let answers = self.read(py, place, move |model, progress| {
            let width = model.fits[0].dimension();
            let count = base::check::rows("X", &queries, width)?;
            let mut answers = Array3::zeros((N, count, model.fits.len()));
            let (start, mut done, mut block) = (Instant::now(), 0, FEW_ROWS);
            while done < count && progress(done as f64 / count as f64).is_continue() {
                block = block.min(count - done);
                for (target, fit) in model.fits.iter().enumerate() {
                    for (row, values) in
                        (done..).zip(ask(fit, &queries[done * width..][..block * width])?)
                    {
                        (0..N).for_each(|at| answers[[at, row, target]] = values[at]);
                    }
                }
                done += block;
                block = FEW_ROWS
                    .max((done as f64 * BLOCK_SECONDS / start.elapsed().as_secs_f64()) as usize);
            }
            Ok(answers)
        })?;
        Ok(answers.into_pyarray(py))
    }
}

fn singles(values: Vec<f64>) -> Vec<[f64; 1]> {
    values.into_iter().map(|value| [value]).collect()
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (contents, threads = 1))]
    fn open(py: Python<'_>, contents: &[u8], threads: usize) -> PyResult<Self> {
        let contents = contents.to_vec();
        let open = move |_: Progress<'_>| TableModel::from_bytes(&contents).map_err(refused);
        Ok(run(py, Place::Threads(threads), open)?.into())
    }

    #[staticmethod]
    fn fit(
        recipe: &Bound<'_, PyAny>,
        inputs: Matrix<'_>,
        targets: Matrix<'_>,
        names: (Vec<String>, Vec<String>),
        threads: usize,
    ) -> PyResult<Self> {
        let (py, dimension, recipe) =
            (recipe.py(), inputs.as_array().ncols(), settings::<Recipe>(recipe)?);
        let (inputs, targets) = (rows(&inputs), columns(&targets));
        run(py, Place::Threads(threads), move |progress| {
            let fit = |outputs: &Vec<f64>| {
                recipe.fit(Data { inputs: &inputs, dimension, outputs }, progress)
            };
            let fits = targets.iter().map(fit).collect::<Result<_, _>>().map_err(refused)?;
            let schema = Schema { inputs: names.0, targets: names.1, ..Schema::default() };
            Ok(TableModel { method: recipe.method.name().into(), schema, fits }.into())
        })
    }

    fn learn(&self, inputs: Matrix<'_>, targets: Matrix<'_>, threads: usize) -> PyResult<()> {
        let (py, place, model) =
            (inputs.py(), self.place(&inputs, threads, |_| true)?, self.0.clone());
        let (inputs, targets) = (rows(&inputs), columns(&targets));
        run(py, place, move |progress| {
            let mut model = model.write().unwrap_or_else(PoisonError::into_inner);
            model.learn(&inputs, &targets, progress).map_err(refused)
        })
    }

    fn contents(&self, py: Python<'_>, threads: usize) -> PyResult<Vec<u8>> {
        self.read(py, Place::Threads(threads), |model, _| model.to_bytes())
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((self.contents(py, 1)?,))
    }

    fn values<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, |_| true)?;
        self.ask(&queries, place, |fit, queries| fit.predict(queries).map(singles))
    }

    fn deviations<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, |_| false)?;
        self.ask(&queries, place, |fit, queries| fit.deviation(queries).map(singles))
    }

    fn intervals<'py>(&self, queries: Matrix<'py>, coverage: f64, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, Fitted::is_calibrated)?;
        self.ask(&queries, place, move |fit, queries| {
            Ok(fit.estimate(queries, coverage)?.iter().map(|at| at.interval.into()).collect())
        })
    }

    fn envelopes<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, |_| true)?;
        self.ask(&queries, place, |fit, queries| {
            Ok(fit.envelope(queries)?.ok_or(Error::NotKinky)?.into_iter().map(Into::into).collect())
        })
    }

    /// The recipe, the names of the inputs and of the targets, the rows learnt, and the most that it may.
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let facts = self.read(py, Place::Here, |model, _| {
            let (recipe, inputs) = (model.recipe(), model.schema.feature_names());
            let (rows, most) = (model.fits[0].rows(), recipe.method.most_rows(inputs.len()));
            Ok((recipe, inputs, model.schema.targets.clone(), rows, most))
        })?;
        Ok(pythonize(py, &facts)?)
    }

    /// For each target, what its envelope rests on, and its hyperparameters.
    fn learnt<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let learnt = |fit: &Fitted| (fit.assumptions(), fit.hyperparameters());
        let all = self.read(py, Place::Here, move |model, _| {
            Ok(Vec::from_iter(model.fits.iter().map(learnt)))
        })?;
        Ok(pythonize(py, &all)?)
    }

    fn summaries<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Bound<'py, PyAny>> {
        let summarise = |model: &TableModel, _: Progress<'_>| {
            Ok(Vec::from_iter(model.fits.iter().map(Fitted::summary)))
        };
        Ok(pythonize(py, &self.read(py, Place::Threads(threads), summarise)?)?)
    }
}
