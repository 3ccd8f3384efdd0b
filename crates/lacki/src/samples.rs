//! From a user's table to the samples that a model sees.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use models::{Data, History, MOST_LAGS, Schema};
use tables::{Columns, Dataset, Layout, Reader};

use crate::output::note;

/// The most numbers in the lagged inputs: 4 GB.
const MOST_VALUES: usize = 500_000_000;

#[derive(clap::Args)]
pub struct Source {
    /// CSV or other delimited text, Parquet, xlsx, or `-` for standard input
    pub data: PathBuf,
    /// The character between cells, `tab`, or `space` for any run of blanks
    #[arg(long, value_parser = separator, help_heading = "Layout (worked out unless given)")]
    separator: Option<char>,
    /// The decimal mark: `.` or `,`
    #[arg(long, value_name = "MARK", help_heading = "Layout (worked out unless given)")]
    decimal: Option<char>,
    /// Lines to pass over at the top
    #[arg(long, value_name = "LINES", help_heading = "Layout (worked out unless given)")]
    skip: Option<u64>,
}

fn separator(text: &str) -> Result<char, std::char::ParseCharError> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse(),
    }
}

/// The columns of a new model.
#[derive(clap::Args)]
pub struct Choice {
    /// The columns to predict. A file without a header has the columns 1, 2 and so on
    #[arg(long, value_name = "COL,…", required = true)]
    target: Vec<String>,
    /// The columns to predict from [default: all other numeric columns]
    #[arg(long, value_name = "COL,…", conflicts_with = "ignore")]
    inputs: Option<Vec<String>>,
    /// Columns that are not inputs
    #[arg(long, value_name = "COL,…")]
    ignore: Vec<String>,
    /// For a dynamic system: add the targets at lags 1 to N, and the inputs at lags 0 to N
    #[arg(long, value_name = "N", default_value_t = 0)]
    lags: usize,
    /// The column of times. A gap restarts the lags, and validation is by stretches
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The column of groups, such as flights. A new one restarts the lags, and validation is by stretches
    #[arg(long, value_name = "COL")]
    group: Option<String>,
}

/// Splits lists of names at their commas. A name with a comma of its own goes in double quotes.
pub fn names(lists: &[String]) -> Vec<String> {
    let split = |list: &String| {
        let mut quoted = false;
        let is_cut = |c: char| {
            quoted ^= c == '"';
            c == ',' && !quoted
        };
        list.split(is_cut).map(|name| name.trim().trim_matches('"').to_owned()).collect::<Vec<_>>()
    };
    lists.iter().flat_map(split).filter(|name| !name.is_empty()).collect()
}

/// The rows whose inputs and targets are all known.
pub struct Samples {
    pub dimension: usize,
    pub inputs: Vec<f64>,
    /// One column for each target.
    pub targets: Vec<Vec<f64>>,
    /// The rows at which a new group starts.
    pub group_starts: Vec<usize>,
}

impl Source {
    fn open(&self, expected: &[String], time: Option<&str>, group: Option<&str>) -> Result<Reader> {
        let layout = Layout { separator: self.separator, decimal: self.decimal, skip: self.skip };
        Ok(Reader::open(&self.data, &layout, expected)?.with_series(time, group)?)
    }

    /// Opens the table for a model, which needs the columns `expected`.
    pub fn open_for(&self, schema: &Schema, expected: &[String]) -> Result<Reader> {
        let (time, is_lagged) = (schema.time.as_ref().map(|time| time.0.as_str()), schema.lags > 0);
        self.open(
            expected,
            time.filter(|_| is_lagged),
            schema.group.as_deref().filter(|_| is_lagged),
        )
    }

    /// Reads the inputs and targets of an existing model.
    pub fn read_for(&self, schema: &Schema) -> Result<Dataset> {
        let columns =
            Columns { targets: &schema.targets, inputs: Some(&schema.inputs), ignore: &[] };
        let dataset = self
            .open_for(schema, &[&schema.inputs[..], &schema.targets].concat())?
            .dataset(columns)?;
        dataset.notes().iter().for_each(note);
        Ok(dataset)
    }

