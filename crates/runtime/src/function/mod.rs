//! The forms that a fitted function of one output can take.

mod custom;
mod kinky;
mod mixture;
mod monotone;
mod rule;
mod trees;
mod trend;
mod warped;

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use base::{Progress, check};
use kernels::Scaling;

pub use custom::{Custom, CustomFunction, Decoder, IntoFunction};
pub use kinky::Kinky;
pub use mixture::{Anchor, Confinement, Mixture, Part};
pub use monotone::Monotone;
pub use rule::Rule;
pub use trees::Trees;
use trend::Scratch;
pub(crate) use trend::within;
pub use trend::{KernelSum, Polynomial, Tails, Trend};
pub use warped::{Warp, Warped};

use crate::Error;
use crate::threads::map_rows;

/// A fitted function of one output.
#[derive(Clone, Debug)]
pub enum Function {
    /// One smooth function, as `linear`, `gp`, `gl` and `rbfn` give.
    Smooth(Smooth),
    /// The paper's rule, on the inputs as they are. It has an envelope of its own, and learns.
    Kinky(Kinky),
    /// A mix of trends and of kinky inference on their residuals, as `auto` gives. It learns.
    Mixture(Mixture),
    /// A function whose code comes with its method.
    Custom(Custom),
}

/// A trend on scaled inputs.
#[derive(Clone, Debug)]
pub struct Smooth {
    /// What is done to a query first.
    pub scaling: Scaling,
    /// The function itself.
    pub trend: Trend,
    /// Values that were learnt with it, such as a noise variance, in the data's own units.
    pub learnt: BTreeMap<String, f64>,
    /// Of a Gaussian process, what its noise variance is divided by at each sample. Or none.
    pub sample_weights: Vec<f64>,
}

impl Smooth {
    /// With no learnt values.
    pub fn new(scaling: Scaling, trend: Trend) -> Self {
        Self { scaling, trend, learnt: BTreeMap::new(), sample_weights: Vec::new() }
    }
}

/// What a function gives at one query.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The prediction.
    pub value: f64,
    /// The floor and the ceiling, if the function has them by itself.
    pub envelope: Option<(f64, f64)>,
    /// The standard deviation among the members of a mixture, and else 0. Errors tend to be large where it is.
    pub disagreement: f64,
}

impl From<f64> for Value {
    /// Adding 0 turns −0 into 0.
    fn from(value: f64) -> Self {
        Self { value: value + 0.0, envelope: None, disagreement: 0.0 }
    }
}

/// Working space for single queries. It stops growing after the first.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    scaled: Vec<f64>,
    scratch: Scratch,
}

