//! Built-in plants, and runs on them or on your own from named settings, as a manifest or a script gives them.
//!
//! ```
//! let servo = plants::SecondOrder::Servo;
//! let mut element = control::Hold::default();
//! let run = servo.plan().prepare(1, |name| control::Stream::named([name]))?.run(&servo, &mut element)?;
//! assert!(matches!(run.outcome, control::Outcome::Completed(measures) if measures.angle_max < 0.01));
//! # Ok::<(), control::Error>(())
//! ```

mod constrained;
mod regulation;
mod second_order;
mod tracking;

pub use constrained::Constrained;
pub use regulation::{Regulation, Trace};
pub use second_order::SecondOrder;
pub use tracking::{Tracking, TrackingPlan};
