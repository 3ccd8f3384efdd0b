//! From the rows of a table to samples, and the model of all its targets.

mod lags;
mod model;
mod order;
mod samples;

pub use lags::Lags;
pub use model::TableModel;
pub use order::{Order, Steps};
pub use samples::Samples;

/// Where a row stands among the others.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// NaN if it is not known.
    pub time: f64,
    /// The label of its group. Without groups, all rows have the same.
    pub group: u64,
    /// It is the first row of a file, so no row before it gives it a lag.
    pub starts_log: bool,
}

/// The rows of a table.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// For each row in turn, the schema's inputs and then its targets. NaN is a missing cell.
    pub values: &'a [f64],
    /// One for each row.
    pub positions: &'a [Position],
    /// One for each row, or none.
    pub weights: &'a [f64],
}

impl<'a> Rows<'a> {
    pub(crate) fn check(&self, schema: &crate::Schema) -> Result<(), crate::Error> {
        let width = schema.inputs.len() + schema.targets.len();
        base::check::count("lags", schema.lags, 0, crate::MAX_LAGS)?;
        base::check::length(
            "the cells of the rows",
            self.values.len(),
            self.positions.len() * width,
        )?;
        crate::check_size(self.positions.len(), schema.dimension())
    }

    pub(crate) fn row(&self, row: usize) -> &'a [f64] {
        let width = self.values.len() / self.positions.len();
        &self.values[row * width..][..width]
    }
}
