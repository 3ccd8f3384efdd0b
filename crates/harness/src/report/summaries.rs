//! The layout of `table` and `diff`.

use indexmap::{IndexMap, IndexSet};

use super::draw::notices;
use super::sheet::{Column, Entry, Format, Sheet};
use crate::error::Error;
use crate::results::{Diff, Results, Statistic, Summary, SummaryRow};

/// What a summary is of, and how it is laid out.
pub(crate) struct TableLayout<'a> {
    pub measures: &'a [String],
    /// For each of those.
    pub headings: &'a [String],
    pub statistic: Statistic,
    /// A setting whose values get columns in place of rows.
    pub across: Option<&'a str>,
    pub format: Format,
}

/// A program reads a method's label, and a person its name.
fn method_entry(results: &Results, label: &str, format: Format) -> Entry {
    let name = if format == Format::Csv { label } else { results.manifest.display_name(label) };
    Entry::Plain(name.into())
}

impl TableLayout<'_> {
    pub fn sheet(&self, results: &Results, summary: &Summary<'_>) -> Result<Sheet, Error> {
        let across = self.across.map(|key| {
            summary.keys.iter().position(|swept| *swept == key).ok_or_else(|| Error::NotSwept {
                key: key.into(),
                known: summary.keys.iter().map(ToString::to_string).collect(),
            })
        });
        let across = across.transpose()?;
        let value_across = |row: &SummaryRow| Some(row.settings[across?].as_ref()?.to_string());
        let values: IndexSet<String> = summary.rows.iter().filter_map(value_across).collect();
        let values = match values.is_empty() {
            true => vec![None],
            false => values.into_iter().map(Some).collect(),
        };
        let down = || (0..summary.keys.len()).filter(|&key| Some(key) != across);

        let mut columns = vec![Column::plain("method")];
        columns.extend(down().map(|key| Column::plain(summary.keys[key])));
        let has_counts = self.format == Format::Csv && across.is_none();
        if has_counts {
            columns.extend(["runs", "failed", "diverged"].map(Column::plain));
        }
        for measure in self.headings {
            let title = |value: &Option<String>| match self.across.zip(value.as_ref()) {
                Some((key, value)) if self.measures.len() == 1 => format!("{key} = {value}"),
                Some((key, value)) => format!("{measure}, {key} = {value}"),
                None => measure.clone(),
            };
            columns.extend(values.iter().map(|value| Column::with_interval(title(value))));
        }

        let mut lines: IndexMap<_, Vec<&SummaryRow>> = IndexMap::new();
        for row in &summary.rows {
            let settings = down().map(|key| row.settings[key].as_ref().map(ToString::to_string));
            lines.entry((&row.method, settings.collect::<Vec<_>>())).or_default().push(row);
        }
        let line = |rows: &Vec<&SummaryRow>| {
            let first = rows[0];
            let mut entries = vec![method_entry(results, &first.method, self.format)];
            let setting =
                |key: usize| first.settings[key].clone().map_or(Entry::Empty, Entry::Plain);
            entries.extend(down().map(setting));
            if has_counts {
                entries.extend(
                    [first.runs, first.failed, first.diverged]
                        .map(|count| Entry::Plain(count.into())),
                );
            }
            for measure in 0..self.measures.len() {
                entries.extend(values.iter().map(|value| {
                    // A method without the setting has the same result in each column.
                    let row = rows
                        .iter()
                        .find(|row| value_across(row).is_none_or(|own| Some(own) == *value));
                    row.map_or(Entry::Empty, |row| estimate_entry(row, measure))
                }));
            }
            entries
        };
        let rows = lines.values().map(line).collect();
        let notes =
            std::iter::once(self.note(summary)).chain(notices(results).map(|text| text + "."));
        Ok(Sheet { columns, rows, notes: notes.collect() })
    }

    fn note(&self, summary: &Summary<'_>) -> String {
        let counts = || summary.rows.iter().map(|row| row.runs);
        let trials = match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
            (1, 1) => return format!("{}, in one trial.", self.measures.join(", ")),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        let (centre, interval) = match self.statistic {
            Statistic::Mean => ("mean", "Student's t"),
            Statistic::Median => ("median", "the sign test, which needs 6 trials"),
        };
        format!(
            "{}: the {centre} over {trials} trials, with its 95% confidence interval by {interval}.",
            self.measures.join(", ")
        )
    }
}

fn estimate_entry(row: &SummaryRow, measure: usize) -> Entry {
    let (count, fate) =
        if row.failed > 0 { (row.failed, "failed") } else { (row.diverged, "diverged") };
    let remark = match count {
        0 => String::new(),
        _ if row.runs == 1 => fate.into(),
        _ => format!("{count} of {} {fate}", row.runs),
    };
    Entry::Estimate(row.estimates[measure], remark)
}

/// One table for all the pairs of runs, each of which comes with its second run.
pub(crate) fn diff_sheet(diffs: &[(&Results, Diff<'_>)], format: Format) -> Sheet {
    let is_several = diffs.len() > 1;
    let has_settings =
        diffs.iter().flat_map(|(_, diff)| &diff.rows).any(|row| !row.settings.is_empty());
    let mut columns = Vec::from_iter(is_several.then(|| Column::plain("experiment")));
    columns.extend(["measure", "method"].map(Column::plain));
    columns.extend(has_settings.then(|| Column::plain("settings")));
    columns.extend(["first", "second"].map(Column::plain));
    columns.extend([Column::with_interval("ratio"), Column::plain("pairs")]);
    let mut notes = vec![
        "first and second are medians over the paired trials. ratio is the median of second ÷ first, \
         with its 95% confidence interval by the sign test, which needs 6 pairs. A diverged run counts \
         as the worst result."
            .to_owned(),
    ];
    let mut rows = Vec::new();
    for (results, diff) in diffs {
        let name = results.manifest.name.as_str();
        for row in &diff.rows {
            let mut entries = Vec::from_iter(is_several.then(|| Entry::Plain(name.into())));
            entries.extend([
                Entry::Plain(row.measure.into()),
                method_entry(results, row.method, format),
            ]);
            entries.extend(has_settings.then(|| Entry::Plain(row.settings.as_str().into())));
            entries.extend(row.medians.map(|median| Entry::Estimate(median, String::new())));
            entries.extend([Entry::Ratio(row.ratio), Entry::Plain(row.pairs.into())]);
            rows.push(entries);
        }
        if !diff.changes.is_empty() {
            notes.push(format!("{name}: {}.", Vec::from_iter(diff.changes.clone()).join("; ")));
        }
        if let [first, second] = diff.unpaired
            && first + second > 0
        {
            notes.push(format!(
                "{name}: {first} cells of the first run and {second} of the second have no partner."
            ));
        }
    }
    Sheet { columns, rows, notes }
}
