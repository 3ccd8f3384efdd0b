//! Control loops whose sizes are known at run time. The crate knows no particular plant or learner.
//!
//! A [`Simulation`] steps a [`Plant`] under a [`Controller`], which is to follow a [`Reference`] and
//! may learn from what a [`Sensor`] measures. [`Mrac`] is the model-reference adaptive controller of
//! Calliess (arXiv 1701.00178, Sec. 3): it drives a [`Linearised`] plant, and learns with an
//! [`AdaptiveElement`]. Vectors are slices, and a state has its positions before its velocities.
//!
//! ```
//! use control::*;
//!
//! /// Any number of pendulums, whose gravity the controller does not know.
//! struct Pendulums(usize);
//!
//! impl SecondOrderPlant for Pendulums {
//!     fn degrees(&self) -> usize {
//!         self.0
//!     }
//!
//!     fn evaluate(&self, _time: f64, state: &[f64], terms: Terms) -> Result<Knowledge, Failure> {
//!         for i in 0..self.0 {
//!             terms.drift[i] = -9.81 * state[i].sin();
//!             terms.input_gain[i * self.0 + i] = 1.0;
//!         }
//!         Ok(Knowledge::default())
//!     }
//! }
//!
//! let simulation = Simulation::new(vec![1.0, 0.5, 0.0, 0.0], 0.005, 1000);
//! let reference = ReferenceModel { frequency: 3.0, damping: 1.0, pulses: Vec::new() };
//! let mut element = Hold::default();
//! let mut mrac = Mrac::new(&Gains::diagonal(2, 25.0, 10.0), simulation.time_step, &mut element)?;
//! let mut plant = Linearised::new(&Pendulums(2))?;
//! let run = simulation.run(&mut plant, &reference, &mut ExactSensor, &mut mrac)?;
//! assert!(matches!(run.outcome, Outcome::Completed(measures) if measures.angle_max < 0.01));
//! # Ok::<(), Error>(())
//! ```

mod controller;
mod faults;
mod integrator;
mod linear;
mod measures;
mod mrac;
mod plant;
mod record;
mod reference;
mod sensor;
mod simulation;

pub use base::InputError;
pub use base::random::Stream;
pub use controller::{Controller, Observation, Snapshot};
pub use faults::{Faults, FaultySensor, Scenario};
pub use integrator::Integrator;
pub use measures::Measures;
pub use mrac::{AdaptiveElement, ErrorDynamics, Gains, Hold, Mrac, Pd, Pid};
pub use nalgebra;
pub use plant::{Knowledge, Linearised, Plant, PlantError, SecondOrderPlant, Sizes, Terms};
pub use record::{Outcome, Run, Step};
pub use reference::{Pulse, Reference, ReferenceModel};
pub use sensor::{ExactSensor, SampleSensor, Sensor};
pub use simulation::{ProcessNoise, Simulation, StateNoise, Timing};

/// Any error of a user's plant, controller or learner.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Why a simulation could not be run. Divergence is an [`Outcome`], not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("the believed input gain has no inverse at step {0}")]
    SingularGain(usize),
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("the gains do not make the tracking error die away")]
    Unstable,
    #[error("the adaptive element failed at step {step}: {cause}")]
    Element { step: usize, cause: Failure },
    #[error("the plant failed at step {step}: {cause}")]
    Plant { step: usize, cause: Failure },
    #[error("there is not enough memory to record {0} steps")]
    Memory(usize),
}
