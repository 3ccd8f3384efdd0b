//! A trend that works on the logarithms of skewed inputs, or of a skewed output.

use alloc::vec::Vec;

use super::trend::{Scratch, Trend, within};

/// `(asinh((x − origin) / scale) − shift) / unit`. Far above its origin this is a logarithm, but it takes any `x`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Warp {
    pub origin: f64,
    pub scale: f64,
    pub shift: f64,
    pub unit: f64,
}

impl Warp {
    /// The warped value.
    pub fn apply(&self, x: f64) -> f64 {
        (libm::asinh((x - self.origin) / self.scale) - self.shift) / self.unit
    }

    /// The inverse of [`apply`](Self::apply).
    pub fn undo(&self, warped: f64) -> f64 {
        self.origin + self.scale * libm::sinh(warped * self.unit + self.shift)
    }
}

/// A trend between warped inputs and a warped output.
#[derive(Clone, Debug)]
pub struct Warped {
    /// For each input.
    pub inputs: Vec<Option<Warp>>,
    /// What the trend's value has been through.
    pub output: Option<Warp>,
    /// The least and the greatest value.
    pub clip: (f64, f64),
    /// On the warped inputs.
    pub trend: Trend,
}

impl Warped {
    /// Warps rows that are given one after another.
    pub fn rows<'a>(warps: &'a [Option<Warp>], rows: &'a [f64]) -> impl Iterator<Item = f64> {
        rows.iter().zip(warps.iter().cycle()).map(|(&x, warp)| warp.map_or(x, |warp| warp.apply(x)))
    }

    pub(super) fn value(&self, query: &[f64], scratch: &mut Scratch) -> f64 {
        let mut warped = core::mem::take(&mut scratch.warped);
        warped.clear();
        warped.extend(Self::rows(&self.inputs, query));
        let value = self.trend.value(&warped, scratch);
        scratch.warped = warped;
        within(self.output.map_or(value, |warp| warp.undo(value)), self.clip)
    }
}
