mod effects;
mod free_run;

use std::path::PathBuf;

use anyhow::{Result, bail};
use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use models::{Data, Estimate, Fitted, Kind, TableModel};

use crate::command::coverage::{Coverage, percent};
use crate::command::dynamics::FreeRun;
use crate::command::samples::{Source, Table};
use crate::command::store;

/// Of more rows than this, an even spread is drawn.
const MAX_POINTS: usize = 3000;
const LINE_POINTS: usize = 800;
const MAP_SIDE: usize = 60;

#[derive(clap::Args)]
#[command(after_help = "\
With one or two numeric inputs it draws the fit and its bands, and otherwise measured against predicted. Then come the
residuals, and the effect of each input, the most important first, or with lags its step response.
With --free-run it draws the simulation in its band, its errors, and the inputs.

Examples:
  lacki plot period.lacki pendulum.csv -o period.png
  lacki plot plant.lacki flight.csv --free-run -o flight.png")]
pub struct Plot {
    /// A file that `fit` wrote
    model: PathBuf,
    /// The figure to write: a .png or an .svg file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    free_run: FreeRun,
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    source: Source,
}

impl Plot {
    pub fn run(self) -> Result<()> {
        let is_svg = match self.output.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "svg" || ending == "png" => ending == "svg",
            _ => bail!("the figure's name must end in .png or .svg"),
        };
        let inputs = self.source.data.iter().chain([&self.model]).map(PathBuf::as_path);
        store::check_distinct(Some(&self.output), inputs)?;
        let model = store::load(&self.model)?;
        let table = self.source.read_for(&model.schema)?;
        let figure = if self.free_run.is_wanted {
            let simulated = self.free_run.simulate(&model, &table, self.coverage.share)?;
            free_run::figure(&model, &table, &simulated, self.coverage.share)
        } else {
            self.one_step_figure(&model, &table)?
        };
        let image = figure.render()?;
        Ok(files::write_atomically(
            &self.output,
            if is_svg { image.svg.as_bytes() } else { &image.png },
        )?)
    }

    fn one_step_figure(&self, model: &TableModel, table: &Table) -> Result<Figure> {
        let all = table.samples(&model.schema)?;
        let samples = all.thinned(MAX_POINTS);
        self.coverage.note_limits(model)?;
        let inputs = model.schema.feature_names();
        let kinds = model.schema.feature_kinds();
        let are_numbers = kinds.iter().all(|kind| matches!(kind, Kind::Number | Kind::Periodic(_)));
        let mut panels = Vec::new();
        for (at, ((fit, target), data)) in
            model.fits.iter().zip(&model.schema.targets).zip(samples.by_target()).enumerate()
        {
            let view = View {
                fit,
                target,
                inputs: &inputs,
                kinds: &kinds,
                data,
                coverage: self.coverage.share,
            };
            panels.extend(match inputs.len() {
                1 if are_numbers => vec![view.line()?],
                2 if are_numbers => view.maps()?,
                _ => vec![view.parity()?],
            });
            panels.push(view.residuals()?);
            if model.schema.lags > 0 {
                panels.extend(free_run::step_responses(model, at));
            } else if inputs.len() > 1 || !are_numbers {
                panels.extend(view.effects()?);
            }
        }
        let mut figure = Figure::new(if panels.len() > 6 { 3 } else { 2 }, panels);
        figure.banner = (samples.len() < all.len())
            .then(|| format!("{} of the {} rows are drawn", samples.len(), all.len()));
        Ok(figure)
    }
}

struct View<'a> {
    fit: &'a Fitted,
    target: &'a str,
    inputs: &'a [String],
    kinds: &'a [Kind],
    data: Data<'a>,
    coverage: f64,
}

fn spread(values: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
    let (low, high) = models::range(values);
    (0..count).map(|step| low + (high - low) * step as f64 / (count - 1) as f64).collect()
}

/// A row with a gap has no place on an axis of that input.
fn known_points(xs: impl Iterator<Item = f64>, ys: impl Iterator<Item = f64>) -> Mark {
    Mark::Points(xs.zip(ys).filter(|(x, y)| !x.is_nan() && !y.is_nan()).collect())
}

