//! The tests of `below` and `above`: pairing runs, and comparing their ratios with a limit.

use std::collections::BTreeMap;
use std::fmt;

use tables::Value;

use super::{TestResult, Verdict};
use crate::manifest::{Claim, Rival};
use crate::results::digits_to_tell_apart;
use crate::results::runs::{MissingValues, Run, Runs, is_one_noisy_trial};
use crate::results::score::Score;
use crate::results::sign_test::Sample;
use crate::settings::Selector;

/// The values that the two sides of a pair share: those of `cases`, and the trial.
type Case = Vec<Option<String>>;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Below,
    Above,
}

/// What is claimed of a value.
#[derive(Clone, Copy)]
struct Condition {
    direction: Direction,
    limit: f64,
}

impl Condition {
    fn is_met_by(self, value: f64) -> bool {
        match self.direction {
            Direction::Below => value < self.limit,
            Direction::Above => value > self.limit,
        }
    }

    /// To three significant digits, or as many more as tell it from the limit.
    fn short(self, value: f64) -> String {
        Value::rounded(value, digits_to_tell_apart(value, self.limit)).to_string()
    }

    fn verdict(self, (low, high): (f64, f64)) -> Verdict {
        match (self.is_met_by(low), self.is_met_by(high)) {
            (true, true) => Verdict::Holds,
            (false, false) => Verdict::Fails,
            _ => Verdict::Inconclusive,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.direction {
            Direction::Below => write!(formatter, "below {}", Value::from(self.limit)),
            Direction::Above => write!(formatter, "above {}", Value::from(self.limit)),
        }
    }
}

/// The runs of one side of a comparison.
struct Side<'a> {
    runs: Vec<Run<'a>>,
    /// Those at the settings of `relative_to`.
    baseline: Option<Vec<Run<'a>>>,
}

impl<'a> Side<'a> {
    fn all(&self) -> impl Iterator<Item = Run<'a>> {
        self.runs.iter().chain(self.baseline.iter().flatten()).copied()
    }

    fn keep_first_trial(&mut self) {
        for runs in std::iter::once(&mut self.runs).chain(&mut self.baseline) {
            if runs.iter().any(Run::is_first_trial) {
                runs.retain(Run::is_first_trial);
            }
        }
    }
}

/// The test against one rival, or the reason that it has no evidence.
pub(super) fn compare(
    claim: &Claim,
    runs: &Runs<'_>,
    rival: &Rival,
    direction: Direction,
) -> Result<TestResult, String> {
    let Claim { measure, of, .. } = claim;
    let quantity = if claim.spread { &format!("spread of {measure}") } else { measure };
    let factor = claim.factor.unwrap_or(1.0);
    let mut ours = select_side(claim, runs, of)?;
    let (mut theirs, limit, subject) = match rival {
        Rival::Number(number) => (None, number * factor, format!("{quantity} of {of}")),
        Rival::Rows(rows) => {
            (Some(select_side(claim, runs, rows)?), factor, format!("{quantity}, {of} over {rows}"))
        }
    };
    let condition = Condition { direction, limit };
    let used: Vec<Run<'_>> = ours.all().chain(theirs.iter().flat_map(Side::all)).collect();
    let gaps = MissingValues::of(&used, measure, |run| run.score() != Score::Missing);
    let is_noisy = used.iter().any(|run| run.is_noisy);
    let is_observation = is_one_noisy_trial(&used);
    if !is_noisy {
        // Further trials only repeat the first, and must not pass for more evidence.
        std::iter::once(&mut ours).chain(&mut theirs).for_each(Side::keep_first_trial);
    }

    let scores = paired_scores(claim, &ours, theirs.as_ref());
    let missing = scores.iter().filter(|&&score| score == Score::Missing).count();
    let undecided = scores.iter().filter(|&&score| score == Score::Undecided).count();
    let (verdict, summary) = match Sample::new(scores.iter().map(|score| score.value())) {
        Some(sample) if claim.every => judge_every(&sample, condition),
        Some(sample) if missing == 0 && is_observation => observe_median(&sample, condition),
        Some(sample) if missing == 0 => judge_median(&sample, condition, is_noisy),
        _ => (Verdict::NoEvidence, "no value".into()),
    };

    let count = scores.len();
    let mut evidence = format!("{subject}: {summary}; claimed {condition}{gaps}");
    if missing > 0 && !gaps.any() {
        evidence += &format!(
            "; {missing} of {count} cases lack a run to pair with, or have a negative value in a ratio or a geometric mean"
        );
    }
    if undecided > 0 {
        evidence += &format!("; divergence leaves {undecided} of {count} cases undecided");
    }
    let result = TestResult { verdict, evidence };
    Ok(if is_observation { result.into_observation() } else { result })
}

