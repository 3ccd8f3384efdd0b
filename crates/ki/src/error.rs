use alloc::vec::Vec;

use base::InputError;

/// Why a call failed. The model is then as it was before the call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("`{0}` and `{1}` cannot be used together")]
    Conflict(&'static str, &'static str),
    #[error("`{0}` needs {1}")]
    Needs(&'static str, &'static str),
    #[error("the box runs from {low} to {high} along input {input}, so it is empty")]
    EmptyBox { input: usize, low: f64, high: f64 },
    #[error("this needs a given constant above 0, since a learnt one may be below the true one")]
    NoGivenConstant,
    /// With the numbers of the samples that [`contradictions`](crate::Model::contradictions) names.
    #[error(
        "the samples contradict the given constant, curvature or noise bound, so nothing is guaranteed"
    )]
    Refuted(Vec<u64>),
    #[error(
        "no input in the box is known to keep the function at {0} or above; add a sample that is safely above it"
    )]
    NothingSafe(f64),
    #[error("the noise bound at row {row} is {value}, but must be finite and at least 0")]
    NoiseBound { row: usize, value: f64 },
    #[error("the prior bounds on output {output} are {low} and {high}, which hold no number")]
    PriorBounds { output: usize, low: f64, high: f64 },
    #[error("the metric gave a distance of {0}, but distances must be finite and at least 0")]
    Distance(f64),
    #[error(
        "two samples at almost the same input need a constant of {0:e}, which is past the limit; \
         give a noise bound"
    )]
    Constant(f64),
    #[error("the model holds no sample number {0} at that input")]
    NoSuchSample(u64),
    #[error("there is not enough memory for {0} samples")]
    Memory(usize),
    #[error("a model with `{0}` cannot be serialised, because that is code and not data")]
    NotSerialisable(&'static str),
    #[error("the serialised model is damaged: `{0}` is out of range, or contradicts the rest")]
    Damaged(&'static str),
    #[error("the fit was cancelled")]
    Cancelled,
}
