use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use harness::{Group, View};

use crate::plots::{BOXES, boxes, pairs};

/// The most samples that are drawn under a fit.
pub(super) const MAX_SAMPLES: usize = 300;

/// Boxes over all the cases: the interval by method, and the envelope by noise.
pub(super) fn coverage(results: &View<'_>) -> Figure {
    let on_linear_axis = |groups: &[Group<'_>], measure: [&str; 3]| Panel {
        y: Axis::linear(measure[2]),
        ..boxes(results, groups, measure)
    };
    let by_method = results.groups(&["target", "samples", "noise"]);
    let mut by_noise = results.groups(&["target", "samples"]);
    by_noise.retain(|group| group.rows.iter().any(|row| row.number("missed_inside").is_some()));
    let covered = "share of new measurements";
    let missed = "share of true values";
    let mut panels = vec![
        on_linear_axis(
            &by_method,
            ["coverage_inside", "Interval: covered among the data", covered],
        ),
        on_linear_axis(
            &by_method,
            ["coverage_outside", "Interval: covered beyond the data", covered],
        ),
        on_linear_axis(
            &by_method,
            ["coverage_of_worst_fifth", "Interval: the worst fifth", covered],
        ),
    ];
    figures::share_y(&mut panels);
    if !by_noise.is_empty() {
        panels.extend([
            on_linear_axis(&by_noise, ["missed_inside", "Envelope: missed among the data", missed]),
            on_linear_axis(
                &by_noise,
                ["missed_outside", "Envelope: missed beyond the data", missed],
            ),
            boxes(
                results,
                &by_noise,
                ["half_width_ratio", "Envelope: half-width", "over the largest true error"],
            ),
        ]);
    }
    figures::share_y(panels.iter_mut().skip(3).take(2));
    Figure::new(3, panels).explained(BOXES)
}

/// The bounds of each case's first trial, along the first input.
pub(super) fn bands(results: &View<'_>) -> Figure {
    let panel = |group: &Group<'_>| {
        let row = group.rows[0];
        let band = |name| {
            Mark::Band(
                results
                    .curve(row, name, ["x", "floor", "ceiling"])
                    .into_iter()
                    .map(Into::into)
                    .collect(),
            )
        };
        let curve = |name, y| pairs(results.curve(row, name, ["x", y]));
        Panel::new(
            &group.label,
            Axis::linear("first input; the data end at 1"),
            Axis::linear("output"),
        )
        .with("envelope", Colour::ORANGE, band("envelope"))
        .with("interval", Colour::BLUE, band("interval"))
        .with("samples", Colour::GREY, Mark::Points(curve("samples", "y")))
        .with("prediction", Colour::BLUE, Mark::Line(curve("fit", "y"), Stroke::Solid))
        .with("target", Colour::BLACK, Mark::Line(curve("fit", "truth"), Stroke::Dashed))
    };
    Figure::new(2, results.groups(&[]).iter().map(panel).collect())
}
