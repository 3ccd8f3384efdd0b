use figures::{Axis, Colour, Figure, Mark, Panel, Stroke, share_y};
use harness::{Group, View};

use crate::plots::{colour, pairs};

/// Each method's predictor in its first trial, over the samples and the target.
pub(super) fn fits(results: &View<'_>, with_envelope: bool) -> Figure {
    let groups = results.groups(&[]);
    let mut panels: Vec<Panel> =
        groups.iter().map(|group| fit_panel(results, group, with_envelope)).collect();
    share_y(&mut panels);
    Figure::new(if panels.len() > 4 { 3 } else { 2 }, panels)
}

pub(crate) fn fit_panel<'a>(results: &View<'a>, group: &Group<'a>, with_envelope: bool) -> Panel {
    let row = group.rows[0];
    let colour = colour(results, group.method);
    let curve = |name, y| pairs(results.curve(row, name, ["x", y]));
    let mut panel = Panel::new(&group.label, Axis::linear("input x"), Axis::linear("output"));
    let facts = [("threshold", "λ", 0), ("lipschitz", "L", 2), ("rms_error", "RMS error", 3)].map(
        |(column, name, digits)| {
            let text = |value: f64| {
                if digits == 0 {
                    format!("{name} = {value}")
                } else {
                    format!("{name} = {value:.digits$}")
                }
            };
            row.number(column).map(text)
        },
    );
    panel.notes.push(facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let envelope = results.curve(row, "envelope", ["x", "floor", "ceiling"]);
    if with_envelope && !envelope.is_empty() {
        let label = format!("{}: envelope", group.name);
        panel =
            panel.with(label, colour, Mark::Band(envelope.into_iter().map(Into::into).collect()));
    }
    panel
        .with("noisy samples", Colour::LIGHT_GREY, Mark::Points(curve("samples", "y")))
        .with(group.name, colour, Mark::Line(curve("fit", "y"), Stroke::Solid))
        .with("target", Colour::BLACK, Mark::Line(curve("fit", "truth"), Stroke::Dashed))
}
