use base::check::NoEffect;
use figures::Figure;
use tables::Value;

use crate::tolerance::is_timing;
use crate::{Cell, View};

/// Any failure of a study.
pub type StudyError = Box<dyn std::error::Error + Send + Sync>;

/// The work of one cell.
pub type Job<'a> = Box<dyn FnOnce() -> Result<Outcome, StudyError> + 'a>;

/// A kind of experiment: what a cell does, and how its results are drawn.
pub trait Study: Sync {
    /// The `kind` that selects it in a manifest.
    fn kind(&self) -> &'static str;

    /// Whether a setting's one value is a list. Any other list in a manifest makes a cell for each item.
    fn is_list(&self, _key: &str) -> bool {
        false
    }

    /// Such a list, and the name of a further setting that takes each of its items in turn.
    fn each(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// The settings that would change nothing in this cell, whether or not it has them. A manifest is
    /// refused if it has a setting that changes nothing in any of its cells.
    fn ineffective_settings(&self, _cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        Ok(Vec::new())
    }

    /// Reads and checks a cell's settings, quickly. The job must depend on nothing but the cell.
    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError>;

    /// Whether a cell's measures, timings aside, can depend on the seed. One trial of such a cell is an
    /// observation, and settles no claim. The runner itself allows for a manifest's `uniform` draws.
    fn is_random(&self, _cell: &Cell) -> bool {
        true
    }

    /// The worst result in a measure. A run whose `status` is `diverged` counts as that in a claim,
    /// whatever its row holds. Where there is none, such a run is no evidence.
    fn worst(&self, measure: &str) -> Option<Worst> {
        Worst::by_name(measure)
    }

    /// The plots that it can draw. A manifest without figures gets the first.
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

/// What a cell found.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The rest of the cell's row. A timing's name ends in `_seconds`.
    pub measures: Vec<(&'static str, Value)>,
    /// Series for the figures. They are stored beside the table, but not checked.
    pub curves: Vec<Curve>,
    /// Things that the user should be told, once for the experiment.
    pub notes: Vec<String>,
}

impl Outcome {
    /// Adds numeric measures.
    pub fn add(&mut self, measures: impl IntoIterator<Item = (&'static str, f64)>) {
        self.measures.extend(measures.into_iter().map(|(name, value)| (name, value.into())));
    }

    /// Adds a curve of named columns, row by row.
    pub fn add_curve<const N: usize>(
        &mut self,
        name: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [f64; N]>,
    ) {
        let values = rows.into_iter().flatten().collect();
        self.curves.push(Curve { name, columns: columns.into(), values });
    }
}

/// A small table of numbers that belongs to one cell.
#[derive(Clone, Debug)]
pub struct Curve {
    pub(crate) name: &'static str,
    pub(crate) columns: Vec<&'static str>,
    pub(crate) values: Vec<f64>,
}
