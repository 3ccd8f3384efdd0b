use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use models::dynamics::FreeRuns;
use models::table::{Lags, Position};
use models::{Estimate, Kind, TableModel};
use tables::{Reader, Writer};

use crate::command::contradictions::{by_order, note_contradictions};
use crate::command::coverage::{Coverage, note_outside};
use crate::command::dynamics::{self, FreeRun};
use crate::command::output::note;
use crate::command::samples::{Reading, position, series};
use crate::command::store;

/// About this many cells are read, predicted and written at a time.
const BLOCK_CELLS: usize = 1 << 17;

#[derive(clap::Args)]
#[command(after_help = "\
For each target T it adds T_pred; T_lower and T_upper, an interval for a new measurement; and, for
kinky inference, T_floor and T_ceiling, the envelope of the function itself. After these come the columns
T_outside, which are 1 in rows that are far from the data that the model has learnt.
With --free-run, T_lower and T_upper are the band for that many steps ahead, and there is no envelope.

Examples:
  lacki predict period.lacki pendulum.csv -o predictions.csv
  printf 'length,swing,mass\\n1,30,2\\n' | lacki predict period.lacki -
  lacki predict plant.lacki commands.csv --free-run")]
pub struct Predict {
    /// A file that `fit` wrote
    model: PathBuf,
    /// CSV or other delimited text, xlsx, Parquet or a folder of its parts, or `-` for standard input
    data: PathBuf,
    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add the slope of each target T along each input X, as the columns T_slope_X
    #[arg(long, conflicts_with = "is_wanted")]
    gradient: bool,
    #[command(flatten)]
    free_run: FreeRun,
    #[command(flatten)]
    coverage: Coverage,
    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        store::check_distinct(self.output.as_deref(), [&*self.model, &self.data])?;
        self.output.as_deref().map_or(Ok(()), store::check_fit_for_csv)?;
        let model = store::load(&self.model)?;
        let schema = &model.schema;
        let read = schema
            .inputs
            .iter()
            .chain(schema.targets.iter().filter(|_| schema.lags > 0))
            .enumerate();
        let is_used = |column: usize| *schema.kind(column) != Kind::Unused;
        let needed: Vec<String> = read
            .clone()
            .filter(|(column, _)| is_used(*column))
            .map(|(_, name)| name.clone())
            .collect();
        let (time, group) = series(schema);
        let reader = Reader::open(&self.data, &self.reading.layout_for(schema), &needed)?;
        let group = group.filter(|name| reader.column(name).is_ok());
        let mut reader = reader.with_series(time, group)?;
        let find = |(column, name): (usize, &String)| {
            Ok((if is_used(column) { reader.column(name)? } else { 0 }, schema.kind(column)))
        };
        let columns = read.map(find).collect::<Result<Vec<_>>>()?;
        reader.select(&numeric(&columns))?;
        let coverage = self.coverage.share;
        let answers = if self.free_run.is_wanted {
            let start = self.free_run.start(&model)?;
            dynamics::note_limits(&model, coverage);
            Answers::FreeRun {
                runs: FreeRuns::new(&model, start, coverage)?,
                start,
                estimates: Vec::new(),
                stranded: None,
            }
        } else {
            self.coverage.note_limits(&model)?;
            for (fit, target) in model
                .fits
                .iter()
                .zip(&schema.targets)
                .filter(|(fit, _)| fit.contradictions().is_refuted)
            {
                note_contradictions(target, fit, by_order);
            }
            Answers::OneStep {
                lags: Lags::new(schema),
                queries: Vec::new(),
                coverage,
                has_gradient: self.gradient,
            }
        };
        match &self.output {
            Some(path) => {
                files::replace(path, |file| stream(&model, reader, &columns, answers, file))
            }
            None => stream(&model, reader, &columns, answers, io::stdout().lock()),
        }
    }
}

/// The rows of a block that have not been answered yet.
enum Answers<'a> {
    OneStep {
        lags: Lags<'a>,
        queries: Vec<f64>,
        coverage: f64,
        has_gradient: bool,
    },
    /// The estimates are row by row. `stranded` counts the rows that lack a start, and has the line of the first.
    FreeRun {
        runs: FreeRuns<'a>,
        start: usize,
        estimates: Vec<Estimate>,
        stranded: Option<(usize, u64)>,
    },
}

impl Answers<'_> {
    /// Takes a row, and says whether it will have estimates.
    fn push(&mut self, row: &[f64], position: Position, line: u64) -> Result<bool> {
        match self {
            Self::OneStep { lags, queries, .. } => Ok(lags.push(row, position, queries)),
            Self::FreeRun { runs, start, estimates, stranded } => {
                let own = runs
                    .push(0, row, position)
                    .map_err(|error| dynamics::with_line(error, |_| line))?;
                let is_simulated = own.map(|own| estimates.extend(own)).is_some();
                if !is_simulated && runs.lags.rows_since_restart(position.group) > *start {
                    stranded.get_or_insert((0, line)).0 += 1;
                }
                Ok(is_simulated)
            }
        }
    }

    fn lags(&self) -> &Lags<'_> {
        match self {
            Self::OneStep { lags, .. } => lags,
            Self::FreeRun { runs, .. } => &runs.lags,
        }
    }

    fn has_gradient(&self) -> bool {
        matches!(self, Self::OneStep { has_gradient: true, .. })
    }

    /// For each target, the gradients of the rows that [`take`](Self::take) will answer, if they are wanted.
    fn gradients(&self, model: &TableModel) -> Result<Vec<Vec<f64>>> {
        let Self::OneStep { queries, has_gradient: true, .. } = self else { return Ok(Vec::new()) };
        model.fits.iter().map(|fit| Ok(fit.gradient(queries)?)).collect()
    }

    /// For each target, the estimates of the rows since the last call.
    fn take(&mut self, model: &TableModel) -> Result<Vec<Vec<Estimate>>> {
        match self {
            Self::OneStep { queries, coverage, .. } => {
                let queries = std::mem::take(queries);
                model.fits.iter().map(|fit| Ok(fit.estimate(&queries, *coverage)?)).collect()
            }
            Self::FreeRun { estimates, .. } => {
                let (all, targets) = (std::mem::take(estimates), model.fits.len());
                Ok((0..targets)
                    .map(|at| all.iter().skip(at).step_by(targets).copied().collect())
                    .collect())
            }
        }
    }
}

