use alloc::string::String;

/// Why a model could not be loaded, asked or taught.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] base::InputError),
    #[error(transparent)]
    Ki(#[from] ki::Error),
    #[error("input {0} cannot be both rising and falling")]
    RisingAndFalling(usize),
    #[error("only the methods auto and lacki can do this")]
    NotKinky,
    #[error("the simulation diverged")]
    Diverged,
    #[error(
        "an input has been missing for more than {} steps, so the simulation cannot go on",
        crate::simulation::MAX_GAP
    )]
    LongGap,
    #[error("not a LACKI model file")]
    NotAModel,
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    #[error("the model file has format {0}, which needs a newer version of LACKI")]
    Newer(u32),
    #[error("the model needs the code of the method {0:?}, which this program does not have")]
    UnknownMethod(String),
}

impl Error {
    pub(crate) fn damaged(cause: impl core::fmt::Debug) -> Self {
        Self::Damaged(alloc::format!("{cause:?}"))
    }
}
