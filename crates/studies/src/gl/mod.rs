//! Goldenshluger–Lepski selection compared with other selectors and methods. The paper has no
//! experiments; these are ours.

mod figures;
mod targets;

use base::check::{self, NoEffect};
use harness::{Cell, Job, Outcome, SettingError, Study, StudyError, View};
use models::{Data, GlMethod, Method, NoSettings};
use serde::Deserialize;

use crate::errors::keyed;
use crate::scoring::score;
use targets::Target;

pub(crate) struct GlStudy;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Noise {
    Bounded,
    Gaussian,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Target,
    /// The smoothness of the target `weierstrass`.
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
    Method(Method),
}

impl Study for GlStudy {
    fn kind(&self) -> &'static str {
        "gl"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let mut ineffective = match cell.kind() {
            "best" => Vec::new(),
            _ => cell.method::<Method>()?.ineffective_settings(),
        };
        let is_traced = cell.kind() == "gl" || cell.settings::<Settings>()?.curve_points == 0;
        ineffective.extend(NoEffect::among([(
            "curve_points",
            is_traced,
            "a method of the kind `gl`",
        )]));
        Ok(ineffective)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let settings: Settings = cell.settings()?;
        let estimator =
            if cell.kind() == "best" { cell.method()? } else { Estimator::Method(cell.method()?) };
        let dimension = settings.target.dimension();
        check::count("samples", settings.samples, 1, 10_000_000)?;
        check::count("test_points", settings.test_points, 1, 10_000_000)?;
        check::count(
            "curve_points",
            settings.curve_points,
            0,
            if dimension == 1 { 100_000 } else { 0 },
        )?;
        check::non_negative("noise_deviation", settings.noise_deviation)?;
        if settings.beta.is_some() != matches!(settings.target, Target::Weierstrass) {
            let message = "`beta` is needed by the target `weierstrass`, and by no other";
            return Err(SettingError::new("beta", message).into());
        }
        check::positive("beta", settings.beta.unwrap_or(1.0))?;
        if let Estimator::Method(method) = &estimator {
            method.validate(dimension).map_err(keyed)?;
        }
        Ok(Box::new(move || settings.run(cell, &estimator)))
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
            "errors" => ::figures::Figure::new(2, crate::comparison(results, &crate::MEASURES)),
            "rate" => figures::rate(results),
            _ => figures::criterion(results),
        })
    }
}

impl Settings {
    fn truth(&self, x: &[f64]) -> f64 {
        self.target.at(x, self.beta.unwrap_or(1.0))
    }

    /// Each target, noise and size has draws of its own, so that they are independent cases.
    fn stream(&self, cell: &Cell, name: &str) -> base::random::Stream {
        cell.stream(&format!(
            "{name} {:?} {:?} {:?} {}",
            self.target, self.beta, self.noise, self.samples
        ))
    }

    fn draw(&self, cell: &Cell, name: &str, count: usize) -> (Vec<f64>, Vec<f64>) {
        crate::regression::uniform(self.stream(cell, name), count, self.target.dimension(), |x| {
            self.truth(x)
        })
    }

    fn run(&self, cell: &Cell, estimator: &Estimator) -> Result<Outcome, StudyError> {
        let (inputs, mut outputs) = self.draw(cell, "inputs", self.samples);
        let mut random = self.stream(cell, "noise");
        for y in &mut outputs {
            *y += self.noise_deviation
                * match self.noise {
                    Noise::Bounded => 3f64.sqrt() * random.uniform(-1.0, 1.0),
                    Noise::Gaussian => random.normal(),
                };
        }
        let (queries, truth) = self.draw(cell, "test inputs", self.test_points);
        let dimension = self.target.dimension();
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
            Estimator::Method(method) => {
                outcome = score(|data| method.fit(data, models::UNWATCHED), training, test)?.1;
                let rms_error = outcome.measures.iter().find(|measure| measure.0 == "rms_error");
                rms_error.and_then(|measure| measure.1.number()).unwrap_or(f64::NAN).powi(2)
            }
        };
        outcome.add([("squared_error", squared_error)]);
        if let (Estimator::Method(Method::Gl(method)), 1..) = (estimator, self.curve_points) {
            self.trace(method, training, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn trace(
        &self,
        method: &GlMethod,
        data: Data<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), StudyError> {
        let fit = method.fit(data, models::UNWATCHED)?;
        crate::regression::trace(
            &fit.predictor,
            data,
            self.curve_points,
            |x| self.truth(x),
            outcome,
        )?;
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
