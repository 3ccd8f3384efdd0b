//! Verdicts on what a paper says about its results.
//!
//! A comparison is the median over trials of a paired ratio, with the 95% interval of the sign test.
//! That assumes no distribution, and lets a run without a result, such as a diverged one, count as
//! infinitely bad where a mean would have to drop it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use statrs::distribution::{Binomial, DiscreteCDF};
use tables::Table;

use crate::Error;
use crate::results::Results;
use crate::selector::Selector;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Claim {
    pub says: String,
    pub section: String,
    #[serde(default)]
    pub assumes: Vec<String>,
    measure: String,
    /// Applies to both sides. Where a trial still has several rows, their geometric mean is taken.
    #[serde(default, rename = "where")]
    rows: Selector,
    /// Settings that are paired as trials are, so that each of their values is a case of its own.
    #[serde(default)]
    cases: Vec<String>,
    of: Selector,
    #[serde(default)]
    below: Vec<Rival>,
    #[serde(default)]
    above: Vec<Rival>,
    /// The ratio that divides holding from failing, if it is not 1.
    factor: Option<f64>,
    /// Each side is first divided by its own value at these settings.
    relative_to: Option<Selector>,
    /// The text that the measure has in every row.
    is: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or a table such as { method = \"gp\" }")]
enum Rival {
    Number(f64),
    Rows(Selector),
}

/// The values that the two sides of a pair share.
type Case = Vec<Option<String>>;

/// From best to worst: a claim is as good as its worst comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Holds,
    Inconclusive,
    Fails,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        ["holds", "inconclusive", "fails"][*self as usize].fmt(formatter)
    }
}

pub(crate) struct Finding<'a> {
    pub claim: &'a Claim,
    pub verdict: Verdict,
    pub evidence: Vec<String>,
}

impl Results {
    /// A verdict on each claim. A partial run gives none.
    pub fn findings(&self) -> Result<Vec<Finding<'_>>, Error> {
        let claims = self.manifest.document.claims.iter().filter(|_| !self.is_partial());
        claims
            .map(|claim| {
                claim
                    .get_ref()
                    .judge(&self.table)
                    .map_err(|why| self.manifest.error_at(claim.span().start, why))
            })
            .collect()
    }
}

impl Claim {
    pub fn is_testable(&self) -> bool {
        self.is.is_some() || !self.below.is_empty() || !self.above.is_empty()
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let rivals = self.below.iter().chain(&self.above);
        let rivals = rivals
            .filter_map(|rival| if let Rival::Rows(rows) = rival { Some(rows) } else { None });
        [&self.rows, &self.of].into_iter().chain(&self.relative_to).chain(rivals)
    }

    fn judge(&self, table: &Table) -> Result<Finding<'_>, String> {
        let mut columns = self.cases.iter().chain([&self.measure]);
        if let Some(column) = columns.find(|column| !table.names().any(|name| name == *column)) {
            return Err(format!("the table has no column `{column}`"));
        }
        let mut parts = Vec::new();
        if let Some(expected) = &self.is {
            let selector = self.rows.with(&self.of);
            let rows: Vec<_> = table.rows().filter(|&row| selector.passes_row(row)).collect();
            let agreeing = rows.iter().filter(|row| row.text(&self.measure) == expected).count();
            let verdict = if agreeing == rows.len() && agreeing > 0 {
                Verdict::Holds
            } else {
                Verdict::Fails
            };
            parts.push((
                verdict,
                format!("{}: {expected} in {agreeing} of {} runs", self.of, rows.len()),
            ));
        }
        for (rivals, is_below) in [(&self.below, true), (&self.above, false)] {
            for rival in rivals {
                parts.push(self.compare(table, rival, is_below)?);
            }
        }
        let verdict = parts.iter().map(|part| part.0).max().unwrap_or(Verdict::Inconclusive);
        Ok(Finding {
            claim: self,
            verdict,
            evidence: parts.into_iter().map(|part| part.1).collect(),
        })
    }

    fn compare(
        &self,
        table: &Table,
        rival: &Rival,
        is_below: bool,
    ) -> Result<(Verdict, String), String> {
        let (ours, factor) = (self.side(table, &self.of)?, self.factor.unwrap_or(1.0));
        let (mut values, limit, subject) = match rival {
            Rival::Number(limit) => (
                ours.into_values().collect(),
                limit * factor,
                format!("{} of {}", self.measure, self.of),
            ),
            Rival::Rows(rows) => {
                let ratios =
                    divide(&ours, &self.side(table, rows)?).into_values().collect::<Vec<_>>();
                (ratios, factor, format!("{}, {} over {rows}", self.measure, self.of))
            }
        };
        values.sort_by(f64::total_cmp);
        let count = values.len().checked_sub(1).ok_or("the two sides share no trial")? + 1;
        let median = values[(count - 1) / 2].midpoint(values[count / 2]);
        let interval = if count == 1 { Some((median, median)) } else { interval(&values) };
        let verdict = match (interval, is_below) {
            (Some((_, high)), true) if high < limit => Verdict::Holds,
            (Some((low, _)), false) if low > limit => Verdict::Holds,
            (Some((low, _)), true) if low >= limit => Verdict::Fails,
            (Some((_, high)), false) if high <= limit => Verdict::Fails,
            _ => Verdict::Inconclusive,
        };
        let spread = match interval {
            _ if count == 1 => "one run".to_owned(),
            Some((low, high)) => format!("{} to {}, {count} cases", short(low), short(high)),
            None => format!("{count} trials are too few for an interval"),
        };
        let (median, side) = (short(median), if is_below { "below" } else { "above" });
        Ok((verdict, format!("{subject}: {median} ({spread}); claimed {side} {limit}")))
    }

    /// One side's value in each trial.
    fn side(&self, table: &Table, side: &Selector) -> Result<BTreeMap<Case, f64>, String> {
        let selector = self.rows.with(side);
        let values = self.by_trial(table, &selector)?;
        let Some(base) = &self.relative_to else { return Ok(values) };
        Ok(divide(&values, &self.by_trial(table, &selector.with(base))?))
    }

    fn by_trial(&self, table: &Table, selector: &Selector) -> Result<BTreeMap<Case, f64>, String> {
        let mut trials: BTreeMap<Case, Vec<f64>> = BTreeMap::new();
        for row in table.rows().filter(|&row| selector.passes_row(row)) {
            let value =
                row.number(&self.measure).filter(|value| !value.is_nan()).unwrap_or(f64::INFINITY);
            let columns = self.cases.iter().map(String::as_str).chain(["trial"]);
            trials
                .entry(columns.map(|column| row.get(column).map(ToString::to_string)).collect())
                .or_default()
                .push(value);
        }
        let mean = |values: Vec<f64>| match values[..] {
            [only] => only,
            _ => (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp(),
        };
        let means: BTreeMap<_, _> =
            trials.into_iter().map(|(trial, values)| (trial, mean(values))).collect();
        if means.is_empty() { Err(format!("no row has {selector}")) } else { Ok(means) }
    }
}

