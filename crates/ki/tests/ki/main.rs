//! The model against its definition, the paper's lemmas, and bad input.

mod behaviour;
mod cases;
mod equals_scan;
mod guarantees;
mod lemmas;
mod real_time;
mod refusals;
mod scan;
#[cfg(feature = "serde")]
mod serialisation;
mod tightness;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
