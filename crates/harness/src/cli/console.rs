//! Printing. Results go to standard output, and messages and progress to standard error.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};

use crate::observer::Observer;

/// Prints a line of results.
macro_rules! say {
    ($($text:tt)*) => { $crate::cli::console::print(std::io::stdout(), &format!($($text)*)) };
}
pub(super) use say;

/// Ignores errors, so that a closed pipe, as after `head`, does not stop a run.
pub(super) fn print(mut stream: impl Write, line: &str) {
    let _ = writeln!(stream, "{}", tables::printable(line));
}

/// Shows messages and a progress bar.
#[derive(Default)]
pub(super) struct Console {
    bar: Mutex<Option<ProgressBar>>,
}

impl Console {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Console {
    fn note(&self, text: &str) {
        print(std::io::stderr(), text);
    }

    fn cells_started(&self, experiment: &str, count: usize) {
        let bar = ProgressBar::new(count as u64).with_prefix(tables::printable(experiment));
        if let Ok(style) =
            ProgressStyle::with_template("{prefix:22} {wide_bar} {pos}/{len} cells, {elapsed}")
        {
            bar.set_style(style);
        }
        *self.bar() = Some(bar);
    }

    fn cell_done(&self) {
        self.bar().iter().for_each(|bar| bar.inc(1));
    }

    fn cells_ended(&self) {
        self.bar().take().iter().for_each(ProgressBar::finish_and_clear);
    }
}
