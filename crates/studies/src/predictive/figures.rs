use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use harness::View;

use super::PATHS;
use super::plant::LEVELS;
use crate::plots::{BOXES, boxes, pairs, styles};

pub(super) fn costs(results: &View<'_>) -> Figure {
    let groups = results.groups(&[]);
    let violations = ["violations", "Steps beyond a limit", "count"];
    let panels = vec![
        boxes(results, &groups, ["cost", "Cost", "sum over the run"]),
        Panel { y: Axis::linear(violations[2]), ..boxes(results, &groups, violations) },
    ];
    Figure::new(1, panels).explained(BOXES)
}

pub(super) fn states(results: &View<'_>) -> Figure {
    Figure::new(2, PATHS.iter().filter_map(|name| paths(results, name)).collect())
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
        false => (name.replace("state", "State"), "time", "value"),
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
    Some(groups.iter().zip(styles(results, &groups)).fold(panel, |panel, (group, style)| {
        let path = pairs(results.curve(group.rows[0], name, ["time", "state"]));

        panel.with(&group.label, style, Mark::Line(path, Stroke::Solid))
    }))
}
