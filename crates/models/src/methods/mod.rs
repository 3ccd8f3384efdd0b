//! The regression methods. Each is a file with its settings, which implement [`Fit`], and a line in the list
//! below. Manifests, the command, Python and model files all take their methods from that list.

pub(crate) mod mix;
mod per_input;
mod task;
mod trends;

use base::check::NoEffect;
pub use gl::{GlKernel, GlSelector};
pub use per_input::PerInput;
pub use runtime::Function;
pub use runtime::function::{CustomFunction, IntoFunction};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use task::Task;

use crate::{Data, Error, Knowledge};

/// A regression method. The type holds its settings, whose names and defaults serde declares.
pub trait Fit: Clone + Default + Serialize + DeserializeOwned {
    /// What a fit gives: one of the runtime's forms, or a [`CustomFunction`].
    type Function: IntoFunction;

    /// One line for `--help`.
    const ABOUT: &'static str;

    /// Fits the task's samples, with all the tuning that the method does. Validation repeats this without
    /// some of the rows, so it must use no others.
    fn fit(&self, task: &Task<'_>) -> Result<Self::Function, Error>;

    /// What the method can do, and what it costs, with this many inputs.
    fn profile(&self, _dimension: usize) -> Profile {
        Profile::default()
    }

    /// The settings that would change nothing, given the others.
    fn ineffective_settings(&self) -> Vec<NoEffect> {
        Vec::new()
    }

    /// Checks the settings on a task of one sample.
    fn validate(&self, task: &Task<'_>) -> Result<(), Error> {
        self.fit(task).map(drop)
    }
}

/// Teaches a fitted function the rows that were held out of its fit. It gets those rows, and then all.
pub type Extend = fn(Function, &Task<'_>, &Task<'_>) -> Result<Function, Error>;

/// What a method can do, and what it costs.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The most rows that it learns from. Of a larger table it gets a random sample.
    pub max_rows: usize,
    /// The fit is repeated on folds until about this many rows have been held out. Fewer cost less time.
    pub calibration_rows: usize,
    /// It respects monotone inputs.
    pub takes_monotone: bool,
    /// It uses the task's weights.
    pub takes_weights: bool,
    /// Rows that are the same reach it as one row with their summed weight. Only the ratios of weights matter to it.
    pub merges_copies: bool,
    /// It passes over outputs that look like gross errors.
    pub skips_gross_errors: bool,
    /// The most levels of categories that get an input of their own, besides each category's code.
    pub max_indicators: usize,
    /// Near-copies of rows would mislead its tuning, so a table with many of them reaches it without.
    pub needs_distinct_rows: bool,
    /// With this, a large table needs only one fit.
    pub extend: Option<Extend>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            max_rows: usize::MAX,
            calibration_rows: 1500,
            takes_monotone: false,
            takes_weights: false,
            merges_copies: false,
            skips_gross_errors: false,
            max_indicators: 24,
            needs_distinct_rows: false,
            extend: None,
        }
    }
}

impl Profile {
    /// That of a method which minimises a weighted sum of squares.
    pub fn weighted() -> Self {
        Self { takes_weights: true, merges_copies: true, ..Self::default() }
    }
}

/// Declares each method's module, and makes the enum [`Method`] with all that depends on the variant.
macro_rules! methods {
    ($($name:literal => $variant:ident($module:ident::$settings:ident),)*) => {
        $(mod $module; pub use $module::$settings;)*

        /// A regression method, with its settings.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Method {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant($settings),)*
        }

        impl Method {
            /// Every method, with its default settings.
            pub fn all() -> Vec<Self> {
                vec![$(Self::$variant($settings::default()),)*]
            }

            /// Its `kind` in a manifest, and its name everywhere else.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }

            /// One line that says what it is.
            pub fn about(&self) -> &'static str {
                match self { $(Self::$variant(_) => $settings::ABOUT,)* }
            }

            /// What it can do, and what it costs, with this many inputs.
            pub fn profile(&self, dimension: usize) -> Profile {
                match self { $(Self::$variant(settings) => settings.profile(dimension),)* }
            }

            /// The settings that would change nothing, given the others.
            pub fn ineffective_settings(&self) -> Vec<NoEffect> {
                match self { $(Self::$variant(settings) => settings.ineffective_settings(),)* }
            }

            fn validate_on(&self, task: &Task<'_>) -> Result<(), Error> {
                match self { $(Self::$variant(settings) => settings.validate(task),)* }
            }

            pub(crate) fn fit_function(&self, task: &Task<'_>) -> Result<Function, Error> {
                let dimension = task.data.dimension;
                match self {
                    $(Self::$variant(settings) => Ok(Fit::fit(settings, task)?.into_function(dimension)?),)*
                }
            }

            /// Rebuilds a method's custom function from a model file.
            pub(crate) fn decode(name: &str, dimension: usize, stored: &[u8]) -> Result<Function, runtime::Error> {
                match name {
                    $($name => <$settings as Fit>::Function::decode(dimension, stored),)*
                    _ => Err(runtime::Error::UnknownMethod(name.into())),
                }
            }
        }
    };
}

methods! {
    "auto" => Auto(auto::AutoMethod),
    "lacki" => Lacki(lacki::LackiMethod),
    "gp" => Gp(gp::GpMethod),
    "gl" => Gl(gl::GlMethod),
    "linear" => Linear(linear::LinearMethod),
    "rbfn" => Rbfn(rbfn::RbfnMethod),
}

impl Default for Method {
    fn default() -> Self {
        Self::Auto(AutoMethod::default())
    }
}

impl Method {
    /// Whether it takes levels, times and missing inputs. The paper's rule takes the inputs as they are.
    pub fn codes_inputs(&self) -> bool {
        !matches!(self, Self::Lacki(_))
    }

    /// Refuses settings that are given for each target, but for another number of them.
    pub fn check_targets(&self, targets: usize) -> Result<(), Error> {
        if let Self::Lacki(rule) = self { rule.check_targets(targets) } else { Ok(()) }
    }

    /// The method of this name, with its default settings.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|method| method.name() == name)
    }

    /// Checks the settings for this many inputs.
    pub fn validate(&self, dimension: usize) -> Result<(), Error> {
        base::check::count("dimension", dimension, 1, crate::MAX_INPUTS)?;
        self.validate_on(&Task {
            data: Data { inputs: &vec![0.0; dimension], dimension, outputs: &[1.0] },
            groups: &[],
            weights: &[],
            kinds: &[],
            is_series: false,
            has_lags: false,
            knowledge: &Knowledge::default(),
            seed: 0,
            target: 0,
            progress: base::UNWATCHED,
        })
    }
}
