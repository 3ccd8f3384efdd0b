//! A NARX network: a linear model of the lags, plus one layer of `tanh` units.

use alloc::vec::Vec;

use base::check;
use base::math::{dot, tanh};
use base::simd::vectorised;

use crate::function::within;
use crate::{Coding, Error, Schema};

/// It gives all the targets at once. Its terms are the coded lags of the inputs, the lags of the targets, and 1.
#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Of the lags of the inputs.
    pub coding: Option<Coding>,
    /// For each unit, the weight of each term.
    pub hidden: Vec<f64>,
    /// For each target, the weight of each term, and then of each unit.
    pub output: Vec<f64>,
    /// For each target, the least and the greatest value.
    pub limits: Vec<(f64, f64)>,
}

impl Network {
    pub(super) fn check(&self, schema: &Schema) -> Result<(), Error> {
        let (inputs, targets) = (schema.lagged_inputs(), schema.targets.len());
        self.coding.iter().try_for_each(|coding| coding.check(inputs))?;
        let coded = self.coding.as_ref().map_or(inputs, Coding::dimension);
        let terms = coded + schema.dimension() - inputs + 1;
        let units = self.hidden.len() / terms;
        check::length("the network's limits", self.limits.len(), targets)?;
        check::length("the network's hidden weights", self.hidden.len(), units * terms)?;
        Ok(check::length("the network's weights", self.output.len(), targets * (terms + units))?)
    }

    /// Sets a value for each target. `terms` is working space.
    pub(super) fn values(
        &self,
        inputs: &[f64],
        target_lags: &[f64],
        terms: &mut Vec<f64>,
        values: &mut [f64],
    ) {
        terms.clear();
        self.coding.iter().for_each(|coding| coding.push(inputs, terms));
        terms.extend(target_lags);
        terms.push(1.0);
        let count = terms.len();
        terms.resize(count + self.hidden.len() / count, 0.0);
        vectorised(
            #[inline(always)]
            || {
                let (own, units) = terms.split_at_mut(count);
                for (unit, weights) in units.iter_mut().zip(self.hidden.chunks_exact(count)) {
                    *unit = dot(weights, own);
                }
                units.iter_mut().for_each(|unit| *unit = tanh(*unit));
                let rows = self.output.chunks_exact(terms.len());
                for ((value, weights), &limits) in values.iter_mut().zip(rows).zip(&self.limits) {
                    let sum = dot(weights, terms);
                    *value = if sum.is_nan() { sum } else { within(sum, limits) };
                }
            },
        );
    }
}
