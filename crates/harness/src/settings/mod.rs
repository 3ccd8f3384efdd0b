//! Settings: the keys that a type declares, the values that each takes, and selection by value.

mod fields;
mod selector;
mod sweep;

pub(crate) use fields::{Fields, keys_of};
pub(crate) use selector::{Selection, Selector};
pub(crate) use sweep::{MAX_CELLS, Sweep, table_value};
