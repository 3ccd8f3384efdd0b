//! Verdicts on what a paper says about its results.
//!
//! A claim is one or more tests, and is as good as the worst of them. Three rules hold for each:
//!
//! - A missing measure gives no verdict.
//! - A diverged run never counts in its own method's favour.
//! - One noisy trial gives an observation, and no verdict.

mod compare;
mod runs;
mod score;
mod sign_test;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::Deserialize;

use crate::Error;
use crate::results::Results;
use crate::selector::Selector;
use compare::Direction;
use runs::{Gaps, Run, Runs};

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
    /// Each run of `of` must be on the claimed side, and not only the median.
    #[serde(default)]
    every: bool,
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

/// From best to worst for the claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Holds,
    /// One noisy trial fell on the claimed side.
    Observed,
    Inconclusive,
    /// One noisy trial fell on the other side.
    NotObserved,
    NoEvidence,
    Fails,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Holds => "holds",
            Self::Observed => "observed",
            Self::Inconclusive => "inconclusive",
            Self::NotObserved => "not observed",
            Self::NoEvidence => "no verdict",
            Self::Fails => "fails",
        })
    }
}

/// The result of one test of a claim.
struct Judgement {
    verdict: Verdict,
    evidence: String,
}

impl Judgement {
    fn no_evidence(evidence: String) -> Self {
        Self { verdict: Verdict::NoEvidence, evidence }
    }

    /// The same evidence, if it is from one noisy trial.
    fn into_observation(self) -> Self {
        let (verdict, side) = match self.verdict {
            Verdict::Holds => (Verdict::Observed, "claimed"),
            Verdict::Fails => (Verdict::NotObserved, "other"),
            _ => return self,
        };
        let remark =
            format!("One noisy trial fell on the {side} side: an observation, not a verdict");
        Self { verdict, evidence: format!("{}. {remark}", self.evidence) }
    }
}

pub(crate) struct Finding<'a> {
    pub claim: &'a Claim,
    pub verdict: Verdict,
    /// A line for each test.
    pub evidence: Vec<String>,
}

impl Results {
    /// A finding on each claim. A partial run gives none.
    pub fn findings(&self) -> Result<Vec<Finding<'_>>, Error> {
        let claims = &self.manifest.document.claims;
        if claims.is_empty() || self.is_partial() {
            return Ok(Vec::new());
        }
        let runs = Runs::new(&self.manifest, &self.table);
        let mut findings = Vec::new();
        for claim in claims {
            if let Some(column) = claim.get_ref().cases.iter().find(|name| !runs.has_column(name)) {
                let message = format!("`cases`: the table has no column `{column}`");
                return Err(self.manifest.error_at(claim.span().start, message));
            }
            findings.push(claim.get_ref().judge(&runs));
        }
        Ok(findings)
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

    fn judge(&self, runs: &Runs<'_>) -> Finding<'_> {
        let mut tests = Vec::new();
        if runs.has_column(&self.measure) {
            tests.extend(self.is.iter().map(|expected| self.match_text(runs, expected)));
            tests
                .extend(self.below.iter().map(|rival| self.compare(runs, rival, Direction::Below)));
            tests
                .extend(self.above.iter().map(|rival| self.compare(runs, rival, Direction::Above)));
        } else {
            tests.push(Err(runs.describe_absent(&self.measure)));
        }
        let tests: Vec<Judgement> =
            tests.into_iter().map(|test| test.unwrap_or_else(Judgement::no_evidence)).collect();
        Finding {
            claim: self,
            verdict: tests.iter().map(|test| test.verdict).max().unwrap_or(Verdict::NoEvidence),
            evidence: tests.into_iter().map(|test| test.evidence).collect(),
        }
    }

    /// The test of `is`, or what it lacks. One counterexample settles it, whatever else is missing.
    fn match_text(&self, runs: &Runs<'_>, expected: &str) -> Result<Judgement, String> {
        let selected = runs.select(&self.rows.with(&self.of), &self.measure)?;
        let texts: Vec<String> = selected.iter().filter_map(Run::text).collect();
        let agreeing = texts.iter().filter(|text| *text == expected).count();
        let gaps = Gaps::of(&selected, &self.measure, |run| run.text().is_some());
        let verdict = match agreeing {
            _ if agreeing < texts.len() => Verdict::Fails,
            _ if gaps.any() => Verdict::NoEvidence,
            _ => Verdict::Holds,
        };
        let Self { measure, of, .. } = self;
        let count = selected.len();
        let evidence = format!("{measure} of {of}: {expected} in {agreeing} of {count} runs{gaps}");
        let judgement = Judgement { verdict, evidence };
        Ok(if runs::is_one_noisy_trial(&selected) {
            judgement.into_observation()
        } else {
            judgement
        })
    }
}
