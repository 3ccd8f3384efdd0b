//! Adaptive control of any built-in second-order plant.

use base::check::NoEffect;
use control::{Outcome as Ending, SecondOrderPlant};
use figures::Figure;
use harness::{Cell, Job, Outcome, Study, StudyError, View, Worst};
use models::Element;
use plants::{SecondOrder, TrackingPlan};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::errors::{keyed, keyed_flight};
use crate::wingrock::{Timed, scenarios, worst};

pub(crate) struct TrackingStudy;

const ERROR: [&str; 3] = ["angle_iae", "Position error", "integral (unit × s)"];
const JITTER: [&str; 3] = ["command_jitter", "Command jitter", "RMS step"];

#[derive(Deserialize)]
struct Choice {
    plant: SecondOrder,
}

/// The plant, and its default run with the manifest's settings in place.
fn plan_of(cell: &Cell) -> Result<(SecondOrder, TrackingPlan), StudyError> {
    let (Choice { plant }, _): (Choice, TrackingPlan) = cell.split_settings()?;
    let (_, given): (Choice, Map<String, Value>) = cell.split_settings()?;
    let mut plan = serde_json::to_value(plant.plan())?;
    given.into_iter().for_each(|(key, value)| plan[key] = value);
    Ok((plant, serde_json::from_value(plan)?))
}

impl Study for TrackingStudy {
    fn kind(&self) -> &'static str {
        "tracking"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(plan_of(cell)?.1.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let element: Element = cell.method()?;
        let (plant, plan) = plan_of(cell)?;
        let tracking =
            plan.prepare(plant.degrees(), |name| cell.stream(name)).map_err(keyed_flight)?;
        let element = element.told_of(&tracking.faults, plan.time_step).map_err(keyed)?;
        let mut element =
            Timed::new(element.build_with(&tracking.gains, &tracking.simulation).map_err(keyed)?);
        Ok(Box::new(move || {
            let run = tracking.run(&plant, &mut element)?;
            let mut outcome = Outcome::default();
            if let Ending::Completed(measures) = run.outcome {
                outcome.measures.push(("status", "completed".into()));
                outcome.add(measures.named());
            } else {
                outcome.measures.push(("status", "diverged".into()));
            }
            outcome.add(element.timings(run.steps().len()));
            Ok(outcome)
        }))
    }

    fn is_random(&self, cell: &Cell) -> bool {
        plan_of(cell)
            .map_or(true, |(_, plan)| plan.process_noise != 0.0 || plan.faults().is_random())
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        worst(measure)
    }

    fn plots(&self) -> &'static [&'static str] {
        &["measures", "scenarios"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        Ok(match plot {
            "scenarios" => scenarios(results, [ERROR, JITTER]),
            _ => Figure::new(2, crate::comparison(results, &[ERROR, JITTER])),
        })
    }
}
