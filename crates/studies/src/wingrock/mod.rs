//! Adaptive control of wing rock (Calliess, Sec. 3.1).

mod figures;
mod robustness;

use base::check::{self, NoEffect};
use harness::{Cell, Job, Outcome, Study, StudyError, View, Worst};
use models::Element;
use serde::Deserialize;
use wingrock::{AdaptiveElement, Aircraft, Flight, FlightPlan, Plant, State, Step, grid};

use crate::errors::keyed_flight;
use crate::learners::Learner;
use crate::timed::{Log, REPLAYS, Recorded};
pub(crate) use robustness::scenarios;

pub(crate) struct WingRockStudy;

const JITTER: [&str; 3] = ["command_jitter", "Command jitter", "RMS step (deg/s²)"];

/// What is recorded of a run. The other settings are the flight's.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Recording {
    /// If given, a run has `recovered` if its final roll angle error is below this.
    recovery_error: Option<f64>,
    /// Store every nth step of the path. With 0, none is stored.
    curve_every: usize,
    /// Store the learnt drift on a grid with this many points a side. With 0, it is not stored.
    surface_side: usize,
}

impl Study for WingRockStudy {
    fn kind(&self) -> &'static str {
        "wingrock"
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let (_, plan): (Recording, FlightPlan) = cell.split_settings()?;
        Ok(plan.ineffective_settings())
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, plan): (Recording, FlightPlan) = cell.split_settings()?;
        let learner = Learner::<Element>::of(cell)?;
        check::count("surface_side", settings.surface_side, 0, 500)?;
        let flight = plan.prepare(|name| cell.stream(name)).map_err(keyed_flight)?;
        learner.validate(|element| element.build_for(&flight))?;
        Ok(Box::new(move || {
            let build = || {
                let mut element = learner.element(|element| element.build_for(&flight))?;
                flight.train(&mut *element).map(|()| element)
            };
            let (mut outcome, log, steps) = run(&settings, &flight, Recorded::new(build()?)?)?;
            outcome.add(log.timings(steps, cell.replays().unwrap_or(REPLAYS), build)?);
            Ok(outcome)
        }))
    }

    fn is_random(&self, cell: &Cell) -> bool {
        let Ok((_, plan)) = cell.split_settings::<Recording, FlightPlan>() else {
            return true;
        };
        cell.kind() == crate::python::KIND || plan.process_noise != 0.0 || plan.faults().is_random()
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        worst(measure)
    }

    fn plots(&self) -> &'static [&'static str] {
        &[
            "measures",
            "tracking",
            "prediction",
            "recovery",
            "surface",
            "sweep",
            "bounds",
            "scenarios",
            "region",
        ]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(match plot {
            "measures" => figures::measures(results),
            "tracking" => figures::tracking(results),
            "prediction" => figures::prediction(results),
            "recovery" => figures::recovery(results),
            "surface" => figures::surface(results),
            "bounds" => robustness::bounds(results),
            "scenarios" => scenarios(results, [figures::MEASURES[0], JITTER]),
            "region" => robustness::region(results),
            _ => figures::sweep(results),
        })
    }
}

/// Which end of a measure of a run is the bad one.
pub(crate) fn worst(measure: &str) -> Option<Worst> {
    let is_cost =
        ["_rms", "_max", "_iae", "_jitter"].iter().any(|ending| measure.ends_with(ending));
    match measure {
        "least_bound_ratio" => Some(Worst::Lowest),
        "recovered" => Some(Worst::Text("no")),
        "angle_final" | "unbounded_steps" => Some(Worst::Highest),
        _ if is_cost => Some(Worst::Highest),
        _ => Worst::by_name(measure),
    }
}

/// Adds the ratios of the running error bound to the tracking error, if the run has a bound.
fn add_bound_ratios(steps: &[Step<1>], outcome: &mut Outcome) {
    let mut ratios: Vec<f64> =
        steps.iter().filter_map(|step| Some(step.error_bound? / step.error().amax())).collect();
    let unbounded = steps.len() - ratios.len();
    ratios.retain(|ratio| !ratio.is_nan());
    ratios.sort_by(f64::total_cmp);
    if let Some(&least) = ratios.first() {
        outcome
            .add([("least_bound_ratio", least), ("median_bound_ratio", ratios[ratios.len() / 2])]);
        outcome.measures.push(("unbounded_steps", unbounded.into()));
    }
}

/// The outcome without its timings, the element's calls, and the number of steps.
fn run(
    settings: &Recording,
    flight: &Flight,
    mut recorded: Recorded,
) -> Result<(Outcome, Log, usize), StudyError> {
    let run = flight.fly(&mut recorded)?;
    let log = recorded.take_log()?;
    let element = &mut *recorded.element;
    let mut outcome = Outcome::default();
    match (run.outcome, run.steps.last()) {
        (wingrock::Outcome::Completed(measures), Some(last)) => {
            outcome.measures.push(("status", "completed".into()));
            outcome.add(measures.named());
            outcome.add([("angle_final", last.error()[0].abs())]);
            outcome.add(element.try_learnt()?);
        }
        _ => outcome.measures.push(("status", "diverged".into())),
    }
    if let Some(limit) = settings.recovery_error {
        let is_near = run.steps.last().is_some_and(|last| last.error()[0].abs() < limit);
        let recovered = is_near && run.outcome != wingrock::Outcome::Diverged;
        outcome.measures.push(("recovered", if recovered { "yes" } else { "no" }.into()));
    }
    add_bound_ratios(&run.steps, &mut outcome);

    if settings.curve_every > 0 {
        // A run that diverges early is short, and every step of it is stored.
        let steps =
            run.steps.iter().step_by(settings.curve_every.min(run.steps.len().div_ceil(1000)));
        let row = |step: &Step<1>| {
            let Step { time, state, reference, drift, prediction, .. } = step;
            [*time, state[0], state[1], reference[0], reference[1], drift[0], prediction[0]]
        };
        let columns =
            ["time", "angle", "rate", "reference_angle", "reference_rate", "drift", "prediction"];
        let bounded = steps
            .clone()
            .skip(1)
            .filter_map(|step| Some([step.time, step.error().amax(), step.error_bound?]));
        outcome.add_curve("bound", ["time", "error", "bound"], bounded);
        outcome.add_curve("path", columns, steps.map(row));
    }
    if settings.surface_side > 0 && run.outcome != wingrock::Outcome::Diverged {
        let surface = surface(&run.steps, settings.surface_side, &flight.plant, element)?;
        outcome.add_curve("surface", ["angle", "rate", "drift", "prediction"], surface);
    }
    Ok((outcome, log, run.steps.len()))
}

/// The true and the learnt drift, on a grid over the states visited.
fn surface(
    steps: &[Step<1>],
    side: usize,
    plant: &Aircraft,
    element: &mut dyn AdaptiveElement,
) -> Result<Vec<[f64; 4]>, StudyError> {
    let states = || steps.iter().map(|step| step.state);
    let low = states().reduce(|a, b| a.inf(&b)).unwrap_or_default();
    let high = states().reduce(|a, b| a.sup(&b)).unwrap_or_default();
    let point = |state: State<1>| {
        let mut learnt = [0.0];
        element.predict(state.as_slice(), &mut learnt)?;
        Ok([state[0], state[1], plant.drift(0.0, &state)[0], learnt[0]])
    };
    grid(low, high, side).map(point).collect()
}
