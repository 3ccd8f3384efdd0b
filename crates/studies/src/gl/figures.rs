use std::collections::HashMap;

use figures::{Axis, Colour, Figure, Mark, Panel, Stroke, share_y};
use harness::{Group, View};
use tables::Row;

use crate::plots::{BOXES, band, colour, profile, setting_axis};

/// For each value of a setting, boxes of each method's error over the best candidate's. Without the
/// method `best`, they are of the errors themselves.
pub(super) fn ratios(results: &View<'_>, by: &str) -> Figure {
    const CASE: [&str; 6] = ["target", "beta", "samples", "noise", "noise_deviation", "trial"];
    let case = |row: &Row<'_>| CASE.map(|column| row.get(column).map(ToString::to_string));
    let is_best = |row: &Row<'_>| row.text("kind") == "best";
    let best: HashMap<_, _> =
        results.rows().iter().filter(|row| is_best(row)).map(|row| (case(row), *row)).collect();
    let ratio = |row: &Row<'_>| match best.is_empty() {
        true => row.number("squared_error"),
        false => {
            Some(row.number("squared_error")? / best.get(&case(row))?.number("squared_error")?)
        }
    };
    let mut groups = results.groups(&CASE);
    groups.retain(|group| !is_best(&group.rows[0]) || results.values("method").len() == 1);
    let unit = if best.is_empty() { "test MSE" } else { "test MSE ÷ best candidate's" };
    let panel = |value: &tables::Value| {
        let names = groups.iter().map(|group| group.label.clone());
        let panel = Panel::new(format!("{by}: {value}"), Axis::categories(names), Axis::log(unit));
        groups.iter().zip(0..).fold(panel, |panel, (group, position)| {
            let ratios =
                group.rows.iter().filter(|row| row.get(by) == Some(value)).filter_map(ratio);
            panel.with(
                "",
                colour(results, group.method),
                Mark::Box(f64::from(position), ratios.collect()),
            )
        })
    };
    let mut panels: Vec<Panel> = results.values(by).into_iter().map(panel).collect();
    share_y(&mut panels);
    Figure::new(2, panels).explained(BOXES)
}

/// The centre and the least-squares slope of some points, on log axes.
fn log_line(points: &[(f64, f64)]) -> ((f64, f64), f64) {
    let mean = |value: &dyn Fn(&(f64, f64)) -> f64| {
        points.iter().map(value).sum::<f64>() / points.len() as f64
    };
    let x = mean(&|point| point.0.ln());
    let y = mean(&|point| point.1.ln());
    let slope = mean(&|point| (point.0.ln() - x) * (point.1.ln() - y))
        / mean(&|point| (point.0.ln() - x).powi(2));
    ((x.exp(), y.exp()), slope)
}

/// The error against the number of samples, beside a line of the paper's slope through its centre.
pub(super) fn rate(results: &View<'_>) -> Figure {
    let panel = |group: &Group<'_>| {
        let profile = profile(group, "samples", "squared_error");
        let colour = colour(results, group.method);
        let means: Vec<(f64, f64)> = profile.iter().map(|point| (point.x, point.mean)).collect();
        let ((x, y), slope) = log_line(&means);

        let mut panel =
            Panel::new(&group.label, setting_axis(results, "samples"), Axis::log("squared error"))
                .with("", colour, band(&profile))
                .with(
                    format!("{}: mean, and 10th to 90th percentile", group.name),
                    colour,
                    Mark::Line(means.clone(), Stroke::Marked),
                );
        if let (Some(beta), 2..) = (group.rows[0].number("beta"), means.len()) {
            let bound = -beta / (1.0 + beta);
            panel.notes.push(format!("slope {slope:.3}; the paper's {bound:.3}").replace('-', "−"));
            let line = means.iter().map(|&(n, _)| (n, y * (n / x).powf(bound))).collect();
            panel =
                panel.with("the paper's slope", Colour::BLACK, Mark::Line(line, Stroke::Dashed));
        }
        panel
    };
    let mut panels: Vec<Panel> = results.groups(&["samples"]).iter().map(panel).collect();
    share_y(&mut panels);
    Figure::new(3, panels)
}

/// The selection criterion in the first run of each method, with the chosen candidate and its fit.
pub(super) fn criterion(results: &View<'_>) -> Figure {
    let panels = |group: &Group<'_>| {
        let row = group.rows[0];
        let colour = colour(results, group.method);
        let chosen =
            ["chosen_radius", "chosen_width"].map(|column| row.number(column).unwrap_or(f64::NAN));
        let mut grid =
            results.curve(row, "criterion", ["radius", "width", "bias", "variance", "compared"]);
        grid.retain(|candidate| candidate[0] > 0.0);
        let plane = |title: &str, series: Vec<(&str, Colour, Mark)>| {
            let panel =
                Panel::new(title, Axis::log("radius ρ (0 is not shown)"), Axis::log("width γ"));
            let panel = series
                .into_iter()
                .fold(panel, |panel, (label, colour, mark)| panel.with(label, colour, mark));
            panel.with("chosen", Colour::VERMILLION, Mark::Crosses(vec![chosen.into()]))
        };
        let map = Mark::Map(
            grid.iter().map(|c| (c[0], c[1], c[2] + c[3])).collect(),
            Axis::log("criterion"),
        );
        let dots = |compared: f64| {
            Mark::Points(grid.iter().filter(|c| c[4] == compared).map(|c| (c[0], c[1])).collect())
        };
        let sets = vec![
            ("not compared", Colour::LIGHT_GREY, dots(0.0)),
            ("compared with the chosen", Colour::BLUE, dots(1.0)),
        ];

        // At radii far above the chosen one, the two parts are large and cancel, which would swamp
        // the axis.
        let near = grid
            .iter()
            .filter(|c| c[1] == chosen[1] && (chosen[0] == 0.0 || c[0] <= 4.0 * chosen[0]));
        let part = |value: fn(&[f64; 5]) -> f64, stroke| {
            Mark::Line(near.clone().map(|c| (c[0], value(c))).collect(), stroke)
        };
        let parts = Panel::new(
            "Its parts at the chosen width",
            Axis::log("radius ρ"),
            Axis::linear("criterion"),
        )
        .with("bias part", Colour::ORANGE, part(|c| c[2], Stroke::Solid))
        .with("variance part", Colour::PURPLE, part(|c| c[3], Stroke::Solid))
        .with("their sum", Colour::BLACK, part(|c| c[2] + c[3], Stroke::Solid))
        .with(
            "chosen",
            Colour::VERMILLION,
            Mark::Crosses(
                near.filter(|c| c[0] == chosen[0]).map(|c| (c[0], c[2] + c[3])).collect(),
            ),
        );
        let mut surface = plane("The criterion", vec![("", colour, map)]);
        surface.notes.extend(row.number("chosen_tau").map(|tau| format!("τ = {tau:.4}")));
        [
            surface,
            plane("The comparison set", sets),
            parts,
            crate::regression::fit_panel(results, group, false),
        ]
    };
    Figure::new(2, results.groups(&[]).iter().flat_map(panels).collect())
}