/// Trial by trial. Two zeros or two infinities are a tie.
fn divide(above: &BTreeMap<Case, f64>, below: &BTreeMap<Case, f64>) -> BTreeMap<Case, f64> {
    let ratio = |a: f64, b: f64| if a == b { 1.0 } else { a / b };
    above
        .iter()
        .filter_map(|(trial, &a)| Some((trial.clone(), ratio(a, *below.get(trial)?))))
        .collect()
}

/// The narrowest pair of order statistics that holds the median with a probability of 95%.
fn interval(sorted: &[f64]) -> Option<(f64, f64)> {
    let below_median = Binomial::new(0.5, sorted.len() as u64).ok()?;
    let rank =
        (0..sorted.len() / 2).take_while(|&rank| below_median.cdf(rank as u64) <= 0.025).last()?;
    Some((sorted[rank], sorted[sorted.len() - 1 - rank]))
}

/// To three significant digits.
fn short(value: f64) -> String {
    tables::Value::rounded(value, 3).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The textbook ranks for 6 and 30 values are 1 and 10 from each end.
    #[test]
    fn intervals_match_the_tables_of_the_sign_test() {
        let ranks = |count: i32| interval(&(1..=count).map(f64::from).collect::<Vec<_>>());
        assert_eq!([ranks(5), ranks(6), ranks(30)], [None, Some((1.0, 6.0)), Some((10.0, 21.0))]);
    }

    fn check(errors: impl Fn(usize) -> (Option<f64>, Option<f64>), test: &str, expected: Verdict) {
        let mut table = Table::default();
        for trial in 0..20 {
            for (method, error) in [("a", errors(trial).0), ("b", errors(trial).1)] {
                table.push([
                    ("method", Some(method.into())),
                    ("trial", Some(trial.into())),
                    ("error", error.map(Into::into)),
                ]);
            }
        }
        let text = format!("says = ''\nsection = ''\nmeasure = 'error'\nof.method = 'a'\n{test}");
        assert_eq!(
            toml::from_str::<Claim>(&text).unwrap().judge(&table).unwrap().verdict,
            expected,
            "{test}"
        );
    }

    #[test]
    fn verdicts() {
        let slightly_better = |trial| (Some(1.0 + trial as f64), Some(1.01 + trial as f64));
        check(slightly_better, "below = [{ method = 'b' }]", Verdict::Holds);
        check(slightly_better, "above = [{ method = 'b' }]", Verdict::Fails);
        check(slightly_better, "below = [{ method = 'b' }]\nfactor = 0.5", Verdict::Fails);
        check(slightly_better, "below = [{ method = 'b' }, 10]", Verdict::Inconclusive);
        check(
            |trial| (Some(1.0), Some(0.5 + (trial % 2) as f64)),
            "below = [{ method = 'b' }]",
            Verdict::Inconclusive,
        );
        check(
            |trial| ((trial < 3).then_some(0.1), Some(1.0)),
            "below = [{ method = 'b' }]",
            Verdict::Fails,
        );
    }
}
