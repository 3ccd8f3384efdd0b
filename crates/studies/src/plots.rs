//! Colours and panels that the studies share.

use figures::{Axis, Colour, Figure, Mark, Panel, Stroke, Style};
use harness::{Group, View};
use tables::Row;

/// The limit on the points of a line against a setting.
const MAX_POINTS: usize = 500;

/// What the marks of [`boxes`] and of [`trend`] mean.
pub(crate) const BOXES: &str =
    "Boxes are quartiles, and whiskers reach the last value within 1.5 box heights.";
pub(crate) const TRENDS: &str =
    "Lines are medians over the trials, and bands run from the 10th percentile to the 90th.";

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
    let usual =
        |label: &str| FIXED.iter().find(|entry| entry.0.contains(&label)).map(|entry| entry.1);
    let fixed = |label: &str| results.chosen_colour(label).or_else(|| usual(label));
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

/// A style for each group. A method's marker and dashes go with its colour, so they too are the same
/// in every figure. Its variants have shades of that colour, and the next patterns that are free.
pub(crate) fn styles(results: &View<'_>, groups: &[Group<'_>]) -> Vec<Style> {
    let colours = Vec::from_iter(groups.iter().map(|group| colour(results, group.method)));
    let usual =
        |colour: &Colour| Colour::PALETTE.iter().position(|entry| entry.1 == *colour).unwrap_or(0);
    let mut taken = Vec::from_iter(colours.iter().map(usual));
    let style = |(index, group): (usize, &Group<'_>)| {
        let variants = |groups: &[Group<'_>]| {
            groups.iter().filter(|other| other.method == group.method).count()
        };
        let mut pattern = usual(&colours[index]);
        if colours[..index].contains(&colours[index]) {
            pattern = (pattern..).find(|free| !taken.contains(free)).unwrap_or(pattern);
            taken.push(pattern);
        }
        Style {
            colour: colours[index].shade(variants(&groups[..index]), variants(groups)),
            pattern,
        }
    };
    groups.iter().enumerate().map(style).collect()
}

