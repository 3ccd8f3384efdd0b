//! The rules of claims, on made-up tables.

use std::path::Path;

use figures::Figure;
use tables::{Table, Value};

use super::Verdict::{self, Fails, Holds, Inconclusive, NoEvidence, NotObserved, Observed};
use crate::error::StudyError;
use crate::manifest::Manifest;
use crate::results::Results;
use crate::study::{Cell, Job, Study, View, Worst};

/// A user's study, whose cells are random if their method's kind is `noisy`.
struct Example;

impl Study for Example {
    fn kind(&self) -> &'static str {
        "example"
    }

    fn prepare<'a>(&'a self, _cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        Err("the tests write the rows".into())
    }

    fn is_random(&self, cell: &Cell) -> bool {
        cell.kind() == "noisy"
    }

    fn worst(&self, measure: &str) -> Option<Worst> {
        match measure {
            "margin" => Some(Worst::Lowest),
            "safe" => Some(Worst::Text("no")),
            _ => Worst::by_name(measure),
        }
    }

    fn plots(&self) -> &'static [&'static str] {
        &[]
    }

    fn draw(&self, _plot: &str, _results: &View<'_>) -> Result<Figure, StudyError> {
        Ok(Figure::default())
    }
}

/// What a run gave. Every numeric measure has the same value, and `safe` is whether that is under
/// 10.
#[derive(Clone, Copy)]
enum RunResult {
    Number(f64),
    Nothing,
    /// With the numbers that it held by then.
    Diverged(f64),
}
use RunResult::{Diverged, Nothing, Number};

/// An experiment with the methods `a` and `b`, each at the sizes 1 and 2.
struct Experiment {
    kind: &'static str,
    trials: usize,
    settings: &'static str,
}

const MANY: Experiment = Experiment { kind: "noisy", trials: 20, settings: "" };
const ONE_NOISY: Experiment = Experiment { trials: 1, ..MANY };
const EXACT: Experiment = Experiment { kind: "exact", ..ONE_NOISY };

impl Experiment {
    /// Judges a claim about `a`, and returns the evidence. `result_of` takes a trial and a size,
    /// and gives the results of `a` and `b`.
    #[track_caller]
    fn check(
        &self,
        result_of: impl Fn(usize, usize) -> [RunResult; 2],
        measure: &str,
        test: &str,
        expected: Verdict,
    ) -> String {
        let Self { kind, trials, settings } = self;
        let test = test.replace("[b", "[{ method = 'b' }");
        let text = format!(
            "kind = 'example'\nseed = 1\ntrials = {trials}\n\
             methods = [{{ label = 'a', kind = '{kind}' }}, {{ label = 'b', kind = '{kind}' }}]\n\
             [settings]\nsize = [1, 2]\n{settings}\n\
             [[claims]]\nsays = ''\nsection = ''\nmeasure = '{measure}'\nof.method = 'a'\n{test}"
        );
        let manifest = Manifest::parse(Path::new("test.toml"), &text, &[&Example]).unwrap();
        let mut table = Table::default();
        for cell in manifest.cells() {
            let size = cell.column("size").unwrap().number().unwrap() as usize;
            let (status, value) =
                match result_of(cell.trial, size)[usize::from(&*cell.label == "b")] {
                    Number(value) => ("completed", Some(value)),
                    Nothing => ("completed", None),
                    Diverged(value) => ("diverged", Some(value)),
                };
            let numbers = ["error", "margin", "constant", "fit_seconds"];
            let numbers = numbers.map(|name| (name, value.map(Value::from)));
            let safe = value.map(|value| if value < 10.0 { "yes" } else { "no" }.into());
            let texts = [("status", Some(status.into())), ("safe", safe)];
            let columns = cell.columns().map(|(name, value)| (name, Some(value)));
            table.push(columns.chain(numbers).chain(texts));
        }
        let results = Results { manifest, selection: Default::default(), table };
        let finding = results.findings().unwrap().remove(0);
        let evidence = finding.evidence.join("\n");
        assert_eq!(finding.verdict, expected, "{measure}, {test}: {evidence}");
        evidence
    }
}

