//! The rows of a result table, as evidence for claims: their values, and whether they are random.

use std::collections::{HashMap, HashSet};
use std::fmt;

use tables::{Row, Table};

use super::score::Score;
use super::sign_test::Sample;
use crate::manifest::Manifest;
use crate::settings::{Selector, table_value};
use crate::study::{Cell, Worst, is_timing};

const STATUS: &str = "status";
const DIVERGED: &str = "diverged";

/// All the runs of an experiment.
pub(super) struct Runs<'a> {
    manifest: &'a Manifest,
    table: &'a Table,
    /// The ids of the cells that draw no random numbers.
    deterministic: HashSet<String>,
}

/// One run, and the measure that a claim asks of it.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub row: Row<'a>,
    measure: &'a str,
    worst: Option<Worst>,
    /// Another trial could give another value.
    pub is_noisy: bool,
    /// With this, its score is its distance from here.
    centre: Option<f64>,
}

impl<'a> Runs<'a> {
    /// Which runs are random follows from the manifest, so a table need not record it.
    pub fn new(manifest: &'a Manifest, table: &'a Table) -> Self {
        // A value that the manifest does not list was drawn. A method's cells all draw the same
        // settings.
        let has_draw = |cell: &Cell| {
            cell.all_settings()
                .any(|setting| !manifest.has_value(&setting.key, &table_value(&setting.value)))
        };
        let mut method_draws = HashMap::new();
        let deterministic = manifest.cells().filter(|cell| {
            let draws = *method_draws.entry(cell.label.clone()).or_insert_with(|| has_draw(cell));
            !draws && !manifest.study.is_random(cell)
        });
        Self { manifest, table, deterministic: deterministic.map(|cell| cell.id).collect() }
    }

    pub fn has_column(&self, column: &str) -> bool {
        self.table.names().any(|name| name == column)
    }

    /// The evidence for a measure that no run has. It lists the others, to show up a misspelling.
    pub fn describe_absent(&self, measure: &str) -> String {
        let diverged = match self.table.rows().filter(|&row| is_diverged(row)).count() {
            0 => String::new(),
            count => format!(", of which {count} diverged"),
        };
        let others: Vec<&str> =
            self.table.names().filter(|name| !self.manifest.defines_column(name)).collect();
        format!(
            "`{measure}` is missing in all {} runs{diverged}; their measures are {}",
            self.table.len(),
            others.join(", ")
        )
    }

    /// One of the table's rows, as evidence of a measure.
    pub fn run(&self, row: Row<'a>, measure: &'a str) -> Run<'a> {
        let worst = match measure {
            STATUS => Some(Worst::Text(DIVERGED)),
            _ => self.manifest.study.worst(measure),
        };
        let is_noisy = is_timing(measure) || !self.deterministic.contains(row.text("cell"));
        Run { row, measure, worst, is_noisy, centre: None }
    }

    /// Makes each run's score its distance from the median over the trials of its method and settings.
    pub fn subtract_medians(&self, runs: &mut [Run<'a>]) {
        let mut scores: HashMap<String, Vec<Option<f64>>> = HashMap::new();
        for run in &*runs {
            scores.entry(self.manifest.describe(run.row)).or_default().push(run.score().value());
        }
        let median = |scores: Vec<_>| Sample::new(scores.into_iter()).map(|sample| sample.median());
        let medians: HashMap<_, _> =
            scores.into_iter().map(|(key, all)| (key, median(all))).collect();
        runs.iter_mut().for_each(|run| run.centre = medians[&self.manifest.describe(run.row)]);
    }

    /// The runs that pass a selector, or the evidence that there is none.
    pub fn select(&self, selector: &Selector, measure: &'a str) -> Result<Vec<Run<'a>>, String> {
        let rows = self.table.rows().filter(|&row| selector.passes_row(row));
        let runs: Vec<_> = rows.map(|row| self.run(row, measure)).collect();
        if runs.is_empty() { Err(format!("no run has {selector}")) } else { Ok(runs) }
    }
}

pub(super) fn is_diverged(row: Row<'_>) -> bool {
    row.text(STATUS) == DIVERGED
}

/// What a diverged run measured is ignored, since it covers only the steps before the divergence.
impl Run<'_> {
    /// The measure as a number.
    pub fn score(&self) -> Score {
        match (is_diverged(self.row), self.worst) {
            (false, _) => {
                let value = self.row.number(self.measure).unwrap_or(f64::NAN);
                Score::from(self.centre.map_or(value, |centre| (value - centre).abs()))
            }
            (true, _) if self.centre.is_some() => Score::Undecided,
            (true, Some(Worst::Highest)) => Score::Diverged(f64::INFINITY),
            (true, Some(Worst::Lowest)) => Score::Diverged(f64::NEG_INFINITY),
            (true, _) => Score::Missing,
        }
    }

    /// The measure as text.
    pub fn text(&self) -> Option<String> {
        match (is_diverged(self.row), self.worst) {
            (false, _) if self.row.number(self.measure).is_some_and(f64::is_nan) => None,
            (false, _) => self.row.get(self.measure).map(ToString::to_string),
            (true, Some(Worst::Text(text))) => Some(text.into()),
            (true, _) => None,
        }
    }

    pub fn is_first_trial(&self) -> bool {
        self.row.number("trial") == Some(0.0)
    }
}

pub(super) fn is_one_noisy_trial(runs: &[Run<'_>]) -> bool {
    let trial = runs.first().and_then(|run| run.row.get("trial"));
    runs.iter().any(|run| run.is_noisy) && runs.iter().all(|run| run.row.get("trial") == trial)
}

/// How many of a test's runs have no value of their own. It prints as the end of a line of
/// evidence.
pub(super) struct MissingValues<'a> {
    measure: &'a str,
    runs: usize,
    /// Runs that ended well, but lack the measure.
    missing: usize,
    /// Diverged runs that count as the worst result.
    worst: usize,
    /// Diverged runs, where the measure has no worst result.
    unusable: usize,
}

impl<'a> MissingValues<'a> {
    pub fn of(runs: &[Run<'_>], measure: &'a str, has_value: impl Fn(&Run<'_>) -> bool) -> Self {
        let mut gaps = Self { measure, runs: runs.len(), missing: 0, worst: 0, unusable: 0 };
        for run in runs {
            match (is_diverged(run.row), has_value(run)) {
                (false, true) => {}
                (false, false) => gaps.missing += 1,
                (true, true) => gaps.worst += 1,
                (true, false) => gaps.unusable += 1,
            }
        }
        gaps
    }

    /// Whether some run is no evidence.
    pub fn any(&self) -> bool {
        self.missing + self.unusable > 0
    }
}

impl fmt::Display for MissingValues<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measure, runs, missing, worst, unusable } = *self;
        if missing > 0 {
            write!(
                formatter,
                "; `{measure}` is missing or not a number in {missing} of {runs} runs"
            )?;
        }
        if unusable > 0 {
            write!(
                formatter,
                "; {unusable} of {runs} runs diverged, and say nothing of `{measure}`"
            )?;
        }
        if worst > 0 && measure != STATUS {
            write!(formatter, "; {worst} of {runs} runs diverged")?;
        }
        Ok(())
    }
}
