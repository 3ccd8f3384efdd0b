//! One module for each kind of experiment: what its cells compute, and how they are drawn.

mod bounds;
mod errors;
mod gl;
mod learners;
mod plots;
mod predictive;
mod python;
mod regression;
mod scoring;
mod table;
mod targets;
mod theory;
mod tightness;
mod timed;
mod tracking;
mod wingrock;

use harness::Study;
pub use plots::comparison;
pub use scoring::{MEASURES, score};

/// Every kind of experiment.
pub static STUDIES: &[&dyn Study] = &[
    &regression::RegressionStudy,
    &wingrock::WingRockStudy,
    &tracking::TrackingStudy,
    &predictive::PredictiveStudy,
    &gl::GlStudy,
    &theory::TheoryStudy,
    &bounds::BoundsStudy,
    &tightness::TightnessStudy,
    &table::TABLE,
];
