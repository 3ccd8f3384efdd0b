//! How long operations report while they work.

/// Receives messages and progress, possibly from several threads.
pub(crate) trait Observer: Sync {
    /// A message for the user.
    fn note(&self, text: &str);

    /// This many cells of an experiment are about to be computed.
    fn cells_started(&self, experiment: &str, count: usize);

    /// One of them has a result, or has failed.
    fn cell_done(&self);

    /// No more of them will be computed.
    fn cells_ended(&self);
}
