//! Learners of a plant's *drift*: the part of its acceleration that the controller does not know. They need
//! only `alloc`, and no step allocates.
//!
//! In each step, call `predict` once, and subtract the result from the command. Whenever there is a sample of
//! the drift at that step's state, call `observe`.
//!
//! ```
//! let mut learner = adaptive::Auto::new(2, 1)?;
//! let mut expected = [0.0];
//! for step in 0..2000 {
//!     let time = f64::from(step) * 0.005;
//!     let state = [time.sin(), time.cos()];
//!     let drift = -9.81 * state[0].sin() - 0.5 * state[1];
//!     learner.predict(&state, &mut expected)?;
//!     assert!(step < 1500 || (expected[0] - drift).abs() < 0.1);
//!     if step < 1500 {
//!         learner.observe(&state, &[drift])?; // after that, it goes by its memory
//!     }
//! }
//! # Ok::<(), adaptive::Error>(())
//! ```
#![no_std]

extern crate alloc;

mod auto;
mod enclosure;
mod observer;

pub use auto::Auto;
pub use enclosure::Enclosure;
pub use ki::Error;
pub use observer::Observer;
