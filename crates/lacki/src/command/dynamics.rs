//! The options of a model with lags, and what the user should know about its simulation.

use anyhow::{Result, anyhow, ensure};
use models::dynamics::{Simulated, SimulationSummary};
use models::{LagChoice, MAX_LAGS, Schema, TableModel};

use crate::command::coverage::percent;
use crate::command::output::{note, short};
use crate::command::samples::Table;

const DYNAMIC: &str = "Dynamic systems";
pub const NO_BAND: &str =
    "this model was fitted by an earlier version, so its simulations have no band; fit it again";

/// A number of lags, or none for `auto`.
#[derive(Clone, Copy)]
struct Count(Option<usize>);

#[derive(clap::Args)]
pub struct LagOptions {
    /// Add the targets at lags 1 to N, and the inputs at lags 0 to N. `auto` chooses the lags and the dead times
    #[arg(long, value_name = "N|auto", value_parser = count, help_heading = DYNAMIC)]
    lags: Option<Count>,
    /// The inputs' own first and last lag: 1..3 leaves out lag 0 [default: as --lags says, or else chosen]
    #[arg(long, value_name = "A..B", value_parser = span, help_heading = DYNAMIC)]
    input_lags: Option<(usize, usize)>,
    /// The targets' own number of lags [default: as --lags says, or else chosen]
    #[arg(long, value_name = "N", value_parser = lag, help_heading = DYNAMIC)]
    output_lags: Option<usize>,
}

fn lag(text: &str) -> Result<usize, String> {
    let lag = text.trim().parse().ok().filter(|&lag| lag <= MAX_LAGS);
    lag.ok_or(format!("a lag is a whole number, and at most {MAX_LAGS}"))
}

fn count(text: &str) -> Result<Count, String> {
    Ok(Count(if text == "auto" { None } else { Some(lag(text)?) }))
}

fn span(text: &str) -> Result<(usize, usize), String> {
    let expected = "expected the first lag and the last, such as 1..3";
    let (first, last) = text.split_once("..").ok_or(expected)?;
    Some((lag(first)?, lag(last)?)).filter(|(first, last)| first <= last).ok_or(expected.into())
}

impl LagOptions {
    pub fn choice(&self) -> LagChoice {
        let all = match self.lags {
            Some(Count(Some(lags))) => LagChoice::fixed(lags),
            None if self.input_lags.is_none() && self.output_lags.is_none() => LagChoice::fixed(0),
            _ => LagChoice::default(),
        };
        LagChoice {
            outputs: self.output_lags.or(all.outputs),
            inputs: self.input_lags.or(all.inputs),
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct FreeRun {
    /// Simulate: feed a model with lags its own outputs, after the first measured ones
    #[arg(long = "free-run")]
    pub is_wanted: bool,
    /// The rows at the start of each stretch that are taken as measured [default: as many as the longest lag]
    #[arg(long, value_name = "ROWS", requires = "is_wanted")]
    start: Option<usize>,
}

/// Names the line at which a simulation failed. `line_of` gives that of a row.
pub fn with_line<L: std::fmt::Display>(
    error: models::Error,
    line_of: impl Fn(usize) -> L,
) -> anyhow::Error {
    match error {
        models::Error::Diverged { row } => anyhow!(
            "the simulation diverged at line {}: it is far beyond all the outputs that the model has learnt",
            line_of(row)
        ),
        models::Error::LongGap { row } => anyhow!(
            "at line {}, {}; fill the gap, or remove its rows",
            line_of(row),
            runtime::Error::LongGap
        ),
        error => error.into(),
    }
}

pub fn no_start(rows: usize) -> String {
    format!(
        "no row could be simulated: a stretch needs more than {rows} rows at the time step of training, and measured targets in the last of the first {rows}"
    )
}

impl FreeRun {
    /// The number of measured rows that a simulation of this model starts from.
    pub fn start(self, model: &TableModel) -> Result<usize> {
        let lags = model.schema.lags;
        ensure!(lags > 0, "--free-run needs a model that was fitted with --lags");
        let start = self.start.unwrap_or(lags);
        ensure!(start >= lags, "--start is {start}, but the model needs {lags} rows for its lags");
        Ok(start)
    }

    pub fn simulate(self, model: &TableModel, table: &Table, coverage: f64) -> Result<Simulated> {
        let start = self.start(model)?;
        let simulated = model
            .free_run(table.rows(), &table.order, start, coverage)
            .map_err(|error| with_line(error, |row| table.dataset.line_of(row)))?;
        ensure!(!simulated.rows.is_empty(), no_start(start));
        note_limits(model, coverage);
        Ok(simulated)
    }
}

/// Says why a band is infinite.
pub fn note_limits(model: &TableModel, coverage: f64) {
    if model.simulation.targets.is_empty() {
        note(NO_BAND);
    }
    for (name, target) in model.schema.targets.iter().zip(&model.simulation.targets) {
        if target.validation.0.is_infinite() {
            note(format!(
                "{name}: the band becomes infinite, as the model diverged on stretches that were left out"
            ));
        } else if target.band.half_width(usize::MAX, 0.0, coverage).is_infinite() {
            note(format!(
                "{name}: the band becomes infinite, as the logs were too short for a coverage of {}",
                percent(coverage)
            ));
        }
    }
}

/// The lags of each column, in one line.
pub fn describe_lags(schema: &Schema) -> String {
    let describe = |(column, name): (usize, &String)| match schema.lags_of(column).into_inner() {
        (first, last) if first > last => format!("none of {name}"),
        (first, last) if first == last => format!("{name} at {first}"),
        (first, last) => format!("{name} at {first} to {last}"),
    };
    Vec::from_iter(schema.inputs.iter().chain(&schema.targets).enumerate().map(describe)).join(", ")
}

/// The error of a target's simulation, in one line.
pub fn describe_validation(summary: &SimulationSummary) -> String {
    match summary.validation_rmse {
        f64::INFINITY => "it diverged on stretches that were left out".into(),
        error if error.is_nan() => "the logs are too short to validate it".into(),
        error => format!(
            "validation RMSE {}, in runs of up to {} steps",
            short(error),
            summary.validation_steps
        ),
    }
}