fn select_side<'a>(claim: &'a Claim, runs: &Runs<'a>, rows: &Selector) -> Result<Side<'a>, String> {
    let selector = claim.rows.with(rows);
    let select = |selector: &Selector| {
        let mut selected = runs.select(selector, &claim.measure)?;
        if claim.spread {
            runs.subtract_medians(&mut selected);
        }
        Ok::<_, String>(selected)
    };
    let baseline = |settings| select(&selector.with(settings));
    Ok(Side {
        runs: select(&selector)?,
        baseline: claim.relative_to.as_ref().map(baseline).transpose()?,
    })
}

/// Our scores, each over the rival's in the same case if the rival is not a number.
fn paired_scores(claim: &Claim, ours: &Side<'_>, theirs: Option<&Side<'_>>) -> Vec<Score> {
    let ours = side_scores(claim, ours, claim.every);
    let Some(theirs) = theirs else {
        return ours.into_iter().map(|(_, score)| score).collect();
    };
    let theirs = BTreeMap::from_iter(side_scores(claim, theirs, false));
    ours.into_iter().map(|(case, score)| score.over(score_in(&theirs, &case))).collect()
}

/// A side's score in each case, or else in each run.
fn side_scores(claim: &Claim, side: &Side<'_>, for_each_run: bool) -> Vec<(Case, Score)> {
    let mut scores: Vec<(Case, Score)> = match for_each_run {
        true => side.runs.iter().map(|run| (case_of(claim, run), run.score())).collect(),
        false => case_means(claim, &side.runs).into_iter().collect(),
    };
    if let Some(baseline) = &side.baseline {
        let baseline = case_means(claim, baseline);
        for (case, score) in &mut scores {
            *score = score.relative_to(score_in(&baseline, case));
        }
    }
    scores
}

fn case_means(claim: &Claim, runs: &[Run<'_>]) -> BTreeMap<Case, Score> {
    let mut cases: BTreeMap<Case, Vec<Score>> = BTreeMap::new();
    for run in runs {
        cases.entry(case_of(claim, run)).or_default().push(run.score());
    }
    cases.into_iter().map(|(case, scores)| (case, Score::geometric_mean(&scores))).collect()
}

fn case_of(claim: &Claim, run: &Run<'_>) -> Case {
    let columns = claim.cases.iter().map(String::as_str).chain(["trial"]);
    columns.map(|column| run.row.get(column).map(ToString::to_string)).collect()
}

fn score_in(scores: &BTreeMap<Case, Score>, case: &Case) -> Score {
    scores.get(case).copied().unwrap_or(Score::Missing)
}

/// One counterexample settles it, whatever else is missing.
fn judge_every(sample: &Sample, condition: Condition) -> (Verdict, String) {
    let known = sample.known();
    let agreeing = known.iter().filter(|&&value| condition.is_met_by(value)).count();
    let verdict = match agreeing {
        _ if agreeing < known.len() => Verdict::Fails,
        _ if agreeing < sample.count() => Verdict::NoEvidence,
        _ => Verdict::Holds,
    };
    let (words, extreme) = match condition.direction {
        Direction::Below => ("at most", known[known.len() - 1]),
        Direction::Above => ("at least", known[0]),
    };
    let mut summary = format!("as claimed in {agreeing} of {} runs", sample.count());
    if extreme.is_finite() {
        summary += &format!(" ({words} {})", condition.short(extreme));
    }
    (verdict, summary)
}

/// The side on which one trial fell. Its cases share their random numbers, so they give no
/// interval.
fn observe_median(sample: &Sample, condition: Condition) -> (Verdict, String) {
    let size = match sample.count() {
        1 => "one trial".to_owned(),
        count => format!("{count} cases of one trial"),
    };
    let summary = format!("{} ({size})", condition.short(sample.median()));
    (condition.verdict(sample.median_range()), summary)
}

/// Without noise, cases that are too few for an interval still settle a claim if they all agree.
fn judge_median(sample: &Sample, condition: Condition, is_noisy: bool) -> (Verdict, String) {
    let count = sample.count();
    let short = |value| condition.short(value);
    let range = sample.interval().or((!is_noisy).then(|| sample.trimmed_range(0)));
    let spread = match range {
        None => format!("{count} cases are too few for an interval"),
        Some(_) if count == 1 => "exact, since nothing is random".to_owned(),
        Some((low, high)) => {
            let agreeing = sample.known().iter().filter(|&&x| condition.is_met_by(x)).count();
            format!("{} to {}, {count} cases, {agreeing} as claimed", short(low), short(high))
        }
    };
    let verdict = range.map_or(Verdict::Inconclusive, |range| condition.verdict(range));
    (verdict, format!("{} ({spread})", short(sample.median())))
}