    /// Reads the samples of a new model, and says which inputs they have.
    pub fn read(&self, choice: &Choice) -> Result<(Schema, Samples)> {
        let Choice { lags, time, group, .. } = choice;
        ensure!(*lags <= MOST_LAGS, "--lags is {lags}, but may be at most {MOST_LAGS}");
        let (targets, inputs, mut ignore) =
            (names(&choice.target), choice.inputs.as_deref().map(names), names(&choice.ignore));
        ensure!(!targets.is_empty(), "--target names no column");
        ignore.retain(|name| ![time, group].into_iter().flatten().any(|other| other == name));
        ignore.extend([time, group].into_iter().flatten().cloned());
        let reader = self.open(&targets, time.as_deref(), group.as_deref())?;
        let dataset = reader.dataset(Columns {
            targets: &targets,
            inputs: inputs.as_deref(),
            ignore: &ignore,
        })?;
        dataset.notes().iter().for_each(note);

        let times: Vec<f64> = dataset.places.iter().map(|place| place.time).collect();
        let time = time.clone().map(|name| (name, Schema::usual_step(&times)));
        let (inputs, targets) = (dataset.inputs.clone(), dataset.targets.clone());
        let schema = Schema { inputs, targets, lags: *lags, time, group: group.clone() };
        ensure!(
            schema.features().next().is_some(),
            "no numeric column is left to be an input; check --separator and --decimal"
        );
        note(format!("inputs: {}", schema.feature_names().join(", ")));
        let samples = Samples::new(&schema, &dataset)?;
        Ok((schema, samples))
    }
}

impl Samples {
    /// Builds the lags, and then drops the incomplete rows.
    pub fn new(schema: &Schema, dataset: &Dataset) -> Result<Self> {
        let (dimension, mut history) = (schema.features().count(), History::new(schema));
        let values = dimension.saturating_mul(dataset.lines.len());
        ensure!(
            values <= MOST_VALUES,
            "the inputs would hold {values} numbers, and the limit is {MOST_VALUES}"
        );
        let targets = vec![Vec::new(); schema.targets.len()];
        let mut samples = Self { dimension, inputs: Vec::new(), targets, group_starts: Vec::new() };
        for (row, place) in dataset.rows().zip(&dataset.places) {
            if place.starts_group {
                samples.group_starts.push(samples.len());
            }
            let outputs = &row[schema.inputs.len()..];
            if history.advance(row, place.time, place.starts_group, &mut samples.inputs)
                && !outputs.iter().any(|y| y.is_nan())
            {
                samples.targets.iter_mut().zip(outputs).for_each(|(column, &y)| column.push(y));
            }
            samples.inputs.truncate(samples.len() * dimension);
        }
        match (samples.len(), schema.lags) {
            (0, 0) => bail!("every row has a missing cell; leave sparse columns out with --ignore"),
            (0, lags) => bail!(
                "no row has its {lags} lags; rows must be complete, sorted by group and then by time, and at the time step of training"
            ),
            (count, 1..) => {
                note(format!("{count} of {} rows have their lags", dataset.lines.len()))
            }
            _ => {}
        }
        Ok(samples)
    }

    pub fn len(&self) -> usize {
        self.targets.first().map_or(0, Vec::len)
    }

    pub fn data(&self, target: usize) -> Data<'_> {
        Data { inputs: &self.inputs, dimension: self.dimension, outputs: &self.targets[target] }
    }

    pub fn subset(&self, rows: &[usize]) -> Self {
        let targets = self.targets.iter().map(|column| models::gather(column, 1, rows)).collect();
        let inputs = models::gather(&self.inputs, self.dimension, rows);
        Self { dimension: self.dimension, inputs, targets, group_starts: Vec::new() }
    }
}
