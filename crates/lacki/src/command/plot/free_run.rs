//! A simulation against time, and the response to a step in each input.

use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use models::dynamics::Simulated;
use models::{Kind, TableModel};

use crate::command::coverage::percent;
use crate::command::samples::Table;

/// A longer signal is drawn as the extremes in each of this many stretches.
const STRETCHES: usize = 1500;
const MAX_INPUTS: usize = 4;

/// Each stretch of some values, with the step at which it starts.
fn stretches(values: &[f64]) -> impl Iterator<Item = (f64, (f64, f64))> {
    let length = values.len().div_ceil(STRETCHES).max(1);
    let extremes =
        values.chunks(length).map(|own| models::range(own.iter().copied().filter(|x| !x.is_nan())));
    extremes.enumerate().map(move |(at, extremes)| ((at * length + 1) as f64, extremes))
}

fn line(values: impl Iterator<Item = f64>) -> Mark {
    let values: Vec<f64> = values.collect();
    let known = stretches(&values).filter(|(_, (low, high))| low <= high);
    let mut points: Vec<(f64, f64)> =
        known.flat_map(|(step, (low, high))| [(step, low), (step, high)]).collect();
    points.dedup();
    Mark::Line(points, Stroke::Solid)
}

fn band(ends: impl Iterator<Item = (f64, f64)>) -> Mark {
    let (lower, upper): (Vec<f64>, Vec<f64>) = ends.unzip();
    let widest =
        stretches(&lower).zip(stretches(&upper)).map(|(low, high)| (low.0, low.1.0, high.1.1));
    Mark::Band(widest.filter(|(_, low, high)| (high - low).is_finite()).collect())
}

/// Several logs are drawn one after another.
pub(super) fn figure(
    model: &TableModel,
    table: &Table,
    simulated: &Simulated,
    coverage: f64,
) -> Figure {
    let schema = &model.schema;
    let panel = |title: String, label: &str| {
        Panel::new(title, Axis::linear("simulated step"), Axis::linear(label))
    };
    let band_name = format!("{} band", percent(coverage));
    let mut panels = Vec::new();
    for (name, all) in schema.targets.iter().zip(&simulated.targets) {
        let (estimates, measured) = (all.estimates.iter(), all.measured.iter().copied());
        let mut run = panel(format!("{name}: free run"), name).with(
            &band_name,
            Colour::BLUE,
            band(estimates.clone().map(|at| at.interval)),
        );
        let is_measured = measured.clone().any(|y| !y.is_nan());
        if is_measured {
            run = run.with("measured", Colour::GREY, line(measured.clone()));
        }
        panels.push(run.with(
            "simulated",
            Colour::BLUE,
            line(estimates.clone().map(|at| at.value)),
        ));
        let margins =
            estimates.clone().map(|at| (at.interval.0 - at.value, at.interval.1 - at.value));
        let errors = panel(format!("{name}: errors"), "measured less simulated").with(
            &band_name,
            Colour::BLUE,
            band(margins),
        );
        let line = line(measured.zip(estimates).map(|(y, at)| y - at.value));
        panels.extend(is_measured.then(|| errors.with("measured", Colour::GREY, line)));
    }
    let width = schema.inputs.len() + schema.targets.len();
    let numeric = schema
        .inputs
        .iter()
        .enumerate()
        .filter(|input| !matches!(schema.kind(input.0), Kind::Category(_)));
    panels.extend(numeric.take(MAX_INPUTS).map(|(input, name)| {
        let values = simulated.rows.iter().map(|row| table.dataset.values[row * width + input]);
        panel(name.clone(), name).with("input", Colour::GREEN, line(values))
    }));
    let count = panels.len();
    let mut figure = Figure::new(2, panels);
    figure.panels.extend(step_responses(model, 0).into_iter().take(count % 2));
    figure
}

/// A panel for each numeric input that matters most to a target.
pub(super) fn step_responses(model: &TableModel, target: usize) -> Vec<Panel> {
    let responses = model.simulation.targets.get(target).into_iter().flat_map(|own| &own.responses);
    let mut responses: Vec<_> =
        responses.zip(&model.schema.inputs).filter(|own| !own.0.step.is_empty()).collect();
    responses.sort_by(|a, b| b.0.effect.total_cmp(&a.0.effect));
    let panels = responses.into_iter().take(MAX_INPUTS).map(|(response, input)| {
        let points = response.step.iter().map(|&(delay, change)| (delay as f64, change)).collect();
        let y = Axis::linear(format!("change of {} per unit", model.schema.targets[target]));
        Panel::new(format!("response to a step in {input}"), Axis::linear("steps after it"), y)
            .with("", Colour::GREEN, Mark::Line(points, Stroke::Solid))
    });
    panels.collect()
}
