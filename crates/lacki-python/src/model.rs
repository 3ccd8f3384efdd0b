//! A fitted model of one or more targets.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use models::{
    Batch, DEFAULT_COVERAGE, Error, FEW_ROWS, Fitted, MAGIC, Method, OnlineModel, Progress, Recipe,
    Schema, TableModel,
};
use numpy::ndarray::Array3;
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyFileExistsError, PyUserWarning};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::columns::{Column, column_of, kind_of};
use crate::work::{Place, run, run_to_commit};
use crate::{PARAMETER_NAMES, refused, refused_setting, settings, settings_named};

/// Work on more pairs of numbers than this may take long enough to need interrupting.
const BRIEF: usize = 1 << 29;
/// Testing more samples than this may too.
const BRIEF_ROWS: usize = 10_000;
/// Gradients that are computed between two looks for an interrupt.
const GRADIENT_BLOCK: usize = 4096;
/// A long batch looks for an interrupt about this often.
const BLOCK_SECONDS: f64 = 0.5;

const CONTRADICTED: &std::ffi::CStr =
    c"a new sample contradicts the given constants; see `contradicting_rows_` and `is_guaranteed_`";

pub type Matrix<'py> = PyReadonlyArray2<'py, f64>;
/// Inputs, targets, the name of each row's group or no names, and each row's weight or none.
type Samples<'py> = (Matrix<'py>, Matrix<'py>, Vec<String>, PyReadonlyArray1<'py, f64>);
/// Samples, a new recipe if there is one, and the number of threads.
type NewSamples<'py> = (Samples<'py>, Option<Bound<'py, PyAny>>, usize);
/// By quantity, row and target.
pub type Answers<'py> = PyResult<Bound<'py, PyArray3<f64>>>;

/// The lock is taken only without the GIL, so that neither can wait for the other.
#[pyclass(frozen, module = "lacki._native")]
pub struct Model(Arc<RwLock<OnlineModel>>);

/// A copy row by row, which no other thread can change.
pub fn rows(matrix: &Matrix<'_>) -> Vec<f64> {
    let matrix = matrix.as_array();
    matrix.as_slice().map_or_else(|| matrix.iter().copied().collect(), <[f64]>::to_vec)
}

fn batch((inputs, targets, groups, weights): &Samples<'_>) -> Batch {
    let targets = targets.as_array().columns().into_iter().map(|column| column.to_vec()).collect();
    let groups = groups.iter().map(|name| base::random::label(name.as_bytes())).collect();
    Batch { inputs: rows(inputs), targets, groups, weights: weights.as_array().to_vec() }
}

impl From<OnlineModel> for Model {
    fn from(model: OnlineModel) -> Self {
        Self(Arc::new(RwLock::new(model)))
    }
}

