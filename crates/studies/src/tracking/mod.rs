//! Adaptive control of any second-order plant.

mod paths;

use base::check::NoEffect;
use control::{Outcome as Ending, SecondOrderPlant};
use figures::Figure;
use harness::{Cell, Job, Outcome, PythonCode, Study, StudyError, View, Worst};
use models::Element;
use plants::{SecondOrder, Tracking, TrackingPlan};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::errors::keyed_flight;
use crate::learners::Learner;
use crate::plots::{comparison, comparison_figure};
use crate::python::{self, Arguments, Choice, PythonSecondOrderPlant};
use crate::timed::{REPLAYS, Recorded};
use crate::wingrock::{scenarios, worst};

pub(crate) struct TrackingStudy;

const ERROR: [&str; 3] = ["angle_iae", "Position error", "integral (unit × s)"];
const JITTER: [&str; 3] = ["command_jitter", "Command jitter", "RMS step"];

/// The settings that are not those of a [`TrackingPlan`].
#[derive(Deserialize)]
struct Named {
    plant: Choice<SecondOrder>,
    /// Store every nth step of the first trial. With 0, none is stored.
    #[serde(default)]
    curve_every: usize,
}

enum Plant {
    BuiltIn(SecondOrder),
    Python(PythonCode),
}

/// The plant, and its default run with the manifest's settings in place.
fn plan_of(cell: &Cell) -> Result<(Plant, TrackingPlan), StudyError> {
    let (plan, mut arguments): (TrackingPlan, Arguments) = cell.split_settings()?;
    let (Named { plant, .. }, given): (Named, Map<String, Value>) = cell.split_settings()?;
    match plant {
        Choice::Python(reference) => {
            arguments.retain(|key, _| given.contains_key(key));
            Ok((Plant::Python(PythonCode::new(cell, "plant", reference, arguments)?), plan))
        }
        Choice::BuiltIn(plant) => {
            // Only a Python plant takes further keys.
            cell.split_settings::<Named, TrackingPlan>()?;
            let mut plan = serde_json::to_value(plant.plan())?;
            given.into_iter().for_each(|(key, value)| plan[key] = value);
            Ok((Plant::BuiltIn(plant), serde_json::from_value(plan)?))
        }
    }
}

/// One cell's run, once its plant's degrees of freedom are known.
struct Loop<'a> {
    cell: &'a Cell,
    tracking: Tracking,
    learner: Learner<Element>,
}

impl<'a> Loop<'a> {
    fn new(
        cell: &'a Cell,
        plan: &TrackingPlan,
        degrees: usize,
        learner: Learner<Element>,
    ) -> Result<Self, StudyError> {
        let tracking = plan.prepare(degrees, |name| cell.stream(name)).map_err(keyed_flight)?;
        let new = Self { cell, tracking, learner };
        new.learner.validate(|element| new.build(element))?;
        Ok(new)
    }

    fn build(&self, element: Element) -> crate::learners::Built {
        let Tracking { faults, gains, simulation, .. } = &self.tracking;
        element.told_of(faults, simulation.time_step)?.build_with(gains, simulation)
    }

    fn run(&self, plant: impl SecondOrderPlant) -> Result<Outcome, StudyError> {
        let build = || self.learner.element(|element| self.build(element));
        let mut recorded = Recorded::new(build()?)?;
        let run = self.tracking.run(&plant, &mut recorded)?;
        let log = recorded.take_log()?;
        let mut outcome = Outcome::default();
        if let Ending::Completed(measures) = run.outcome {
            outcome.measures.push(("status", "completed".into()));
            outcome.add(measures.named());
            outcome.add(recorded.element.try_learnt()?);
            if measures.angle_max == 0.0 {
                outcome.notes.push("a run has no error at all; if the plant stays at rest, give it a `start` or a command".into());
            }
        } else {
            outcome.measures.push(("status", "diverged".into()));
        }
        let (Named { curve_every, .. }, _): (Named, Arguments) = self.cell.split_settings()?;
        if curve_every > 0 && self.cell.trial() == 0 {
            paths::store(&run, plant.degrees(), curve_every, &mut outcome);
        }
        // This frees any Python workers for the replays.
        drop((plant, recorded));
        outcome.add(log.timings(
            run.steps().len(),
            self.cell.replays().unwrap_or(REPLAYS),
            build,
        )?);
        Ok(outcome)
    }
}

impl Study for TrackingStudy {
    fn kind(&self) -> &'static str {
        "tracking"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(plan_of(cell)?.1.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let plant_and_plan = plan_of(cell);
        let learner = Learner::of(cell)?;
        Ok(match plant_and_plan? {
            (Plant::BuiltIn(plant), plan) => {
                let closed_loop = Loop::new(cell, &plan, plant.degrees(), learner)?;
                Box::new(move || closed_loop.run(plant))
            }
            (Plant::Python(code), plan) => Box::new(move || {
                let plant = PythonSecondOrderPlant::new(&code, &plan.start)?;
                Loop::new(cell, &plan, plant.degrees(), learner)?.run(plant)
            }),
        })
    }

    /// Python code gets a seed, and may use it.
    fn is_random(&self, cell: &Cell) -> bool {
        let Ok((Plant::BuiltIn(_), plan)) = plan_of(cell) else { return true };
        cell.kind() == python::KIND || plan.process_noise != 0.0 || plan.faults().is_random()
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        worst(measure)
    }

    fn plots(&self) -> &'static [&'static str] {
        &["measures", "scenarios", "paths"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        Ok(match plot {
            "paths" => paths::draw(results)?,
            "scenarios" => scenarios(results, [ERROR, JITTER]),
            _ => comparison_figure(results, comparison(results, &[ERROR, JITTER])),
        })
    }
}
