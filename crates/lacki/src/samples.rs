//! From a user's table to the samples that a model sees.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use models::{Data, History, MOST_LAGS, Recipe, Schema};
use tables::{Columns, Dataset, Layout};

use crate::output::note;

const READING: &str = "Reading the data";

#[derive(clap::Args)]
pub struct Source {
    /// CSV or other delimited text, xlsx, Parquet or a folder of its parts, or `-` for standard input.
    /// Several are read one after another
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// How a table is written.
#[derive(clap::Args)]
pub struct Reading {
    /// The character between cells, `tab`, or `space` for any run of blanks [default: worked out]
    #[arg(long, value_parser = separator, help_heading = READING)]
    separator: Option<char>,
    /// The decimal mark: `.` or `,` [default: worked out]
    #[arg(long, value_name = "MARK", help_heading = READING)]
    decimal: Option<char>,
    /// Lines to pass over at the top [default: those above the header]
    #[arg(long, value_name = "LINES", help_heading = READING)]
    skip: Option<u64>,
    /// The sheet of a workbook [default: the first visible one, or the only one with the columns]
    #[arg(long, value_name = "NAME", help_heading = READING)]
    sheet: Option<String>,
    /// The encoding of text, such as windows-1252 [default: UTF-8, or UTF-16 with a byte-order mark]
    #[arg(long, value_name = "LABEL", help_heading = READING)]
    encoding: Option<String>,
    /// Further numbers or words that stand for a missing value, such as -9999
    #[arg(long, value_name = "VALUE,…", allow_hyphen_values = true, help_heading = READING)]
    missing: Vec<String>,
    /// The form of the times, as for strftime: '%d/%m/%Y %H:%M' [default: worked out]
    #[arg(long, value_name = "FORMAT", help_heading = READING)]
    time_format: Option<String>,
}

impl Reading {
    pub fn layout(&self) -> Layout {
        Layout {
            separator: self.separator,
            decimal: self.decimal,
            skip: self.skip,
            sheet: self.sheet.clone(),
            encoding: self.encoding.clone(),
            missing: names(&self.missing),
            time_format: self.time_format.clone(),
        }
    }
}

/// The columns of times and of groups that a fitted model reads. Without lags it needs neither.
pub fn series(schema: &Schema) -> (Option<&str>, Option<&str>) {
    match schema.lags {
        0 => (None, None),
        _ => (schema.time.as_ref().map(|time| time.0.as_str()), schema.group.as_deref()),
    }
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
    /// Each sample's row in its dataset.
    pub rows: Vec<usize>,
    /// The rows at which a new group starts.
    pub group_starts: Vec<usize>,
}

impl Source {
    fn dataset(&self, columns: Columns<'_>) -> Result<Dataset> {
        let dataset = Dataset::read(&self.data, &self.reading.layout(), columns)?;
        dataset.notes.iter().for_each(note);
        Ok(dataset)
    }

    /// Reads the inputs and targets of an existing model.
    pub fn read_for(&self, schema: &Schema) -> Result<Dataset> {
        let (time, group) = series(schema);
        let inputs = Some(&schema.inputs[..]);
        self.dataset(Columns { targets: &schema.targets, inputs, ignore: &[], time, group })
    }

    /// Reads the samples of a new model, and says which inputs they have.
    pub fn read(&self, choice: &Choice) -> Result<(Schema, Samples, Dataset)> {
        let Choice { lags, time, group, .. } = choice;
        ensure!(*lags <= MOST_LAGS, "--lags is {lags}, but may be at most {MOST_LAGS}");
        ensure!(
            time.is_some() || self.reading.time_format.is_none(),
            "--time-format has no effect without --time"
        );
        let targets = names(&choice.target);
        ensure!(!targets.is_empty(), "--target names no column");
        let dataset = self.dataset(Columns {
            targets: &targets,
            inputs: choice.inputs.as_deref().map(names).as_deref(),
            ignore: &names(&choice.ignore),
            time: time.as_deref(),
            group: group.as_deref(),
        })?;

        let times: Vec<f64> = dataset.places.iter().map(|place| place.time).collect();
        let time = time.clone().map(|name| (name, Schema::usual_step(&times)));
        let (inputs, targets) = (dataset.inputs.clone(), dataset.targets.clone());
        let schema = Schema {
            inputs,
            targets,
            lags: *lags,
            time,
            group: group.clone(),
            ..Schema::default()
        };
        ensure!(
            schema.features().next().is_some(),
            "no numeric column is left to be an input; check --separator and --decimal"
        );
        models::check_size(dataset.lines.len(), schema.features().count())?;
        note(format!("inputs: {}", schema.feature_names().join(", ")));
        let samples = Samples::new(&schema, &dataset)?;
        Ok((schema, samples, dataset))
    }
}

impl Samples {
    /// Builds the lags, and then drops the incomplete rows.
    pub fn new(schema: &Schema, dataset: &Dataset) -> Result<Self> {
        let (dimension, mut history) = (schema.features().count(), History::new(schema));
        models::check_size(dataset.lines.len(), dimension)?;
        let mut samples = Self {
            dimension,
            inputs: Vec::new(),
            targets: vec![Vec::new(); schema.targets.len()],
            rows: Vec::new(),
            group_starts: Vec::new(),
        };
        for (at, (row, place)) in dataset.rows().zip(&dataset.places).enumerate() {
            if place.starts_group {
                samples.group_starts.push(samples.len());
            }
            let outputs = &row[schema.inputs.len()..];
            if history.advance(row, place.time, place.starts_group, &mut samples.inputs)
                && !outputs.iter().any(|y| y.is_nan())
            {
                samples.targets.iter_mut().zip(outputs).for_each(|(column, &y)| column.push(y));
                samples.rows.push(at);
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

    /// Names the lines whose targets contradict `--min` or `--max`.
    pub fn check_bounds(&self, recipe: &Recipe, dataset: &Dataset) -> Result<()> {
        for (outputs, name) in self.targets.iter().zip(&dataset.targets) {
            if let Err(models::Error::OutOfBounds { side, bound, first_value, rows }) =
                recipe.check_bounds(outputs)
            {
                bail!(
                    "rows whose {name} is {} --{side} {bound}: {}. The first has {first_value}; if that \
                     stands for a missing value, give it with --missing",
                    if side == "min" { "below" } else { "above" },
                    dataset.describe(rows.iter().map(|&row| self.rows[row]))
                );
            }
        }
        Ok(())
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
        let rows = rows.iter().map(|&at| self.rows[at]).collect();
        Self { dimension: self.dimension, inputs, targets, rows, group_starts: Vec::new() }
    }
}
