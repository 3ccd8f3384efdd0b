//! From a user's table to the samples that a model sees.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use models::table::{Order, Position, Rows, Samples};
use models::{Kind, LagChoice, Recipe, Schema};
use tables::{Columns, Dataset, Kinds, Layout, Place};

use crate::command::dynamics::LagOptions;
use crate::command::output::note;
use crate::command::rule::RuleOptions;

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
    /// The options, with those that a model remembers from its fit.
    pub fn layout_for(&self, schema: &Schema) -> Layout {
        Layout {
            separator: self.separator,
            decimal: self.decimal,
            skip: self.skip,
            sheet: self.sheet.clone(),
            encoding: self.encoding.clone(),
            missing: [names(&self.missing), schema.missing.clone()].concat(),
            time_format: self.time_format.clone().or_else(|| schema.time_format.clone()),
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
    /// The columns to predict from [default: all others but ids and free text; for lacki, the numeric ones]
    #[arg(long, value_name = "COL,…", conflicts_with = "ignore")]
    inputs: Option<Vec<String>>,
    /// Columns that are not inputs
    #[arg(long, value_name = "COL,…")]
    ignore: Vec<String>,
    /// Inputs whose numbers are codes for categories. Text needs no such word
    #[arg(long, value_name = "COL,…")]
    categorical: Vec<String>,
    /// Inputs that wrap round, each with its period: hour=24,month=12,angle=360
    #[arg(long, value_name = "COL=P,…")]
    periodic: Vec<String>,
    /// The column of weights. A row of weight 2 counts as that row twice, and one of weight 0 is left out
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    #[command(flatten)]
    pub lags: LagOptions,
    /// The column of times. Rows are put in its order, a gap restarts the lags, and validation leaves out
    /// stretches of rows
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The column of groups, such as flights. Each has its own lags, and validation leaves out whole groups
    #[arg(long, value_name = "COL")]
    group: Option<String>,
}

impl Choice {
    /// Makes room for the options of the method `lacki`: a nominal model's columns are always inputs.
    pub fn admit(&mut self, rule: &RuleOptions) -> Result<()> {
        let lags = self.lags.choice();
        ensure!(
            !rule.depends_on_lags() || (lags.inputs.is_some() && lags.outputs.is_some()),
            "--slopes and --curvature hold only for the lags that they were derived for, so give those lags"
        );
        if let Some(inputs) = &mut self.inputs {
            for name in names(&rule.nominal) {
                if !names(inputs).iter().any(|input| input.to_lowercase() == name.to_lowercase()) {
                    inputs.push(format!("\"{name}\""));
                }
            }
        }
        Ok(())
    }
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

/// A user's table, and the order of its rows.
pub struct Table {
    pub dataset: Dataset,
    positions: Vec<Position>,
    pub order: Order,
}

pub fn position(Place { time, group, starts_log }: Place) -> Position {
    Position { time, group, starts_log }
}

impl Source {
    fn table(&self, layout: &Layout, columns: Columns<'_>, has_lags: bool) -> Result<Table> {
        let dataset = Dataset::read(&self.data, layout, columns)?;
        dataset.notes.iter().for_each(note);
        let positions: Vec<Position> = dataset.places.iter().copied().map(position).collect();
        let order = Order::new(&positions, has_lags).map_err(|error| match error {
            models::Error::AmbiguousOrder { rows: [first, second] } => anyhow!(
                "the rows are out of order in time, and lines {} and {} have the same time, so their lags are \
                 not known; sort the rows, or fit with a --group that tells them apart",
                dataset.line_of(first),
                dataset.line_of(second)
            ),
            error => error.into(),
        })?;
        if order.was_sorted {
            note("the rows are out of order in time, and are taken sorted");
        }
        Ok(Table { dataset, positions, order })
    }

    /// Reads the inputs and targets of an existing model, and its groups and weights if the table has them.
    pub fn read_for(&self, schema: &Schema) -> Result<Table> {
        let columns = Columns {
            targets: &schema.targets,
            inputs: Some(&schema.inputs),
            kinds: Kinds::Known(&schema.kinds),
            takes_gaps: schema.takes_gaps,
            weight: schema.weight.as_deref(),
            time: series(schema).0,
            group: schema.group.as_deref(),
            may_lack_group: true,
            ..Columns::default()
        };
        let table = self.table(&self.reading.layout_for(schema), columns, schema.lags > 0)?;
        table.order.steps.check(schema)?;
        Ok(table)
    }

    /// Reads the table of a new model. Lags that are still to be chosen are 1. Only a method that `codes_inputs` gets text,
    /// times and gaps.
    pub fn read(&self, choice: &Choice, codes_inputs: bool) -> Result<(Schema, Table)> {
        let Choice { lags, time, group, .. } = choice;
        let has_lags = lags.choice() != LagChoice::fixed(0);
        ensure!(
            codes_inputs || choice.categorical.is_empty(),
            "--method lacki takes its inputs as they are, so it has no --categorical"
        );
        let categorical = names(&choice.categorical);
        let targets = names(&choice.target);
        ensure!(!targets.is_empty(), "--target names no column");
        let inputs = choice.inputs.as_deref().map(names);
        let columns = Columns {
            targets: &targets,
            inputs: inputs.as_deref(),
            kinds: match codes_inputs {
                true => Kinds::Any { categorical: &categorical, takes_times: !has_lags },
                false => Kinds::Numbers,
            },
            takes_gaps: codes_inputs,
            weight: choice.weight.as_deref(),
            ignore: &names(&choice.ignore),
            time: time.as_deref(),
            group: group.as_deref(),
            may_lack_group: false,
        };
        let layout = self.reading.layout_for(&Schema::default());
        let table = self.table(&layout, columns, has_lags)?;
        let has_times = table.dataset.kinds.iter().any(|kind| matches!(kind, Kind::Time { .. }));
        ensure!(
            time.is_some() || has_times || self.reading.time_format.is_none(),
            "--time-format has no effect without --time, or an input in that form"
        );
        let mut schema = Schema {
            kinds: table.dataset.kinds.clone(),
            takes_gaps: codes_inputs,
            weight: choice.weight.clone(),
            inputs: table.dataset.inputs.clone(),
            targets: table.dataset.targets.clone(),
            time: time.clone().map(|name| (name, table.order.steps.usual())),
            group: group.clone(),
            missing: layout.missing,
            time_format: layout.time_format,
            ..Schema::default()
        };
        lags.choice().apply(&mut schema)?;
        ensure!(
            schema.dimension() > 0,
            "no column is left to be an input; check --separator and --decimal, or name one with --inputs"
        );
        models::check_size(table.positions.len(), schema.dimension())?;
        categorical
            .iter()
            .try_for_each(|name| input_named(&schema, name, "--categorical").map(drop))?;
        names(&choice.periodic).iter().try_for_each(|entry| set_period(&mut schema, entry))?;
        Ok((schema, table))
    }
}

/// Says which inputs a new model has.
pub fn note_inputs(schema: &Schema) {
    let described = schema.features().zip(schema.feature_names()).map(|((column, _), name)| {
        match describe(schema.kind(column)) {
            kind if kind.is_empty() => name,
            kind => format!("{name} ({kind})"),
        }
    });
    note(format!("inputs: {}", Vec::from_iter(described).join(", ")));
}

/// What an input holds, in words, unless it is plain numbers.
pub fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Number => String::new(),
        Kind::Periodic(period) => format!("period {period}"),
        Kind::Category(levels) if levels.len() == 1 => "1 level".into(),
        Kind::Category(levels) => format!("{} levels", levels.len()),
        Kind::Time { .. } => "times".into(),
        Kind::Duration => "durations".into(),
        Kind::Unused => "not used".into(),
    }
}