impl Model {
    pub(crate) fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        place: Place,
        work: impl FnOnce(&TableModel, Progress<'_>) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.0.clone();
        run(py, place, move |progress| {
            work(&model.read().unwrap_or_else(PoisonError::into_inner).model, progress)
                .map_err(refused)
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
            let count = base::check::rows_with_gaps("X", &queries, width)?;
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

/// Reads a recipe, and refuses a setting that differs from its default but has no effect.
pub fn recipe_of(object: &Bound<'_, PyAny>) -> PyResult<Recipe> {
    let recipe: Recipe = settings_named(object, PARAMETER_NAMES)?;
    let name = recipe.method.name();
    let given = pythonize(object.py(), &recipe.method)?.get_item(name)?;
    let defaults = pythonize(object.py(), &Method::named(name))?.get_item(name)?;
    for cause in recipe.method.ineffective_settings() {
        if given.get_item(cause.name)?.ne(defaults.get_item(cause.name)?)? {
            return Err(refused(cause));
        }
    }
    Ok(recipe)
}

fn os_error(error: files::Error) -> PyErr {
    std::io::Error::new(error.cause.kind(), error).into()
}

fn singles(values: Vec<f64>) -> Vec<[f64; 1]> {
    values.into_iter().map(|value| [value]).collect()
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (contents, stream = None))]
    fn open(py: Python<'_>, contents: &[u8], stream: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
        let contents = contents.to_vec();
        let stream = stream.as_ref().map(settings).transpose()?;
        let open = move |_: Progress<'_>| TableModel::from_bytes(&contents).map_err(refused);
        Ok(OnlineModel { model: run(py, Place::Threads(1), open)?, stream }.into())
    }

    #[staticmethod]
    fn fit(
        recipe: &Bound<'_, PyAny>,
        samples: Samples<'_>,
        columns: (Vec<String>, Vec<Column>, Vec<String>, Vec<usize>),
        starts_stream: bool,
        threads: usize,
    ) -> PyResult<Self> {
        let py = recipe.py();
        let recipe = recipe_of(recipe)?;
        let samples = batch(&samples);
        let (inputs, kinds, targets, time_valued) = columns;
        let kinds = kinds.into_iter().map(kind_of).collect();
        let takes_gaps = recipe.method.codes_inputs();
        let schema =
            Schema { inputs, kinds, takes_gaps, targets, time_valued, ..Schema::default() };
        run(py, Place::Threads(threads), move |progress| {
            let fitted = OnlineModel::fit(&recipe, schema, samples, starts_stream, progress);
            Ok(fitted.map_err(refused_setting)?.into())
        })
    }

    /// `model += (samples, recipe, threads)` learns more samples, under a new recipe if there is
    /// one. It either learns them or raises, and never does both. It is an operator because Python looks
    /// for a pending interrupt after a call, and would raise it when the samples were already learnt.
    fn __iadd__(&self, arguments: NewSamples<'_>) -> PyResult<()> {
        let (samples, recipe, threads) = arguments;
        let inputs = &samples.0;
        let py = inputs.py();
        let recipe = recipe.as_ref().map(recipe_of).transpose()?;
        let count = inputs.as_array().nrows();
        let is_due =
            || self.0.read().unwrap_or_else(PoisonError::into_inner).is_due_for_tuning(count);
        let place = self.place(inputs, threads, |_| true)?;
        let place =
            if recipe.is_some() || py.detach(is_due) { Place::Threads(threads) } else { place };
        let samples = batch(&samples);
        let model = self.0.clone();
        let (addition, interrupt) = run_to_commit(py, place, move |outcome| {
            let mut model = model.write().unwrap_or_else(PoisonError::into_inner);
            let addition = model.add(&samples, recipe, &|_| outcome.progress())?;
            let is_contradicted = model.is_contradicted_by(&samples).unwrap_or(false);
            match outcome.commit() {
                true => Ok(Some((addition, is_contradicted))),
                false => model.undo(addition).map(|()| None),
            }
        })?;
        // A warning that the user has made an error takes the samples back, as an interrupt does.
        let warn = || match addition {
            Ok(Some((_, true))) => {
                PyErr::warn(py, &py.get_type::<PyUserWarning>(), CONTRADICTED, 2)
            }
            _ => Ok(()),
        };
        let Some(interrupt) = interrupt.or_else(|| warn().and_then(|()| py.check_signals()).err())
        else {
            return addition.map(drop).map_err(refused_setting);
        };
        if let Ok(Some((addition, _))) = addition {
            let model = self.0.clone();
            // A second interrupt only stops the wait.
            run(py, Place::Threads(threads), move |_| {
                model
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .undo(addition)
                    .map_err(refused)
            })?;
        }
        Err(interrupt)
    }

    /// Writes its file under the lock that the command takes too.
    fn save(&self, py: Python<'_>, path: PathBuf, threads: usize) -> PyResult<()> {
        let contents = self.read(py, Place::Threads(threads), |model, _| model.to_bytes())?;
        let is_other = || -> PyResult<bool> {
            let start = files::start_of(&path, MAGIC.len()).map_err(os_error)?;
            Ok(files::is_stream(&path) || !MAGIC.starts_with(&start))
        };
        py.detach(|| {
            let lock = (!is_other()?)
                .then(|| files::Lock::acquire(&path))
                .transpose()
                .map_err(os_error)?;
            if lock.is_none() || is_other()? {
                let message =
                    format!("{} exists and is not a model, so it is not replaced", path.display());
                return Err(PyFileExistsError::new_err(message));
            }
            files::write_atomically(&path, &contents).map_err(os_error)
        })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Vec<u8>, Bound<'py, PyAny>)> {
        let online = self.0.clone();
        let (contents, stream) = run(py, Place::Threads(1), move |_| {
            let online = online.read().unwrap_or_else(PoisonError::into_inner);
            Ok((online.model.to_bytes().map_err(refused)?, online.stream.clone()))
        })?;
        Ok((contents, pythonize(py, &stream)?))
    }

    /// The columns, counted among the inputs and then the targets, that were dates or durations.
    fn time_valued(&self, py: Python<'_>) -> PyResult<Vec<usize>> {
        self.read(py, Place::Here, |model, _| Ok(model.schema.time_valued.clone()))
    }

    /// What each of its inputs holds, lags included.
    fn kinds(&self, py: Python<'_>) -> PyResult<Vec<Column>> {
        self.read(py, Place::Here, |model, _| {
            Ok(model.schema.feature_kinds().into_iter().map(column_of).collect())
        })
    }

    /// For each target, the rows that the fit passed over as gross errors.
    fn suspects(&self, py: Python<'_>) -> PyResult<Vec<Vec<usize>>> {
        self.read(py, Place::Here, |model, _| {
            Ok(model.fits.iter().map(|fit| fit.suspects().to_vec()).collect())
        })
    }

    fn values<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, |_| true)?;
        self.ask(&queries, place, |fit, queries| fit.predict(queries).map(singles))
    }

