//! Figures of the experiments that are not in the paper.

use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use harness::{Group, View};

use crate::plots::{BOXES, boxes, chosen_measures, colour, pairs, share_columns};

/// The tracking error of each group's first run, under its running bound.
pub(super) fn bounds(results: &View<'_>) -> Figure {
    let panel = |group: &Group<'_>| {
        let line = |column, stroke| {
            Mark::Line(pairs(results.curve(group.rows[0], "bound", ["time", column])), stroke)
        };
        Panel::new(&group.label, Axis::linear("time (s)"), Axis::log("larger of the two errors"))
            .with(
                format!("{}: tracking error", group.name),
                colour(results, group.method),
                line("error", Stroke::Thin),
            )
            .with("bound", Colour::BLACK, line("bound", Stroke::Solid))
    };
    let mut panels: Vec<Panel> = results.groups(&[]).iter().map(panel).collect();
    figures::share_y(&mut panels);
    Figure::new(2, panels)
}

/// A row of boxes for each scenario.
pub(crate) fn scenarios(results: &View<'_>, measures: [[&str; 3]; 2]) -> Figure {
    let measures = chosen_measures(results, &measures);
    let mut panels = Vec::new();
    for scenario in results.values("scenario") {
        let mut groups = results.groups(&["scenario"]);
        groups
            .iter_mut()
            .for_each(|group| group.rows.retain(|row| row.get("scenario") == Some(scenario)));
        for [measure, title, unit] in &measures {
            let title = format!("{scenario}: {}", title.to_lowercase());
            panels.push(boxes(results, &groups, [measure, title.trim_end_matches(": "), unit]));
        }
    }
    share_columns(&mut panels, measures.len());
    Figure::new(2, panels).explained(BOXES)
}

/// For each method, the integrated error from each start, and the starts from which it diverged.
pub(super) fn region(results: &View<'_>) -> Figure {
    let errors = crate::plots::numbers(results.rows(), "angle_iae");
    let bar = Axis::log("angle IAE (deg s)")
        .including(<[f64; 2]>::from(models::range(errors.into_iter())));
    let panel = |group: &Group<'_>| {
        let starts = group
            .rows
            .iter()
            .filter_map(|row| Some((row.number("angle0")?, row.number("rate0")?, row)));
        let recovers = |row: &tables::Row<'_>| row.text("recovered") == "yes";
        let map = starts.clone().map(|(x, y, row)| {
            (x, y, row.number("angle_iae").filter(|_| recovers(row)).unwrap_or(f64::NAN))
        });
        let others = |status| {
            Mark::Points(
                starts
                    .clone()
                    .filter(|s| !recovers(s.2) && s.2.text("status") == status)
                    .map(|s| (s.0, s.1))
                    .collect(),
            )
        };
        let title = format!(
            "{}: recovers from {} of {}",
            group.label,
            starts.clone().filter(|start| recovers(start.2)).count(),
            group.rows.len()
        );
        Panel::new(
            title,
            Axis::linear("initial roll angle (deg)"),
            Axis::linear("initial roll rate (deg/s)"),
        )
        .with("", Colour::BLACK, Mark::Map(map.collect(), bar.clone()))
        .with("diverged", Colour::LIGHT_GREY, others("diverged"))
        .with("bounded, but not recovered", Colour::BLACK, others("completed"))
    };
    Figure::new(2, results.groups(&["angle0", "rate0"]).iter().map(panel).collect())
}
