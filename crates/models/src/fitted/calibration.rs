//! A model's validation errors and the importance of its inputs.
//!
//! The paper's rule holds all that they are computed from. It computes them when they are first needed,
//! so that a fit or a new sample costs no more than the index does.

use std::sync::OnceLock;

use kernels::gather;
use serde::{Deserialize, Serialize};

use super::Fitted;
use super::validation::{MOST_CHECKED, Validation, sizes};
use crate::{Data, Error, Regressor, Scores};

/// Rows on which the inputs' importance is measured.
const IMPORTANCE_ROWS: usize = 200;

/// Numbers that may not have been computed yet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<f64>")]
pub(crate) struct Later(OnceLock<Vec<f64>>);

impl From<Vec<f64>> for Later {
    fn from(values: Vec<f64>) -> Self {
        Self(values.into())
    }
}

impl Serialize for Later {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known().serialize(serializer)
    }
}

impl Later {
    pub fn known(&self) -> &[f64] {
        self.0.get().map_or(&[], Vec::as_slice)
    }

    /// The work is done outside the lock, since a thread that waits for its pool may come here again.
    fn or_compute(&self, compute: impl FnOnce() -> Result<Vec<f64>, Error>) -> &[f64] {
        if self.0.get().is_none() {
            // It uses only samples that the model has already accepted.
            let values = compute().unwrap_or_default();
            self.0.get_or_init(|| values);
        }
        self.known()
    }
}

impl Fitted {
    /// Whether an interval costs no more than a prediction. After a fit or an update of the paper's
    /// rule, the first interval validates it.
    pub fn is_calibrated(&self) -> bool {
        self.parts.errors.0.get().is_some()
    }

    pub(super) fn calibrate(&self) {
        self.errors();
        self.importance();
    }

    /// The sizes of the validation errors, in order.
    pub(super) fn errors(&self) -> &[f64] {
        self.parts.errors.or_compute(|| {
            let ((data, _), recipe) = (self.own_samples()?, self.recipe("lacki"));
            match recipe.fit_without_copies(data, base::UNWATCHED)? {
                Some(distinct) => distinct.left_out_errors(),
                None => self.left_out_errors(),
            }
        })
    }

    pub(super) fn importance(&self) -> &[f64] {
        self.parts.importance.or_compute(|| {
            self.own_samples().and_then(|(data, validation)| self.importance_on(data, validation))
        })
    }

    /// The samples of the paper's rule, which has no scaling and no trend.
    fn own_samples(&self) -> Result<(Data<'_>, Validation), Error> {
        let (kinky, (seed, by_stretch)) =
            self.parts.kinky.first().zip(self.parts.refit).ok_or(Error::NotKinky)?;
        let data = Data {
            inputs: &self.parts.inputs,
            dimension: self.dimension(),
            outputs: &kinky.residuals,
        };
        Ok((data, Validation { rows: data.outputs.len(), by_stretch, seed }))
    }

    fn left_out_errors(&self) -> Result<Vec<f64>, Error> {
        let (data, validation) = self.own_samples()?;
        let checked = validation.sample("checked", MOST_CHECKED);
        let values = validation.values(&self.indexes[0], data.inputs, &checked)?;
        Ok(sizes(
            checked.iter().zip(values).map(|(&row, value)| data.outputs[row] - value).collect(),
        ))
    }

    pub(super) fn importance_on(
        &self,
        data: Data<'_>,
        validation: Validation,
    ) -> Result<Vec<f64>, Error> {
        let mut rows = validation.shuffled("importance");
        rows.truncate(IMPORTANCE_ROWS);
        let queries = gather(data.inputs, data.dimension, &rows);
        let values = self.predict(&queries)?;
        let change = |input: usize| {
            let mut mixed = queries.clone();
            for at in (input..queries.len()).step_by(data.dimension) {
                mixed[at] = queries[(at + data.dimension) % queries.len()];
            }
            Ok(Scores::of(&self.predict(&mixed)?, &values).rms_error)
        };
        (0..data.dimension).map(change).collect()
    }
}
