use base::InputError;

use crate::{MAX_INPUTS, MAX_VALUES};

/// Why a method could not be built, fitted or asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Ki(#[from] ki::Error),
    #[error(transparent)]
    Gp(#[from] gp_baseline::Error),
    #[error(transparent)]
    Rbfn(#[from] rbfn_baseline::Error),
    #[error(transparent)]
    Gl(#[from] gl_rkhs::Error),
    #[error(transparent)]
    Runtime(#[from] runtime::Error),
    /// The failure of a [`Regressor`](crate::Regressor) from outside this crate.
    #[error("{0}")]
    External(String),
    #[error("`{0}` needs {1}")]
    Needs(&'static str, &'static str),
    #[error(
        "{rows} rows of {inputs} inputs, lags included, are past the limits of {MAX_INPUTS} inputs and \
         {MAX_VALUES} rows × inputs"
    )]
    TooLarge { rows: usize, inputs: usize },
    #[error(
        "{} targets lie beyond `{side}`, which is {bound}; the first is {first_value}, in row {}",
        rows.len(),
        rows.first().unwrap_or(&0)
    )]
    OutOfBounds { side: &'static str, bound: f64, first_value: f64, rows: Vec<usize> },
    #[error("the method {0} cannot keep an input monotone; use auto or lacki")]
    NotMonotone(&'static str),
    #[error("input {0} is a category or wraps round, so it cannot be rising or falling")]
    Unordered(usize),
    #[error("the method lacki takes its inputs as they are, so none can be a category")]
    NumbersOnly,
    #[error("the method {0} cannot use weights")]
    Unweighted(&'static str),
    #[error("every weight is zero")]
    ZeroWeights,
    #[error(
        "the model does not hold its rows as they were given, so new parameters need a new fit"
    )]
    RowsNotHeld,
    #[error("the model holds no prior, so it has no variance; fit it again with the method gp")]
    NoPrior,
    #[error("the rows are out of order and share times, so their lags are not known")]
    AmbiguousOrder { rows: [usize; 2] },
    #[error(
        "no row has its {0} lags; a log must be longer than that, with its targets measured in neighbouring rows"
    )]
    NoLags(usize),
    #[error("the model has no lags, so it has nothing to simulate")]
    Static,
    #[error("the log has a time step of {}, but the model was fitted at {}; resample the log, or fit it", *step as f32, *usual as f32)]
    OtherPeriod { step: f64, usual: f64 },
    #[error("the simulation diverged at row {row}")]
    Diverged { row: usize },
    #[error("at row {row}, {}", runtime::Error::LongGap)]
    LongGap { row: usize },
    #[error(
        "cross-validation needs at least two rows or groups that are not copies of one another"
    )]
    TooFewToValidate,
}

impl Error {
    /// The name of the setting that was refused, if it was one.
    pub fn setting(&self) -> Option<&'static str> {
        self.clone().setting_mut().copied()
    }

    /// The same error for an interface with its own names. Each pair has a setting's name here, and there.
    pub fn renamed(mut self, names: &[(&str, &'static str)]) -> Self {
        let rename = |name: &mut &'static str| {
            *name = names.iter().find(|pair| pair.0 == *name).map_or(name, |pair| pair.1);
        };
        self.setting_mut().into_iter().for_each(rename);
        if let Self::Ki(ki::Error::Conflict(_, other))
        | Self::Runtime(runtime::Error::Ki(ki::Error::Conflict(_, other))) = &mut self
        {
            rename(other);
        }
        self
    }

    fn setting_mut(&mut self) -> Option<&mut &'static str> {
        match self {
            Self::Needs(name, _)
            | Self::OutOfBounds { side: name, .. }
            | Self::Ki(ki::Error::Conflict(name, _) | ki::Error::Needs(name, _))
            | Self::Runtime(runtime::Error::Ki(
                ki::Error::Conflict(name, _) | ki::Error::Needs(name, _),
            )) => Some(name),
            Self::Input(input)
            | Self::Ki(ki::Error::Input(input))
            | Self::Gp(gp_baseline::Error::Input(input))
            | Self::Rbfn(rbfn_baseline::Error::Input(input))
            | Self::Gl(gl_rkhs::Error::Input(input))
            | Self::Runtime(
                runtime::Error::Input(input) | runtime::Error::Ki(ki::Error::Input(input)),
            ) => input.setting_mut(),
            _ => None,
        }
    }
}
