//! The commands `table` and `diff`.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::console::{Console, say};
use super::key_and_values;
use crate::error::Error;
use crate::observer::Observer;
use crate::project::Runner;
use crate::report::{Format, Sheet, TableLayout, beyond_pdflatex};
use crate::results::Statistic;

/// The arguments of `table`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  table wingrock-random --measure angle_iae,rate_iae --statistic median
  table regression-size --measure rms_error --only samples=33,1025 --across samples --format latex")]
pub struct Summarise {
    /// The name of a run
    name: String,
    /// The measures to summarise; M=HEADING gives one's column another heading
    #[arg(long, value_name = "M", value_delimiter = ',', required = true)]
    measure: Vec<String>,
    /// The folder of the run
    #[arg(long, value_name = "DIR", default_value = "out")]
    from: PathBuf,
    /// How to summarise the trials
    #[arg(long, default_value = "mean")]
    statistic: Statistic,
    /// Give each value of this setting a column, and not a row
    #[arg(long, value_name = "KEY")]
    across: Option<String>,
    #[command(flatten)]
    output: Output,
}

/// The arguments of `diff`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  diff before after
  diff out/regression-size.parquet out/euclidean.parquet --measure rms_error")]
pub struct Compare {
    /// A folder of results, or one table
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// Another, whose values are divided by the first's
    #[arg(value_name = "DIR")]
    second: PathBuf,
    /// The measures to compare [default: all but the timings]
    #[arg(long, value_name = "M", value_delimiter = ',')]
    measure: Vec<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Output {
    /// Only the rows with one of these values, as in method=lacki,gp; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_values)]
    only: Vec<(String, Vec<String>)>,
    /// LaTeX needs the package booktabs
    #[arg(long, default_value = "markdown")]
    format: Format,
}

impl Summarise {
    pub(super) fn run(&self, runner: &Runner, console: &Console) -> Result<(), Error> {
        let named = self.measure.iter().map(|text| text.split_once('=').unwrap_or((text, text)));
        let (measures, headings): (Vec<_>, Vec<_>) =
            named.map(|(measure, heading)| (measure.into(), heading.into())).unzip();
        let layout = TableLayout {
            measures: &measures,
            headings: &headings,
            statistic: self.statistic,
            across: self.across.as_deref(),
            format: self.output.format,
        };
        let sheet = runner.table((&self.from, &self.name), &self.output.only, &layout)?;
        self.output.print(&sheet, console);
        Ok(())
    }
}

impl Compare {
    pub(super) fn run(&self, runner: &Runner, console: &Console) -> Result<(), Error> {
        let Output { only, format } = &self.output;
        let sheet =
            runner.diff([&self.first, &self.second], only, &self.measure, *format, console)?;
        self.output.print(&sheet, console);
        Ok(())
    }
}

impl Output {
    fn print(&self, sheet: &Sheet, console: &Console) {
        let text = sheet.render(self.format);
        say!("{}", text.trim_end());
        if self.format != Format::Markdown {
            sheet.notes.iter().for_each(|note| console.note(note));
        }
        if let (Format::Latex, Some(character)) = (self.format, beyond_pdflatex(&text)) {
            console.note(&format!(
                "pdflatex cannot set {character}; use lualatex, with a font that has it"
            ));
        }
    }
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Csv, Self::Markdown, Self::Latex]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Csv => "csv",
            Self::Markdown => "markdown",
            Self::Latex => "latex",
        }))
    }
}

impl ValueEnum for Statistic {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Mean, Self::Median]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(if *self == Self::Mean { "mean" } else { "median" }))
    }
}
