//! How often the interval and the envelope hold, among the data and beyond them.

mod figures;

use std::f64::consts::{PI, TAU};

use base::check::{self, NoEffect};
use base::random::Stream;
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use libm::{cos, sin};
use models::{
    DEFAULT_COVERAGE, Data, Estimate, Evaluation, Fitted, Method, Recipe, Scaling, UNWATCHED,
};
use serde::Deserialize;

use crate::errors::keyed;
use crate::regression::uniform;

/// The limit on the samples, and on the test points.
const MAX_POINTS: usize = 1_000_000;
/// Beyond the data, the first input runs from 1 to this.
const OUTSIDE_END: f64 = 1.5;

pub(crate) struct BoundsStudy;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    /// `sin 6x`
    Sine,
    /// `sin 3x₁ + sin 3x₂`
    Sines,
    /// `|cos 2πx₁| + x₂`
    Kink,
    /// Friedman's first function: `10 sin πx₁x₂ + 20 (x₃ − ½)² + 10 x₄ + 5 x₅`
    Friedman,
}

impl Target {
    fn dimension(self) -> usize {
        match self {
            Self::Sine => 1,
            Self::Sines | Self::Kink => 2,
            Self::Friedman => 5,
        }
    }

    fn at(self, x: &[f64]) -> f64 {
        match self {
            Self::Sine => sin(6.0 * x[0]),
            Self::Sines => sin(3.0 * x[0]) + sin(3.0 * x[1]),
            Self::Kink => cos(TAU * x[0]).abs() + x[1],
            Self::Friedman => {
                10.0 * sin(PI * x[0] * x[1])
                    + 20.0 * (x[2] - 0.5).powi(2)
                    + 10.0 * x[3]
                    + 5.0 * x[4]
            }
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Noise {
    None,
    Uniform,
    Gaussian,
    /// Gaussian, with a deviation in proportion to the first input.
    Growing,
}

impl Noise {
    /// A draw whose deviation is 1, on average over the unit cube.
    fn draw(self, x: &[f64], random: &mut Stream) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Uniform => 3_f64.sqrt() * random.uniform(-1.0, 1.0),
            Self::Gaussian => random.normal(),
            Self::Growing => 2.0 * x[0] * random.normal(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Target,
    samples: usize,
    noise: Noise,
    /// The noise's standard deviation, over that of the function.
    noise_share: f64,
    /// Among the data, and as many beyond them.
    test_points: usize,
    coverage: Option<f64>,
    /// Points at which to store the bounds of the first trial, along the first input with the others at ½.
    #[serde(default)]
    curve_points: usize,
}

impl Study for BoundsStudy {
    fn kind(&self) -> &'static str {
        "bounds"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(cell.method::<Method>()?.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let settings: Settings = cell.settings()?;
        let method: Method = cell.method()?;
        check::count("samples", settings.samples, 1, MAX_POINTS)?;
        check::count("test_points", settings.test_points, 1, MAX_POINTS)?;
        check::count("curve_points", settings.curve_points, 0, 100_000)?;
        check::non_negative("noise_share", settings.noise_share)?;
        crate::scoring::check_coverage(settings.coverage)?;
        method.validate(settings.target.dimension()).map_err(keyed)?;
        let recipe = Recipe { method, ..Recipe::default() };
        Ok(Box::new(move || settings.run(cell, &recipe)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["coverage", "bands"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(if plot == "coverage" { figures::coverage(results) } else { figures::bands(results) })
    }
}

/// The share of the true values that lie outside the envelope, if there is one.
fn misses(estimates: &[Estimate], truth: &[f64]) -> Option<f64> {
    let is_missed = |(at, y): (&Estimate, &f64)| {
        at.envelope.map(|(floor, ceiling)| f64::from(*y < floor || *y > ceiling))
    };
    Some(estimates.iter().zip(truth).map(is_missed).sum::<Option<f64>>()? / truth.len() as f64)
}

impl Settings {
    fn run(&self, cell: &Cell, recipe: &Recipe) -> Result<Outcome, StudyError> {
        let dimension = self.target.dimension();
        let coverage = self.coverage.unwrap_or(DEFAULT_COVERAGE);
        let draw =
            |name, count| uniform(cell.stream(name), count, dimension, |x| self.target.at(x));
        let (inside, inside_truth) = draw("test inputs", self.test_points);
        let deviation = self.noise_share * Scaling::standard(&inside_truth, 1)?.scales[0];
        let mut random = cell.stream("noise");
        let mut measure = |inputs: &[f64]| -> Vec<f64> {
            let measured =
                |x: &[f64]| self.target.at(x) + deviation * self.noise.draw(x, &mut random);
            inputs.chunks(dimension).map(measured).collect()
        };
        let inputs = draw("inputs", self.samples).0;
        let data = Data { inputs: &inputs, dimension, outputs: &measure(&inputs) };
        let model = recipe.fit(data, UNWATCHED)?;

        let mut outside = draw("inputs outside", self.test_points).0;
        outside.iter_mut().step_by(dimension).for_each(|x| *x = 1.0 + (OUTSIDE_END - 1.0) * *x);
        let outside_truth: Vec<f64> =
            outside.chunks(dimension).map(|x| self.target.at(x)).collect();
        let mut evaluate = |queries: &[f64]| {
            let estimates = model.estimate(queries, coverage)?;
            Ok::<_, StudyError>(Evaluation {
                nominal_coverage: coverage,
                estimates,
                measured: measure(queries),
            })
        };
        let (near, far) = (evaluate(&inside)?, evaluate(&outside)?);

        let mut outcome = Outcome::default();
        let flagged =
            |evaluation: &Evaluation| evaluation.rows_outside() as f64 / self.test_points as f64;
        outcome.add([
            ("coverage_inside", near.coverage()),
            ("coverage_outside", far.coverage()),
            ("coverage_of_worst_fifth", near.coverage_by_fifth().into_iter().fold(1.0, f64::min)),
            ("flagged_inside", flagged(&near)),
            ("flagged_outside", flagged(&far)),
        ]);
        if let Some((inside, outside)) =
            misses(&near.estimates, &inside_truth).zip(misses(&far.estimates, &outside_truth))
        {
            let widths = near
                .estimates
                .iter()
                .filter_map(|at| at.envelope)
                .map(|(floor, ceiling)| ceiling - floor);
            let half_width = 0.5 * widths.sum::<f64>() / self.test_points as f64;
            let largest_error = Evaluation { measured: inside_truth, ..near }.scores().max_error;
            outcome.add([
                ("missed_inside", inside),
                ("missed_outside", outside),
                ("half_width_ratio", half_width / largest_error),
            ]);
        }
        if self.curve_points > 0 && cell.trial() == 0 {
            self.store_curves(&model, data, coverage, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn store_curves(
        &self,
        model: &Fitted,
        data: Data<'_>,
        coverage: f64,
        outcome: &mut Outcome,
    ) -> Result<(), StudyError> {
        let point = |step: usize| {
            let mut point = vec![0.5; data.dimension];
            point[0] = OUTSIDE_END * step as f64 / (self.curve_points - 1).max(1) as f64;
            point
        };
        let points: Vec<Vec<f64>> = (0..self.curve_points).map(point).collect();
        let estimates = model.estimate(&points.concat(), coverage)?;
        let rows = || points.iter().zip(&estimates);
        outcome.add_curve(
            "fit",
            ["x", "y", "truth"],
            rows().map(|(x, at)| [x[0], at.value, self.target.at(x)]),
        );
        outcome.add_curve(
            "interval",
            ["x", "floor", "ceiling"],
            rows().map(|(x, at)| [x[0], at.interval.0, at.interval.1]),
        );
        let envelope =
            rows().filter_map(|(x, at)| at.envelope.map(|(floor, ceiling)| [x[0], floor, ceiling]));
        outcome.add_curve("envelope", ["x", "floor", "ceiling"], envelope);
        if data.dimension == 1 {
            let samples = data.inputs.iter().zip(data.outputs).take(figures::MAX_SAMPLES);
            outcome.add_curve("samples", ["x", "y"], samples.map(|(&x, &y)| [x, y]));
        }
        Ok(())
    }
}
