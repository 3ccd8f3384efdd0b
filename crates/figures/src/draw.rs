//! The layout of a figure: banner, legend, and each panel's titles and axes.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::marks::{rgb, shade};
use crate::pattern::dash;
use crate::scale::{PADDING, Scale};
use crate::{Axis, Colour, Error, Figure, Mark, Panel, PrintSize, Series, Stroke};

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Plotters rounds to whole pixels, so the figure is drawn large.
const WIDTH: i32 = 1860;
const TITLE: i32 = 31;
pub(crate) const TEXT: i32 = 28;
const SMALL: i32 = 24;
const LINE: i32 = 30;
const LEGEND_LINE: i32 = 40;
const KEY: i32 = 76;
/// The least width and height of a panel, with its axes.
const MIN_PANEL: (i32, i32) = (300, 190);

fn font(size: i32, colour: Colour, align: HPos) -> TextStyle<'static> {
    let font = ("DejaVu Sans, Verdana, sans-serif", size).into_font();
    font.color(&rgb(colour)).pos(Pos::new(align, VPos::Center))
}

/// The approximate width of a text, in pixels.
fn width(text: &str, size: i32) -> i32 {
    text.chars().count().min(1000) as i32 * size / 2
}

/// Replaces control characters, which XML does not allow.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Writes one line, in smaller letters if it would not fit in `room`.
fn write(
    canvas: &Canvas<'_>,
    text: &str,
    at: (i32, i32),
    style: TextStyle<'_>,
    room: i32,
) -> Result<(), Error> {
    let size = style.font.get_size();
    let shrink = (f64::from(room) / f64::from(width(text, size as i32))).clamp(0.4, 1.0);
    let style = TextStyle { font: style.font.resize(size * shrink), ..style };
    canvas.draw_text(&printable(text), &style, at).map_err(Error::of)
}

impl Figure {
    pub(crate) fn svg(&self) -> Result<String, Error> {
        let columns = self.columns.min(self.panels.len()).max(1);
        let rows: Vec<&[Panel]> = self.panels.chunks(columns).collect();
        let chosen = self.size.map(PrintSize::pixels);
        let usual_width = if columns == 1 { WIDTH * 3 / 4 } else { WIDTH };
        let full_width = chosen.map_or(usual_width, |size| size.0);
        let panel_width = full_width / columns as i32;
        let heading = |row: &[Panel]| row.iter().map(Panel::heading).max().unwrap_or(0);
        let banner = if self.banner.is_some() { LEGEND_LINE } else { 0 };
        let legend = self.legend(full_width, banner + 24);
        let mut top = legend.last().map_or(banner + 6, |(_, (_, y))| y + 20);
        let headings = top + rows.iter().map(|row| heading(row)).sum::<i32>();
        let plot_height = match (chosen, rows.len(), columns) {
            (Some((_, height)), count, _) => (height - headings) / count.max(1) as i32,
            (_, 1, ..=2) => 620,
            (_, ..=2, _) => 470,
            _ => 370,
        };
        let height = chosen.map_or(headings + plot_height * rows.len() as i32, |size| size.1);
        if chosen.is_some() && (panel_width < MIN_PANEL.0 || plot_height < MIN_PANEL.1) {
            return Err(Error::of(format!(
                "its legend and {} rows of {columns} panels do not fit; give a larger `size`, a smaller \
                 `font_size`, other `columns` or fewer `measures`",
                rows.len()
            )));
        }

        let mut svg = String::new();
        let canvas = SVGBackend::with_string(&mut svg, (full_width as u32, height as u32))
            .into_drawing_area();
        canvas.fill(&WHITE).map_err(Error::of)?;
        if let Some(banner) = &self.banner {
            write(
                &canvas,
                banner,
                (full_width / 2, 26),
                font(TEXT, Colour::VERMILLION, HPos::Center),
                full_width,
            )?;
        }
        legend.into_iter().try_for_each(|(series, at)| series.draw_key(&canvas, at))?;
        for row in rows {
            for (panel, column) in row.iter().zip(0..) {
                let size = (panel_width, heading(row) + plot_height);
                panel.draw(
                    &canvas.clone().shrink((column * panel_width, top), size),
                    heading(row),
                )?;
            }
            top += heading(row) + plot_height;
        }
        canvas.present().map_err(Error::of)?;
        drop(canvas);
        Ok(svg)
    }

