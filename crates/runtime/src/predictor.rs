//! One target's predictions, with their bounds.

use alloc::vec::Vec;
use core::ops::Range;

use crate::function::{Value, Workspace, within};
use crate::threads::map_rows;
use crate::{Calibration, Error, Function, Knowledge, Level};

/// What a model says about one target at one query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The prediction.
    pub value: f64,
    /// Where a new measurement lies, with the probability that was asked for.
    pub interval: (f64, f64),
    /// For `auto` and `lacki`, the floor and the ceiling of the function itself.
    pub envelope: Option<(f64, f64)>,
    /// Whether the query is far from the samples. A model file of format 1 does not know.
    pub is_outside: Option<bool>,
}

/// A fitted function, and what is known about its output beforehand.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Predictor {
    pub function: Function,
    pub knowledge: Knowledge,
}

impl Predictor {
    /// The predictions at queries given row by row.
    pub fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let bounds = self.knowledge.bounds();
        if let Function::Kinky(kinky) = &self.function {
            // The index is so quick that one more copy of its answers would show.
            let predictions = kinky.predict_batch(queries)?;
            return Ok(predictions.iter().map(|at| within(at.value + 0.0, bounds)).collect());
        }
        Ok(self.function.values(queries)?.iter().map(|at| within(at.value, bounds)).collect())
    }

    /// As [`predict`](Self::predict), with what else the function says there.
    pub fn values(&self, queries: &[f64]) -> Result<Vec<Value>, Error> {
        Ok(self.function.values(queries)?.into_iter().map(|at| self.within_bounds(at)).collect())
    }

    fn within_bounds(&self, at: Value) -> Value {
        Value { value: within(at.value, self.knowledge.bounds()), ..at }
    }

    /// The value at one query, without the samples `left_out`.
    pub fn predict_without(
        &self,
        left_out: Range<u64>,
        query: &[f64],
        workspace: &mut Workspace,
    ) -> Result<Value, Error> {
        Ok(self.within_bounds(self.function.value(query, left_out, workspace)?))
    }

    /// The estimates at queries given row by row.
    pub fn estimate(
        &self,
        queries: &[f64],
        calibration: &Calibration,
        level: Level,
    ) -> Result<Vec<Estimate>, Error> {
        let values = self.function.values(queries)?;
        let dimension = self.function.dimension();
        let queries = match &self.function {
            Function::Kinky(kinky) => kinky.wrapped(queries),
            _ => queries.into(),
        };
        Ok(map_rows(values.len(), |row, (): &mut ()| {
            self.bound(&queries[row * dimension..][..dimension], values[row], calibration, level)
        }))
    }

    pub(crate) fn estimate_one(
        &self,
        query: &[f64],
        calibration: &Calibration,
        level: Level,
        workspace: &mut Workspace,
    ) -> Result<Estimate, Error> {
        Ok(self.bound(query, self.function.value(query, 0..0, workspace)?, calibration, level))
    }

    fn bound(&self, query: &[f64], at: Value, calibration: &Calibration, level: Level) -> Estimate {
        let (min, max) = self.knowledge.bounds();
        let at @ Value { value, .. } = self.within_bounds(at);
        let margins = calibration.margins(query, at, level);
        let is_mixture = matches!(self.function, Function::Mixture(_));
        let learnt = is_mixture.then_some((value - margins.envelope, value + margins.envelope));
        let around_value =
            |(low, high): (f64, f64)| (low.max(min).min(value), high.min(max).max(value));
        Estimate {
            value,
            interval: around_value((value - margins.below, value + margins.above)),
            envelope: at.envelope.or(learnt).map(around_value),
            is_outside: margins.is_outside,
        }
    }
}
