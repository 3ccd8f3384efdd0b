//! Learners of bounded size, and one type that holds any learner.

mod budget;
#[cfg(feature = "serde")]
mod record;
mod slots;
mod window;

use core::ops::Deref;

use crate::{Error, Model, Prediction, Progress, Real};
pub use budget::Budgeted;
pub use window::Window;

/// Any of the three learners, for code that chooses one at run time.
///
/// Like [`Budgeted`] and [`Window`], it dereferences to the [`Model`] of the samples held. So all of
/// them have `predict`, `predict_batch`, `len`, `lipschitz` and the other methods that only read.
///
/// ```
/// let settings = ki::Settings::new(1);
/// let learners: [ki::Learner; 3] =
///     [settings.build()?.into(), settings.budgeted(50)?.into(), settings.window(50)?.into()];
/// for mut learner in learners {
///     learner.insert(&[0.0], &[0.0])?;
///     learner.insert(&[1.0], &[2.0])?;
///     assert_eq!((learner.predict(&[0.5])?.value, learner.lipschitz()), (1.0, 2.0));
/// }
/// # Ok::<(), ki::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Learner<F: Real = f64> {
    /// Keeps every sample.
    Plain(Model<F>),
    /// Keeps the samples that tighten the envelope most.
    Budgeted(Budgeted<F>),
    /// Keeps the latest samples.
    Window(Window<F>),
}

impl<F: Real> Learner<F> {
    /// As [`Model::predict_next`].
    pub fn predict_next(
        &mut self,
        query: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        match self {
            Self::Plain(model) => model.predict_next(query, predictions),
            Self::Budgeted(budgeted) => budgeted.predict_next(query, predictions),
            Self::Window(window) => window.predict_next(query, predictions),
        }
    }

    /// Learns one sample.
    pub fn insert(&mut self, input: &[F], outputs: &[F]) -> Result<(), Error> {
        match self {
            Self::Plain(model) => model.insert(input, outputs).map(drop),
            Self::Budgeted(budgeted) => budgeted.insert(input, outputs),
            Self::Window(window) => window.insert(input, outputs),
        }
    }

    /// Learns many samples, given row by row. The result is that of inserting each. A budget or a window
    /// that is cancelled, or meets a constant past the limit, keeps the samples before that point.
    pub fn extend_watched(
        &mut self,
        inputs: &[F],
        outputs: &[F],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        if let Self::Plain(model) = self {
            return model.extend_watched(inputs, outputs, progress);
        }
        let count = self.check_samples(inputs, outputs)?;
        let skipped = if let Self::Window(window) = self { window.skip_ahead(count) } else { 0 };
        let samples = inputs.chunks(self.inputs()).zip(outputs.chunks(self.outputs()));
        for (row, (input, outputs)) in samples.enumerate().skip(skipped) {
            if row % 256 == 255 && progress(row as f64 / count as f64).is_break() {
                return Err(Error::Cancelled);
            }
            self.insert(input, outputs)?;
        }
        Ok(())
    }

    pub(crate) fn model_mut(&mut self) -> &mut Model<F> {
        let (Self::Plain(model)
        | Self::Budgeted(Budgeted { model, .. })
        | Self::Window(Window { model, .. })) = self;
        model
    }

    /// As [`Model::reserve`]. A budget or a window makes room for all that it can hold.
    pub fn reserve(&mut self, additional: usize) -> Result<(), Error> {
        match self {
            Self::Plain(model) => model.reserve(additional),
            Self::Budgeted(Budgeted { model, slots, .. })
            | Self::Window(Window { model, slots, .. }) => model.reserve(slots.len() - model.len()),
        }
    }
}

impl<F: Real> Deref for Learner<F> {
    type Target = Model<F>;

    fn deref(&self) -> &Model<F> {
        match self {
            Self::Plain(model) => model,
            Self::Budgeted(budgeted) => budgeted,
            Self::Window(window) => window,
        }
    }
}

impl<F: Real> From<Model<F>> for Learner<F> {
    fn from(model: Model<F>) -> Self {
        Self::Plain(model)
    }
}

impl<F: Real> From<Budgeted<F>> for Learner<F> {
    fn from(budgeted: Budgeted<F>) -> Self {
        Self::Budgeted(budgeted)
    }
}

impl<F: Real> From<Window<F>> for Learner<F> {
    fn from(window: Window<F>) -> Self {
        Self::Window(window)
    }
}
