//! Drawing each kind of mark into a pair of axes.

use std::collections::HashMap;

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::colors::colormaps::ViridisRGB;

use crate::boxes::Summary;
use crate::pattern::{dash, marker};
use crate::scale::Scale;
use crate::{Axis, Colour, Error, Mark, Panel, Series, Stroke};

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<Scale, Scale>>;

pub(crate) fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

pub(crate) fn shade(fraction: f64) -> RGBColor {
    ViridisRGB::get_color(fraction)
}

/// For each distinct coordinate along an axis: the coordinate, and the low and high edge of its
/// cell.
fn cells(places: impl Iterator<Item = f64>, axis: &Axis) -> Vec<[f64; 3]> {
    let mut places: Vec<f64> = places.filter(|&place| axis.shows(place)).collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    let toward = |from: f64, to: f64, share: f64| match axis.log {
        true => from * (to / from).powf(share),
        false => from + (to - from) * share,
    };
    let edge = |at: f64, near: Option<&f64>, far: Option<&f64>| match (near, far) {
        (Some(&near), _) => toward(at, near, 0.5),
        (None, far) => toward(at, far.copied().unwrap_or(at), -0.5),
    };
    let cell = |(index, &at): (usize, &f64)| {
        let before = places.get(index.wrapping_sub(1));
        let after = places.get(index + 1);
        match (before.or(after), axis.log) {
            (None, true) => [at, at / 2.0, at * 2.0],
            (None, false) => [at, at - 0.5, at + 0.5],
            _ => [at, edge(at, before, after), edge(at, after, before)],
        }
    };
    places.iter().enumerate().map(cell).collect()
}

/// The corners and the value of each cell of a map.
fn tiles(values: &[(f64, f64, f64)], panel: &Panel) -> Vec<([(f64, f64); 2], f64)> {
    let columns = cells(values.iter().map(|cell| cell.0), &panel.x);
    let rows = cells(values.iter().map(|cell| cell.1), &panel.y);
    let find = |cells: &[[f64; 3]], at: f64| cells.iter().find(|cell| cell[0] == at).copied();
    let tile = |&(x, y, value): &(f64, f64, f64)| {
        let (x, y) = (find(&columns, x)?, find(&rows, y)?);
        Some(([(x[1], y[1]), (x[2], y[2])], value))
    };
    values.iter().filter_map(tile).collect()
}

impl Mark {
    /// The points that the axes must span.
    pub(crate) fn extent(&self, panel: &Panel) -> Vec<(f64, f64)> {
        match self {
            Self::Line(points, _) | Self::Points(points) | Self::Crosses(points) => points.clone(),
            Self::Band(band) => {
                band.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).collect()
            }
            Self::Box(x, values) => values.iter().map(|&y| (*x, y)).collect(),
            Self::Map(values, _) => {
                tiles(values, panel).into_iter().flat_map(|tile| tile.0).collect()
            }
        }
    }

    /// How many of its values the axes cannot show.
    pub(crate) fn left_out(&self, panel: &Panel) -> usize {
        match self {
            Self::Band(_) => 0,
            Self::Map(values, bar) => {
                values.iter().filter(|cell| !cell.2.is_nan() && !bar.shows(cell.2)).count()
            }
            _ => self.extent(panel).iter().filter(|point| !panel.shows(point)).count(),
        }
    }

    pub(crate) fn colour_bar(&self) -> Option<(&Axis, Scale)> {
        let Self::Map(values, bar) = self else { return None };
        Some((bar, Scale::fit(bar, values.iter().map(|cell| cell.2), 0.0)))
    }
}

impl Panel {
    fn shows(&self, &(x, y): &(f64, f64)) -> bool {
        self.x.shows(x) && self.y.shows(y)
    }
}

