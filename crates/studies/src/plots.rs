//! Colours and panels that the studies share.

use figures::{Axis, Colour, Mark, Panel, Stroke};
use harness::{Group, View};
use tables::Row;

/// The limit on the points of a line against a setting.
const MAX_POINTS: usize = 500;

/// One colour for each method throughout. Other labels cycle through the unused colours.
pub(crate) fn colour(results: &View<'_>, method: &str) -> Colour {
    const FIXED: [(&[&str], Colour); 9] = [
        (&["lacki", "tube"], Colour::BLUE),
        (&["gp", "nominal"], Colour::VERMILLION),
        (&["rbfn", "gl", "observer", "true-model"], Colour::GREEN),
        (&["hold", "gl-5-fold"], Colour::PURPLE),
        (&["gp2", "gp-oldest", "gl-hold-out", "gp-tuned"], Colour::ORANGE),
        (&["lacki2", "lacki-wide", "lacki-budget"], Colour::SKY),
        (&["linear", "pd", "pid", "gl-theory"], Colour::GREY),
        (&["gl-gcv", "auto"], Colour::BLACK),
        (&["gp-default", "lacki-window"], Colour::BROWN),
    ];
    let fixed =
        |label: &str| FIXED.iter().find(|entry| entry.0.contains(&label)).map(|entry| entry.1);
    fixed(method).unwrap_or_else(|| {
        let labels: Vec<String> =
            results.values("method").iter().map(ToString::to_string).collect();
        let free = FIXED
            .iter()
            .map(|entry| entry.1)
            .filter(|&colour| !labels.iter().any(|label| fixed(label) == Some(colour)));
        let rank =
            labels.iter().filter(|label| fixed(label).is_none()).position(|label| label == method);
        free.cycle().nth(rank.unwrap_or(0)).unwrap_or(Colour::BLACK)
    })
}

pub(crate) fn numbers(rows: &[Row<'_>], column: &str) -> Vec<f64> {
    rows.iter().filter_map(|row| row.number(column)).collect()
}

pub(crate) fn pairs(points: Vec<[f64; 2]>) -> Vec<(f64, f64)> {
    points.into_iter().map(Into::into).collect()
}

/// A box for each group, of a measure on a log axis. Its label has the method, the settings, and
/// the number of runs that diverged and so have no value.
pub(crate) fn boxes(
    results: &View<'_>,
    groups: &[Group<'_>],
    [measure, title, unit]: [&str; 3],
) -> Panel {
    let mut keys = results.varying();
    keys.retain(|key| groups.iter().any(|group| group.label.contains(&format!(", {key} = "))));
    let name = |group: &Group<'_>| {
        let diverged = group.rows.iter().filter(|row| row.number(measure).is_none()).count();
        let diverged = if diverged > 0 { format!("\n{diverged} diverged") } else { String::new() };
        let values = keys.iter().filter_map(|key| group.rows.first()?.get(key));
        let values = values.map(ToString::to_string).reduce(|all, next| format!("{all}, {next}"));
        format!(
            "{}{}{diverged}",
            group.method,
            values.map_or(String::new(), |values| format!("\n{values}"))
        )
    };
    let mut panel = Panel::new(title, Axis::categories(groups.iter().map(name)), Axis::log(unit));
    panel
        .notes
        .extend((!keys.is_empty()).then(|| format!("under each method: {}", keys.join(", "))));
    groups.iter().zip(0..).fold(panel, |panel, (group, position)| {
        panel.with(
            "",
            colour(results, group.method),
            Mark::Box(f64::from(position), numbers(&group.rows, measure)),
        )
    })
}

/// The mean and the sample standard deviation.
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (values.len().max(2) - 1) as f64).sqrt())
}