#[test]
fn the_interval_of_the_median_ratio_decides() {
    let slightly_better = |trial, _| [Number(1.0 + trial as f64), Number(1.01 + trial as f64)];
    MANY.check(slightly_better, "error", "below = [b]", Holds);
    MANY.check(slightly_better, "error", "above = [b]", Fails);
    MANY.check(slightly_better, "error", "below = [b]\nfactor = 0.5", Fails);
    MANY.check(slightly_better, "error", "below = [b, 10]", Inconclusive);
    let by_turns = |trial, _| [Number(1.0), Number(0.5 + (trial % 2) as f64)];
    MANY.check(by_turns, "error", "below = [b]", Inconclusive);
    Experiment { trials: 5, ..MANY }.check(slightly_better, "error", "below = [b]", Inconclusive);
}

#[test]
fn a_missing_measure_gives_no_verdict() {
    for gap in [Nothing, Number(f64::NAN)] {
        let ours = |trial, _| [if trial < 3 { gap } else { Number(1.0) }, Number(2.0)];
        for test in ["above = [0.5]", "below = [5]", "below = [b]", "above = [b]"] {
            let evidence = MANY.check(ours, "error", test, NoEvidence);
            assert!(evidence.contains("`error` is missing or not a number in 6 of"), "{evidence}");
        }
        MANY.check(|_, _| [Number(1.0), gap], "error", "below = [b]", NoEvidence);
        let baseline = |_, size| [if size == 1 { gap } else { Number(1.0) }; 2];
        MANY.check(
            baseline,
            "error",
            "where.size = 2\nrelative_to.size = 1\nbelow = [1]",
            NoEvidence,
        );
    }
    let gaps = |trial, _| [if trial < 3 { Nothing } else { Number(1.0) }; 2];
    MANY.check(gaps, "safe", "is = 'yes'", NoEvidence);
    MANY.check(gaps, "safe", "is = 'no'", Fails);
    // A test that fails needs no help from one that lacks evidence.
    MANY.check(|_, _| [Number(1.0), Nothing], "error", "below = [b, 0.5]", Fails);
}

#[test]
fn what_cannot_be_compared_gives_no_verdict() {
    let ones = |_, _| [Number(1.0); 2];
    let evidence = MANY.check(ones, "eror", "is = 'yes'", NoEvidence);
    assert!(evidence.contains("`eror` is missing in all 80 runs; their measures are error,"));
    MANY.check(ones, "safe", "above = [1]", NoEvidence);
    MANY.check(ones, "error", "cases = ['size']\nabove = [{ method = 'b', size = 1 }]", NoEvidence);
    let negative = |_, _| [Number(-1.0), Number(-2.0)];
    MANY.check(negative, "margin", "where.size = 1\nbelow = [b]", NoEvidence);
    MANY.check(negative, "margin", "below = [0]", NoEvidence);
    MANY.check(negative, "margin", "where.size = 1\nbelow = [0]", Holds);
}

#[test]
fn a_diverged_run_is_the_worst_whatever_it_measured() {
    for held in [0.0, 1e-9, 1e9] {
        let ours = |_, _| [Diverged(held), Number(1.0)];
        let theirs = |_, _| [Number(1.0), Diverged(held)];
        for (measure, better, worse) in [
            ("error", "below", "above"),
            ("fit_seconds", "below", "above"),
            ("margin", "above", "below"),
        ] {
            for rival in ["1", "b"] {
                MANY.check(ours, measure, &format!("{better} = [{rival}]"), Fails);
                MANY.check(ours, measure, &format!("{worse} = [{rival}]"), Holds);
            }
            MANY.check(theirs, measure, &format!("{better} = [b]"), Holds);
            MANY.check(theirs, measure, &format!("{worse} = [b]"), Fails);
        }
        MANY.check(ours, "safe", "is = 'yes'", Fails);
        MANY.check(ours, "safe", "is = 'no'", Holds);
        MANY.check(ours, "status", "is = 'diverged'", Holds);
    }
}

#[test]
fn a_diverged_run_is_no_evidence_where_nothing_is_worst() {
    for test in ["above = [1]", "below = [3]", "above = [b]", "is = '2'"] {
        let evidence =
            MANY.check(|_, _| [Diverged(2.0), Number(1.0)], "constant", test, NoEvidence);
        assert!(evidence.contains("runs diverged, and say nothing of `constant`"), "{evidence}");
    }
}

