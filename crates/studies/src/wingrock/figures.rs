use figures::{Axis, Colour, Figure, Mark, Panel, Stroke, share_y};
use harness::{Group, View};

use crate::plots::{
    colour, comparison, comparison_figure, is_diverged, pairs, swept_number, trend,
};

pub(super) const MEASURES: [[&str; 3]; 8] = [
    ["angle_iae", "Roll angle error", "integral (deg s)"],
    ["rate_iae", "Roll rate error", "integral (deg)"],
    ["prediction_iae", "Prediction error", "integral (deg/s)"],
    ["command_iae", "Pseudo-control", "integral (deg/s)"],
    ["slowest_prediction_seconds", "Slowest prediction", "time (s)"],
    ["slowest_update_seconds", "Slowest update", "time (s)"],
    ["mean_prediction_seconds", "Mean prediction", "time (s)"],
    ["mean_update_seconds", "Mean update", "time (s)"],
];

/// The two states: each one's column, its reference's, its name and its unit.
const STATES: [[&str; 4]; 2] = [
    ["angle", "reference_angle", "roll angle", "deg"],
    ["rate", "reference_rate", "roll rate", "deg/s"],
];

/// The first run of a group, as panels against time.
struct RunPlots<'a, 'b> {
    results: &'b View<'a>,
    group: &'b Group<'a>,
}

fn each_run<T>(results: &View<'_>, draw: impl Fn(RunPlots<'_, '_>) -> T) -> Vec<T> {
    results.groups(&[]).iter().map(|group| draw(RunPlots { results, group })).collect()
}

impl RunPlots<'_, '_> {
    fn path<const N: usize>(&self, columns: [&str; N]) -> Vec<[f64; N]> {
        self.results.curve(self.group.rows[0], "path", columns)
    }

    fn colour(&self) -> Colour {
        colour(self.results, self.group.method)
    }

    fn panel(&self, y: Axis) -> Panel {
        let mut panel = Panel::new(&self.group.label, Axis::linear("time (s)"), y);
        if let ("diverged", Some([end])) =
            (self.group.rows[0].text("status"), self.path(["time"]).last())
        {
            panel.title += &format!(": diverged at {end:.2} s");
        }
        panel
    }

    /// A column of the run, and as a dashed line the column that it should track.
    fn tracking(&self, [actual, desired]: [&str; 2], label: &str, y: Axis) -> Panel {
        let line = |column, stroke| Mark::Line(pairs(self.path(["time", column])), stroke);
        let panel = self.panel(y).with(self.group.name, self.colour(), line(actual, Stroke::Solid));
        panel.with(label, Colour::BLACK, line(desired, Stroke::Dashed))
    }

    fn difference(&self, [actual, desired]: [&str; 2], y: Axis) -> Panel {
        let size = |difference: f64| if y.log { difference.abs() } else { difference };
        let points = self
            .path(["time", actual, desired])
            .into_iter()
            .map(|[t, a, b]| (t, size(b - a)))
            .collect();
        self.panel(y).with("", self.colour(), Mark::Line(points, Stroke::Thin))
    }

    fn errors(&self) -> [Panel; 2] {
        STATES.map(|[actual, desired, name, unit]| {
            self.difference([actual, desired], Axis::linear(format!("{name} error ({unit})")))
        })
    }
}

pub(super) fn measures(results: &View<'_>) -> Figure {
    comparison_figure(results, comparison(results, &MEASURES))
}

/// Gives the runs' panels of one quantity the same axis. A diverged run would flatten the others, so
/// it keeps its own, and says so.
fn share_among_completed<'a>(results: &View<'_>, panels: impl Iterator<Item = &'a mut Panel>) {
    let mut completed = Vec::new();
    for (panel, group) in panels.zip(results.groups(&[])) {
        match is_diverged(&group.rows[0]) {
            true => panel.notes.push("on a scale of its own".into()),
            false => completed.push(panel),
        }
    }
    share_y(completed);
}

pub(super) fn tracking(results: &View<'_>) -> Figure {
    let errors = each_run(results, |run| {
        let mut panels = run.errors();
        // On a shared axis a small error is a flat line, so its size is written out.
        for (panel, [column, .., unit]) in panels.iter_mut().zip(MEASURES) {
            let integral = run.group.rows[0].number(column).map(|x| tables::Value::rounded(x, 2));
            panel.notes.extend(integral.map(|x| format!("absolute {unit}: {x}")));
        }
        panels
    });
    let mut panels = errors.concat();
    (0..2)
        .for_each(|state| share_among_completed(results, panels.iter_mut().skip(state).step_by(2)));
    Figure::new(2, panels)
}

