//! Short arrays for the index's inner loops: [`Lanes`] in memory, and [`SimdArray`] in registers.

mod array;
mod lanes;

pub(crate) use array::{Op, Operand, SimdArray, Splat, Vectors, once};
pub(crate) use lanes::Lanes;
