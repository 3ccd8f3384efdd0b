//! The measures and curves that a cell gives.

use tables::Value;

pub(crate) fn is_timing(column: &str) -> bool {
    column.ends_with("_seconds")
}

/// The result of one cell.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The rest of the cell's row. A timing's name ends in `_seconds`.
    pub measures: Vec<(&'static str, Value)>,
    /// Series for the figures. They are stored beside the table, but not checked.
    pub curves: Vec<Curve>,
    /// Messages for the user. Each distinct one is shown once for the experiment.
    pub notes: Vec<String>,
}

impl Outcome {
    /// Adds numeric measures.
    pub fn add(&mut self, measures: impl IntoIterator<Item = (&'static str, f64)>) {
        self.measures.extend(measures.into_iter().map(|(name, value)| (name, value.into())));
    }

    /// Adds a curve of named columns, row by row.
    pub fn add_curve<const N: usize>(
        &mut self,
        name: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [f64; N]>,
    ) {
        let values = rows.into_iter().flatten().collect();
        self.curves.push(Curve { name, columns: columns.into(), values });
    }
}

/// A small table of numbers that belongs to one cell.
#[derive(Clone, Debug)]
pub struct Curve {
    pub(crate) name: &'static str,
    pub(crate) columns: Vec<&'static str>,
    pub(crate) values: Vec<f64>,
}