impl Function {
    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        match self {
            Self::Smooth(Smooth { scaling, .. }) | Self::Mixture(Mixture { scaling, .. }) => {
                scaling.scales.len()
            }
            Self::Kinky(kinky) => kinky.index().inputs(),
            Self::Custom(custom) => custom.dimension,
        }
    }

    /// The values at queries given row by row.
    pub fn values(&self, queries: &[f64]) -> Result<Vec<Value>, Error> {
        let dimension = self.dimension();
        let count = check::rows("queries", queries, dimension)?;
        Ok(match self {
            Self::Smooth(Smooth { scaling, trend, .. }) => {
                let values = trend.values(&scaling.apply(queries), dimension);
                values.into_iter().map(Value::from).collect()
            }
            Self::Kinky(kinky) => {
                kinky.predict_batch(queries)?.into_iter().map(Into::into).collect()
            }
            Self::Mixture(mixture) => mixture.values(queries)?,
            Self::Custom(custom) => map_rows(count, |row, (): &mut ()| {
                custom.function.value(&queries[row * dimension..][..dimension]).into()
            }),
        })
    }

    /// The value at one query, with the same bits as in a batch. It is that of the function without the
    /// samples `left_out`, if it keeps samples.
    pub fn value(
        &self,
        query: &[f64],
        left_out: Range<u64>,
        workspace: &mut Workspace,
    ) -> Result<Value, Error> {
        check::row("query", query, self.dimension())?;
        Ok(match self {
            Self::Smooth(Smooth { scaling, trend, .. }) => {
                workspace.scaled.clear();
                workspace.scaled.extend(scaling.scaled(query));
                trend.value(&workspace.scaled, &mut workspace.scratch).into()
            }
            Self::Kinky(kinky) => kinky.predict(query, left_out)?.into(),
            Self::Mixture(mixture) => mixture.value(query, left_out, workspace)?,
            Self::Custom(custom) => custom.function.value(query).into(),
        })
    }

    /// The parts that hold samples and learn new ones. A function that cannot learn has none.
    pub fn kinky_parts(&self) -> impl Iterator<Item = &Kinky> {
        let (alone, mixed) = match self {
            Self::Kinky(kinky) => (Some(kinky), &[][..]),
            Self::Mixture(mixture) => (None, &mixture.parts[..]),
            _ => (None, &[][..]),
        };
        alone.into_iter().chain(mixed.iter().map(|part| &part.kinky))
    }

    fn kinky_parts_mut(&mut self) -> impl Iterator<Item = &mut Kinky> {
        let (alone, mixed) = match self {
            Self::Kinky(kinky) => (Some(kinky), &mut [][..]),
            Self::Mixture(mixture) => (None, &mut mixture.parts[..]),
            _ => (None, &mut [][..]),
        };
        alone.into_iter().chain(mixed.iter_mut().map(|part| &mut part.kinky))
    }

    /// The number of samples that it holds.
    pub fn samples_held(&self) -> usize {
        self.kinky_parts().map(|kinky| kinky.index().len()).min().unwrap_or(0)
    }

    /// The inputs and the outputs of those samples, in order of arrival. A mixture's are exact only to rounding.
    pub fn samples(&self) -> Result<(Vec<f64>, Vec<f64>), Error> {
        match self {
            Self::Kinky(kinky) => Ok(kinky.samples()),
            Self::Mixture(mixture) => mixture.samples(),
            _ => Err(Error::NotKinky),
        }
    }

    /// Learns samples given row by row. After a failure, it must [`forget`](Self::forget) them.
    pub fn learn(
        &mut self,
        inputs: &[f64],
        outputs: &[f64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        check::samples(inputs, self.dimension(), outputs, usize::MAX)?;
        match self {
            Self::Kinky(kinky) => kinky.learn(inputs, outputs, progress),
            Self::Mixture(mixture) => mixture.learn(inputs, outputs, progress),
            _ => Err(Error::NotKinky),
        }
    }

    /// Learns one sample. Where room was reserved, it allocates nothing.
    pub fn learn_one(
        &mut self,
        input: &[f64],
        output: f64,
        workspace: &mut Workspace,
    ) -> Result<(), Error> {
        check::samples(input, self.dimension(), &[output], 1)?;
        match self {
            Self::Kinky(kinky) => kinky.learn_one(input, output),
            Self::Mixture(mixture) => mixture.learn_one(input, output, workspace),
            _ => Err(Error::NotKinky),
        }
    }

    pub(crate) fn reserve(
        &mut self,
        samples: usize,
        workspace: &mut Workspace,
    ) -> Result<(), Error> {
        // Learning also evaluates the trends that a prediction passes over.
        if let Self::Mixture(Mixture { trends, scaling, clipped, .. }) = self {
            clipped.reserve(samples);
            trends
                .iter()
                .for_each(|(_, trend)| _ = trend.value(&scaling.shifts, &mut workspace.scratch));
        }
        self.kinky_parts_mut().try_for_each(|kinky| kinky.reserve(samples))
    }

    /// Forgets some samples, counted in order of arrival, and what was learnt from them.
    pub fn forget(&mut self, samples: Range<usize>) -> Result<(), Error> {
        self.kinky_parts_mut().try_for_each(|kinky| kinky.forget(&samples))?;
        if let Self::Mixture(mixture) = self {
            mixture.clipped.retain(|entry| !samples.contains(&entry.0));
            let later = mixture.clipped.iter_mut().filter(|entry| entry.0 >= samples.end);
            later.for_each(|entry| entry.0 -= samples.len());
            mixture.confine_to_samples();
        }
        Ok(())
    }
}
