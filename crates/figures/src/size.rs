//! The size of a figure on paper.

use crate::Error;

/// Plotters' font sizes are this many times the size of the type, in pixels.
const FONT_SCALE: f64 = 1.24;
pub(crate) const MILLIMETRES_PER_INCH: f64 = 25.4;
const POINTS_PER_INCH: f64 = 72.0;

/// A size at which to print a figure unscaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrintSize {
    /// In millimetres.
    pub width: f64,
    /// In millimetres.
    pub height: f64,
    /// That of the axes' labels and of the legend, in points.
    pub font_size: f64,
}

impl PrintSize {
    /// The usual size of the type, and that in the PDF of a figure with no size.
    pub const FONT_SIZE: f64 = 8.0;

    /// Refuses a size that is out of range.
    pub fn check(self) -> Result<(), Error> {
        if ![self.width, self.height].iter().all(|side| (20.0..=600.0).contains(side)) {
            return Err(Error::of(
                "`size` is a width and a height, each from 20 to 600 millimetres",
            ));
        }
        if !(5.0..=48.0).contains(&self.font_size) {
            return Err(Error::of("`font_size` must be from 5 to 48 points"));
        }
        Ok(())
    }

    /// The width and the height of the drawing, in its pixels.
    pub(crate) fn pixels(self) -> (i32, i32) {
        let pixels = |length: f64| {
            (length / MILLIMETRES_PER_INCH * pixels_per_inch(self.font_size)).round() as i32
        };
        (pixels(self.width), pixels(self.height))
    }
}

/// The scale of a drawing at which its labels have this size in points.
pub(crate) fn pixels_per_inch(font_size: f64) -> f64 {
    f64::from(crate::draw::TEXT) / FONT_SCALE / font_size * POINTS_PER_INCH
}
