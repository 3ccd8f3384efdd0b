//! Temporary files, and their removal when the process is told to stop.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A temporary file is created, renamed and removed only while this is locked. So a signal's handler,
/// which keeps the lock until the process has ended, sees every one.
static STATE: Mutex<State> = Mutex::new(State { paths: Vec::new(), ignores_interrupts: false });

struct State {
    paths: Vec<PathBuf>,
    ignores_interrupts: bool,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file that is removed when this is dropped or the process is interrupted, unless it was renamed.
pub(crate) struct Temporary(Option<PathBuf>);

impl Temporary {
    /// Takes charge of the file that `create` gives.
    pub fn new(create: impl FnOnce() -> io::Result<(File, PathBuf)>) -> io::Result<(File, Self)> {
        let mut state = state();
        let (file, path) = create()?;
        state.paths.push(path.clone());
        Ok((file, Self(Some(path))))
    }

    pub fn rename(mut self, target: &Path) -> io::Result<()> {
        self.release(|path| fs::rename(path, target))
    }

    fn release(&mut self, action: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let Some(path) = &self.0 else { return Ok(()) };
        let mut state = state();
        action(path)?;
        state.paths.retain(|other| other != path);
        self.0 = None;
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // A file that cannot be removed does no harm beyond the room that it takes.
        let _ = self.release(|path| fs::remove_file(path));
    }
}

/// Makes Ctrl-C, and on Unix `SIGTERM`, remove the temporary files before they end the process. A program
/// calls this once, at its start. If Ctrl-C is ignored, as in a script's background job, it stays so.
pub fn clean_up_on_interrupt() {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let die = |signal| stop(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        let _ = ctrlc::try_set_handler(move || die(SIGINT));
        if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGTERM]) {
            std::thread::spawn(move || signals.forever().for_each(die));
        }
    }
    #[cfg(not(unix))]
    let _ = ctrlc::try_set_handler(|| stop(|| std::process::exit(130)));
}

/// Lets the process finish whatever signal comes. Call it before the write that completes a command, so
/// that a command which reports an interrupt has changed nothing, and can be repeated.
pub fn ignore_interrupts() {
    state().ignores_interrupts = true;
}

fn stop(exit: impl FnOnce()) {
    let state = state();
    if !state.ignores_interrupts {
        state.paths.iter().for_each(|path| drop(fs::remove_file(path)));
        exit();
    }
}
