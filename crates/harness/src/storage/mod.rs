//! Reading, writing and hashing files.

pub(crate) mod fingerprint;
mod source;
mod writes;

pub(crate) use source::FileSource;
pub(crate) use writes::{PendingWrites, remove_if_present};