    /// The legend's entries, one for each distinct label, and their positions above the panels.
    fn legend(&self, room: i32, top: i32) -> Vec<(&Series, (i32, i32))> {
        const LEFT: i32 = 20;
        let mut entries = Vec::<(&Series, _)>::new();
        let mut x = LEFT;
        let mut y = top;
        for series in self.panels.iter().flat_map(|panel| &panel.series) {
            if series.label.is_empty() || entries.iter().any(|entry| entry.0.label == series.label)
            {
                continue;
            }
            let needed = KEY + 10 + width(&series.label, TEXT);
            if x + needed > room && x > LEFT {
                (x, y) = (LEFT, y + LEGEND_LINE);
            }
            entries.push((series, (x, y)));
            x += needed + 24;
        }
        entries
    }
}

impl Series {
    fn draw_key(&self, canvas: &Canvas<'_>, (x, y): (i32, i32)) -> Result<(), Error> {
        let colour = rgb(self.colour);
        let line = [(x, y), (x + KEY, y)];
        let middle = (x + KEY / 2, y);
        match self.mark {
            Mark::Line(_, stroke) => match dash(stroke, self.pattern) {
                Some((on, off)) => {
                    canvas.draw(&DashedPathElement::new(line, on, off, colour.stroke_width(3)))
                }
                None => canvas.draw(&PathElement::new(line, colour.stroke_width(4))),
            }
            .and_then(|()| match stroke {
                Stroke::Marked => self.draw_marker(canvas, middle),
                _ => Ok(()),
            }),
            Mark::Points(_) => canvas.draw(&Circle::new(middle, 5, colour.filled())),
            Mark::Crosses(_) => canvas.draw(&Cross::new(middle, 9, colour.stroke_width(4))),
            _ => canvas
                .draw(&Rectangle::new([(x, y - 11), (x + KEY, y + 11)], colour.mix(0.25).filled())),
        }
        .map_err(Error::of)?;
        write(canvas, &self.label, (x + KEY + 10, y), font(TEXT, Colour::BLACK, HPos::Left), WIDTH)
    }
}

impl Panel {
    fn all_notes(&self) -> Vec<String> {
        let left_out: usize = self.series.iter().map(|series| series.mark.left_out(self)).sum();
        let reason =
            if self.x.log || self.y.log { "not positive or not finite" } else { "not finite" };
        let note = (left_out > 0).then(|| format!("{left_out} left out: {reason}"));
        self.notes.iter().cloned().chain(note).collect()
    }

    /// The height of its title and notes.
    fn heading(&self) -> i32 {
        self.title_height() + LINE * self.all_notes().len() as i32
    }

    fn title_height(&self) -> i32 {
        if self.title.is_empty() { 14 } else { 50 }
    }

