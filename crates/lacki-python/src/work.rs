//! Work without the GIL, which Ctrl-C can stop.

use std::ops::ControlFlow;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, OnceLock};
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

/// Settles whether an interrupt came before some work made its change, or after. The first to say so is right.
#[derive(Default)]
pub struct Outcome(OnceLock<bool>);

impl Outcome {
    /// Says that the work has made its change. If this is false, the work must take it back.
    pub fn commit(&self) -> bool {
        *self.0.get_or_init(|| true)
    }

    fn cancel(&self) -> bool {
        !*self.0.get_or_init(|| false)
    }

    pub fn progress(&self) -> ControlFlow<()> {
        match self.0.get() {
            Some(false) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}

/// Does some work that changes nothing. After an interrupt this returns at once, and the work ends at its
/// next report of progress.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    place: Place,
    work: impl FnOnce(Progress<'_>) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    run_to_commit(py, place, |outcome| work(&|_| outcome.progress()))?.0
}

/// As [`run`], for work that commits a change. An interrupt that comes too late to stop it is returned with
/// its result.
pub fn run_to_commit<T: Send + 'static>(
    py: Python<'_>,
    place: Place,
    work: impl FnOnce(&Outcome) -> T + Send + 'static,
) -> PyResult<(T, Option<PyErr>)> {
    let Place::Threads(threads) = place else {
        return Ok((py.detach(|| work(&Outcome::default())), None));
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    let (sender, receiver) = channel();
    let outcome = Arc::new(Outcome::default());
    let shared = outcome.clone();
    pool.spawn(move || drop(sender.send(work(&shared))));
    py.detach(move || {
        let mut late_interrupt = None;
        loop {
            match receiver.recv_timeout(SIGNAL_PERIOD) {
                Ok(result) => return Ok((result, late_interrupt)),
                Err(RecvTimeoutError::Timeout) => match Python::attach(|py| py.check_signals()) {
                    Err(interrupt) if outcome.cancel() => return Err(interrupt),
                    checked => late_interrupt = late_interrupt.or(checked.err()),
                },
                Err(_) => return Err(PyRuntimeError::new_err("internal error in LACKI")),
            }
        }
    })
}
