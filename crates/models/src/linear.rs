use gp_baseline::LinearModel;

use crate::{Data, Error, Regressor};

pub(crate) fn fit(data: Data<'_>) -> Result<LinearModel, Error> {
    Ok(LinearModel::fit(data.inputs, data.dimension, data.outputs)?)
}

impl Regressor for LinearModel {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(LinearModel::predict(self, queries)?)
    }
}