/// The place of the input that an option names.
pub fn input_named(schema: &Schema, name: &str, option: &str) -> Result<usize> {
    let exact = schema.inputs.iter().position(|input| input == name);
    let found = exact.or_else(|| {
        schema.inputs.iter().position(|input| input.to_lowercase() == name.to_lowercase())
    });
    found.ok_or_else(|| anyhow!("{option} names {name:?}, which is not an input"))
}

/// Applies one `COL=P` of `--periodic`.
fn set_period(schema: &mut Schema, entry: &str) -> Result<()> {
    let parts = entry
        .rsplit_once('=')
        .and_then(|(name, period)| Some((name, period.trim().parse::<f64>().ok()?)));
    let Some((name, period)) = parts.filter(|part| part.1 > 0.0 && part.1.is_finite()) else {
        bail!("--periodic {entry}: expected a column and a positive period, such as hour=24");
    };
    let input = input_named(schema, name.trim().trim_matches('"'), "--periodic")?;
    ensure!(
        !matches!(schema.kinds[input], Kind::Category(_)),
        "--periodic needs numbers, but {name:?} is a category"
    );
    ensure!(
        !matches!(schema.kinds[input], Kind::Time { .. }),
        "--periodic needs numbers, but {name:?} holds times, whose cycles are found anyway"
    );
    schema.kinds[input] = Kind::Periodic(period);
    Ok(())
}

