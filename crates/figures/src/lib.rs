//! Line, band, box and map plots. Describe a [`Figure`], and get it as SVG and PNG.
//!
//! The font ships with the crate. Values that an axis cannot show are left out, and the panel says
//! how many.

mod boxes;
mod draw;
mod figure;
mod marks;
mod render;
mod scale;

pub use figure::{Axis, Colour, Figure, Mark, Panel, Series, Stroke};
pub use render::Image;

/// A figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error("cannot draw the figure: {0}")]
pub struct Error(String);

impl Error {
    fn of(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
