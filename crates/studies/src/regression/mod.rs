//! Regression on synthetic targets (Calliess, Sec. 2.2 and 2.4).

mod figures;

use base::check::{self, NoEffect};
use harness::{Cell, Job, Outcome, SettingError, Study, StudyError, View};
use models::{Data, Method, Regressor};
use serde::Deserialize;

pub(crate) use self::figures::fit_panel;
use crate::learners::Learner;
use crate::plots::{comparison, comparison_figure};
use crate::python::{Arguments, Choice};
use crate::scoring::{check_coverage, measures_in, score_and, score_interval};
use crate::targets::{Formula, Noise, Target, TargetSettings};

/// The limit on the numbers in the test inputs of a cell.
const MAX_VALUES: usize = 1 << 28;

pub(crate) struct RegressionStudy;

#[derive(Clone, Copy, Deserialize)]
#[serde(
    untagged,
    expecting = "expected the half-width of uniform noise, or one of `none`, `uniform`, `gaussian`, `growing`"
)]
enum NoiseSetting {
    HalfWidth(f64),
    Named(Noise),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Choice<Formula>,
    dimension: Option<usize>,
    beta: Option<f64>,
    samples: usize,
    noise: NoiseSetting,
    /// The standard deviation of a named noise.
    noise_deviation: Option<f64>,
    test_points: usize,
    /// With it, the interval of this coverage is scored too, on new measurements.
    coverage: Option<f64>,
    /// Points at which to store the predictor, for one input.
    #[serde(default)]
    curve_points: usize,
}

impl Study for RegressionStudy {
    fn kind(&self) -> &'static str {
        "regression"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let mut ineffective = Learner::<Method>::of(cell)?.ineffective_settings();
        let (settings, _): (Settings, Arguments) = cell.split_settings()?;
        let is_used = settings.needs_deviation();
        ineffective.extend(NoEffect::among([(
            "noise_deviation",
            is_used,
            "a `noise` such as 'gaussian'",
        )]));
        Ok(ineffective)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, arguments): (Settings, Arguments) = cell.split_settings()?;
        let learner = Learner::<Method>::of(cell)?;
        let Settings { ref target, dimension, beta, curve_points, .. } = settings;
        let target =
            Target::new::<Settings>(cell, TargetSettings { target, dimension, beta }, arguments)?;
        let dimension = target.dimension;
        check::count("samples", settings.samples, 1, models::MAX_VALUES / dimension)?;
        check::count("test_points", settings.test_points, 1, MAX_VALUES / dimension)?;
        check::count("curve_points", curve_points, 0, 100_000)?;
        check::setting(
            "curve_points",
            curve_points as f64,
            curve_points == 0 || dimension == 1,
            "0 unless `dimension` is 1",
        )?;
        settings.check_noise()?;
        check_coverage(settings.coverage)?;
        learner.validate(dimension)?;
        Ok(Box::new(move || settings.run(cell, &target, &learner)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["errors", "fits", "envelopes"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(match plot {
            "errors" => comparison_figure(results, comparison(results, &measures_in(results))),
            _ => figures::fits(results, plot == "envelopes"),
        })
    }
}

impl Settings {
    fn needs_deviation(&self) -> bool {
        matches!(self.noise, NoiseSetting::Named(noise) if noise != Noise::None)
    }

    fn check_noise(&self) -> Result<(), StudyError> {
        if let NoiseSetting::HalfWidth(half_width) = self.noise {
            check::non_negative("noise", half_width)?;
        }
        if self.needs_deviation() && self.noise_deviation.is_none() {
            return Err(SettingError::new("noise", "this `noise` needs a `noise_deviation`").into());
        }
        Ok(check::non_negative("noise_deviation", self.noise_deviation.unwrap_or(0.0))?)
    }

    /// Exact values with noise from the stream of this name.
    fn measured(&self, cell: &Cell, name: &str, exact: Data<'_>) -> Vec<f64> {
        let mut outputs = exact.outputs.to_vec();
        let mut random = cell.stream(name);
        match self.noise {
            NoiseSetting::HalfWidth(half) => {
                outputs.iter_mut().for_each(|y| *y += random.uniform(-half, half));
            }
            NoiseSetting::Named(noise) => {
                noise.add(
                    self.noise_deviation.unwrap_or(0.0),
                    exact.inputs,
                    &mut outputs,
                    &mut random,
                );
            }
        }
        outputs
    }

    fn run(
        &self,
        cell: &Cell,
        target: &Target,
        learner: &Learner<Method>,
    ) -> Result<Outcome, StudyError> {
        let exact = target.draw(cell.stream("inputs"), self.samples)?;
        let test = target.draw(cell.stream("test inputs"), self.test_points)?;
        let [exact, test] = [&exact, &test].map(|(inputs, outputs)| Data {
            inputs,
            dimension: target.dimension,
            outputs,
        });
        let training = Data { outputs: &self.measured(cell, "noise", exact), ..exact };
        let measure = |model: &dyn Regressor, predictions: &[f64], outcome: &mut Outcome| {
            if let Some(coverage) = self.coverage {
                let new = Data { outputs: &self.measured(cell, "test noise", test), ..test };
                score_interval(model, (new, predictions), coverage, outcome)?;
            }
            if self.curve_points > 0 {
                trace(model, training, self.curve_points, target, outcome)?;
            }
            Ok(())
        };
        Ok(score_and(cell.replays(), |data| learner.fit(data, &[]), [training, test], measure)?.1)
    }
}

/// Stores the curves that [`fit_panel`] draws, for a model of one input.
pub(crate) fn trace(
    model: &dyn Regressor,
    data: Data<'_>,
    points: usize,
    target: &Target,
    outcome: &mut Outcome,
) -> Result<(), StudyError> {
    outcome.add_curve(
        "samples",
        ["x", "y"],
        data.inputs.iter().zip(data.outputs).map(|(&x, &y)| [x, y]),
    );
    let grid: Vec<f64> = (0..points).map(|i| i as f64 / (points - 1).max(1) as f64).collect();
    let fit = grid.iter().zip(model.predict(&grid)?).zip(target.values(&grid)?);
    let fit = fit.map(|((&x, y), truth)| [x, y, truth]);
    outcome.add_curve("fit", ["x", "y", "truth"], fit);
    if let Some(envelope) = model.envelope(&grid)? {
        let rows = grid.iter().zip(envelope).map(|(&x, (floor, ceiling))| [x, floor, ceiling]);
        outcome.add_curve("envelope", ["x", "floor", "ceiling"], rows);
    }
    Ok(())
}
