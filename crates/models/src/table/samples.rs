use kernels::gather;

use super::{Lags, Order, Rows};
use crate::data::entries;
use crate::{Data, Error, Kind, Metadata, Schema};

/// The rows of a table that a model can learn: their targets and lags are known, and so are their inputs unless
/// the schema takes gaps.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The number of inputs, lags included.
    pub dimension: usize,
    /// Row by row.
    pub inputs: Vec<f64>,
    /// One column for each target.
    pub targets: Vec<Vec<f64>>,
    /// Each sample's row in the table.
    pub rows: Vec<usize>,
    /// Each sample's group, or none if the schema has no groups.
    pub groups: Vec<u64>,
    /// Each sample's weight, which is positive, or none.
    pub weights: Vec<f64>,
}

impl Samples {
    /// Builds the lags of the rows in this order, and then drops the incomplete ones and those of weight 0.
    pub fn new(schema: &Schema, rows: Rows<'_>, order: &Order) -> Result<Self, Error> {
        rows.check(schema)?;
        base::check::length("the order of the rows", order.rows.len(), rows.positions.len())?;
        let dimension = schema.dimension();
        let targets = vec![Vec::new(); schema.targets.len()];
        let mut samples = Self {
            dimension,
            inputs: Vec::new(),
            targets,
            rows: Vec::new(),
            groups: Vec::new(),
            weights: Vec::new(),
        };
        let mut lags = Lags::new(schema);
        for (row, position) in order.positions(rows.positions) {
            let outputs = &rows.row(row)[schema.inputs.len()..];
            if lags.push(rows.row(row), position, &mut samples.inputs)
                && !outputs.iter().any(|y| y.is_nan())
                && base::math::weight(rows.weights, row) > 0.0
            {
                samples.targets.iter_mut().zip(outputs).for_each(|(column, &y)| column.push(y));
                samples.rows.push(row);
                samples.weights.extend(rows.weights.get(row));
                samples.groups.extend(schema.group.is_some().then_some(position.group));
            }
            samples.inputs.truncate(samples.len() * dimension);
        }
        Ok(samples)
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The samples of each target.
    pub fn by_target(&self) -> impl Iterator<Item = Data<'_>> {
        self.targets.iter().map(|outputs| Data {
            inputs: &self.inputs,
            dimension: self.dimension,
            outputs,
        })
    }

    /// Their groups and weights, for inputs of these kinds.
    pub fn metadata<'a>(&'a self, kinds: &'a [Kind]) -> Metadata<'a> {
        Metadata { groups: &self.groups, weights: &self.weights, kinds }
    }

    /// At most `limit` of them, evenly spread.
    pub fn thinned(&self, limit: usize) -> Self {
        let kept: Vec<usize> =
            (0..self.len()).step_by(self.len().div_ceil(limit.max(1)).max(1)).collect();
        Self {
            dimension: self.dimension,
            inputs: gather(&self.inputs, self.dimension, &kept),
            targets: self.targets.iter().map(|column| gather(column, 1, &kept)).collect(),
            rows: kept.iter().map(|&at| self.rows[at]).collect(),
            groups: entries(&self.groups, &kept),
            weights: entries(&self.weights, &kept),
        }
    }
}