/// A group's mean and standard deviation of a measure, at each value of a setting. Past
/// [`MAX_POINTS`] values, neighbours are pooled.
pub(crate) fn profile(group: &Group<'_>, along: &str, measure: &str) -> Vec<(f64, f64, f64)> {
    let position = |row: &Row<'_>| row.number(along).unwrap_or(f64::NAN);
    let mut rows: Vec<Row<'_>> =
        group.rows.iter().copied().filter(|row| row.number(along).is_some()).collect();
    rows.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let summary = |rows: &[Row<'_>]| {
        let (mean, deviation) = moments(&numbers(rows, measure));
        (position(&rows[rows.len() / 2]), mean, deviation)
    };
    let runs: Vec<_> = rows.chunk_by(|a, b| position(a) == position(b)).collect();
    runs.chunks(runs.len().div_ceil(MAX_POINTS).max(1))
        .map(|runs| summary(&runs.concat()))
        .collect()
}

/// The numeric setting that has the most values here, if any varies. Among equals it is the first.
pub(crate) fn swept_number<'a>(results: &View<'a>) -> Option<&'a str> {
    let is_numeric = |key: &&str| results.values(key).iter().all(|value| value.number().is_some());
    results
        .varying()
        .into_iter()
        .filter(is_numeric)
        .rev()
        .max_by_key(|key| results.values(key).len())
}

/// An axis for a swept setting: logarithmic if it spans a wide range, with a tick at each of few
/// values.
pub(crate) fn setting_axis(results: &View<'_>, key: &str) -> Axis {
    let positions = numbers(results.rows(), key);
    let (low, high) = models::range(positions.into_iter());
    let label = key.replace('_', " ");
    let mut axis =
        if low > 0.0 && high > 12.0 * low { Axis::log(label) } else { Axis::linear(label) };
    let values = results.values(key);
    if axis.log && values.len() <= 10 {
        axis.ticks =
            values.iter().filter_map(|value| Some((value.number()?, value.to_string()))).collect();
    }
    axis.including([low, high])
}

/// Each group's mean of a measure against a setting, in a band of one standard deviation. A method
/// without that setting is a horizontal line.
pub(crate) fn trend(results: &View<'_>, along: &str, [measure, title, unit]: [&str; 3]) -> Panel {
    let mut panel = Panel::new(title, setting_axis(results, along), Axis::log(unit));
    let groups = results.groups(&[along]);
    for (index, group) in groups.iter().enumerate() {
        let variants = |groups: &[Group<'_>]| {
            groups.iter().filter(|other| other.method == group.method).count()
        };
        let variant = variants(&groups[..index]);
        let mut points = profile(group, along, measure);
        let colour = colour(results, group.method).shade(variant, variants(&groups));
        let stroke = match points.len() {
            _ if points.is_empty() || variant % 2 == 1 => Stroke::Dashed,
            ..=50 => Stroke::Marked,
            _ => Stroke::Solid,
        };
        if points.is_empty() {
            let (mean, deviation) = moments(&numbers(&group.rows, measure));
            points = panel.x.includes.iter().map(|&x| (x, mean, deviation)).collect();
        }
        let band =
            points.iter().map(|&(x, mean, deviation)| (x, mean - deviation, mean + deviation));
        let line = points.iter().filter(|point| !point.1.is_nan()).map(|point| (point.0, point.1));
        panel = panel.with("", colour, Mark::Band(band.collect()));
        panel = panel.with(&group.label, colour, Mark::Line(line.collect(), stroke));
    }
    panel
}

/// Each measure against the swept setting, or as boxes if there is none.
pub fn comparison(results: &View<'_>, measures: &[[&str; 3]]) -> Vec<Panel> {
    let Some(along) = swept_number(results) else {
        let groups = results.groups(&[]);
        return measures.iter().map(|&measure| boxes(results, &groups, measure)).collect();
    };
    let panel = |&measure: &[&str; 3]| {
        let diverged = results.rows().len() - numbers(results.rows(), measure[0]).len();
        let mut panel = trend(results, along, measure);
        panel
            .notes
            .extend((diverged > 0).then(|| format!("{diverged} diverged, and are left out")));
        panel
    };
    measures.iter().map(panel).collect()
}

/// Makes all the panels' vertical axes span the same values.
pub(crate) fn share_y(panels: &mut [Panel], values: impl IntoIterator<Item = f64>) {
    let range: [f64; 2] = models::range(values.into_iter()).into();
    panels.iter_mut().for_each(|panel| panel.y.includes.extend(range));
}
