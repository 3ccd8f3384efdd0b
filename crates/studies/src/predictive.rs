//! Predictive control of a built-in plant, on learnt dynamics.

use ::predictive::{Controller, ControllerSettings, ModelSettings};
use base::check::{self, NoEffect};
use base::random::Stream;
use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use harness::{Cell, Job, Outcome, Study, StudyError, View, Worst};
use models::NoSettings;
use plants::{Constrained, Regulation, Trace};
use serde::Deserialize;

use crate::errors::keyed;
use crate::plots::{boxes, colour, pairs};

/// The tank's reference changes after this many steps.
const REFERENCE_STEPS: usize = 120;
/// The limits on the tank's levels in this study, in metres, and how clearly a reference is within or beyond them.
const LEVELS: (f64, f64) = (0.4, 0.8);
const CLEARANCE: f64 = 0.05;

pub(crate) struct PredictiveStudy;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Method {
    /// The constraints are kept on the learnt model's tube.
    Tube(Learning),
    /// They are kept on its centre.
    Nominal(Learning),
    /// The same solver on the plant itself. Its tube allows only for the disturbance.
    TrueModel(NoSettings),
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Learning {
    /// Learn each step of the run too.
    online: bool,
}

/// Where the tank's references lie, with respect to the limits.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum References {
    #[default]
    Within,
    Beyond,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    plant: Constrained,
    steps: usize,
    /// Steps of the plant that are learnt beforehand, from uniform states and inputs.
    #[serde(default)]
    samples: usize,
    /// The bound on each state's disturbance in a step, and on a sample's further error.
    #[serde(default)]
    disturbance: f64,
    #[serde(default)]
    noise: f64,
    #[serde(default)]
    references: References,
    horizon: Option<usize>,
    plans: Option<usize>,
}

/// Steady levels of the tank, for random flows.
fn tank_reference(kind: References, random: &mut Stream) -> [f64; 4] {
    loop {
        let levels =
            Constrained::steady_levels([random.uniform(0.8, 2.4), random.uniform(1.0, 2.8)]);
        let are_within =
            |by: f64| levels.iter().all(|level| (LEVELS.0 + by..LEVELS.1 - by).contains(level));
        if if kind == References::Within { are_within(CLEARANCE) } else { !are_within(-CLEARANCE) }
        {
            return levels;
        }
    }
}

impl Settings {
    fn controller(&self, method: Method, cell: &Cell) -> (ModelSettings, ControllerSettings) {
        let mut settings = self.plant.controller();
        if self.plant == Constrained::Tank {
            settings.state_limits.fill(LEVELS);
        }
        settings.horizon = self.horizon.unwrap_or(settings.horizon);
        settings.plans = self.plans.unwrap_or(settings.plans);
        settings.uses_tube = !matches!(method, Method::Nominal(_));
        settings.learns = matches!(
            method,
            Method::Tube(Learning { online: true }) | Method::Nominal(Learning { online: true })
        );
        settings.seed = cell.stream("search").below(usize::MAX) as u64;
        let model = match method {
            Method::TrueModel(_) => self.plant.true_model(&settings.state_limits),
            _ => self.plant.model(&settings.state_limits),
        };
        (
            ModelSettings { disturbance: vec![self.disturbance], noise: vec![self.noise], ..model },
            settings,
        )
    }

    fn teach(
        &self,
        controller: &mut Controller,
        domain: &[(f64, f64)],
        mut random: Stream,
    ) -> Result<(), StudyError> {
        let [mut states, mut inputs, mut next_states] = [(); 3].map(|()| Vec::new());
        let mut next = self.plant.start();
        let error = self.noise + self.disturbance;
        for _ in 0..self.samples {
            let point: Vec<f64> =
                domain.iter().map(|&(low, high)| random.uniform(low, high)).collect();
            let (state, input) = point.split_at(next.len());
            self.plant.step(state, input, &mut next);
            states.extend(state);
            inputs.extend(input);
            next_states.extend(next.iter().map(|x| x + random.uniform(-error, error)));
        }
        controller.model_mut().learn_all(&states, &inputs, &next_states)?;
        Ok(controller.model_mut().reserve(self.steps)?)
    }

    fn regulation(&self, cell: &Cell) -> Regulation {
        let (states, inputs) = self.plant.sizes();
        let mut references = Vec::new();
        let mut random = cell.stream("references");
        while self.plant == Constrained::Tank && references.len() < states * self.steps {
            references.extend(tank_reference(self.references, &mut random).repeat(REFERENCE_STEPS));
        }
        references.resize(states * self.steps, 0.0);
        Regulation {
            start: self.plant.start(),
            inputs,
            references,
            disturbance: vec![self.disturbance],
            stream: cell.stream("disturbance"),
        }
    }

