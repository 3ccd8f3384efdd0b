//! The dashes and markers that tell lines apart without colour.

use std::f64::consts::TAU;

use plotters::prelude::*;

use crate::Stroke;

/// The length of a dash and of a gap, in pixels, for each pattern in turn.
const DASHES: [Option<(i32, i32)>; 5] =
    [None, Some((18, 8)), Some((4, 6)), Some((34, 9)), Some((9, 13))];

/// Regular polygons: the corners, the share of a turn to the first from the top, and the radius.
const MARKERS: [(u32, f64, f64); 5] =
    [(16, 0.0, 7.5), (4, 0.125, 9.0), (3, 0.0, 10.5), (4, 0.0, 10.0), (3, 0.5, 10.5)];

pub(crate) fn dash(stroke: Stroke, pattern: usize) -> Option<(i32, i32)> {
    // Each round of the markers shifts the dashes, so that 25 patterns differ.
    let index = (pattern + pattern / MARKERS.len()) % DASHES.len();
    if stroke == Stroke::Dashed { Some((10, 8)) } else { DASHES[index] }
}

/// A marker's outline about its centre, and its fill. Every second round of them is hollow.
pub(crate) fn marker(pattern: usize, colour: RGBColor) -> (Vec<(i32, i32)>, ShapeStyle) {
    let (corners, start, radius) = MARKERS[pattern % MARKERS.len()];
    let corner = |index: u32| {
        let (sin, cos) = (TAU * (start + f64::from(index) / f64::from(corners))).sin_cos();
        ((radius * sin).round() as i32, (-radius * cos).round() as i32)
    };
    let is_hollow = pattern / MARKERS.len() % 2 == 1;
    ((0..=corners).map(corner).collect(), if is_hollow { WHITE } else { colour }.filled())
}