/// The places of those columns that hold numbers.
fn numeric(columns: &[(usize, &Kind)]) -> Vec<usize> {
    columns
        .iter()
        .filter(|column| matches!(column.1, Kind::Number | Kind::Periodic(_)))
        .map(|column| column.0)
        .collect()
}

/// Reads, predicts and writes one block of rows after another. `columns` are the model's, in its order, each with
/// its place in the table.
fn stream(
    model: &TableModel,
    mut reader: Reader,
    columns: &[(usize, &Kind)],
    mut answers: Answers<'_>,
    output: impl Write,
) -> Result<()> {
    let targets = &model.schema.targets;
    let endings = &["pred", "lower", "upper", "floor", "ceiling"]
        [..if model.fits[0].is_kinky() { 5 } else { 3 }];
    let bounds =
        targets.iter().flat_map(|target| endings.iter().map(move |end| format!("{target}_{end}")));
    let inputs = if answers.has_gradient() { model.schema.feature_names() } else { Vec::new() };
    let slopes = targets
        .iter()
        .flat_map(|target| inputs.iter().map(move |input| format!("{target}_slope_{input}")));
    let added: Vec<String> = bounds
        .chain(slopes)
        .chain(targets.iter().map(|target| format!("{target}_outside")))
        .collect();
    let others = targets.iter().map(String::as_str).chain(series(&model.schema).0);
    let others = others.filter_map(|name| reader.column(name).ok());
    let numeric: Vec<usize> = others.chain(numeric(columns)).collect();
    let mut writer = Writer::new(output, &reader, &numeric, &added)?.with_flags(targets.len());
    let block = (BLOCK_CELLS
        / (reader.names().len() + model.fits[0].dimension() + targets.len() * inputs.len()))
    .max(1);
    let mut row = Vec::new();
    let [mut rows, mut incomplete] = [0, 0];
    let mut outside = vec![0; targets.len()];
    let mut has_more = true;
    while has_more {
        let mut complete = Vec::new();
        while complete.len() < block {
            has_more = reader.advance()?;
            if !has_more {
                break;
            }
            row.clear();
            columns.iter().try_for_each(|&(column, kind)| {
                reader.value(column, kind).map(|number| row.push(number))
            })?;
            complete.push(answers.push(&row, position(reader.place()?), reader.line())?);
            writer.hold(&reader)?;
        }
        ensure!(
            !answers.lags().are_out_of_order(),
            "the rows are out of order in time; `predict` takes them as they come, so sort them by time first"
        );
        answers.lags().check_period()?;
        let mut numbers = vec![f64::NAN; complete.len() * added.len()];
        for (target, gradients) in answers.gradients(model)?.into_iter().enumerate() {
            let first = targets.len() * endings.len() + target * inputs.len();
            let complete_rows = numbers.chunks_mut(added.len()).zip(&complete).filter(|row| *row.1);
            for ((row, _), gradient) in complete_rows.zip(gradients.chunks(inputs.len())) {
                row[first..][..inputs.len()].copy_from_slice(gradient);
            }
        }
        for (target, estimates) in answers.take(model)?.into_iter().enumerate() {
            let complete_rows = numbers.chunks_mut(added.len()).zip(&complete).filter(|row| *row.1);
            for ((row, _), estimate) in complete_rows.zip(estimates) {
                let Estimate { value, interval, envelope, is_outside } = estimate;
                let (floor, ceiling) = envelope.unwrap_or((f64::NAN, f64::NAN));
                let cells = [value, interval.0, interval.1, floor, ceiling];
                row[target * endings.len()..][..endings.len()]
                    .copy_from_slice(&cells[..endings.len()]);
                row[added.len() - targets.len() + target] = is_outside.map_or(f64::NAN, f64::from);
                outside[target] += usize::from(is_outside == Some(true));
            }
        }
        writer.write(&numbers)?;
        rows += complete.len();
        incomplete += complete.iter().filter(|&&is_complete| !is_complete).count();
    }
    reader.notes().iter().for_each(note);
    if let Answers::FreeRun { start, stranded, .. } = answers {
        ensure!(incomplete < rows, dynamics::no_start(start));
        let starting = incomplete - stranded.map_or(0, |(count, _)| count);
        note(format!("rows with empty results, as a simulation starts from them: {starting}"));
        if let Some((count, line)) = stranded {
            note(format!(
                "rows with empty results, as after a gap there are no measured targets to start from: {count}, first at line {line}"
            ));
        }
    } else if incomplete > 0 {
        note(format!("rows with empty results, as they lack an input or a lag: {incomplete}"));
    }
    targets.iter().zip(outside).for_each(|(target, outside)| note_outside(target, outside, rows));
    Ok(())
}
