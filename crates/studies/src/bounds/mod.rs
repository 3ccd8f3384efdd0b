//! How often the interval and the envelope hold, among the data and beyond them.

mod figures;

use base::check::{self, NoEffect};
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::{DEFAULT_COVERAGE, Data, Estimate, Evaluation, Method, Recipe, Scaling, UNWATCHED};
use serde::Deserialize;

use crate::learners::Learner;
use crate::python::{Arguments, Choice};
use crate::scoring::with_intervals;
use crate::targets::{Formula, Noise, Target, TargetSettings, uniform};

/// The limit on the samples, and on the test points.
const MAX_POINTS: usize = 1_000_000;
/// Beyond the data, the first input runs from 1 to this.
const OUTSIDE_END: f64 = 1.5;

pub(crate) struct BoundsStudy;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    target: Choice<Formula>,
    dimension: Option<usize>,
    beta: Option<f64>,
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
        Ok(Learner::<Method>::of(cell)?.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, arguments): (Settings, Arguments) = cell.split_settings()?;
        let learner = Learner::<Method>::of(cell)?;
        // In this kind of experiment, two names have these meanings.
        let target = match settings.target {
            Choice::BuiltIn(Formula::Sine) => &Choice::BuiltIn(Formula::Sine6),
            Choice::BuiltIn(Formula::Friedman) => &Choice::BuiltIn(Formula::Friedman1),
            ref other => other,
        };
        let Settings { dimension, beta, .. } = settings;
        let target =
            Target::new::<Settings>(cell, TargetSettings { target, dimension, beta }, arguments)?;
        let most = MAX_POINTS.min(models::MAX_VALUES / target.dimension);
        check::count("samples", settings.samples, 1, most)?;
        check::count("test_points", settings.test_points, 1, most)?;
        check::count("curve_points", settings.curve_points, 0, most.min(100_000))?;
        check::non_negative("noise_share", settings.noise_share)?;
        crate::scoring::check_coverage(settings.coverage)?;
        learner.validate(target.dimension)?;
        Ok(Box::new(move || settings.run(cell, &target, &learner)))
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

/// A fitted model's estimates at some queries.
type Estimator = Box<dyn Fn(&[f64]) -> Result<Vec<Estimate>, StudyError>>;

fn fit(learner: &Learner<Method>, data: Data<'_>, coverage: f64) -> Result<Estimator, StudyError> {
    if let Some(method) = learner.built_in() {
        let model = Recipe { method: method.clone(), ..Recipe::default() }.fit(data, UNWATCHED)?;
        return Ok(Box::new(move |queries| Ok(model.estimate(queries, coverage)?)));
    }
    let model = learner.fit(data, &[])?;
    Ok(Box::new(move |queries| {
        let mut estimates = with_intervals(&*model, (queries, &model.predict(queries)?), coverage)?
            .ok_or("in the kind `bounds`, a Python method needs `predict_interval`")?;
        let envelopes = model.envelope(queries)?.unwrap_or_default();
        estimates.iter_mut().zip(envelopes).for_each(|(at, envelope)| at.envelope = Some(envelope));
        Ok(estimates)
    }))
}

impl Settings {
    fn run(
        &self,
        cell: &Cell,
        target: &Target,
        learner: &Learner<Method>,
    ) -> Result<Outcome, StudyError> {
        let dimension = target.dimension;
        let coverage = self.coverage.unwrap_or(DEFAULT_COVERAGE);
        let (inside, inside_truth) = target.draw(cell.stream("test inputs"), self.test_points)?;
        let deviation = self.noise_share * Scaling::standard(&inside_truth, 1)?.scales[0];
        let mut random = cell.stream("noise");
        let mut measure = |inputs: &[f64], exact: &[f64]| {
            let mut outputs = exact.to_vec();
            self.noise.add(deviation, inputs, &mut outputs, &mut random);
            outputs
        };
        let (inputs, exact) = target.draw(cell.stream("inputs"), self.samples)?;
        let data = Data { inputs: &inputs, dimension, outputs: &measure(&inputs, &exact) };
        let model = fit(learner, data, coverage)?;

        let mut outside = uniform(cell.stream("inputs outside"), self.test_points * dimension);
        outside.iter_mut().step_by(dimension).for_each(|x| *x = 1.0 + (OUTSIDE_END - 1.0) * *x);
        let outside_truth = target.values(&outside)?;
        let mut evaluate = |queries: &[f64], truth: &[f64]| {
            let measured = measure(queries, truth);
            model(queries).map(|estimates| Evaluation {
                nominal_coverage: coverage,
                estimates,
                measured,
            })
        };
        let (near, far) = (evaluate(&inside, &inside_truth)?, evaluate(&outside, &outside_truth)?);

        let mut outcome = Outcome::default();
        let flagged =
            |evaluation: &Evaluation| evaluation.rows_outside() as f64 / self.test_points as f64;
        outcome.add([
            ("coverage_inside", near.coverage()),
            ("coverage_outside", far.coverage()),
            ("coverage_of_worst_fifth", near.coverage_by_fifth().into_iter().fold(1.0, f64::min)),
            ("interval_score", near.interval_score()),
        ]);
        if learner.built_in().is_some() {
            outcome.add([("flagged_inside", flagged(&near)), ("flagged_outside", flagged(&far))]);
        }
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
            self.store_curves(&model, target, data, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn store_curves(
        &self,
        model: &Estimator,
        target: &Target,
        data: Data<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), StudyError> {
        let point = |step: usize| {
            let mut point = vec![0.5; data.dimension];
            point[0] = OUTSIDE_END * step as f64 / (self.curve_points - 1).max(1) as f64;
            point
        };
        let points: Vec<Vec<f64>> = (0..self.curve_points).map(point).collect();
        let estimates = model(&points.concat())?;
        let truth = target.values(&points.concat())?;
        let rows = || points.iter().zip(&estimates);
        outcome.add_curve(
            "fit",
            ["x", "y", "truth"],
            rows().zip(truth).map(|((x, at), truth)| [x[0], at.value, truth]),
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