    fn draw(&self, canvas: &Canvas<'_>, heading: i32) -> Result<(), Error> {
        let extent: Vec<_> =
            self.series.iter().flat_map(|series| series.mark.extent(self)).collect();
        let bar = self.series.iter().find_map(|series| series.mark.colour_bar());
        let padding = if bar.is_some() { 0.0 } else { PADDING };
        let x = Scale::fit(&self.x, extent.iter().map(|point| point.0), padding);
        let y = Scale::fit(&self.y, extent.iter().map(|point| point.1), padding);
        let full_width = canvas.dim_in_pixel().0 as i32;
        let height = canvas.dim_in_pixel().1 as i32;
        let left = label_room(&y).max(125);

        let right = bar.as_ref().map_or(28, |(_, scale)| 55 + label_room(scale));
        let plot_width = full_width - left - right;
        let tick_room = plot_width / x.ticks.len().max(1) as i32;
        let tick_lines = Vec::from_iter(x.ticks.iter().map(|tick| tick_lines(&tick.1, tick_room)));
        let most_lines = tick_lines.iter().map(Vec::len).max().unwrap_or(1) as i32;
        let bottom = (32 + 25 * most_lines + if self.x.label.is_empty() { 0 } else { 25 }).max(82);
        let plot_height = height - heading - bottom;

        let mut chart = ChartBuilder::on(canvas)
            .margin_top(heading)
            .margin_right(right)
            .y_label_area_size(left)
            .x_label_area_size(bottom)
            .build_cartesian_2d(x.clone(), y)
            .map_err(Error::of)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(RGBColor(228, 228, 228).stroke_width(1))
            .axis_style(rgb(Colour::GREY).stroke_width(2))
            .set_all_tick_mark_size(7)
            .label_style(font(SMALL + 2, Colour::BLACK, HPos::Center))
            .x_label_formatter(&|_| String::new())
            .draw()
            .map_err(Error::of)?;
        self.series.iter().try_for_each(|series| series.draw(chart.plotting_area(), self))?;

        let middle = left + plot_width / 2;
        let centred = |size, colour| font(size, colour, HPos::Center);
        let room = 2 * (full_width - middle);
        write(canvas, &self.title, (middle, 26), centred(TITLE, Colour::BLACK), room)?;
        for (note, line) in self.all_notes().iter().zip(0..) {
            let at = (middle, self.title_height() + 10 + LINE * line);
            write(canvas, note, at, centred(SMALL, Colour::GREY), room)?;
        }
        for ((at, _), lines) in x.ticks.iter().zip(tick_lines) {
            let across = left + (x.fraction(*at) * f64::from(plot_width)) as i32;
            for ((text, is_name), line) in lines.into_iter().zip(0..) {
                let style = match is_name {
                    true => centred(SMALL + 2, Colour::BLACK),
                    false => centred(SMALL, Colour::GREY),
                };
                write(
                    canvas,
                    &text,
                    (across, height - bottom + 24 + line * 25),
                    style,
                    tick_room - 4,
                )?;
            }
        }
        write(
            canvas,
            &self.x.label,
            (middle, height - 22),
            centred(TEXT, Colour::BLACK),
            plot_width,
        )?;
        write_upright(canvas, &self.y, (24, heading + plot_height / 2), height - 20)?;
        let Some((axis, scale)) = bar else { return Ok(()) };
        draw_colour_bar(
            &canvas.clone().shrink((full_width - right, heading), (right, plot_height)),
            axis,
            &scale,
        )
    }
}

/// The lines of a tick's label, each with whether it is part of the first. A line that is too wide
/// breaks after a space or a hyphen, at most twice.
fn tick_lines(label: &str, room: i32) -> Vec<(String, bool)> {
    let mut all = Vec::new();
    for (index, line) in label.lines().enumerate() {
        let mut parts = vec![String::new()];
        for word in line.split_inclusive([' ', '-']) {
            let count = parts.len();
            let last = &mut parts[count - 1];
            let fits = width(format!("{last}{word}").trim_end(), SMALL) < room;
            if fits || last.is_empty() || count == 3 {
                *last += word
            } else {
                parts.push(word.into())
            }
        }
        all.extend(parts.iter().map(|part| (part.trim_end().to_owned(), index == 0)));
    }
    all
}

/// The width of a vertical axis's tick labels and title.
fn label_room(scale: &Scale) -> i32 {
    58 + scale.ticks.iter().map(|tick| width(&tick.1, SMALL + 2)).max().unwrap_or(0)
}

fn write_upright(canvas: &Canvas<'_>, axis: &Axis, at: (i32, i32), room: i32) -> Result<(), Error> {
    let style = font(TEXT, Colour::BLACK, HPos::Center).transform(FontTransform::Rotate270);
    write(canvas, &axis.label, at, style, room)
}

fn draw_colour_bar(canvas: &Canvas<'_>, axis: &Axis, scale: &Scale) -> Result<(), Error> {
    const STEPS: i32 = 64;
    let full_width = canvas.dim_in_pixel().0 as i32;
    let height = canvas.dim_in_pixel().1 as i32;
    for step in 0..STEPS {
        let corners =
            [(18, height - step * height / STEPS), (44, height - (step + 1) * height / STEPS)];
        let colour = shade((f64::from(step) + 0.5) / f64::from(STEPS));
        canvas.draw(&Rectangle::new(corners, colour.filled())).map_err(Error::of)?;
    }
    for (at, label) in &scale.ticks {
        let at = (52, (f64::from(height) * (1.0 - scale.fraction(*at))) as i32);
        write(canvas, label, at, font(SMALL + 2, Colour::BLACK, HPos::Left), WIDTH)?;
    }
    write_upright(canvas, axis, (full_width - 32, height / 2), height)
}
