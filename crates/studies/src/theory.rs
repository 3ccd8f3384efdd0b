//! Measured worst errors beside the paper's bounds (Calliess, Sec. 2.3).

use base::check;
use figures::{Colour, Figure, Mark, Stroke};
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use ki::theory::{Assumptions, sample_count};
use libm::{cos, log, sin};
use serde::Deserialize;

use crate::errors::keyed;
use crate::plots::{profile, setting_axis};
use crate::targets::uniform;

/// The Lipschitz constant of [`smooth`] in the max norm.
const TRUE_CONSTANT: f64 = 6.0;
/// Test points on [0, 1], or along each side of the square.
const LINE_POINTS: usize = 10_001;
const SIDE_POINTS: usize = 101;

pub(crate) struct TheoryStudy;

/// A theorem of the paper. A manifest names it as a method's `kind`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Theorem {
    /// Cor. 2.10, with noise, on [`smooth`] in the unit square.
    Coverage { noise_bound: f64, threshold: f64 },
    /// Thm 2.14, with noise, on [`rough`] in [0, 1].
    Continuous { noise_bound: f64, threshold: f64 },
    /// Thm 2.15, with exact samples of [`smooth`].
    Sampling { risk: f64 },
    /// Thm 2.17, along a path, on [`smooth`] with a jump of twice the roughness.
    Online { noise_bound: f64, threshold: f64, roughness: f64 },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    samples: usize,
}

fn smooth(x: &[f64]) -> f64 {
    sin(3.0 * x[0]) + sin(3.0 * x[1])
}

/// Continuous, but not Hölder for any exponent at 1/2.
fn rough(x: &[f64]) -> f64 {
    1.0 / (1.0 - log((x[0] - 0.5).abs()))
}

fn grid(dimension: usize) -> Vec<f64> {
    let side = if dimension == 1 { LINE_POINTS } else { SIDE_POINTS };
    let point = |index: usize| [index % side, index / side].into_iter().take(dimension);
    (0..side.pow(dimension as u32))
        .flat_map(point)
        .map(|step| step as f64 / (side - 1) as f64)
        .collect()
}

impl Theorem {
    fn assumptions(self) -> Assumptions {
        match self {
            Self::Sampling { .. } => {
                Assumptions { noise_bound: 0.0, threshold: 0.0, exponent: 1.0 }
            }
            Self::Coverage { noise_bound, threshold }
            | Self::Continuous { noise_bound, threshold }
            | Self::Online { noise_bound, threshold, .. } => {
                Assumptions { noise_bound, threshold, exponent: 1.0 }
            }
        }
    }

    /// The largest error, the learnt Lipschitz constant and the theorem's bound.
    fn run(self, cell: &Cell, samples: usize) -> Result<[f64; 3], StudyError> {
        let assumed = self.assumptions();
        let mut random = cell.stream("noise");
        let mut noisy = |y: f64| y + random.uniform(-assumed.noise_bound, assumed.noise_bound);
        let (dimension, truth): (_, fn(&[f64]) -> f64) =
            if let Self::Continuous { .. } = self { (1, rough) } else { (2, smooth) };
        let settings = ki::Settings::new(dimension)
            .noise_bound(assumed.noise_bound)
            .threshold(assumed.threshold);
        if let Self::Online { roughness, .. } = self {
            let mut model = settings.build()?;
            let phase = cell.stream("path").uniform(0.0, 6.0);
            let mut worst = 0.0_f64;
            for step in 0..samples {
                let time = 0.05 * step as f64;
                let x = [
                    0.5 + 0.5 * sin(time + phase),
                    0.5 + 0.5 * cos(std::f64::consts::SQRT_2 * time),
                ];
                let y = smooth(&x) + roughness.copysign(x[0] - 0.5);
                if 2 * step >= samples {
                    worst = worst.max((model.predict(&x)?.value - y).abs());
                }
                model.insert(&x, &[noisy(y)])?;
            }
            return Ok([worst, model.lipschitz(), assumed.online_limit(roughness)?]);
        }

        let inputs = uniform(cell.stream("inputs"), samples * dimension);
        let exact: Vec<f64> = inputs.chunks(dimension).map(truth).collect();
        let queries = grid(dimension);
        let model = settings.fit(&inputs, &exact.into_iter().map(noisy).collect::<Vec<_>>())?;
        let errors = model
            .predict_batch(&queries)?
            .into_iter()
            .zip(queries.chunks(dimension))
            .map(|(at, x)| (at.value - truth(x)).abs());
        let bound = match self {
            Self::Sampling { risk } => {
                let errors =
                    std::iter::successors(Some(2.0 * TRUE_CONSTANT), |error| Some(0.5 * error));
                let enough = |&error: &f64| {
                    sample_count(TRUE_CONSTANT, 1.0, 2, error, risk)
                        .is_ok_and(|count| count <= samples as f64)
                };
                errors.take_while(enough).fold(f64::INFINITY, f64::min)
            }
            Self::Coverage { .. } => {
                // With flat outputs and a constant of 1, the ceiling is the distance to the nearest
                // sample.
                let flat =
                    ki::Settings::new(2).fixed_lipschitz(1.0).fit(&inputs, &vec![0.0; samples])?;
                let farthest =
                    flat.predict_batch(&queries)?.iter().map(|at| at.ceiling).fold(0.0, f64::max);
                assumed.error_bound(model.lipschitz(), TRUE_CONSTANT, farthest)?
            }
            _ => assumed.continuous_limit()?,
        };
        Ok([errors.fold(0.0, f64::max), model.lipschitz(), bound])
    }
}

impl Study for TheoryStudy {
    fn kind(&self) -> &'static str {
        "theory"
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let Settings { samples } = cell.settings()?;
        let theorem: Theorem = cell.method()?;
        check::count("samples", samples, 2, 10_000_000)?;
        theorem.assumptions().error_bound(0.0, 0.0, 0.0).map_err(keyed)?;
        if let Theorem::Sampling { risk } = theorem {
            sample_count(1.0, 1.0, 1, 1.0, risk).map_err(keyed)?;
        }
        Ok(Box::new(move || {
            let [max_error, lipschitz, bound] = theorem.run(cell, samples)?;
            let mut outcome = Outcome::default();
            outcome.add([("max_error", max_error), ("lipschitz", lipschitz), ("bound", bound)]);
            outcome
                .measures
                .push(("under_bound", if max_error <= bound { "yes" } else { "no" }.into()));
            Ok(outcome)
        }))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["bounds"]
    }

    fn draw(&self, _plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        let panel = |group: &harness::Group<'_>| {
            let bound = profile(group, "samples", "bound")
                .iter()
                .map(|point| (point.x, point.mean))
                .collect();
            let errors = group
                .rows
                .iter()
                .filter_map(|row| row.number("samples").zip(row.number("max_error")))
                .collect();
            let is_limit = ["continuous", "online"].contains(&group.rows[0].text("kind"));
            let (label, stroke) = if is_limit {
                ("bound in the limit", Stroke::Dashed)
            } else {
                ("bound (mean)", Stroke::Solid)
            };
            figures::Panel::new(
                &group.label,
                setting_axis(results, "samples"),
                figures::Axis::log("error"),
            )
            .with("worst error of a trial", Colour::BLUE, Mark::Points(errors))
            .with(label, Colour::BLACK, Mark::Line(bound, stroke))
        };
        Ok(Figure::new(2, results.groups(&["samples"]).iter().map(panel).collect()))
    }
}