    /// For each target, a row for each query.
    fn gradients<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place =
            self.place(&queries, threads, |fit| !fit.takes_gaps() || fit.is_calibrated())?;
        let (py, shape, queries) = (queries.py(), queries.as_array().dim(), rows(&queries));
        let slopes = self.read(py, place, move |model, progress| {
            let mut slopes = Vec::new();
            for fit in &model.fits {
                for block in queries
                    .chunks(GRADIENT_BLOCK * shape.1)
                    .take_while(|_| progress(0.0).is_continue())
                {
                    slopes.extend(fit.gradient(block)?);
                }
            }
            Ok((model.fits.len(), slopes))
        })?;
        Ok(Array3::from_shape_vec((slopes.0, shape.0, shape.1), slopes.1)
            .map_err(refused)?
            .into_pyarray(py))
    }

    /// For each target, the rows that contradict the given constants, and whether they refute them.
    fn contradictions(&self, py: Python<'_>) -> PyResult<Vec<(Vec<u64>, bool)>> {
        let is_large = |model: &TableModel, _: Progress<'_>| Ok(model.fits[0].rows() > BRIEF_ROWS);
        let place =
            if self.read(py, Place::Here, is_large)? { Place::Threads(1) } else { Place::Here };
        self.read(py, place, |model, _| {
            let found = model.fits.iter().map(Fitted::contradictions);
            Ok(found.map(|found| (found.samples.clone(), found.is_refuted)).collect())
        })
    }

    fn has_given_constant(&self, py: Python<'_>) -> PyResult<bool> {
        self.read(py, Place::Here, |model, _| Ok(model.fits[0].has_given_constant()))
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

    /// 1 where a query is far from the samples, 0 where it is not, and NaN if the model does not know.
    fn outside<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, Fitted::is_calibrated)?;
        self.ask(&queries, place, move |fit, queries| {
            let estimates = fit.estimate(queries, DEFAULT_COVERAGE)?;
            Ok(estimates.iter().map(|at| [at.is_outside.map_or(f64::NAN, f64::from)]).collect())
        })
    }

    /// Why an interval of this coverage is infinite for some target, if it is.
    fn why_infinite(&self, py: Python<'_>, coverage: f64) -> PyResult<Option<String>> {
        self.read(py, Place::Here, move |model, _| {
            model.fits.iter().find_map(|fit| fit.why_infinite(coverage).transpose()).transpose()
        })
    }

    fn envelopes<'py>(&self, queries: Matrix<'py>, threads: usize) -> Answers<'py> {
        let place = self.place(&queries, threads, |_| true)?;
        self.ask(&queries, place, |fit, queries| {
            Ok(fit
                .envelope(queries)?
                .ok_or(Error::Needs("predict_bounds", "the method auto or lacki"))?
                .into_iter()
                .map(Into::into)
                .collect())
        })
    }

    /// The recipe, the names of the inputs and of the targets, the rows learnt, and the most that it may.
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let facts = self.read(py, Place::Here, |model, _| {
            let recipe = model.recipe();
            let max_rows = recipe.method.profile(model.schema.dimension()).max_rows;
            let inputs = model.schema.feature_names();
            Ok((recipe, inputs, model.schema.targets.clone(), model.fits[0].rows(), max_rows))
        })?;
        Ok(pythonize(py, &facts)?)
    }

    /// For each target, the constants behind its envelope, and its hyperparameters.
    fn learnt<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let learnt = |fit: &Fitted| Ok((fit.constants()?, fit.hyperparameters()));
        let all = self.read(py, Place::Here, move |model, _| {
            model.fits.iter().map(learnt).collect::<Result<Vec<_>, Error>>()
        })?;
        Ok(pythonize(py, &all)?)
    }

    fn summaries<'py>(&self, py: Python<'py>, threads: usize) -> PyResult<Bound<'py, PyAny>> {
        let summarise = |model: &TableModel, _: Progress<'_>| {
            model.fits.iter().map(Fitted::summary).collect::<Result<Vec<_>, _>>()
        };
        Ok(pythonize(py, &self.read(py, Place::Threads(threads), summarise)?)?)
    }
}
