//! A table for people to read, as CSV, Markdown or LaTeX.

use tables::Value;

use super::escape;
use crate::results::{Estimate, digits_to_tell_apart};

/// More digits than this tell a reader nothing.
const MAX_DIGITS: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Csv,
    Markdown,
    Latex,
}

#[derive(Clone)]
pub(crate) enum Entry {
    Empty,
    Plain(Value),
    /// With a remark for the reader, which may be empty.
    Estimate(Estimate, String),
    /// It has enough digits to tell it from 1.
    Ratio(Estimate),
}

pub(crate) struct Column {
    title: String,
    /// In CSV it is then three columns.
    has_interval: bool,
}

impl Column {
    pub fn plain(title: impl Into<String>) -> Self {
        Self { title: title.into(), has_interval: false }
    }

    pub fn with_interval(title: impl Into<String>) -> Self {
        Self { title: title.into(), has_interval: true }
    }
}

pub(crate) struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Entry>>,
    /// What the numbers are. CSV has no place for them.
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Csv => self.csv(),
            Format::Markdown => self.markdown(),
            Format::Latex => self.latex(),
        }
    }

    /// Its numbers read back exactly.
    fn csv(&self) -> String {
        let endings =
            |column: &Column| &["", "_low", "_high"][..if column.has_interval { 3 } else { 1 }];
        let header = self.columns.iter().flat_map(|column| {
            endings(column).iter().map(|ending| format!("{}{ending}", column.title))
        });
        let cells = |(entry, column): (&Entry, &Column)| {
            let values = match entry {
                Entry::Empty => [None, None, None],
                Entry::Plain(value) => [Some(value.clone()), None, None],
                Entry::Estimate(estimate, _) | Entry::Ratio(estimate) => {
                    let (low, high) = estimate.interval.unzip();
                    [estimate.centre, low, high].map(|number| number.map(Value::Float))
                }
            };
            let texts = values.map(|value| value.map(|x| x.to_string()).unwrap_or_default());
            texts.into_iter().take(endings(column).len())
        };
        let rows =
            self.rows.iter().map(|row| row.iter().zip(&self.columns).flat_map(cells).collect());
        tables::csv_text(std::iter::once(header.collect()).chain(rows))
    }

    /// The header and the rows as text, each column padded to one width.
    fn padded(&self, format: Format) -> Vec<Vec<String>> {
        let header = self.columns.iter().map(|column| escape(&column.title, format)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(|entry| entry.text(format)).collect());
        let mut lines: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
        for column in 0..self.columns.len() {
            let width = lines.iter().map(|line| line[column].chars().count()).fold(3, usize::max);
            lines.iter_mut().for_each(|line| line[column] = format!("{:width$}", line[column]));
        }
        lines
    }

    fn markdown(&self) -> String {
        let mut lines = self.padded(Format::Markdown);
        lines.insert(1, lines[0].iter().map(|title| "-".repeat(title.chars().count())).collect());
        let rows: String = lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect();
        let notes = self.notes.iter().map(|note| format!("\n{}\n", escape(note, Format::Markdown)));
        rows + &notes.collect::<String>()
    }

    /// It needs the package booktabs.
    fn latex(&self) -> String {
        let notes =
            self.notes.iter().map(|note| format!("% {}\n", note.replace(['\n', '\r'], " ")));
        let lines = self.padded(Format::Latex);
        let lines: Vec<_> = lines.iter().map(|line| line.join(" & ") + " \\\\\n").collect();
        format!(
            "{}\\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
            notes.collect::<String>(),
            "l".repeat(self.columns.len()),
            lines[0],
            lines[1..].concat(),
        )
    }
}

impl Entry {
    fn text(&self, format: Format) -> String {
        let (estimate, remark, reference) = match self {
            Self::Empty => return String::new(),
            Self::Plain(value)
                if format == Format::Latex && value.number().is_some_and(|x| x < 0.0) =>
            {
                return format!("$-${}", &value.to_string()[1..]);
            }
            Self::Plain(value) => return escape(&value.to_string(), format),
            Self::Estimate(estimate, remark) => (estimate, remark.as_str(), None),
            Self::Ratio(estimate) => (estimate, "", Some(1.0)),
        };
        let Some(centre) = estimate.centre else {
            let dash = if format == Format::Latex { "--" } else { "–" };
            return if remark.is_empty() { dash.into() } else { escape(remark, format) };
        };
        let others = estimate.interval.into_iter().flat_map(<[f64; 2]>::from).chain(reference);
        let digits = others.map(|other| digits_to_tell_apart(centre, other)).fold(3, usize::max);
        let number = |value| number(value, digits.min(MAX_DIGITS), format);
        let mut text = number(centre);
        if let Some((low, high)) = estimate.interval {
            text += &format!(" [{}, {}]", number(low), number(high));
        }
        if !remark.is_empty() {
            text += &format!(" ({})", escape(remark, format));
        }
        text
    }
}

/// To so many significant digits, with its trailing zeros.
fn number(value: f64, digits: usize, format: Format) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let parts = scientific.split_once('e').and_then(|(a, b)| Some((a, b.parse::<i32>().ok()?)));
    let text = match (parts, format) {
        _ if value == 0.0 => "0".into(),
        (Some((_, power @ -4..6)), _) => {
            format!("{value:.*}", (digits as i32 - 1 - power).max(0) as usize)
        }
        (Some((mantissa, power)), Format::Latex) => format!("{mantissa} \\times 10^{{{power}}}"),
        (None, Format::Latex) => scientific.replace("inf", "\\infty"),
        _ => scientific,
    };
    if format == Format::Latex { format!("${text}$") } else { text }
}

fn escape(text: &str, format: Format) -> String {
    if format == Format::Latex { escape::latex(text) } else { escape::markdown(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_digits_that_they_need() {
        let estimate = |centre, interval| Estimate { centre: Some(centre), interval };
        let plain = |estimate| Entry::Estimate(estimate, String::new());
        for (entry, markdown, latex) in [
            (Entry::Ratio(estimate(1.003, None)), "1.003", "$1.003$"),
            (
                plain(estimate(0.1, Some((0.09, 0.11)))),
                "0.100 [0.0900, 0.110]",
                "$0.100$ [$0.0900$, $0.110$]",
            ),
            (
                plain(estimate(5.0, Some((4.999, 5.001)))),
                "5.000 [4.999, 5.001]",
                "$5.000$ [$4.999$, $5.001$]",
            ),
            (plain(estimate(-4.2e-6, None)), "-4.20e-6", "$-4.20 \\times 10^{-6}$"),
            (plain(estimate(f64::INFINITY, None)), "inf", "$\\infty$"),
        ] {
            assert_eq!(
                [entry.text(Format::Markdown), entry.text(Format::Latex)],
                [markdown, latex]
            );
        }
    }

    #[test]
    fn text_stays_text() {
        let name = "=a_b|*λ* \\x 5%";
        let sheet = Sheet {
            columns: vec![Column::plain("method")],
            rows: vec![vec![Entry::Plain(name.into())]],
            notes: Vec::new(),
        };
        assert_eq!(sheet.render(Format::Csv), format!("method\n'{name}\n"));
        assert!(sheet.render(Format::Markdown).contains(r"| =a_b\|\*λ\* \\x 5% |"));
        assert!(
            sheet.render(Format::Latex).contains(r"=a\_b$|${*}$\lambda${*} \textbackslash{}x 5\%")
        );
    }
}
