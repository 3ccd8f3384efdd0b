use rbfn_baseline::Network;
use serde::Deserialize;

use crate::{Data, Error, Regressor};

/// A network whose centres are samples, evenly spread through the data.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RbfnMethod {
    /// The most centres. By default 100.
    pub centres: usize,
    /// In the units of the inputs. By default 1.
    pub length_scale: f64,
}

impl Default for RbfnMethod {
    fn default() -> Self {
        Self { centres: 100, length_scale: 1.0 }
    }
}

impl RbfnMethod {
    pub(crate) fn fit(&self, data: Data<'_>) -> Result<Network, Error> {
        data.count()?;
        let centres = crate::method::thinned(data.inputs, data.dimension, self.centres);
        let mut network = Network::new(&centres, data.dimension, self.length_scale, 1)?;
        network.fit(data.inputs, data.outputs)?;
        Ok(network)
    }
}

impl Regressor for Network {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predict_batch(queries)?)
    }
}
