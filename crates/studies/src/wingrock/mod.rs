//! Adaptive control of wing rock (Calliess, Sec. 3.1).

mod figures;
mod settings;
mod timed;

use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::Element;
use wingrock::{AdaptiveElement, Mrac, Plant, State, Step, WingRock};

use settings::Settings;
use timed::Timed;

pub(crate) struct Control;

impl Study for Control {
    fn kind(&self) -> &'static str {
        "wingrock"
    }

    fn is_list(&self, key: &str) -> bool {
        ["drift_weights", "command_starts", "command_levels", "weights"].contains(&key)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let (settings, element): (Settings, Element) = (cell.settings()?, cell.method()?);
        let (plant, mrac) = (settings.plant()?, settings.mrac(cell)?);
        let element = Timed::new(element.build(&mrac)?);
        Ok(Box::new(move || run(&settings, &plant, &mrac, element)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["measures", "tracking", "prediction", "recovery", "surface", "sweep"]
    }

    fn draw(&self, plot: &str, results: &View<'_>) -> Result<::figures::Figure, StudyError> {
        Ok(match plot {
            "measures" => figures::measures(results),
            "tracking" => figures::tracking(results),
            "prediction" => figures::prediction(results),
            "recovery" => figures::recovery(results),
            "surface" => figures::surface(results),
            _ => figures::sweep(results)?,
        })
    }
}

fn run(
    settings: &Settings,
    plant: &WingRock,
    mrac: &Mrac<1>,
    mut element: Timed,
) -> Result<Outcome, StudyError> {
    let (run, mut outcome) = (mrac.simulate(plant, &mut element)?, Outcome::default());
    match (run.outcome, run.steps.last()) {
        (wingrock::Outcome::Completed(measures), Some(last)) => {
            outcome.measures.push(("status", "completed".into()));
            outcome.add(measures.named());
            outcome.add([("angle_final", last.error()[0].abs())]);
            outcome.add(element.learnt());
        }
        _ => outcome.measures.push(("status", "diverged".into())),
    }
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
    plant: &WingRock,
    element: &mut Timed,
) -> Result<Vec<[f64; 4]>, StudyError> {
    let states = || steps.iter().map(|step| step.state);
    let low = states().reduce(|a, b| a.inf(&b)).unwrap_or_default();
    let span = states().reduce(|a, b| a.sup(&b)).unwrap_or_default() - low;
    let point = |index: usize| {
        let share = State::<1>::new((index / side) as f64, (index % side) as f64)
            / (side - 1).max(1) as f64;
        let (state, mut learnt) = (low + span.component_mul(&share), [0.0]);
        element.predict(state.as_slice(), &mut learnt)?;
        Ok([state[0], state[1], plant.drift(0.0, &state)[0], learnt[0]])
    };
    (0..side * side).map(point).collect()
}
