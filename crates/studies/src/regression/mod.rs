//! Regression on synthetic targets (Calliess, Sec. 2.2 and 2.4).

mod figures;

use std::f64::consts::TAU;

use base::check;
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::{Data, Method, Regressor};
use serde::Deserialize;

use crate::scoring::{MEASURES, score};

/// The most numbers in the training or the test inputs of a cell.
const MOST_VALUES: usize = 1 << 28;

pub(crate) struct Regression;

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
    /// The noise is uniform within this of 0.
    noise: f64,
    test_points: usize,
    /// Points at which to store the predictor, for one input.
    #[serde(default)]
    curve_points: usize,
}

impl Study for Regression {
    fn kind(&self) -> &'static str {
        "regression"
    }

    fn lists(&self) -> &'static [&'static str] {
        &["weights"]
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, method): (Settings, Method) = (cell.settings()?, cell.method()?);
        let Settings { target, dimension, samples, noise, test_points, curve_points } = settings;
        check::count("dimension", dimension, if let Target::F2 = target { 2 } else { 1 }, 65_536)?;
        check::count("samples", samples, 1, MOST_VALUES / dimension)?;
        check::count("test_points", test_points, 1, MOST_VALUES / dimension)?;
        check::count("curve_points", curve_points, 0, if dimension == 1 { 100_000 } else { 0 })?;
        check::non_negative("noise", noise)?;
        method.validate(dimension)?;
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
    /// Uniform inputs on the unit cube, and the target there.
    fn draw(&self, cell: &Cell, name: &str, count: usize) -> (Vec<f64>, Vec<f64>) {
        let mut random = cell.stream(name);
        let inputs: Vec<f64> = (0..count * self.dimension).map(|_| random.unit()).collect();
        let outputs = inputs.chunks(self.dimension).map(|x| self.target.at(x)).collect();
        (inputs, outputs)
    }

    fn run(&self, cell: &Cell, method: &Method) -> Result<Outcome, StudyError> {
        let ((inputs, mut outputs), mut noise) =
            (self.draw(cell, "inputs", self.samples), cell.stream("noise"));
        outputs.iter_mut().for_each(|y| *y += noise.uniform(-self.noise, self.noise));
        let (queries, truth) = self.draw(cell, "test inputs", self.test_points);
        let data = |inputs, outputs| Data { inputs, dimension: self.dimension, outputs };
        let (model, mut outcome) = score(
            |data| method.fit(data, models::UNWATCHED),
            data(&inputs, &outputs),
            data(&queries, &truth),
        )?;
        if self.curve_points > 0 {
            outcome.add_curve(
                "samples",
                ["x", "y"],
                inputs.iter().zip(&outputs).map(|(&x, &y)| [x, y]),
            );
            self.trace(&*model, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn trace(&self, model: &dyn Regressor, outcome: &mut Outcome) -> Result<(), StudyError> {
        let last = (self.curve_points - 1).max(1) as f64;
        let grid: Vec<f64> = (0..self.curve_points).map(|i| i as f64 / last).collect();
        let fit =
            grid.iter().zip(model.predict(&grid)?).map(|(&x, y)| [x, y, self.target.at(&[x])]);
        outcome.add_curve("fit", ["x", "y", "truth"], fit);
        if let Some(envelope) = model.envelope(&grid)? {
            let rows = grid.iter().zip(envelope).map(|(&x, (floor, ceiling))| [x, floor, ceiling]);
            outcome.add_curve("envelope", ["x", "floor", "ceiling"], rows);
        }
        Ok(())
    }
}