impl View<'_> {
    fn column(&self, input: usize) -> impl Iterator<Item = f64> {
        self.data.inputs.chunks(self.data.dimension).map(move |row| row[input])
    }

    fn line(&self) -> Result<Panel> {
        let grid = spread(self.column(0), LINE_POINTS);
        let estimates = self.fit.estimate(&grid, self.coverage)?;
        let band = |ends: fn(&Estimate) -> Option<(f64, f64)>| {
            Mark::Band(
                grid.iter()
                    .zip(&estimates)
                    .filter_map(|(&x, at)| ends(at).map(|(low, high)| (x, low, high)))
                    .filter(|&(_, low, high)| (high - low).is_finite())
                    .collect(),
            )
        };
        let mut panel =
            Panel::new(self.target, Axis::linear(&self.inputs[0]), Axis::linear(self.target));
        if self.fit.is_kinky() {
            panel = panel.with("envelope", Colour::ORANGE, band(|at| at.envelope));
        }
        let line = grid.iter().zip(&estimates).map(|(&x, at)| (x, at.value)).collect();
        Ok(panel
            .with(self.interval_name(), Colour::BLUE, band(|at| Some(at.interval)))
            .with(
                "measured",
                Colour::GREY,
                known_points(self.column(0), self.data.outputs.iter().copied()),
            )
            .with("prediction", Colour::BLUE, Mark::Line(line, Stroke::Solid)))
    }

    fn maps(&self) -> Result<Vec<Panel>> {
        let [across, up] = [0, 1].map(|input| spread(self.column(input), MAP_SIDE));
        let grid: Vec<[f64; 2]> =
            across.iter().flat_map(|&x| up.iter().map(move |&y| [x, y])).collect();
        let estimates = self.fit.estimate(grid.as_flattened(), self.coverage)?;
        let map = |title: &str, value: fn(&Estimate) -> f64| {
            let cells =
                grid.iter().zip(&estimates).map(|(&[x, y], at)| (x, y, value(at))).collect();
            Panel::new(
                format!("{}: {title}", self.target),
                Axis::linear(&self.inputs[0]),
                Axis::linear(&self.inputs[1]),
            )
            .with("", Colour::BLACK, Mark::Map(cells, Axis::linear(self.target)))
            .with(
                "measured",
                Colour::GREY,
                known_points(self.column(0), self.column(1)),
            )
        };
        let mut panels = vec![map("prediction", |at| at.value), self.parity()?];
        if self.fit.is_kinky() {
            panels.push(map("half-width of the envelope", |at| {
                at.envelope.map_or(0.0, |(low, high)| 0.5 * (high - low))
            }));
        }
        Ok(panels)
    }

    /// Each row's interval has its own width, so its two ends are drawn as points.
    fn parity(&self) -> Result<Panel> {
        let estimates = self.fit.estimate(self.data.inputs, self.coverage)?;
        let points: Vec<(f64, f64)> =
            estimates.iter().zip(self.data.outputs).map(|(at, &y)| (at.value, y)).collect();
        let interval_ends =
            estimates.iter().flat_map(|at| [(at.value, at.interval.0), (at.value, at.interval.1)]);
        let ends = spread(points.iter().flat_map(|point| [point.0, point.1]), 2);
        // One very wide interval would leave the rest no room.
        let reach = ends[1] - ends[0];
        let (shown, beyond): (Vec<_>, Vec<_>) =
            interval_ends.partition(|end| (ends[0] - reach..=ends[1] + reach).contains(&end.1));
        let [x, y] =
            ["predicted", "measured"].map(|kind| Axis::linear(format!("{kind} {}", self.target)));
        let mut panel = Panel::new(self.target, x, y);
        if !beyond.is_empty() {
            panel.notes.push(format!("ends beyond the axis: {}", beyond.len()));
        }
        Ok(panel
            .with(
                format!("ends of the {}", self.interval_name()),
                Colour::BLUE,
                Mark::Points(shown),
            )
            .with("measured", Colour::GREY, Mark::Points(points))
            .with(
                "equal",
                Colour::BLACK,
                Mark::Line(ends.iter().map(|&x| (x, x)).collect(), Stroke::Dashed),
            ))
    }

    fn residuals(&self) -> Result<Panel> {
        let values = self.fit.predict(self.data.inputs)?;
        let points =
            values.iter().zip(self.data.outputs).map(|(&value, y)| (value, y - value)).collect();
        let zero = spread(values.iter().copied(), 2).into_iter().map(|x| (x, 0.0)).collect();
        let x = Axis::linear(format!("predicted {}", self.target));
        Ok(Panel::new(
            format!("{}: residuals", self.target),
            x,
            Axis::linear("measured less predicted"),
        )
        .with("", Colour::GREY, Mark::Points(points))
        .with("", Colour::BLACK, Mark::Line(zero, Stroke::Dashed)))
    }

    fn interval_name(&self) -> String {
        format!("{} interval", percent(self.coverage))
    }
}