pub(crate) fn numbers(rows: &[Row<'_>], column: &str) -> Vec<f64> {
    rows.iter().filter_map(|row| row.number(column)).collect()
}

pub(crate) fn pairs(points: Vec<[f64; 2]>) -> Vec<(f64, f64)> {
    points.into_iter().map(Into::into).collect()
}

/// A measure's axis. It is logarithmic, except for a share or where no value is positive or some is negative.
fn measure_axis(results: &View<'_>, measure: &str, unit: &str) -> Axis {
    let (low, high) = models::range(numbers(results.rows(), measure).into_iter());
    Axis { log: measure != "covered" && low >= 0.0 && high != 0.0, ..Axis::linear(unit) }
}

pub(crate) fn is_diverged(row: &Row<'_>) -> bool {
    row.text("status") == "diverged"
}

/// The values of a measure in the runs that did not diverge.
fn completed(rows: &[Row<'_>], measure: &str) -> Vec<f64> {
    rows.iter().filter(|row| !is_diverged(row)).filter_map(|row| row.number(measure)).collect()
}

/// A box for each group, of a measure. Its label has the method, the settings, and the number of runs
/// that diverged and so are left out.
pub(crate) fn boxes(
    results: &View<'_>,
    groups: &[Group<'_>],
    [measure, title, unit]: [&str; 3],
) -> Panel {
    let mut keys = results.varying();
    keys.retain(|key| groups.iter().any(|group| group.label.contains(&format!(", {key} = "))));
    let name = |group: &Group<'_>| {
        let diverged = group.rows.iter().filter(|row| is_diverged(row)).count();
        let diverged = if diverged > 0 { format!("\n{diverged} diverged") } else { String::new() };
        let values = keys.iter().filter_map(|key| group.rows.first()?.get(key));
        let values = values.map(ToString::to_string).reduce(|all, next| format!("{all}, {next}"));
        format!(
            "{}{}{diverged}",
            group.name,
            values.map_or(String::new(), |values| format!("\n{values}"))
        )
    };
    let categories = Axis::categories(groups.iter().map(name));
    let mut panel = Panel::new(title, categories, measure_axis(results, measure, unit));
    if measure.ends_with("_seconds") && results.rows().iter().any(is_diverged) {
        panel.notes.push("of the runs that did not diverge".into());
    }
    panel
        .notes
        .extend((!keys.is_empty()).then(|| format!("under each method: {}", keys.join(", "))));
    groups.iter().zip(0..).fold(panel, |panel, (group, position)| {
        panel.with(
            "",
            colour(results, group.method),
            Mark::Box(f64::from(position), completed(&group.rows, measure)),
        )
    })
}

/// A measure over the trials, at one value of a setting. With no value, all but `x` are NaN.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub x: f64,
    pub mean: f64,
    median: f64,
    /// The 10th and the 90th percentile.
    band: (f64, f64),
}

impl Point {
    fn new(x: f64, values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let [low, median, high] = [0.1, 0.5, 0.9].map(|share| figures::quantile(&sorted, share));
        Self {
            x,
            mean: values.iter().sum::<f64>() / values.len() as f64,
            median,
            band: (low, high),
        }
    }
}

pub(crate) fn band(points: &[Point]) -> Mark {
    Mark::Band(points.iter().map(|point| (point.x, point.band.0, point.band.1)).collect())
}

/// A group's measure at each value of a setting. Past [`MAX_POINTS`] values, neighbours are pooled.
pub(crate) fn profile(group: &Group<'_>, along: &str, measure: &str) -> Vec<Point> {
    let position = |row: &Row<'_>| row.number(along).unwrap_or(f64::NAN);
    let mut rows: Vec<Row<'_>> =
        group.rows.iter().copied().filter(|row| row.number(along).is_some()).collect();
    rows.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let summary =
        |rows: &[Row<'_>]| Point::new(position(&rows[rows.len() / 2]), &completed(rows, measure));
    let runs: Vec<_> = rows.chunk_by(|a, b| position(a) == position(b)).collect();
    runs.chunks(runs.len().div_ceil(MAX_POINTS).max(1))
        .map(|runs| summary(&runs.concat()))
        .collect()
}

/// The setting that the manifest chose, if it is numeric. Without a choice it is the numeric setting
/// that has the most values here, if any varies; among equals, the first.
pub(crate) fn swept_number<'a>(results: &View<'a>) -> Option<&'a str> {
    let is_numeric = |key: &&str| results.values(key).iter().all(|value| value.number().is_some());
    results
        .chosen_setting()
        .map_or_else(|| results.varying(), |key| vec![key])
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

/// Each group's median of a measure against a setting, in a band of quantiles. A method without that
/// setting is a horizontal line.
pub(crate) fn trend(results: &View<'_>, along: &str, [measure, title, unit]: [&str; 3]) -> Panel {
    let mut panel =
        Panel::new(title, setting_axis(results, along), measure_axis(results, measure, unit));
    let groups = results.groups(&[along]);
    let mut lines = Vec::new();
    for (group, style) in groups.iter().zip(styles(results, &groups)) {
        let mut points = profile(group, along, measure);
        let stroke = if points.len() <= 50 { Stroke::Marked } else { Stroke::Solid };
        if points.is_empty() {
            let values = completed(&group.rows, measure);
            points = panel.x.includes.iter().map(|&x| Point::new(x, &values)).collect();
        }
        let line = points
            .iter()
            .filter(|point| !point.median.is_nan())
            .map(|point| (point.x, point.median));
        panel = panel.with("", style, band(&points));
        lines.push((&group.label, style, Mark::Line(line.collect(), stroke)));
    }
    lines.into_iter().fold(panel, |panel, (label, style, line)| panel.with(label, style, line))
}

/// The measures that the manifest chose, or else the `usual` ones. Each has its column, its title and
/// the label of its axis. A chosen one has no title, as in a journal.
pub(crate) fn chosen_measures(results: &View<'_>, usual: &[[&str; 3]]) -> Vec<[String; 3]> {
    let describe = |column: &String| {
        let label = match usual.iter().find(|measure| measure[0] == column) {
            Some([_, title, unit]) => {
                unit.find(" (").map_or(title.to_string(), |at| format!("{title}{}", &unit[at..]))
            }
            None => column.replace('_', " "),
        };
        [column.clone(), String::new(), label]
    };
    match results.chosen_measures() {
        [] => usual.iter().map(|measure| measure.map(String::from)).collect(),
        chosen => chosen.iter().map(describe).collect(),
    }
}

/// Each measure against the swept setting, or as boxes if there is none. The manifest may choose
/// other measures.
pub fn comparison(results: &View<'_>, measures: &[[&str; 3]]) -> Vec<Panel> {
    let along = swept_number(results);
    let panel = |measure: &[String; 3]| {
        let measure = measure.each_ref().map(String::as_str);
        let Some(along) = along else { return boxes(results, &results.groups(&[]), measure) };
        let diverged = results.rows().iter().filter(|row| is_diverged(row)).count();
        let mut panel = trend(results, along, measure);
        panel
            .notes
            .extend((diverged > 0).then(|| format!("{diverged} diverged, and are left out")));
        panel
    };
    chosen_measures(results, measures).iter().map(panel).collect()
}

/// A figure of panels from [`comparison`].
pub(crate) fn comparison_figure(results: &View<'_>, panels: Vec<Panel>) -> Figure {
    Figure::new(2, panels).explained(if swept_number(results).is_some() { TRENDS } else { BOXES })
}

/// Gives each column of a grid of panels one vertical axis.
pub(crate) fn share_columns(panels: &mut [Panel], columns: usize) {
    (0..columns)
        .for_each(|column| figures::share_y(panels.iter_mut().skip(column).step_by(columns)));
}
