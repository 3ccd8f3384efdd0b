use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use models::{Estimate, History, TableModel};
use tables::{Reader, Writer};

use crate::output::note;
use crate::samples::{Reading, series};
use crate::store;

/// The share of new measurements that an interval should cover.
pub const COVERAGE: f64 = 0.95;
/// About this many cells are read, predicted and written at a time.
const BLOCK_CELLS: usize = 1 << 17;

#[derive(clap::Args)]
#[command(after_help = "\
For each target T it adds T_pred; T_lower and T_upper, a 95% interval for a new measurement; and, for
kinky inference, T_floor and T_ceiling, the envelope of the function itself.

Examples:
  lacki predict period.lacki pendulum.csv -o predictions.csv
  printf 'length,swing,mass\\n1,30,2\\n' | lacki predict period.lacki -")]
pub struct Predict {
    /// A file that `fit` wrote
    model: PathBuf,
    /// CSV or other delimited text, xlsx, Parquet or a folder of its parts, or `-` for standard input
    data: PathBuf,
    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        store::check_distinct(self.output.as_deref(), [&*self.model, &self.data])?;
        self.output.as_deref().map_or(Ok(()), store::check_fit_for_csv)?;
        let model = store::load(&self.model)?;
        let schema = &model.schema;
        let needed =
            [&schema.inputs[..], if schema.lags > 0 { &schema.targets } else { &[] }].concat();
        let (time, group) = series(schema);
        let mut reader =
            Reader::open(&self.data, &self.reading.layout(), &needed)?.with_series(time, group)?;
        let columns =
            needed.iter().map(|name| reader.column(name)).collect::<Result<Vec<_>, _>>()?;
        reader.select(&columns)?;
        match &self.output {
            Some(path) => files::replace(path, |file| stream(&model, reader, &columns, file)),
            None => stream(&model, reader, &columns, io::stdout().lock()),
        }
    }
}

fn stream(
    model: &TableModel,
    mut reader: Reader,
    columns: &[usize],
    output: impl Write,
) -> Result<()> {
    let endings = &["pred", "lower", "upper", "floor", "ceiling"]
        [..if model.fits[0].is_kinky() { 5 } else { 3 }];
    let added = model
        .schema
        .targets
        .iter()
        .flat_map(|target| endings.iter().map(move |end| format!("{target}_{end}")));
    let added: Vec<String> = added.collect();
    let others = model.schema.targets.iter().map(String::as_str).chain(series(&model.schema).0);
    let others = others.filter_map(|name| reader.column(name).ok());
    let numeric: Vec<usize> = others.chain(columns.iter().copied()).collect();
    let mut writer = Writer::new(output, &reader, &numeric, &added)?;
    let mut history = History::new(&model.schema);
    let block = (BLOCK_CELLS / (reader.names().len() + model.fits[0].dimension())).max(1);
    let (mut row, mut incomplete, mut has_more) = (Vec::new(), 0, true);
    while has_more {
        let (mut queries, mut complete) = (Vec::new(), Vec::new());
        while complete.len() < block {
            has_more = reader.advance()?;
            if !has_more {
                break;
            }
            row.clear();
            columns
                .iter()
                .try_for_each(|&column| reader.number(column).map(|number| row.push(number)))?;
            let place = reader.place()?;
            complete.push(history.advance(&row, place.time, place.starts_group, &mut queries));
            writer.hold(&reader)?;
        }
        let mut numbers = vec![f64::NAN; complete.len() * added.len()];
        for (target, fit) in model.fits.iter().enumerate() {
            let rows = numbers.chunks_mut(added.len()).zip(&complete).filter(|row| *row.1);
            for ((row, _), Estimate { value, interval, envelope }) in
                rows.zip(fit.estimate(&queries, COVERAGE)?)
            {
                let (floor, ceiling) = envelope.unwrap_or_default();
                let cells = [value, interval.0, interval.1, floor, ceiling];
                row[target * endings.len()..][..endings.len()]
                    .copy_from_slice(&cells[..endings.len()]);
            }
        }
        writer.write(&numbers)?;
        incomplete += complete.iter().filter(|&&is_complete| !is_complete).count();
    }
    reader.notes().iter().for_each(note);
    if incomplete > 0 {
        note(format!("rows with empty results, as they lack an input or a lag: {incomplete}"));
    }
    Ok(())
}
