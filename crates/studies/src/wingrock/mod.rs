//! Adaptive control of wing rock (Calliess, Sec. 3.1).

mod figures;
mod robustness;
mod scenario;
mod settings;
mod timed;

use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::Element;
use wingrock::{AdaptiveElement, Mrac, Observation, Plant, State, Step};

use scenario::{Aircraft, Gauge, Scenario};
use settings::Settings;
use timed::Timed;

pub(crate) struct Control;

impl Study for Control {
    fn kind(&self) -> &'static str {
        "wingrock"
    }

    fn is_list(&self, key: &str) -> bool {
        [
            "drift_weights",
            "command_starts",
            "command_levels",
            "weights",
            "true_within",
            "training_reach",
        ]
        .contains(&key)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, mut element): (Settings, Element) = (cell.settings()?, cell.method()?);
        let (plant, mrac) = (settings.plant()?, settings.mrac(cell)?);
        let gauge = settings.gauge(cell)?;
        // Each learner that can use it is told the noise.
        match &mut element {
            Element::Lacki(lacki) => lacki.noise_bound += gauge.noise_bound(),
            Element::Gp(gp) => gp.noise_variance += gauge.noise_bound().powi(2) / 3.0,
            _ => {}
        }
        let mut element = element.build(&mrac)?;
        Ok(Box::new(move || {
            if settings.scenario == Scenario::Offline {
                train(&settings, &plant, &mut *element)?;
            }
            run(&settings, (&plant, gauge), &mrac, Timed::new(element))
        }))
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
            "scenarios" => robustness::scenarios(results),
            "region" => robustness::region(results),
            _ => figures::sweep(results)?,
        })
    }
}

/// Teaches a learner a grid of exact samples.
fn train(
    settings: &Settings,
    plant: &Aircraft,
    element: &mut dyn AdaptiveElement,
) -> Result<(), StudyError> {
    let reach = State::<1>::from(settings.training_reach);
    grid(-reach, reach, settings.training_side).try_for_each(|state| {
        let drift = plant.drift(0.0, &state);
        element.observe(&Observation {
            state: state.as_slice(),
            drift: drift.as_slice(),
            error: &[0.0; 2],
        })
    })
}

fn grid(low: State<1>, high: State<1>, side: usize) -> impl Iterator<Item = State<1>> {
    let share = move |index: usize| {
        State::<1>::new((index / side) as f64, (index % side) as f64) / (side - 1).max(1) as f64
    };
    (0..side * side).map(move |index| low + (high - low).component_mul(&share(index)))
}

/// How the running bound did, if there was one.
fn judge_bound(steps: &[Step<1>], outcome: &mut Outcome) {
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

fn run(
    settings: &Settings,
    (plant, mut gauge): (&Aircraft, Gauge),
    mrac: &Mrac<1>,
    mut element: Timed,
) -> Result<Outcome, StudyError> {
    let (run, mut outcome) =
        (mrac.simulate_sensed(plant, &mut gauge, &mut element)?, Outcome::default());
    match (run.outcome, run.steps.last()) {
        (wingrock::Outcome::Completed(measures), Some(last)) => {
            outcome.measures.push(("status", "completed".into()));
            outcome.add(measures.named());
            outcome.add([("angle_final", last.error()[0].abs())]);
            outcome.add(element.learnt());
        }
        _ => outcome.measures.push(("status", "diverged".into())),
    }
    if let Some(limit) = settings.recovery_error {
        let is_near = run.steps.last().is_some_and(|last| last.error()[0].abs() < limit);
        let recovered = is_near && run.outcome != wingrock::Outcome::Diverged;
        outcome.measures.push(("recovered", if recovered { "yes" } else { "no" }.into()));
    }
    judge_bound(&run.steps, &mut outcome);
    outcome.add(element.timings(run.steps.len()));
    if settings.curve_every > 0 {
        // A run that diverges early is short, and is kept whole.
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
        let surface = surface(&run.steps, settings.surface_side, plant, &mut element)?;
        outcome.add_curve("surface", ["angle", "rate", "drift", "prediction"], surface);
    }
    Ok(outcome)
}

/// The true and the learnt drift, on a grid over the states visited.
fn surface(
    steps: &[Step<1>],
    side: usize,
    plant: &Aircraft,
    element: &mut Timed,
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
