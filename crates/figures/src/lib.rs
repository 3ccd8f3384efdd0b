//! Line, band, box and map plots. Describe a [`Figure`], and get it as SVG, PNG and PDF.
//!
//! The font ships with the crate. Values that an axis cannot show are left out, and the panel says
//! how many.

mod boxes;
mod draw;
mod figure;
mod marks;
mod pattern;
mod render;
mod scale;
mod size;

pub use boxes::quantile;
pub use figure::{Axis, Colour, Figure, Mark, Panel, Series, Stroke, Style, share_y};
pub use render::Image;
pub use size::PrintSize;

/// A figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the figure: {0}")]
pub struct Error(String);

impl Error {
    fn of(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