#[test]
fn one_diverged_run_spoils_a_geometric_mean() {
    let beside =
        |other| move |_, size| [if size == 1 { Number(other) } else { Diverged(1.0) }, Number(5.0)];
    MANY.check(beside(0.0), "error", "below = [b]", Fails);
    MANY.check(beside(f64::INFINITY), "margin", "above = [b]", Fails);
}

#[test]
fn a_diverged_baseline_shows_no_improvement() {
    let growth = "where.size = 2\nrelative_to.size = 1";
    let diverged_at =
        |at| move |_, size| [if size == at { Diverged(9.0) } else { Number(1.0) }, Number(1.0)];
    for rival in ["0.5", "b"] {
        MANY.check(diverged_at(1), "error", &format!("{growth}\nbelow = [{rival}]"), NoEvidence);
        MANY.check(diverged_at(2), "error", &format!("{growth}\nbelow = [{rival}]"), Fails);
        MANY.check(diverged_at(2), "margin", &format!("{growth}\nabove = [{rival}]"), Fails);
    }
}

#[test]
fn two_diverged_runs_count_for_neither() {
    let both = |_, _| [Diverged(1.0); 2];
    for test in ["below = [b]", "below = [b]\nfactor = 2", "above = [b]\nfactor = 0.5"] {
        MANY.check(both, "error", test, NoEvidence);
    }
    let in_first =
        |count| move |trial, _| if trial < count { [Diverged(1.0); 2] } else { [Number(1.0); 2] };
    MANY.check(in_first(2), "error", "below = [b]\nfactor = 2", Holds);
    MANY.check(in_first(12), "error", "below = [b]\nfactor = 2", Inconclusive);
}

#[test]
fn every_is_refuted_by_one_run() {
    let once = |odd| {
        move |trial, size| [if (trial, size) == (7, 2) { odd } else { Number(4.0) }, Number(1.0)]
    };
    MANY.check(once(Number(0.9)), "margin", "above = [1]", Holds);
    for test in ["above = [1]\nevery = true", "above = [b]\nevery = true"] {
        MANY.check(once(Number(1.1)), "margin", test, Holds);
        MANY.check(once(Number(0.9)), "margin", test, Fails);
        MANY.check(once(Diverged(4.0)), "margin", test, Fails);
        MANY.check(once(Nothing), "margin", test, NoEvidence);
    }
}

#[test]
fn one_noisy_trial_is_an_observation() {
    let better = |_, _| [Number(1.0), Number(2.0)];
    let drawn = Experiment { settings: "start = { uniform = [0, 1] }", ..EXACT };
    for experiment in [ONE_NOISY, drawn] {
        experiment.check(better, "error", "below = [b]", Observed);
        experiment.check(better, "error", "above = [b]", NotObserved);
        experiment.check(better, "error", "below = [b]\nevery = true", Observed);
        experiment.check(better, "safe", "is = 'yes'", Observed);
        experiment.check(better, "safe", "is = 'no'", NotObserved);
    }
    let cases = Experiment { settings: "start = { from = 1, to = 9, step = 1 }", ..ONE_NOISY };
    cases.check(better, "error", "below = [b]\ncases = ['start']", Observed);
    MANY.check(better, "error", "where.trial = 3\nbelow = [b]", Observed);
    EXACT.check(better, "fit_seconds", "below = [b]", Observed);
}

#[test]
fn a_run_without_random_numbers_is_the_whole_truth() {
    let better = |_, _| [Number(1.0), Number(2.0)];
    EXACT.check(better, "error", "below = [b]", Holds);
    EXACT.check(better, "error", "above = [b]", Fails);
    EXACT.check(better, "safe", "is = 'yes'", Holds);
    EXACT.check(better, "error", "below = [b]\ncases = ['size']", Holds);
    Experiment { trials: 3, ..EXACT }.check(better, "error", "below = [b]", Holds);
    // Repeats of two cases are not forty cases.
    let repeated = Experiment { trials: 20, ..EXACT };
    let evidence = repeated.check(better, "error", "below = [b]\ncases = ['size']", Holds);
    assert!(evidence.contains(", 2 cases"), "{evidence}");
}
