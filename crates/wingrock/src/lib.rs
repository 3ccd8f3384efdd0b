//! Model-reference adaptive control (MRAC) of second-order plants, and the wing-rock problem
//! (Calliess, arXiv 1701.00178, Sec. 3.1). The crate knows no learner: see [`AdaptiveElement`].
//!
//! ```
//! use wingrock::{Hold, Mrac, Outcome, WingRock};
//!
//! let run = Mrac::nominal().simulate(&WingRock::default(), &mut Hold::default())?;
//! let Outcome::Completed(measures) = run.outcome else { panic!("diverged") };
//! assert!(measures.angle_max < 0.01);
//! # Ok::<(), wingrock::Error>(())
//! ```

mod bounds;
mod element;
mod flight;
mod measures;
mod mrac;
mod plant;
mod reference;
mod scenario;

pub use base::InputError;
pub use base::random::Stream;
pub use bounds::ErrorDynamics;
pub use element::{AdaptiveElement, ElementError, Hold, Observation, Pd, Sensor};
pub use flight::{Flight, FlightPlan, grid};
pub use measures::Measures;
pub use mrac::{Mrac, Outcome, ProcessNoise, Run, Step, Timing};
pub use nalgebra;
pub use plant::{Matrix, Plant, State, Vector, WingRock};
pub use reference::{Pulse, Reference};
pub use scenario::{Aircraft, Scenario};

/// Why a simulation could not be run. Divergence is an [`Outcome`], not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("the believed input gain has no inverse at step {0}")]
    SingularGain(usize),
    #[error("the gains do not make the tracking error die away")]
    Unstable,
    #[error("the adaptive element failed at step {step}: {cause}")]
    Element { step: usize, cause: ElementError },
}
