//! With true constants, no envelope, range, certificate or safe suggestion is false.

use ki::{Error, Goal, Real};
use rayon::prelude::*;

use crate::cases::Case;

const CASES: usize = 1000;

/// Runs a check on every case, in each precision by turns, and adds up what it counts.
fn over_cases(double: fn(usize) -> usize, single: fn(usize) -> usize) -> usize {
    (0..CASES).into_par_iter().map(|number| [double, single][number % 2](number)).sum()
}

/// Counts the cases in which the curvature halves some envelope.
fn envelope_holds<F: Real>(number: usize) -> usize {
    let mut case = Case::<F>::new("envelope", number, if number % 10 < 2 { 10 } else { 4 }, true);
    let model = case.settings.fit(&case.inputs, &case.outputs).unwrap();
    let plain = case.plain.fit(&case.inputs, &case.outputs).unwrap();
    let found = model.contradictions();
    assert!(!found.is_refuted && (case.outliers > 0 || found.samples.is_empty()), "case {number}");

    // The queries lie beyond the samples, among them, at them, and between two of them.
    let mut queries: Vec<F> = (0..20).flat_map(|_| case.point(-2.0, 2.0)).collect();
    queries.extend((0..40).flat_map(|_| case.point(0.0, 1.0)));
    queries.extend(case.inputs.iter().take(5 * case.dimension));
    let pairs = case.inputs.iter().zip(&case.inputs[case.dimension..]).take(10 * case.dimension);
    queries.extend(pairs.map(|(&a, &b)| (a + b) * F::nearest(0.5)));

    // The cones alone are rounded to the nearest number, as the paper's are.
    let rounding = 64.0 * F::epsilon().into();
    let mut is_narrower = false;
    for (query, at) in queries.chunks(case.dimension).zip(model.predict_batch(&queries).unwrap()) {
        let (truth, wide) = (case.function.at(query), plain.predict(query).unwrap());
        let slack =
            |end: F, cone: F| if end == cone { rounding * (1.0 + truth.abs()) } else { 0.0 };
        assert!(
            at.floor.into() - slack(at.floor, wide.floor) <= truth,
            "case {number}: {at:?}, {truth}"
        );
        assert!(
            at.ceiling.into() + slack(at.ceiling, wide.ceiling) >= truth,
            "case {number}: {at:?}, {truth}"
        );
        assert!(wide.floor <= at.floor && at.ceiling <= wide.ceiling, "case {number}");
        assert_eq!(model.predict(query).unwrap(), at);
        is_narrower |= at.half_width() < wide.half_width() * F::nearest(0.5);
    }
    is_narrower.into()
}

#[test]
fn no_envelope_is_false_and_curvature_never_widens_one() {
    assert!(over_cases(envelope_holds::<f64>, envelope_holds::<f32>) > CASES / 5);
}

/// The least and the greatest value on a grid over a box, and how far the true ones may lie beyond them.
fn extremes<F: Real>(case: &Case<F>, low: &[F], high: &[F]) -> (f64, f64, f64) {
    let steps = [2000, 60, 16][case.dimension - 1];
    let side = |k: usize| high[k].into() - low[k].into();
    let value = |point: usize| {
        let share =
            |k: usize| (point / (steps + 1usize).pow(k as u32) % (steps + 1)) as f64 / steps as f64;
        case.function
            .at(&Vec::from_iter((0..case.dimension).map(|k| low[k].into() + share(k) * side(k))))
    };
    let values: Vec<f64> = (0..(steps + 1).pow(case.dimension as u32)).map(value).collect();
    let slopes = case.function.slopes(case.dimension);
    let missed: f64 = (0..case.dimension).map(|k| 0.5 * slopes[k] * side(k) / steps as f64).sum();
    (
        values.iter().copied().fold(f64::MAX, f64::min),
        values.into_iter().fold(f64::MIN, f64::max),
        missed,
    )
}

/// Counts the cases in which the mean is known to within 0.1.
fn range_holds<F: Real>(number: usize) -> usize {
    let mut case = Case::<F>::new("range", number, if number % 20 < 2 { 3 } else { 2 }, true);
    let (low, high) = case.region();
    let model = case.settings.fit(&case.inputs, &case.outputs).unwrap();
    let range = model.range(&low, &high).unwrap_or_else(|error| panic!("case {number}: {error}"));
    let (least, greatest, missed) = extremes(&case, &low, &high);
    let mean = case.function.mean(&low, &high);
    for ((lower, upper), (truth_from, truth_to)) in [
        (range.least, (least - missed, least)),
        (range.greatest, (greatest, greatest + missed)),
        (range.mean, (mean, mean)),
    ] {
        assert!(lower.into() <= truth_to && truth_from <= upper.into(), "case {number}: {range:?}");
    }
    usize::from((range.mean.1 - range.mean.0).into() < 0.1)
}

