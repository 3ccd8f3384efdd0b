//! What a figure shows, with nothing about how it is drawn.

use crate::PrintSize;

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

/// Okabe and Ito's palette, which readers with colour blindness can tell apart, with a brown and two greys.
#[allow(missing_docs)]
impl Colour {
    pub const BLUE: Self = Self(0, 114, 178);
    pub const SKY: Self = Self(86, 180, 233);
    pub const VERMILLION: Self = Self(213, 94, 0);
    pub const ORANGE: Self = Self(230, 159, 0);
    pub const GREEN: Self = Self(0, 158, 115);
    pub const PURPLE: Self = Self(204, 121, 167);
    pub const BROWN: Self = Self(102, 51, 0);
    pub const BLACK: Self = Self(0, 0, 0);
    pub const GREY: Self = Self(110, 110, 110);
    pub const LIGHT_GREY: Self = Self(175, 175, 175);

    /// The colours of methods, by name.
    pub const PALETTE: [(&str, Self); 9] = [
        ("blue", Self::BLUE),
        ("vermillion", Self::VERMILLION),
        ("green", Self::GREEN),
        ("purple", Self::PURPLE),
        ("orange", Self::ORANGE),
        ("sky", Self::SKY),
        ("grey", Self::GREY),
        ("black", Self::BLACK),
        ("brown", Self::BROWN),
    ];

    /// One of `count` shades of the colour, from light to dark. A single shade is the colour itself.
    #[must_use]
    pub fn shade(self, turn: usize, count: usize) -> Self {
        let depth = (2.0 * turn as f64 + 1.0) / count.max(1) as f64 - 1.0;
        let towards = if depth < 0.0 { 255.0 } else { 0.0 };
        let mix = |own: u8| (f64::from(own) + 0.7 * depth.abs() * (towards - f64::from(own))) as u8;
        Self(mix(self.0), mix(self.1), mix(self.2))
    }
}

/// How a series differs from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Style {
    pub colour: Colour,
    /// The number of a line's dashes and markers. With 0 it is solid, with dots.
    pub pattern: usize,
}

impl From<Colour> for Style {
    fn from(colour: Colour) -> Self {
        Self { colour, pattern: 0 }
    }
}

/// Panels in a grid, under one legend.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    /// Row by row.
    pub panels: Vec<Panel>,
    /// Panels in a row.
    pub columns: usize,
    /// A warning across the top, such as that the data are partial.
    pub banner: Option<String>,
    /// What the marks mean, for a caption. It is not drawn.
    pub explanation: String,
    /// Without one, the size follows the number of panels.
    pub size: Option<PrintSize>,
}

impl Figure {
    /// A figure with this many panels in a row.
    pub fn new(columns: usize, panels: Vec<Panel>) -> Self {
        Self { panels, columns, ..Self::default() }
    }

    /// Says what the marks mean.
    #[must_use]
    pub fn explained(self, explanation: impl Into<String>) -> Self {
        Self { explanation: explanation.into(), ..self }
    }
}

/// Gives some panels one vertical axis, which spans all their data.
pub fn share_y<'a>(panels: impl IntoIterator<Item = &'a mut Panel>) {
    let panels = Vec::from_iter(panels);
    let shown = |panel: &&mut Panel| {
        let points = panel.series.iter().flat_map(|series| series.mark.extent(panel));
        Vec::from_iter(points.map(|point| point.1).filter(|&y| panel.y.shows(y)))
    };
    let values: Vec<f64> = panels.iter().flat_map(shown).collect();
    let ends = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
    panels.into_iter().for_each(|panel| panel.y.includes.extend(ends.iter().flatten()));
}

/// One pair of axes.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Drawn first to last.
    pub series: Vec<Series>,
    /// Notes in small type under the title.
    pub notes: Vec<String>,
}

impl Panel {
    /// An empty panel.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new(), notes: Vec::new() }
    }

    /// Adds a series. One with an empty label stays out of the legend.
    #[must_use]
    pub fn with(mut self, label: impl Into<String>, style: impl Into<Style>, mark: Mark) -> Self {
        let Style { colour, pattern } = style.into();
        self.series.push(Series { label: label.into(), colour, pattern, mark });
        self
    }
}

/// An axis, which spans the data.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// With the unit, if there is one.
    pub label: String,
    /// Logarithmic.
    pub log: bool,
    /// Values that it must span as well.
    pub includes: Vec<f64>,
    /// Where to put ticks, if not at round numbers.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// A linear axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// A logarithmic axis.
    pub fn log(label: impl Into<String>) -> Self {
        Self { log: true, ..Self::linear(label) }
    }

    /// Categories at 0, 1, 2 and so on. A name may have several lines.
    pub fn categories(names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        Self { includes: vec![-0.4, ticks.len() as f64 - 0.6], ticks, ..Self::default() }
    }

    /// Makes the axis span these values too, as when panels are to be compared.
    #[must_use]
    pub fn including(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.includes.extend(values);
        self
    }
}

/// A mark, with its entry in the legend.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Series {
    pub label: String,
    pub colour: Colour,
    /// As in [`Style`].
    pub pattern: usize,
    pub mark: Mark,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stroke {
    /// With the dashes of the series' pattern, if it has any.
    Solid,
    Thin,
    Dashed,
    /// As `Solid`, with the pattern's marker at each point.
    Marked,
}

/// Data, and how it is drawn.
#[derive(Clone, Debug)]
pub enum Mark {
    /// A line through points. It breaks where one is left out.
    Line(Vec<(f64, f64)>, Stroke),
    /// Dots.
    Points(Vec<(f64, f64)>),
    /// Crosses, to single out a few points.
    Crosses(Vec<(f64, f64)>),
    /// A shaded band through `(x, low, high)`. On a log axis, a low end below 0 reaches the edge.
    Band(Vec<(f64, f64, f64)>),
    /// A box plot of values at one `x`: the quartiles, whiskers to the last values within 1.5
    /// box heights, and each value beyond as a dot.
    Box(f64, Vec<f64>),
    /// Coloured cells of a grid, each `(x, y, value)`, with the label and scale of the colour bar.
    /// NaN leaves a cell blank.
    Map(Vec<(f64, f64, f64)>, Axis),
}
