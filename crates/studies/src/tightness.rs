//! The width of the guaranteed envelope against the number of samples, for each kind of knowledge.
//!
//! The function is a pendulum's angular acceleration, `−9.81 sin θ − 0.5 ω`, for any angle and for speeds
//! of up to 2 rad/s. Every constant below is derived from that formula.

use std::f64::consts::{PI, TAU};

use base::check;
use figures::Figure;
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use ki::{Axis, Norm, WithNominal};
use libm::sin;
use serde::Deserialize;

use crate::errors::keyed;
use crate::plots::{TRENDS, trend};

/// `g / l`, and the damping.
const TRUE: [f64; 2] = [9.81, 0.5];
/// A model of those that is a few percent off.
const NOMINAL: [f64; 2] = [9.5, 0.45];
const MAX_SPEED: f64 = 2.0;
const QUERIES: usize = 2000;
/// A glitch adds from once to twice this.
const GLITCH: f64 = 20.0;

pub(crate) struct TightnessStudy;

/// What the learner is told. A manifest names it as a method's `kind`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Learner {
    Given(Knowledge),
}

/// With none of these, the learner has one constant in the Euclidean norm.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Knowledge {
    slopes: bool,
    periodic: bool,
    nominal: bool,
    /// One bound for all directions.
    curvature: bool,
    /// One for each input, which says that the function is linear in the speed.
    curvature_by_input: bool,
    outliers: usize,
    /// The samples that really are wrong.
    glitches: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    samples: usize,
    #[serde(default)]
    noise: f64,
}

fn acceleration([stiffness, damping]: [f64; 2], x: &[f64]) -> f64 {
    -stiffness * sin(x[0]) - damping * x[1]
}

impl Knowledge {
    fn nominal(self) -> [f64; 2] {
        if self.nominal { NOMINAL } else { [0.0; 2] }
    }

    fn settings(self, noise: f64) -> ki::Settings {
        // The remainder has the same form, so its coefficients bound its slopes, and the first its curvature.
        let slopes = [0, 1].map(|input| TRUE[input] - self.nominal()[input]);
        let mut settings = ki::Settings::new(2).noise_bound(noise).outliers(self.outliers);
        settings = match self.slopes {
            true => settings.slopes(&slopes),
            false => settings.lipschitz(libm::hypot(slopes[0], slopes[1])).norm(Norm::Euclidean),
        };
        if self.periodic {
            settings = settings.axis(0, Axis::Periodic(TAU));
        }
        match (self.curvature_by_input, self.curvature) {
            (true, _) => settings.curvatures(&[slopes[0], 0.0]),
            (false, true) => settings.curvature(slopes[0]),
            (false, false) => settings,
        }
    }

    fn run(
        self,
        cell: &Cell,
        Settings { samples, noise }: &Settings,
    ) -> Result<Outcome, StudyError> {
        let states = |name: &str, count: usize| {
            let mut random = cell.stream(name);
            (0..count)
                .map(move |_| [random.uniform(-PI, PI), random.uniform(-MAX_SPEED, MAX_SPEED)])
        };
        let nominal = |x: &[f64], _| acceleration(self.nominal(), x);
        let mut model = WithNominal::new(self.settings(*noise).build()?, nominal);
        let [mut errors, mut glitches] = ["noise", "glitches"].map(|name| cell.stream(name));
        let wrong: Vec<usize> = (0..self.glitches).map(|_| glitches.below(*samples)).collect();
        for (row, x) in states("inputs", *samples).enumerate() {
            let glitch =
                if wrong.contains(&row) { glitches.uniform(GLITCH, 2.0 * GLITCH) } else { 0.0 };
            model
                .insert(&x, &[acceleration(TRUE, &x) + errors.uniform(-noise, *noise) + glitch])?;
        }
        let mut widths = Vec::with_capacity(QUERIES);
        let mut holds = true;
        for x in states("queries", QUERIES) {
            let at = model.predict(&x)?;
            holds &= (at.floor..=at.ceiling).contains(&acceleration(TRUE, &x));
            widths.push(at.half_width());
        }
        widths.sort_unstable_by(f64::total_cmp);
        let mut outcome = Outcome::default();
        outcome.add([
            ("median_half_width", widths[QUERIES / 2]),
            ("max_half_width", widths[QUERIES - 1]),
        ]);
        outcome.measures.push(("holds", if holds { "yes" } else { "no" }.into()));
        Ok(outcome)
    }
}

impl Study for TightnessStudy {
    fn kind(&self) -> &'static str {
        "tightness"
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let settings: Settings = cell.settings()?;
        let Learner::Given(knowledge) = cell.method()?;
        check::count("samples", settings.samples, knowledge.outliers + 1, 10_000_000)?;
        check::count("glitches", knowledge.glitches, 0, 1000)?;
        check::non_negative("noise", settings.noise)?;
        knowledge.settings(settings.noise).build().map_err(keyed)?;
        Ok(Box::new(move || knowledge.run(cell, &settings)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["widths"]
    }

    fn draw(&self, _plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        let panel = |noise: &tables::Value| {
            let title = format!("Noise bound {noise}");
            let rows = results.filter(|row| row.get("noise").is_none_or(|own| own == noise));
            trend(&rows, "samples", ["median_half_width", &title, "median half-width (rad/s²)"])
        };
        let mut panels: Vec<_> = results.values("noise").into_iter().map(panel).collect();
        if panels.is_empty() {
            panels.push(panel(&0.0.into()));
        }
        figures::share_y(&mut panels);
        Ok(Figure::new(2, panels).explained(TRENDS))
    }
}
