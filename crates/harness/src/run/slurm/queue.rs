//! Asking `squeue` whether an array is still queued or running.

use std::process::Command;
use std::time::Duration;

use super::array::Array;
use crate::error::{Error, SlurmError};
use crate::observer::Observer;

/// Polling loads the controller, so it backs off from the first pause to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// Consecutive failures of `squeue` that are tolerated, as when the controller is restarted.
const MAX_FAILURES: usize = 20;

/// An array in the queue.
pub(super) struct Queued {
    pub array: Array,
    pub id: String,
}

/// The array's id, if any of its tasks is still in the queue.
pub(super) fn job_id(array: &Array) -> Result<Option<String>, SlurmError> {
    let mut squeue = Command::new("squeue");
    squeue.args(["--me", "--all", "--noheader", "--format=%o %F"]);
    squeue.args(array.cluster.iter().map(|cluster| format!("--clusters={cluster}")));
    // The user's defaults, such as `SQUEUE_STATES`, would hide jobs.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") {
            squeue.env_remove(name);
        }
    }
    let output = squeue.output().map_err(SlurmError::cannot_run("squeue"))?;
    if !output.status.success() {
        return Err(SlurmError::NoQueue(String::from_utf8_lossy(&output.stderr).trim().into()));
    }
    let suffix = array.script_suffix();
    let listing = String::from_utf8_lossy(&output.stdout);
    let mut jobs = listing.lines().filter_map(|line| line.rsplit_once(' '));
    Ok(jobs.find(|(script, _)| script.ends_with(&suffix)).map(|(_, id)| id.to_owned()))
}

/// The first of these that is in the queue. Those before it are marked as ended.
pub(super) fn find(arrays: Vec<Array>) -> Result<Option<Queued>, Error> {
    for array in arrays {
        match job_id(&array)? {
            Some(id) => return Ok(Some(Queued { array, id })),
            None => array.mark_ended()?,
        }
    }
    Ok(None)
}

/// Waits until the array has left the queue.
pub(super) fn wait(array: &Array, id: &str, observer: &dyn Observer) -> Result<(), SlurmError> {
    let mut pause = FIRST_PAUSE;
    let mut failures = 0;
    loop {
        std::thread::sleep(pause);
        pause = pause.mul_f64(1.5).min(MAX_PAUSE);
        match job_id(array) {
            Ok(None) => return Ok(()),
            Ok(Some(_)) => failures = 0,
            Err(SlurmError::NoQueue(message)) if failures < MAX_FAILURES => {
                if failures == 0 {
                    observer.note(&format!(
                        "Still waiting for job {id}, though the queue cannot be read: {message}"
                    ));
                }
                failures += 1;
            }
            Err(error) => return Err(error),
        }
    }
}