impl Series {
    pub(crate) fn draw_marker<C: CoordTranslate>(
        &self,
        area: &DrawingArea<SVGBackend<'_>, C>,
        at: C::From,
    ) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let colour = rgb(self.colour);
        let (outline, fill) = marker(self.pattern, colour);
        let edge = PathElement::new(outline.clone(), colour.stroke_width(2));
        area.draw(&(EmptyElement::at(at) + Polygon::new(outline, fill) + edge))
    }

    pub(crate) fn draw(&self, area: &Area<'_>, panel: &Panel) -> Result<(), Error> {
        let colour = rgb(self.colour);
        let shown = |points: &[(f64, f64)]| -> Vec<_> {
            points.iter().copied().filter(|p| panel.shows(p)).collect()
        };
        let dots = |points: &[(f64, f64)], radius: i32, style: ShapeStyle| {
            // A few dots on one pixel hide any further ones, so those need not be drawn.
            let mut drawn = HashMap::new();
            let shows = |at: &&(f64, f64)| {
                *drawn.entry(area.map_coordinate(at)).and_modify(|count| *count += 1).or_insert(1)
                    <= 6
            };
            points
                .iter()
                .filter(shows)
                .try_for_each(|&at| area.draw(&Circle::new(at, radius, style)))
        };
        match &self.mark {
            Mark::Line(points, stroke) => {
                points.split(|point| !panel.shows(point)).try_for_each(|run| {
                    let style = colour.stroke_width(if *stroke == Stroke::Thin { 2 } else { 3 });
                    let mut path = run.to_vec();
                    path.dedup_by_key(|point| area.map_coordinate(point));
                    match dash(*stroke, self.pattern) {
                        Some((on, off)) => {
                            area.draw(&DashedPathElement::new(path, on, off, style))?
                        }
                        None => area.draw(&PathElement::new(path, style))?,
                    }
                    let is_marked = *stroke == Stroke::Marked || run.len() == 1;
                    run.iter().filter(|_| is_marked).try_for_each(|&at| self.draw_marker(area, at))
                })
            }
            Mark::Points(points) => dots(&shown(points), 4, colour.mix(0.8).filled()),
            Mark::Crosses(points) => shown(points)
                .into_iter()
                .try_for_each(|at| area.draw(&Cross::new(at, 9, colour.stroke_width(4)))),
            Mark::Band(band) => {
                let band = band.iter().filter(|(x, low, high)| panel.x.shows(*x) && low <= high);
                let outline =
                    band.clone().map(|b| (b.0, b.2)).chain(band.rev().map(|b| (b.0, b.1)));
                area.draw(&Polygon::new(outline.collect::<Vec<_>>(), colour.mix(0.18).filled()))
            }
            Mark::Box(x, values) => {
                let values: Vec<f64> =
                    values.iter().copied().filter(|&y| panel.shows(&(*x, y))).collect();
                let Some(summary) = Summary::of(&values, panel.y.log) else { return Ok(()) };
                let [low, median, high] = summary.quartiles;
                let [bottom, top] = summary.whiskers;
                let corners = [(x - 0.28, low), (x + 0.28, high)];
                let edge = colour.stroke_width(2);
                let across = |y: f64, half: f64| vec![(x - half, y), (x + half, y)];
                let stems = [vec![(*x, bottom), (*x, low)], vec![(*x, high), (*x, top)]];
                let mut lines = stems.into_iter().chain([across(bottom, 0.12), across(top, 0.12)]);
                let outliers: Vec<_> = summary.outliers.iter().map(|&y| (*x, y)).collect();
                (area.draw(&Rectangle::new(corners, colour.mix(0.25).filled())))
                    .and_then(|()| area.draw(&Rectangle::new(corners, edge)))
                    .and_then(|()| {
                        lines.try_for_each(|line| area.draw(&PathElement::new(line, edge)))
                    })
                    .and_then(|()| {
                        area.draw(&PathElement::new(across(median, 0.28), colour.stroke_width(5)))
                    })
                    .and_then(|()| dots(&outliers, 3, colour.mix(0.6).filled()))
            }
            Mark::Map(values, _) => {
                let Some((bar, scale)) = self.mark.colour_bar() else { return Ok(()) };
                tiles(values, panel).into_iter().filter(|tile| bar.shows(tile.1)).try_for_each(
                    |(corners, value)| {
                        area.draw(&Rectangle::new(corners, shade(scale.fraction(value)).filled()))
                    },
                )
            }
        }
        .map_err(Error::of)
    }
}
