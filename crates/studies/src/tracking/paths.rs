//! A run's positions against time: their curves, and their figure.

use control::Run;
use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use harness::{Outcome, StudyError, View};

use crate::plots::styles;

const COLUMNS: [&str; 4] = ["degree", "time", "position", "reference"];

/// Stores every nth step of each degree of freedom.
pub(super) fn store(run: &Run, degrees: usize, every: usize, outcome: &mut Outcome) {
    let rows = run.steps().step_by(every).flat_map(|step| {
        let start = step.start;
        (0..degrees).map(move |at| [at as f64, start.time, start.state[at], start.reference[at]])
    });
    outcome.add_curve("path", COLUMNS, rows);
}

/// A row for each degree of freedom: the position in each group's first run, and its error.
pub(super) fn draw(results: &View<'_>) -> Result<Figure, StudyError> {
    let groups = results.groups(&[]);
    let paths: Vec<_> =
        groups.iter().map(|group| results.curve(group.rows[0], "path", COLUMNS)).collect();
    let longest = paths.iter().max_by_key(|path| path.len()).filter(|path| !path.is_empty());
    let longest = longest.ok_or("the plot `paths` needs the setting `curve_every`")?;
    let degrees = longest.iter().take_while(|point| point[1] == longest[0][1]).count();
    let row = |degree: usize| {
        let line = |path: &[[f64; 4]], value: fn(&[f64; 4]) -> f64, stroke| {
            let points = path.iter().filter(|point| point[0] == degree as f64);
            Mark::Line(points.map(|point| (point[1], value(point))).collect(), stroke)
        };
        let title = if degrees > 1 { format!("Position {}", degree + 1) } else { String::new() };
        let empty = |label| Panel::new(&title, Axis::linear("time (s)"), Axis::linear(label));
        let with_runs = |panel: Panel, value| {
            let runs = groups.iter().zip(styles(results, &groups)).zip(&paths);
            runs.fold(panel, |panel, ((group, style), path)| {
                panel.with(&group.label, style, line(path, value, Stroke::Solid))
            })
        };
        let reference = line(longest, |point| point[3], Stroke::Thin);
        let positions = empty("position").with("reference", Colour::LIGHT_GREY, reference);
        [
            with_runs(positions, |point| point[2]),
            with_runs(empty("error"), |point| point[3] - point[2]),
        ]
    };
    Ok(Figure::new(2, (0..degrees).flat_map(row).collect()))
}
