//! Kinky inference: regression with worst-case bounds.
//!
//! If a function changes by at most `L · distanceᵅ`, each sample confines it between two cones. The
//! lowest upper cone is the *ceiling*, the highest lower cone is the *floor*, and the prediction
//! lies midway. LACKI learns `L` as the least constant that the samples allow (Calliess, *Lazily
//! Adapted Constant Kinky Inference*, arXiv 1701.00178, Def. 2.1 and 2.4).
//!
//! ```
//! let inputs = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0]; // three samples of two inputs, row by row
//! let mut model = ki::Settings::new(2).fit(&inputs, &[0.0, 2.0, 1.0])?;
//! model.insert(&[1.0, 1.0], &[3.0])?;
//! let at = model.predict(&[0.5, 0.5])?;
//! assert_eq!((at.floor, at.value, at.ceiling), (1.5, 1.5, 1.5));
//! # Ok::<(), ki::Error>(())
//! ```
//!
//! The envelope is sure to hold the function only if the constant and the noise bound are true
//! bounds. A learnt constant can be below the true one.
//!
//! # Tighter guarantees
//!
//! The more that is known of the function, the narrower its envelope: a [slope](Settings::slopes) for each
//! input, [periodic and monotone](Axis) inputs, a [nominal model](WithNominal), and a bound on its
//! [curvature](Settings::curvature). A few samples may be [gross errors](Settings::outliers), and
//! [`Model::contradictions`] tests all this against the samples. [`Model::range`], [`Model::suggest`] and
//! [`Minimiser`] put the envelope to use over a box of inputs.
//!
//! # Learning online
//!
//! A [`Model`] keeps every sample, a [`Budgeted`] the most useful ones, and a [`Window`] the latest.
//! They have the same methods, and a [`Learner`] holds any of them.
//!
//! # The index
//!
//! Prediction, fitting and insertion all search one tree, and give the same bits as a scan of every
//! sample. A query takes `&self` and allocates nothing. The tree skips few samples, and so costs
//! about as much as a vectorised scan, in three cases:
//!
//! - beyond about 16 inputs;
//! - where many samples tie, as in the max norm when the output is linear in one input;
//! - with a [`Metric`] that gives no distance to a box.
//!
//! # Features
//!
//! Without `std` the crate needs only `alloc`. With `rayon`, fits and batches use all the threads
//! of the current pool. Both are on by default.
//!
//! With `serde`, which needs no `std`, all the learners can be serialised. One that is read back
//! predicts and goes on learning with the same bits, if the format keeps floats exactly (`serde_json`
//! needs its feature `float_roundtrip`). Closures and a user's [`Metric`] cannot be serialised.
#![no_std]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

mod constant;
mod curvature;
mod error;
mod gross_errors;
mod index;
mod metric;
mod model;
mod nominal;
mod online;
mod real;
mod region;
mod settings;
mod simd;
pub mod theory;
mod threads;

pub use base::{InputError, Progress};
pub use error::Error;
pub use gross_errors::Contradictions;
pub use metric::{Axis, Metric, Norm, Point};
pub use model::{Model, Prediction};
pub use nominal::WithNominal;
pub use online::{Budgeted, Learner, Window};
pub use real::Real;
pub use region::{Goal, Minimiser, Minimum, RangeBounds, Suggestion};
pub use settings::Settings;
