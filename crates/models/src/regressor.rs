//! What an experiment asks of a model.

use std::sync::OnceLock;

use base::{Progress, UNWATCHED};
use runtime::function::{Smooth, Trend};
use runtime::{Coding, Function, Predictor};

use crate::coding::Coded;
use crate::data::OwnedData;
use crate::recipe::Run;
use crate::validation::Purpose;
use crate::{Data, Error, Fitted, Kind, Metadata, Method, Recipe};

/// A fitted model of one output. Queries are given row by row.
pub trait Regressor: Send + Sync {
    /// The value at each query.
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error>;

    /// The floor and the ceiling at each query, if the method has them.
    fn envelope(&self, _queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(None)
    }

    /// The interval of this coverage at each query, if the method has one.
    fn interval(&self, _queries: &[f64], _coverage: f64) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(None)
    }

    /// Learnt values that are worth reporting, by name.
    fn learnt(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// The seconds of its last fit or prediction, if it times itself. One that works in another
    /// process does, to leave out the exchange.
    fn own_seconds(&self) -> Option<f64> {
        None
    }
}

/// Learns how to make numbers of levels, times and gaps, as the method `linear` does. Returns the coding
/// for queries, and the samples' own coded inputs.
pub fn code_inputs(data: Data<'_>, kinds: &[Kind]) -> Result<(Coding, Vec<f64>), Error> {
    let recipe = Recipe { method: Method::Linear(Default::default()), ..Recipe::default() };
    let metadata = Metadata { kinds, ..Metadata::default() };
    recipe.check(data, metadata)?;
    let task = recipe.task(data, metadata, UNWATCHED);
    let coded = Coded::new(&task, recipe.method.profile(data.dimension).max_indicators)?;
    let inputs = coded.task(&task).data.inputs.to_vec();
    Ok((coded.coding, inputs))
}

impl Regressor for Fitted {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Fitted::predict(self, queries)
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Fitted::envelope(self, queries)
    }

    fn interval(&self, queries: &[f64], coverage: f64) -> Result<Option<Vec<(f64, f64)>>, Error> {
        Ok(Some(self.estimate(queries, coverage)?.iter().map(|at| at.interval).collect()))
    }
}

/// The model that [`Recipe::fit`] gives, but validated only if its bounds are asked for. An experiment that
/// times a fit or scores its values then does not pay for that.
struct LazilyValidated {
    coding: Option<Coding>,
    predictor: Predictor,
    kinds: Vec<Kind>,
    recipe: Recipe,
    samples: OwnedData,
    validated: OnceLock<Fitted>,
}

impl LazilyValidated {
    fn validated(&self) -> Result<&Fitted, Error> {
        crate::fitted::get_or_try_init(&self.validated, || {
            self.recipe.fit_with(
                self.samples.data(),
                Metadata { kinds: &self.kinds, ..Metadata::default() },
                UNWATCHED,
            )
        })
    }
}

impl Regressor for LazilyValidated {
    fn predict(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predictor.predict(&crate::fitted::coded(&self.coding, queries)?)?)
    }

    fn envelope(&self, queries: &[f64]) -> Result<Option<Vec<(f64, f64)>>, Error> {
        match &self.predictor.function {
            Function::Mixture(_) => self.validated()?.envelope(queries),
            Function::Kinky(_) => {
                Ok(self.predictor.function.values(queries)?.iter().map(|at| at.envelope).collect())
            }
            _ => Ok(None),
        }
    }

    fn interval(&self, queries: &[f64], coverage: f64) -> Result<Option<Vec<(f64, f64)>>, Error> {
        self.validated()?.interval(queries, coverage)
    }

    fn learnt(&self) -> Vec<(&'static str, f64)> {
        match &self.predictor.function {
            Function::Kinky(kinky) => vec![("lipschitz", kinky.index().lipschitz())],
            Function::Smooth(Smooth { trend: Trend::Kernels(sum), learnt, .. }) => {
                let mean =
                    |total: &f64| ("mean_log_likelihood", total / sum.weights().len() as f64);
                learnt.get("log_likelihood").map(mean).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Method {
    /// Fits the method to samples, for an experiment.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Box<dyn Regressor>, Error> {
        self.fit_kinds(data, &[], progress)
    }

    /// As [`fit`](Self::fit), for inputs of these kinds.
    pub fn fit_kinds(
        &self,
        data: Data<'_>,
        kinds: &[Kind],
        progress: Progress<'_>,
    ) -> Result<Box<dyn Regressor>, Error> {
        let recipe = Recipe { method: self.clone(), ..Recipe::default() };
        let metadata = Metadata { kinds, ..Metadata::default() };
        recipe.check(data, metadata)?;
        let Run { coding, predictor, .. } =
            recipe.run(&recipe.task(data, metadata, progress), Purpose::FunctionOnly)?;
        let samples = data.subset(&Vec::from_iter(0..data.outputs.len()), &[], &[]);
        Ok(Box::new(LazilyValidated {
            coding,
            predictor,
            kinds: kinds.into(),
            recipe,
            samples,
            validated: OnceLock::new(),
        }))
    }
}