impl Table {
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            values: &self.dataset.values,
            positions: &self.positions,
            weights: &self.dataset.weights,
        }
    }

    /// The rows that a model can use, with their lags. There is at least one.
    pub fn samples(&self, schema: &Schema) -> Result<Samples> {
        let samples = Samples::new(schema, self.rows(), &self.order)?;
        match (samples.len(), schema.lags) {
            (0, _)
                if !self.dataset.weights.is_empty()
                    && self.dataset.weights.iter().all(|&weight| weight == 0.0) =>
            {
                bail!("every weight is zero")
            }
            (0, 0) if schema.takes_gaps => bail!("every row lacks a target, or has the weight 0"),
            (0, 0) => bail!("every row has a missing cell; leave sparse columns out with --ignore"),
            (0, lags) => bail!(
                "no row has its {lags} lags; neighbouring rows must have their targets, at the time step of training, and rows \
                 of one time need a --group that tells them apart"
            ),
            (count, 1..) => {
                note(format!("{count} of {} rows have their lags", self.positions.len()))
            }
            _ => {}
        }
        self.check_series(schema)?;
        Ok(samples)
    }

    /// Refuses lags on rows that are several series in one.
    pub fn check_series(&self, schema: &Schema) -> Result<()> {
        let time = |row: usize| (self.positions[row].group, self.positions[row].time);
        let shared =
            self.order.rows.windows(2).filter(|pair| time(pair[0]) == time(pair[1])).count();
        ensure!(
            schema.lags == 0 || 3 * shared <= self.positions.len(),
            "{shared} rows have the time of the row before, so they are not one series; fit with a --group that \
             tells the series apart"
        );
        Ok(())
    }

    /// Names the lines whose targets contradict `--min` or `--max`.
    pub fn check_bounds(&self, samples: &Samples, recipe: &Recipe) -> Result<()> {
        for (outputs, name) in samples.targets.iter().zip(&self.dataset.targets) {
            if let Err(models::Error::OutOfBounds { side, bound, first_value, rows }) =
                recipe.check_bounds(outputs)
            {
                bail!(
                    "rows whose {name} is {} --{side} {bound}: {}. The first has {first_value}; if that \
                     stands for a missing value, give it with --missing",
                    if side == "min" { "below" } else { "above" },
                    self.dataset.describe(rows.iter().map(|&row| samples.rows[row]))
                );
            }
        }
        Ok(())
    }
}
