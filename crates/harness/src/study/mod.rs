//! The interface between the harness and a kind of experiment.

mod cell;
mod outcome;
mod python;
mod schema;
mod section;
mod view;

use base::check::NoEffect;
use figures::Figure;

use crate::error::StudyError;
pub use cell::Cell;
pub(crate) use cell::{Effort, ID_COLUMNS};
pub(crate) use outcome::is_timing;
pub use outcome::{Curve, Outcome};
pub use python::PythonCode;
pub(crate) use schema::Schema;
pub(crate) use section::{Section, Setting};
pub use view::{Group, View};
pub(crate) use view::{MethodInfo, describe_row};

/// The work of one cell.
pub type Job<'a> = Box<dyn FnOnce() -> Result<Outcome, StudyError> + 'a>;

/// A kind of experiment: what a cell does, and how its results are drawn.
pub trait Study: Sync {
    /// The `kind` that selects it in a manifest.
    fn kind(&self) -> &'static str;

    /// The key of a list setting that also makes a cell for each of its items, and the key under
    /// which a cell gets its item: for example `targets` and `target`.
    fn expanded_list(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// The settings that would change nothing in this cell, whether or not it has them. A manifest
    /// is refused if it has a setting that changes nothing in any of its cells.
    fn ineffective_settings(&self, _cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(Vec::new())
    }

    /// Reads and checks a cell's settings, quickly. The job must depend on nothing but the cell.
    ///
    /// The types that it reads with [`Cell::settings`] and [`Cell::method`] declare the settings.
    /// To learn them, the harness also calls this whenever it parses a manifest, with a cell on
    /// which the later of those two calls fails. So make both first, and use `?` on them.
    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError>;

    /// Whether a cell's measures, timings aside, can depend on the seed. One trial of such a cell
    /// is an observation, and settles no claim. The runner itself allows for a manifest's `uniform`
    /// draws.
    fn is_random(&self, _cell: &Cell) -> bool {
        true
    }

    /// The worst result in a measure. A run whose `status` is `diverged` counts as that in a claim,
    /// whatever its row holds. With `None`, such a run is no evidence.
    fn worst(&self, measure: &str) -> Option<Worst> {
        Worst::by_name(measure)
    }

    /// The names of its plots. A manifest without figures gets the first.
    fn plots(&self) -> &'static [&'static str];

    /// The plot of its measures against whichever settings vary. A run with `--set` adds it.
    fn sweep_plot(&self) -> Option<&'static str> {
        self.plots().first().copied()
    }

    /// Draws one of those plots from some results.
    fn draw(&self, plot: &str, results: &View<'_>) -> Result<Figure, StudyError>;
}

/// The worst result in a measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worst {
    /// The highest number, as for an error or a time.
    Highest,
    /// The lowest number, as for an accuracy or a safety margin.
    Lowest,
    /// This text, such as `no`.
    Text(&'static str),
}

impl Worst {
    /// The highest, for a measure that is called `error` or ends in `_error` or `_seconds`.
    pub fn by_name(measure: &str) -> Option<Self> {
        let is_error = measure == "error" || measure.ends_with("_error");
        (is_error || is_timing(measure)).then_some(Self::Highest)
    }
}