pub(super) fn prediction(results: &View<'_>) -> Figure {
    let axis = || Axis::linear("drift (deg/s²)");
    let mut panels =
        each_run(results, |run| run.tracking(["prediction", "drift"], "true drift", axis()));
    share_among_completed(results, panels.iter_mut());
    Figure::new(2, panels)
}

/// A column for each method: its states, their errors, and the error of its prediction.
pub(super) fn recovery(results: &View<'_>) -> Figure {
    let columns = each_run(results, |run| {
        let states = STATES.map(|[actual, desired, name, unit]| {
            run.tracking([actual, desired], "reference", Axis::linear(format!("{name} ({unit})")))
        });
        let is_exact = run.path(["prediction", "drift"]).iter().all(|[a, b]| a == b);
        let axis = Axis { log: !is_exact, ..Axis::linear("prediction error (deg/s²)") };
        let prediction = run.difference(["prediction", "drift"], axis);
        [&states[..], &run.errors(), &[prediction]].concat()
    });
    let rows = (0..5).flat_map(|row| columns.iter().map(move |column| column[row].clone()));
    let mut panels: Vec<Panel> = rows.collect();
    panels.chunks_mut(columns.len()).for_each(|row| share_among_completed(results, row.iter_mut()));
    Figure::new(columns.len(), panels)
}

/// The state's path, and the drift that was learnt along it beside the true one.
pub(super) fn surface(results: &View<'_>) -> Figure {
    let panels = each_run(results, |run| {
        let row = run.group.rows[0];
        let label = &run.group.label;
        let [x, y] = STATES.map(|[.., name, unit]| Axis::linear(format!("{name} ({unit})")));
        let panel = |title: String| Panel::new(title, x.clone(), y.clone());
        let path = Mark::Line(pairs(run.path(["angle", "rate"])), Stroke::Solid);
        let grid = results.curve(row, "surface", ["angle", "rate", "prediction", "drift"]);
        let drifts = Axis::linear("drift (deg/s²)")
            .including(grid.iter().flat_map(|point| [point[2], point[3]]));
        let map = |title: String, value: fn(&[f64; 4]) -> f64, bar: Axis| {
            let cells = grid.iter().map(|point| (point[0], point[1], value(point))).collect();
            panel(title).with("", Colour::BLACK, Mark::Map(cells, bar)).with(
                "",
                Colour::BLACK,
                path.clone(),
            )
        };
        let start = Mark::Crosses(pairs(run.path(["angle", "rate"]).into_iter().take(1).collect()));
        [
            panel(format!("{label}: state path")).with("", run.colour(), path.clone()).with(
                "start",
                Colour::BLACK,
                start,
            ),
            map(format!("{label}: learnt drift"), |point| point[2], drifts.clone()),
            map("True drift".into(), |point| point[3], drifts),
            map(
                format!("{label}: error of the learnt drift"),
                |point| (point[2] - point[3]).abs(),
                Axis::log("error (deg/s²)"),
            ),
        ]
    });
    Figure::new(2, panels.concat())
}

/// The errors against a swept setting, with the values at which a run diverged.
pub(super) fn sweep(results: &View<'_>) -> Figure {
    let along = swept_number(results).or_else(|| results.swept().first().copied());
    let Some(along) = along else {
        return Figure::new(2, comparison(results, &[MEASURES[0], MEASURES[2]]));
    };
    let panel = |measure: [&str; 3]| {
        let mut panel = trend(results, along, measure);
        let top = crate::plots::numbers(results.rows(), measure[0]).into_iter().fold(1.0, f64::max);
        for (group, height) in results.groups(&[along]).iter().zip(2..) {
            let diverged = group.rows.iter().filter(|row| is_diverged(row));
            let points: Vec<_> = diverged
                .filter_map(|row| Some((row.number(along)?, top * f64::from(height))))
                .collect();
            if !points.is_empty() {
                let label = format!("{}: diverged", group.label);
                panel = panel.with(label, colour(results, group.method), Mark::Crosses(points));
            }
        }
        panel
    };
    Figure::new(2, vec![panel(MEASURES[0]), panel(MEASURES[2])])
}