#[test]
fn no_range_is_false() {
    assert!(over_cases(range_holds::<f64>, range_holds::<f32>) > CASES / 10);
}

/// Counts the cases that are certified within 300 evaluations.
fn certificate_holds<F: Real>(number: usize) -> usize {
    let mut case = Case::<F>::new("certificate", number, 3, false);
    let (low, high) = case.region();
    let tolerance = 2.5 * case.noise + 0.02;
    let mut minimiser = case.settings.minimiser(&low, &high, Some(F::nearest(tolerance))).unwrap();
    // It starts from some awkward samples, which may lie outside the box.
    for (x, &y) in case.inputs.chunks(case.dimension).zip(&case.outputs).take(number % 7) {
        minimiser.insert(x, y).unwrap();
    }
    for _ in 0..300 {
        let Some(x) = minimiser.next_input().unwrap() else { break };
        assert!((0..x.len()).all(|k| low[k] <= x[k] && x[k] <= high[k]));
        minimiser.insert(&x, case.measure(&x)).unwrap();
    }
    let minimum = minimiser.minimum().unwrap();
    let (lower_bound, found) = (minimum.lower_bound.into(), case.function.at(&minimum.input));
    assert!(lower_bound <= extremes(&case, &low, &high).0.min(found), "case {number}: {minimum:?}");
    assert!(!minimum.is_certified || found - lower_bound <= tolerance + 1e-5, "case {number}");
    assert!(minimum.is_certified || minimum.evaluations >= 300, "case {number}: {minimum:?}");
    minimum.is_certified.into()
}

#[test]
fn no_certificate_is_false() {
    assert!(over_cases(certificate_holds::<f64>, certificate_holds::<f32>) > 3 * CASES / 4);
}

/// Counts the suggestions at which the function is within 0.05 of the threshold.
fn suggestions_are_safe<F: Real>(number: usize) -> usize {
    let mut case = Case::<F>::new("safety", number, 2, true);
    let (low, high) =
        (vec![F::nearest(-0.5); case.dimension], vec![F::nearest(1.5); case.dimension]);
    let mut model = case.settings.fit(&case.inputs, &case.outputs).unwrap();
    let threshold = F::nearest(
        case.function.at(&case.inputs[..case.dimension]) - case.random.uniform(0.11, 0.5),
    );
    let goal = [Goal::Minimum, Goal::Maximum][case.random.below(2)];
    let mut close_calls = 0;
    for _ in 0..3 {
        let next = match model.suggest(&low, &high, goal, Some(threshold)) {
            Err(Error::NothingSafe(_)) if case.outliers > 0 => break,
            result => result.unwrap_or_else(|error| panic!("case {number}: {error}")),
        };
        let margin = case.function.at(&next.input) - threshold.into();
        assert!(margin >= 0.0 && next.prediction.floor >= threshold, "case {number}: {next:?}");
        close_calls += usize::from(margin < 0.05);
        model.insert(&next.input, &[case.measure(&next.input)]).unwrap();
    }
    close_calls
}

#[test]
fn no_safe_suggestion_is_unsafe() {
    let close_calls = over_cases(suggestions_are_safe::<f64>, suggestions_are_safe::<f32>);
    assert!(close_calls > CASES / 10, "only {close_calls} suggestions came near the threshold");
}

/// Another order of building gives the tree another shape.
fn shape_does_not_matter<F: Real>(number: usize) -> usize {
    let mut case = Case::<F>::new("shape", number, 4, true);
    let batch = case.settings.fit(&case.inputs, &case.outputs).unwrap();
    let mut online = case.settings.build().unwrap();
    for (x, &y) in case.inputs.chunks(case.dimension).zip(&case.outputs) {
        online.insert(x, &[y]).unwrap();
    }
    let queries: Vec<F> = (0..30).flat_map(|_| case.point(-0.2, 1.2)).collect();
    assert_eq!(batch.predict_batch(&queries), online.predict_batch(&queries), "case {number}");
    assert_eq!(
        batch.gradient(&queries[..case.dimension]),
        online.gradient(&queries[..case.dimension])
    );
    1
}

#[test]
fn no_result_depends_on_the_shape_of_the_index() {
    over_cases(shape_does_not_matter::<f64>, shape_does_not_matter::<f32>);
}
