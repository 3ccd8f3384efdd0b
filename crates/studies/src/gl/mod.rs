//! Goldenshluger–Lepski selection compared with other selectors and methods. The paper has no
//! experiments; these are ours.

mod figures;

use base::check::{self, NoEffect};
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::{Data, GlMethod, Method, NoSettings};
use serde::Deserialize;

use crate::learners::Learner;
use crate::plots::{comparison, comparison_figure};
use crate::python::{Arguments, Choice};
use crate::scoring::score_and;
use crate::targets::{Formula, Noise, Target, TargetSettings};

pub(crate) struct GlStudy;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Choice<Formula>,
    dimension: Option<usize>,
    beta: Option<f64>,
    samples: usize,
    noise: Noise,
    noise_deviation: f64,
    test_points: usize,
    /// Points at which to store the fit, with the criterion, for `gl` on one input.
    #[serde(default)]
    curve_points: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Estimator {
    /// The automatic candidate with the least test error: what a perfect selector would choose.
    Best(NoSettings),
    #[serde(skip)]
    Method(Learner<Method>),
}

impl Study for GlStudy {
    fn kind(&self) -> &'static str {
        "gl"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let mut ineffective = match cell.kind() {
            "best" => Vec::new(),
            _ => Learner::<Method>::of(cell)?.ineffective_settings(),
        };
        let (settings, _): (Settings, Arguments) = cell.split_settings()?;
        let is_traced = cell.kind() == "gl" || settings.curve_points == 0;
        ineffective.extend(NoEffect::among([(
            "curve_points",
            is_traced,
            "a method of the kind `gl`",
        )]));
        Ok(ineffective)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, arguments): (Settings, Arguments) = cell.split_settings()?;
        let estimator = if cell.kind() == "best" {
            cell.method()?
        } else {
            Estimator::Method(Learner::of(cell)?)
        };
        let Settings { ref target, dimension, beta, .. } = settings;
        let target =
            Target::new::<Settings>(cell, TargetSettings { target, dimension, beta }, arguments)?;
        let dimension = target.dimension;
        check::count("samples", settings.samples, 1, models::MAX_VALUES / dimension.max(10))?;
        check::count(
            "test_points",
            settings.test_points,
            1,
            models::MAX_VALUES / dimension.max(10),
        )?;
        check::count(
            "curve_points",
            settings.curve_points,
            0,
            if dimension == 1 { 100_000 } else { 0 },
        )?;
        check::non_negative("noise_deviation", settings.noise_deviation)?;
        if let Estimator::Method(learner) = &estimator {
            learner.validate(dimension)?;
        }
        Ok(Box::new(move || settings.run(cell, &target, &estimator)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["targets", "selection", "rate", "criterion", "errors"]
    }

    fn sweep_plot(&self) -> Option<&'static str> {
        Some("errors")
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(match plot {
            "targets" => figures::ratios(results, "target"),
            "selection" => figures::ratios(results, "noise"),
            "errors" => comparison_figure(results, comparison(results, &crate::MEASURES)),
            "rate" => figures::rate(results),
            _ => figures::criterion(results),
        })
    }
}

impl Settings {
    /// Each target, noise and size has draws of its own, so that they are independent cases.
    fn stream(&self, cell: &Cell, name: &str) -> base::random::Stream {
        cell.stream(&format!(
            "{name} {:?} {:?} {:?} {}",
            self.target, self.beta, self.noise, self.samples
        ))
    }

    fn run(
        &self,
        cell: &Cell,
        target: &Target,
        estimator: &Estimator,
    ) -> Result<Outcome, StudyError> {
        let (inputs, mut outputs) = target.draw(self.stream(cell, "inputs"), self.samples)?;
        self.noise.add(
            self.noise_deviation,
            &inputs,
            &mut outputs,
            &mut self.stream(cell, "noise"),
        );
        let (queries, truth) = target.draw(self.stream(cell, "test inputs"), self.test_points)?;
        let dimension = target.dimension;
        let [training, test] = [(&inputs, &outputs), (&queries, &truth)]
            .map(|(inputs, outputs)| Data { inputs, dimension, outputs });
        let mut outcome = Outcome::default();
        let squared_error = match estimator {
            Estimator::Best(_) => {
                let errors = GlMethod::default().settings(training)?.test_errors(
                    (&inputs, &outputs),
                    (&queries, &truth),
                    dimension,
                )?;
                errors.into_iter().fold(f64::INFINITY, f64::min)
            }
            Estimator::Method(learner) => {
                let fit = |data: Data<'_>| learner.fit(data, &[]);
                outcome = score_and(cell.replays(), fit, [training, test], |_, _, _| Ok(()))?.1;
                let rms_error = outcome.measures.iter().find(|measure| measure.0 == "rms_error");
                rms_error.and_then(|measure| measure.1.number()).unwrap_or(f64::NAN).powi(2)
            }
        };
        outcome.add([("squared_error", squared_error)]);
        if let Estimator::Method(Learner::BuiltIn(Method::Gl(method))) = estimator
            && self.curve_points > 0
        {
            self.trace(method, target, training, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn trace(
        &self,
        method: &GlMethod,
        target: &Target,
        data: Data<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), StudyError> {
        let fit = method.fit(data, models::UNWATCHED)?;
        crate::regression::trace(&fit.predictor, data, self.curve_points, target, outcome)?;
        let Some(criterion) = &fit.criterion else { return Ok(()) };
        let chosen = fit.candidates[fit.chosen];
        outcome.add([
            ("chosen_width", chosen.width.unwrap_or(1.0)),
            ("chosen_radius", chosen.radius),
            ("chosen_tau", criterion.tau),
        ]);
        let compared: Vec<usize> = fit.compared_with(fit.chosen).collect();
        let rows = fit.candidates.iter().enumerate().map(|(at, candidate)| {
            let is_compared = f64::from(compared.binary_search(&at).is_ok());
            [
                candidate.width.unwrap_or(1.0),
                candidate.radius,
                criterion.bias[at],
                criterion.variance[at],
                is_compared,
            ]
        });
        outcome.add_curve("criterion", ["width", "radius", "bias", "variance", "compared"], rows);
        Ok(())
    }
}
