//! The distance function of one model.

use alloc::sync::Arc;
use alloc::vec::Vec;

use pulp::Simd;

use crate::simd::{Lanes, SimdArray};
use crate::{Axis, Metric, Norm, Real};

/// The floor is minus the ceiling of the negated outputs, so one piece of code serves both sides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Ceiling,
    Floor,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Ceiling, Self::Floor];

    #[inline(always)]
    pub fn signed<F: Real>(self, output: F) -> F {
        if self == Self::Ceiling { output } else { -output }
    }

    /// `base` plus the signed outputs.
    #[inline(always)]
    pub fn add<F: Real, S: Simd, const N: usize>(
        self,
        base: SimdArray<F, S, N>,
        outputs: &Lanes<F, N>,
    ) -> SimdArray<F, S, N> {
        if self == Self::Ceiling { base + outputs } else { base - outputs }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Input<F> {
    pub weight: F,
    pub axis: Axis<F>,
}

impl<F: Real> Input<F> {
    /// Moves a periodic input into its first period.
    #[inline(always)]
    pub fn wrap(&self, value: F) -> F {
        self.axis.wrap(value)
    }

    /// Whether the distance on `side` grows linearly as the query moves above a sample along this
    /// input, and whether it does as the query moves below.
    #[inline(always)]
    pub fn linear_directions(&self, side: Side) -> (bool, bool) {
        match self.axis {
            Axis::Plain => (true, true),
            Axis::Periodic(_) => (false, false),
            Axis::Rising => (side == Side::Ceiling, side == Side::Floor),
            Axis::Falling => (side == Side::Floor, side == Side::Ceiling),
        }
    }
}

/// `d(·, ·)ᵅ` of Def. 2.1. In the index, a "distance" includes the exponent unless it says
/// otherwise.
#[derive(Clone)]
pub(crate) struct Geometry<F> {
    pub inputs: Vec<Input<F>>,
    pub norm: Norm,
    pub metric: Option<Arc<dyn Metric<F>>>,
    pub exponent: F,
}
