//! Work without the GIL, which Ctrl-C can stop.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use models::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// Where some work runs.
#[derive(Clone, Copy)]
pub enum Place {
    /// On the calling thread. It must be brief, and use no pool.
    Here,
    /// On this many threads of its own. No pool outlives its work, so a forked process can work too.
    Threads(usize),
}

/// Does some work. After an interrupt this returns at once, and the work ends at its next report of
/// progress.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    place: Place,
    work: impl FnOnce(Progress<'_>) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let Place::Threads(threads) = place else { return py.detach(|| work(models::UNWATCHED)) };
    let pool = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    let ((sender, receiver), cancelled) = (channel(), Arc::new(AtomicBool::new(false)));
    let seen = cancelled.clone();
    pool.spawn(move || {
        let progress = |_| match seen.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        drop(sender.send(work(&progress)));
    });
    py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_PERIOD) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                    .inspect_err(|_| cancelled.store(true, Ordering::Relaxed))?,
                Err(_) => return Err(PyRuntimeError::new_err("internal error in LACKI")),
            }
        }
    })
}
