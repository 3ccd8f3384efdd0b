//! Control that keeps constraints on a plant of which a part is learnt.
//!
//! The plant is `x⁺ = n(x, u) + g(x, u) + w`, where `n` is known, `g` is learnt by kinky inference, and `|w| ≤ w̄`.
//! If `A` bounds the slopes of `n + g` along the state, then by component
//!
//! ```text
//! z⁺ = n(z, u) + value(z, u)        r⁺ = A r + half-width(z, u) + w̄        z₀ = x, r₀ = 0
//! ```
//!
//! gives a *tube*: `|x − z| ≤ r` at every step (Limon, Calliess and Maciejowski). A [`Controller`] seeks inputs
//! whose tube keeps the constraints. The crate needs only `alloc`, and no step allocates.
//!
//! ```
//! use predictive::{Controller, ControllerSettings, ModelSettings};
//!
//! let plant = |x: f64, u: f64| x + 0.1 * x.sin() + 0.2 * u;
//! let mut model = ModelSettings::new(1, 1, &[0.1, 0.2]).build()?; // the slopes of the increment
//! for sample in 0..2500 {
//!     let (x, u) = (f64::from(sample % 50) / 12.0 - 2.0, f64::from(sample / 50) / 24.0 - 1.0);
//!     model.learn(&[x], &[u], &[plant(x, u)])?;
//! }
//! let mut controller = Controller::new(model, ControllerSettings::new(&[(-1.0, 1.0)], &[(-1.0, 1.0)]))?;
//! let mut x = 0.0;
//! for _ in 0..100 {
//!     let decision = controller.step(&[x], &[5.0])?; // the reference is beyond the limit
//!     assert!(decision.is_safe);
//!     x = plant(x, decision.input[0]);
//!     assert!(x <= 1.0);
//! }
//! assert!(x > 0.8);
//! # Ok::<(), predictive::Error>(())
//! ```
#![no_std]

extern crate alloc;

mod controller;
mod local;
mod merit;
mod model;
mod plans;
mod search;
mod tube;

pub use controller::{Controller, ControllerSettings, Decision};
pub use ki::Error;
pub use model::{Model, ModelSettings, Nominal, NominalFn};
pub use tube::Tube;
