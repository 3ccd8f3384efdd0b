//! Computing the cells that have no cached result, on this machine or on Slurm.

mod cache;
mod compute;
mod dry_run;
mod order;
mod plan;
pub(crate) mod slurm;
mod tables;

pub(crate) use cache::Cache;
pub use cache::Launcher;
pub use compute::processor;
pub(crate) use dry_run::DryRun;
pub(crate) use plan::{MissReason, Plan, assign_shards};
