//! The kinds of column, and the rules about them that Python shares with the command.

use base::column::{self, Kind};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

/// The name of a kind, the levels of a category, and the period of a periodic input.
pub type Column = (String, Vec<String>, f64);

pub fn kind_of((name, levels, period): Column) -> Kind {
    match name.as_str() {
        "periodic" => Kind::Periodic(period),
        "category" => Kind::Category(levels),
        "time" => Kind::Time { is_day_first: None },
        "duration" => Kind::Duration,
        "unused" => Kind::Unused,
        _ => Kind::Number,
    }
}

pub fn column_of(kind: Kind) -> Column {
    let plain = |name: &str| (name.into(), Vec::new(), 0.0);
    match kind {
        Kind::Number => plain("number"),
        Kind::Periodic(period) => ("periodic".into(), Vec::new(), period),
        Kind::Category(levels) => ("category".into(), levels, 0.0),
        Kind::Time { .. } => plain("time"),
        Kind::Duration => plain("duration"),
        Kind::Unused => plain("unused"),
    }
}

#[pyfunction]
pub fn level_name(text: &str) -> String {
    column::level_name(text)
}

#[pyfunction]
pub fn is_free_text(levels: usize, cells: usize) -> bool {
    column::is_free_text(levels, cells)
}

#[pyfunction]
pub fn is_id(name: &str, values: PyReadonlyArray1<'_, f64>) -> bool {
    column::is_id(name, &values.as_array().to_vec())
}
