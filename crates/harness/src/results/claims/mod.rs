//! Verdicts on what a paper says about its results.
//!
//! A claim is one or more tests, and is as good as the worst of them. Three rules hold for each:
//!
//! - A missing measure gives no verdict.
//! - A diverged run never counts in its own method's favour.
//! - One noisy trial gives an observation, and no verdict.

mod compare;
#[cfg(test)]
mod tests;

use std::fmt;

use super::Results;
use super::runs::{self, MissingValues, Run, Runs};
use crate::error::Error;
use crate::manifest::Claim;
use compare::{Direction, compare};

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
struct TestResult {
    verdict: Verdict,
    evidence: String,
}

impl TestResult {
    fn no_evidence(evidence: String) -> Self {
        Self { verdict: Verdict::NoEvidence, evidence }
    }

    /// Downgrades a verdict that rests on one noisy trial to an observation.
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
            findings.push(judge(claim.get_ref(), &runs));
        }
        Ok(findings)
    }
}

fn judge<'a>(claim: &'a Claim, runs: &Runs<'_>) -> Finding<'a> {
    let mut tests = Vec::new();
    if runs.has_column(&claim.measure) {
        tests.extend(claim.is.iter().map(|expected| match_text(claim, runs, expected)));
        tests.extend(claim.below.iter().map(|rival| compare(claim, runs, rival, Direction::Below)));
        tests.extend(claim.above.iter().map(|rival| compare(claim, runs, rival, Direction::Above)));
    } else {
        tests.push(Err(runs.describe_absent(&claim.measure)));
    }
    let tests: Vec<TestResult> =
        tests.into_iter().map(|test| test.unwrap_or_else(TestResult::no_evidence)).collect();
    Finding {
        claim,
        verdict: tests.iter().map(|test| test.verdict).max().unwrap_or(Verdict::NoEvidence),
        evidence: tests.into_iter().map(|test| test.evidence).collect(),
    }
}

/// The test of `is`, or the reason that it has no evidence. One counterexample settles it, whatever
/// else is missing.
fn match_text(claim: &Claim, runs: &Runs<'_>, expected: &str) -> Result<TestResult, String> {
    let selected = runs.select(&claim.rows.with(&claim.of), &claim.measure)?;
    let texts: Vec<String> = selected.iter().filter_map(Run::text).collect();
    let agreeing = texts.iter().filter(|text| *text == expected).count();
    let gaps = MissingValues::of(&selected, &claim.measure, |run| run.text().is_some());
    let verdict = match agreeing {
        _ if agreeing < texts.len() => Verdict::Fails,
        _ if gaps.any() => Verdict::NoEvidence,
        _ => Verdict::Holds,
    };
    let Claim { measure, of, .. } = claim;
    let count = selected.len();
    let evidence = format!("{measure} of {of}: {expected} in {agreeing} of {count} runs{gaps}");
    let result = TestResult { verdict, evidence };
    Ok(if runs::is_one_noisy_trial(&selected) { result.into_observation() } else { result })
}
