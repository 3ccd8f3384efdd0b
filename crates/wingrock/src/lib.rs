//! The wing-rock problem (Calliess, arXiv 1701.00178, Sec. 3.1), and [`Mrac`]: a front to the crate
//! [`control`] for plants whose size is known at compile time.
//!
//! ```
//! use wingrock::{Hold, Mrac, Outcome, WingRock};
//!
//! let run = Mrac::nominal().simulate(&WingRock::default(), &mut Hold::default())?;
//! let Outcome::Completed(measures) = run.outcome else { panic!("diverged") };
//! assert!(measures.angle_max < 0.01);
//! # Ok::<(), wingrock::Error>(())
//! ```

mod aircraft;
mod fixed;
mod flight;
mod scenario;

pub use aircraft::WingRock;
pub use control::{
    self, AdaptiveElement, Error, ErrorDynamics, Failure as ElementError, Hold, InputError,
    Measures, Observation, Outcome, Pd, ProcessNoise, Scenario, Sensor, Stream, Timing, nalgebra,
};
pub use fixed::{Matrix, Mrac, Plant, Pulse, Reference, Run, State, Step, Vector};
pub use flight::{Flight, FlightPlan, grid};
pub use scenario::{Aircraft, Changing};
