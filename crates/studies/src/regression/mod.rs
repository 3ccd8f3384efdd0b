//! Regression on synthetic targets (Calliess, Sec. 2.2 and 2.4).

mod figures;

use std::f64::consts::TAU;

use base::check::{self, NoEffect};
use base::random::Stream;
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::{Data, Method, Regressor};
use serde::Deserialize;

pub(crate) use self::figures::fit_panel;
use crate::errors::keyed;
use crate::scoring::{MEASURES, score};

/// The limit on the numbers in the test inputs of a cell.
const MAX_VALUES: usize = 1 << 28;

pub(crate) struct RegressionStudy;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    /// `|cos 2πx₁| + x₁`
    F1,
    /// `sin x₁ sin x₂ + 0.05 (sin 5x₁ sin 5x₂)³`
    F2,
}

impl Target {
    /// With a software sine, so that the data are the same on every platform.
    fn at(self, x: &[f64]) -> f64 {
        let waves = |rate: f64| libm::sin(rate * x[0]) * libm::sin(rate * x[1]);
        match self {
            Self::F1 => libm::cos(TAU * x[0]).abs() + x[0],
            Self::F2 => waves(1.0) + 0.05 * libm::pow(waves(5.0), 3.0),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Target,
    dimension: usize,
    samples: usize,
    /// The half-width of the uniform noise.
    noise: f64,
    test_points: usize,
    /// Points at which to store the predictor, for one input.
    #[serde(default)]
    curve_points: usize,
}

impl Study for RegressionStudy {
    fn kind(&self) -> &'static str {
        "regression"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(cell.method::<Method>()?.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let settings: Settings = cell.settings()?;
        let method: Method = cell.method()?;
        let Settings { target, dimension, samples, noise, test_points, curve_points } = settings;
        check::count(
            "dimension",
            dimension,
            if let Target::F2 = target { 2 } else { 1 },
            models::MAX_INPUTS,
        )?;
        check::count("samples", samples, 1, models::MAX_VALUES / dimension)?;
        check::count("test_points", test_points, 1, MAX_VALUES / dimension)?;
        check::count("curve_points", curve_points, 0, 100_000)?;
        check::setting(
            "curve_points",
            curve_points as f64,
            curve_points == 0 || dimension == 1,
            "0 unless `dimension` is 1",
        )?;
        check::non_negative("noise", noise)?;
        method.validate(dimension).map_err(keyed)?;
        Ok(Box::new(move || settings.run(cell, &method)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["errors", "fits", "envelopes"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(match plot {
            "errors" => ::figures::Figure::new(2, crate::plots::comparison(results, &MEASURES)),
            _ => figures::fits(results, plot == "envelopes"),
        })
    }
}

impl Settings {
    fn run(&self, cell: &Cell, method: &Method) -> Result<Outcome, StudyError> {
        let truth = |x: &[f64]| self.target.at(x);
        let draw = |name, count| uniform(cell.stream(name), count, self.dimension, truth);
        let (inputs, mut outputs) = draw("inputs", self.samples);
        let mut noise = cell.stream("noise");
        outputs.iter_mut().for_each(|y| *y += noise.uniform(-self.noise, self.noise));
        let (queries, expected) = draw("test inputs", self.test_points);
        let data = |inputs, outputs| Data { inputs, dimension: self.dimension, outputs };
        let training = data(&inputs, &outputs);
        let test = data(&queries, &expected);
        let (model, mut outcome) =
            score(|data| method.fit(data, models::UNWATCHED), training, test)?;
        if self.curve_points > 0 {
            trace(&*model, training, self.curve_points, truth, &mut outcome)?;
        }
        Ok(outcome)
    }
}

/// Uniform inputs on the unit cube, and the target's exact values at them.
pub(crate) fn uniform(
    mut random: Stream,
    count: usize,
    dimension: usize,
    truth: impl Fn(&[f64]) -> f64,
) -> (Vec<f64>, Vec<f64>) {
    let inputs: Vec<f64> = (0..count * dimension).map(|_| random.unit()).collect();
    let outputs = inputs.chunks(dimension).map(truth).collect();
    (inputs, outputs)
}

/// Stores the curves that [`fit_panel`] draws, for a model of one input.
pub(crate) fn trace(
    model: &dyn Regressor,
    data: Data<'_>,
    points: usize,
    truth: impl Fn(&[f64]) -> f64,
    outcome: &mut Outcome,
) -> Result<(), StudyError> {
    outcome.add_curve(
        "samples",
        ["x", "y"],
        data.inputs.iter().zip(data.outputs).map(|(&x, &y)| [x, y]),
    );
    let grid: Vec<f64> = (0..points).map(|i| i as f64 / (points - 1).max(1) as f64).collect();
    let fit = grid.iter().zip(model.predict(&grid)?).map(|(&x, y)| [x, y, truth(&[x])]);
    outcome.add_curve("fit", ["x", "y", "truth"], fit);
    if let Some(envelope) = model.envelope(&grid)? {
        let rows = grid.iter().zip(envelope).map(|(&x, (floor, ceiling))| [x, floor, ceiling]);
        outcome.add_curve("envelope", ["x", "floor", "ceiling"], rows);
    }
    Ok(())
}
