//! Questions about a box of inputs, and minimisation with a certificate.

use models::{Goal, LackiMethod};
use pyo3::prelude::*;

use crate::model::Model;
use crate::work::Place;
use crate::{PARAMETER_NAMES, refused, refused_setting, settings_named};

type Pair = (f64, f64);
/// The best input, its value, the lower bound, and whether that is within the tolerance.
type Minimum = (Vec<f64>, f64, f64, bool);

/// For each target, bounds on its least, greatest and mean value.
#[pyfunction]
pub fn range_bounds(
    py: Python<'_>,
    model: &Model,
    low: Vec<f64>,
    high: Vec<f64>,
    threads: usize,
) -> PyResult<Vec<[Pair; 3]>> {
    model.read(py, Place::Threads(threads), move |model, _| {
        let ranges = model.fits.iter().map(|fit| fit.range(&low, &high));
        ranges.map(|range| range.map(|range| [range.least, range.greatest, range.mean])).collect()
    })
}

#[pyfunction]
pub fn suggest(
    py: Python<'_>,
    model: &Model,
    corners: (Vec<f64>, Vec<f64>),
    target: usize,
    maximise: bool,
    safe_above: Option<f64>,
) -> PyResult<Vec<f64>> {
    let goal = if maximise { Goal::Maximum } else { Goal::Minimum };
    model.read(py, Place::Threads(1), move |model, _| {
        base::check::count("target", target, 0, model.fits.len() - 1)?;
        Ok(model.fits[target].suggest(&corners.0, &corners.1, goal, safe_above)?.input)
    })
}

#[pyclass(module = "lacki._native")]
pub struct Minimiser(ki::Minimiser);

#[pymethods]
impl Minimiser {
    #[new]
    fn new(
        rule: &Bound<'_, PyAny>,
        low: Vec<f64>,
        high: Vec<f64>,
        tolerance: Option<f64>,
    ) -> PyResult<Self> {
        let rule: LackiMethod = settings_named(rule, PARAMETER_NAMES)?;
        rule.minimiser(&low, &high, tolerance).map(Self).map_err(refused_setting)
    }

    fn next_input(&mut self, py: Python<'_>) -> PyResult<Option<Vec<f64>>> {
        py.detach(|| self.0.next_input()).map_err(refused)
    }

    /// Takes a measurement, and says whether it agrees with the constants.
    fn insert(&mut self, py: Python<'_>, input: Vec<f64>, value: f64) -> PyResult<bool> {
        match py.detach(|| self.0.insert(&input, value)) {
            Err(ki::Error::Refuted(_)) => Ok(false),
            result => result.map(|()| true).map_err(refused),
        }
    }

    /// There is none if the measurements refute the constants.
    fn minimum(&mut self, py: Python<'_>) -> PyResult<Option<Minimum>> {
        match py.detach(|| self.0.minimum()) {
            Ok(found) => {
                Ok(Some((found.input, found.value, found.lower_bound, found.is_certified)))
            }
            Err(ki::Error::Refuted(_)) => Ok(None),
            Err(error) => Err(refused(error)),
        }
    }
}