    fn outcome(
        &self,
        settings: &ControllerSettings,
        references: &[f64],
        trace: &Trace,
        cell: &Cell,
    ) -> Outcome {
        let (states, _) = self.plant.sizes();
        let squares =
            |values: &[f64], targets: &mut dyn Iterator<Item = &f64>, weights: &[f64]| -> f64 {
                values
                    .iter()
                    .zip(targets)
                    .zip(weights.iter().cycle())
                    .map(|((x, target), weight)| weight * (x - target).powi(2))
                    .sum()
            };
        let of_inputs = squares(
            &trace.inputs,
            &mut settings.input_reference.iter().cycle(),
            &settings.input_weights,
        );
        let errors: Vec<f64> = trace.states[states..]
            .iter()
            .zip(references)
            .map(|(x, reference)| (x - reference).abs())
            .collect();
        let mut outcome = Outcome::default();
        outcome.add([
            (
                "cost",
                of_inputs
                    + squares(
                        &trace.states[states..],
                        &mut references.iter(),
                        &settings.state_weights,
                    ),
            ),
            ("final_error", errors.iter().rev().take(states).copied().fold(0.0, f64::max)),
            ("mean_step_seconds", trace.seconds.iter().sum::<f64>() / trace.seconds.len() as f64),
        ]);
        outcome.measures.push(("violations", trace.violations(&settings.state_limits).into()));
        outcome.measures.push((
            "steps_without_guarantee",
            trace.is_safe.iter().filter(|&&is_safe| !is_safe).count().into(),
        ));
        for (state, name) in PATHS.iter().enumerate().take(states).filter(|_| cell.trial() == 0) {
            let rows = trace.states.chunks(states).zip(references.chunks(states)).enumerate();
            let point = |(step, (x, reference)): (usize, (&[f64], &[f64]))| {
                [step as f64 * self.plant.time_step(), x[state], reference[state]]
            };
            outcome.add_curve(name, ["time", "state", "reference"], rows.map(point));
        }
        outcome
    }
}

/// The curves of a run's first trial.
const PATHS: [&str; 4] = ["state 1", "state 2", "state 3", "state 4"];

impl Study for PredictiveStudy {
    fn kind(&self) -> &'static str {
        "predictive"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let is_tank = cell.settings::<Settings>()?.plant == Constrained::Tank;
        Ok(NoEffect::among([("references", is_tank, "plant='tank'")]).collect())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let study: Settings = cell.settings()?;
        let (model, settings) = study.controller(cell.method()?, cell);
        check::count("steps", study.steps, 1, 1_000_000).map_err(keyed)?;
        check::count("samples", study.samples, 0, 10_000_000).map_err(keyed)?;
        let mut controller =
            Controller::new(model.build().map_err(keyed)?, settings.clone()).map_err(keyed)?;
        Ok(Box::new(move || {
            study.teach(&mut controller, &model.domain, cell.stream("samples"))?;
            let regulation = study.regulation(cell);
            let mut widest = 0.0_f64;
            let trace = regulation.run(
                |_, state, input, next| {
                    study.plant.step(state, input, next);
                    Ok(())
                },
                |state, reference, input| {
                    let decision = controller.step(state, reference)?;
                    input.copy_from_slice(decision.input);
                    let is_safe = decision.is_safe;
                    widest = controller
                        .plan()
                        .1
                        .radii
                        .iter()
                        .copied()
                        .filter(|_| is_safe)
                        .fold(widest, f64::max);
                    Ok(is_safe)
                },
            )?;
            let mut outcome = study.outcome(&settings, &regulation.references, &trace, cell);
            outcome.add(trace.is_safe.contains(&true).then_some(("widest_tube", widest)));
            Ok(outcome)
        }))
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        let is_cost =
            ["cost", "violations", "steps_without_guarantee", "widest_tube"].contains(&measure);
        if is_cost { Some(Worst::Highest) } else { Worst::by_name(measure) }
    }

    fn plots(&self) -> &'static [&'static str] {
        &["costs", "paths"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        let groups = results.groups(&[]);
        if plot == "paths" {
            return Ok(Figure::new(
                2,
                PATHS.iter().filter_map(|name| paths(results, name)).collect(),
            ));
        }
        let violations = ["violations", "Steps beyond a limit", "count"];
        let panels = vec![
            boxes(results, &groups, ["cost", "Cost", "sum over the run"]),
            Panel { y: Axis::linear(violations[2]), ..boxes(results, &groups, violations) },
        ];
        Ok(Figure::new(1, panels))
    }
}

/// One state in each group's first run, if the plant has that state.
fn paths(results: &View<'_>, name: &str) -> Option<Panel> {
    let groups = results.groups(&[]);
    let first = groups.first()?.rows[0];
    let reference = pairs(results.curve(first, name, ["time", "reference"]));
    let end = reference.last()?.0;
    let is_tank = first.text("plant") == "tank";
    let (title, time, unit) = match is_tank {
        true => (name.replace("state", "Tank"), "time (s)", "level (m)"),
        false => (name.replace("state", "State"), "step", "value"),
    };
    let mut panel = Panel::new(title, Axis::linear(time), Axis::linear(unit)).with(
        "reference",
        Colour::BLACK,
        Mark::Line(reference, Stroke::Dashed),
    );
    for limit in [LEVELS.0, LEVELS.1].into_iter().filter(|_| is_tank) {
        panel = panel.with(
            "limits",
            Colour::GREY,
            Mark::Line(vec![(0.0, limit), (end, limit)], Stroke::Thin),
        );
    }
    Some(groups.iter().fold(panel, |panel, group| {
        let path = pairs(results.curve(group.rows[0], name, ["time", "state"]));
        panel.with(&group.label, colour(results, group.method), Mark::Line(path, Stroke::Solid))
    }))
}
