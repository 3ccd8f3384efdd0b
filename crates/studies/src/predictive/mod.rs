//! Predictive control on learnt dynamics.

mod figures;
mod plant;

use ::predictive::{Controller, ControllerSettings, ModelSettings};
use base::check::{self, NoEffect};
use base::random::Stream;
use harness::{Cell, Job, Outcome, PythonCode, SettingError, Study, StudyError, View, Worst};
use models::NoSettings;
use plants::{Constrained, Regulation, Trace};
use serde::Deserialize;

use crate::errors::keyed;
use crate::python::{Arguments, Choice, PythonDiscretePlant};
use plant::{Plant, References};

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    plant: Choice<Constrained>,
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

impl Settings {
    fn controller(
        &self,
        plant: &Plant,
        method: Method,
        cell: &Cell,
    ) -> (ModelSettings, ControllerSettings) {
        let (model, mut settings) = plant.settings(matches!(method, Method::TrueModel(_)));
        settings.horizon = self.horizon.unwrap_or(settings.horizon);
        settings.plans = self.plans.unwrap_or(settings.plans);
        settings.uses_tube = !matches!(method, Method::Nominal(_));
        settings.learns = matches!(
            method,
            Method::Tube(Learning { online: true }) | Method::Nominal(Learning { online: true })
        );
        settings.seed = cell.stream("search").below(usize::MAX) as u64;

        (
            ModelSettings { disturbance: vec![self.disturbance], noise: vec![self.noise], ..model },
            settings,
        )
    }

    fn teach(
        &self,
        plant: &mut Plant,
        controller: &mut Controller,
        domain: &[(f64, f64)],
        mut random: Stream,
    ) -> Result<(), StudyError> {
        let [mut states, mut inputs, mut next_states] = [(); 3].map(|()| Vec::new());
        let mut next = plant.start();
        if self.samples > 0 && domain.iter().any(|(low, high)| !(high - low).is_finite()) {
            return Err(
                "`samples` are drawn from the plant's `domain`, so that must be finite".into()
            );
        }
        let error = self.noise + self.disturbance;
        for _ in 0..self.samples {
            let point: Vec<f64> =
                domain.iter().map(|&(low, high)| random.uniform(low, high)).collect();
            let (state, input) = point.split_at(next.len());
            plant.step(state, input, &mut next)?;
            states.extend(state);
            inputs.extend(input);
            next_states.extend(next.iter().map(|x| x + random.uniform(-error, error)));
        }
        controller.model_mut().learn_all(&states, &inputs, &next_states)?;
        Ok(controller.model_mut().reserve(self.steps)?)
    }

    fn run(&self, mut plant: Plant, method: Method, cell: &Cell) -> Result<Outcome, StudyError> {
        let (model, settings) = self.controller(&plant, method, cell);
        let mut controller = Controller::new(model.build()?, settings.clone())?;
        self.teach(&mut plant, &mut controller, &model.domain, cell.stream("samples"))?;
        let regulation = Regulation {
            start: plant.start(),
            inputs: model.inputs,
            references: plant.references(self.references, self.steps, cell.stream("references"))?,
            disturbance: vec![self.disturbance],
            stream: cell.stream("disturbance"),
        };
        let mut widest = 0.0_f64;
        let trace = regulation.run(
            |_, state, input, next| plant.step(state, input, next),
            |state, reference, input| {
                let decision = controller.step(state, reference)?;
                input.copy_from_slice(decision.input);
                let is_safe = decision.is_safe;
                if is_safe {
                    widest = controller.plan().1.radii.iter().copied().fold(widest, f64::max);
                }
                Ok(is_safe)
            },
        )?;
        let mut outcome = Self::outcome(&plant, &settings, &regulation.references, &trace, cell);
        outcome.add(trace.is_safe.contains(&true).then_some(("widest_tube", widest)));
        if trace.is_safe.len() < self.steps {
            outcome.measures.push(("status", "diverged".into()));
        }
        Ok(outcome)
    }

    fn outcome(
        plant: &Plant,
        settings: &ControllerSettings,
        references: &[f64],
        trace: &Trace,
        cell: &Cell,
    ) -> Outcome {
        let states = settings.state_limits.len();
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
            &mut settings.input_reference.iter().cycle().chain(std::iter::repeat(&0.0)),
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
                [step as f64 * plant.time_step(), x[state], reference[state]]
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
        let (settings, _): (Settings, Arguments) = cell.split_settings()?;
        let is_tank = matches!(settings.plant, Choice::BuiltIn(Constrained::Tank));
        Ok(NoEffect::among([("references", is_tank, "plant='tank'")]).collect())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (study, arguments): (Settings, Arguments) = cell.split_settings()?;
        let method: Method = cell.method()?;
        check::count("steps", study.steps, 1, 1_000_000)?;
        check::count("samples", study.samples, 0, 10_000_000)?;
        match study.plant.clone() {
            Choice::BuiltIn(plant) => {
                // Only a Python plant takes further keys.
                cell.settings::<Settings>()?;
                let plant = Plant::BuiltIn(plant);
                let (model, settings) = study.controller(&plant, method, cell);
                Controller::new(model.build().map_err(keyed)?, settings).map_err(keyed)?;
                Ok(Box::new(move || study.run(plant, method, cell)))
            }
            Choice::Python(_) if matches!(method, Method::TrueModel(_)) => {
                Err(SettingError::new("plant", "the method `true-model` needs a built-in plant")
                    .into())
            }
            Choice::Python(reference) => {
                let code = PythonCode::new(cell, "plant", reference, arguments)?;
                Ok(Box::new(move || {
                    study.run(Plant::Python(PythonDiscretePlant::new(&code)?.into()), method, cell)
                }))
            }
        }
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        let is_cost =
            ["cost", "violations", "steps_without_guarantee", "widest_tube"].contains(&measure);
        if is_cost { Some(Worst::Highest) } else { Worst::by_name(measure) }
    }

    fn plots(&self) -> &'static [&'static str] {
        &["costs", "paths"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(if plot == "paths" { figures::states(results) } else { figures::costs(results) })
    }
}
