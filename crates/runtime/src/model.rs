//! The contents of a model file.

use alloc::string::String;
use alloc::vec::Vec;

use crate::file::TargetRef;
use crate::{Calibration, Coding, Predictor, Schema, Simulation};

/// A model of each target of a table.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Model {
    pub schema: Schema,
    pub origin: Origin,
    pub targets: Vec<Target>,
    pub simulation: Simulation,
}

/// How a model was fitted. Predictions do not depend on it.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The name of its method.
    pub method: String,
    /// That method's settings, under their names in a manifest.
    pub settings: ciborium::Value,
    /// Its rows were a time series.
    pub is_series: bool,
    /// Of its random samples and folds.
    pub seed: u64,
}

/// The model of one target.
#[derive(Clone, Debug)]
pub struct Target {
    /// It gives the inputs of the other two. Without one, the model takes only numbers, and no gaps.
    pub coding: Option<Coding>,
    /// It gives the value.
    pub predictor: Predictor,
    /// It gives the bounds.
    pub calibration: Calibration,
    /// The number of rows that it has learnt.
    pub rows: usize,
    /// For each input, the RMS change of the value when that input is shuffled.
    pub importance: Vec<f64>,
    /// The group of each sample of the paper's rule, which is validated afresh as it grows. Or none.
    pub groups: Vec<u64>,
}

impl Target {
    pub(crate) fn to_ref(&self) -> TargetRef<'_> {
        let Self { coding, predictor, calibration, rows, importance, groups } = self;
        TargetRef {
            coding: coding.as_ref(),
            predictor,
            calibration,
            rows: *rows,
            importance,
            groups,
        }
    }
}
