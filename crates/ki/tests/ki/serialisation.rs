//! Learners that are written out and read back.

use base::random::Stream;
use ki::{Axis, Learner, Metric, Model, Norm, Point, Prediction, Real, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn learners<F: Real>(kind: usize, size: usize) -> [Learner<F>; 3] {
    let number = F::nearest;
    let settings = Settings::new(2).outputs(2);
    let settings = match kind {
        0 => settings,
        1 => settings.fixed_lipschitz(number(1.0)).noise_bound(number(0.1)),
        2 => settings.axis(0, Axis::Rising).axis(1, Axis::Periodic(number(0.75))),
        3 => settings
            .exponent(number(0.5))
            .threshold(number(0.2))
            .bounds(number(-1.0), F::infinity()),
        4 => settings.slopes(&[number(8.0); 2]).curvature(number(50.0)).outliers(5.min(size - 1)),
        _ => settings.norm(Norm::Euclidean).weights(&[number(2.0), number(0.5)]),
    };
    let budgeted = settings.budgeted(size).unwrap();
    [settings.build().unwrap().into(), budgeted.into(), settings.window(size).unwrap().into()]
}

/// Inputs on a lattice and outputs on a few levels, so that many samples tie.
fn sample<F: Real>(random: &mut Stream) -> ([F; 2], [F; 2]) {
    let x = [random.below(64) as f64 / 64.0, random.below(64) as f64 / 64.0];
    (x.map(F::nearest), [(4.0 * x[0]).floor(), x[1] * random.below(2) as f64].map(F::nearest))
}

fn teach<F: Real>(learner: &mut Learner<F>, random: &mut Stream, samples: usize) {
    for _ in 0..samples {
        let (x, y) = sample(random);
        learner.insert(&x, &y).unwrap();
    }
}

fn through_json<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn to_cbor(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

fn check_round_trips<F: Real + Serialize + DeserializeOwned>() {
    for (kind, size) in (0..6).flat_map(|kind| [1, 30, 700].map(|size| (kind, size))) {
        for mut original in learners::<F>(kind, size) {
            let mut random = Stream::named([format!("{kind} {size}")]);
            let mut copy = original.clone();
            for round in 0..8 {
                copy = match round % 2 {
                    0 => through_json(&copy),
                    _ => ciborium::from_reader(&to_cbor(&copy)[..]).unwrap(),
                };
                for _ in 0..300 {
                    let (x, y) = sample(&mut random);
                    let [expected, actual] = [&mut original, &mut copy].map(|learner| {
                        let mut predictions = [Prediction::default(); 2];
                        learner.predict_next(&x, &mut predictions).unwrap();
                        learner.insert(&x, &y).unwrap();
                        predictions
                            .map(|at| [at.floor, at.value, at.ceiling].map(|y| y.into().to_bits()))
                    });
                    assert_eq!(actual, expected, "kind {kind}, size {size}, {original:?}");
                }
                assert!(
                    to_cbor(&copy) == to_cbor(&original),
                    "kind {kind}, size {size}, {original:?}"
                );
            }
        }
    }
}

#[test]
fn a_copy_predicts_and_learns_with_the_same_bits() {
    check_round_trips::<f64>();
    check_round_trips::<f32>();
}

#[test]
fn numbers_and_the_constant_outlive_removals() {
    let mut model = Settings::new(1).fit(&[0.0, 1.0, 2.0, 3.0], &[0.0, 9.0, 1.0, 2.0]).unwrap();
    model.remove(1, &[1.0]).and(model.remove(3, &[3.0])).unwrap();
    let mut copy: Model = through_json(&model);
    assert_eq!((copy.lipschitz(), copy.witnesses(0..0, &[2.0])), (9.0, Ok(Some((2, 2)))));
    assert_eq!(copy.insert(&[5.0], &[0.0]), Ok(4));
    assert!(copy.remove(1, &[2.0]).is_err() && copy.remove(2, &[2.0]).is_ok());
}

#[test]
fn a_copy_of_bounded_size_still_allocates_nothing() {
    let [_, bounded @ ..] = learners::<f64>(0, 500);
    for mut learner in bounded {
        let mut random = Stream::named(["allocations"]);
        teach(&mut learner, &mut random, 100);
        let mut copy = through_json(&learner);
        let counted = allocation_counter::measure(|| teach(&mut copy, &mut random, 3000));
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn code_in_a_model_is_refused_by_name() {
    struct Gap;
    impl Metric for Gap {
        fn distance(&self, a: Point, b: Point) -> f64 {
            (a[0] - b[0]).abs()
        }
    }
    for (name, settings) in [
        ("`metric`", Settings::new(1).metric(Gap)),
        ("`noise_bound_fn`", Settings::new(1).noise_bound_fn(|_| 0.1)),
        ("`bounds_fn`", Settings::new(1).bounds_fn(|_, _| (0.0, 1.0))),
    ] {
        let error = serde_json::to_string(&settings.window(3).unwrap()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_contradiction_is_refused_by_field() {
    let [_, mut budgeted, _] = learners::<f64>(0, 60);
    teach(&mut budgeted, &mut Stream::named(["fields"]), 200);
    for (path, value, field) in [
        ("model/version", json!(2), "version"),
        ("model/lipschitz", json!(-1.0), "lipschitz"),
        ("model/numbers/1", json!(0), "numbers"),
        ("model/outputs", json!([]), "outputs"),
        ("budget", json!(59), "budget"),
        ("slots/0/0", json!(9999), "slots"),
        ("index/sizes/1/0", json!(49), "sizes"),
        ("index/tags/0", json!(9999), "tags"),
        ("index/cones/0", json!(1e9), "cones"),
    ] {
        let mut record = serde_json::to_value(&budgeted).unwrap();
        *record.pointer_mut(&format!("/budgeted/{path}")).unwrap() = value;
        let error = serde_json::from_value::<Learner>(record).unwrap_err();
        assert!(error.to_string().contains(field), "{path}: {error}");
    }
}

/// The JSON pointer of every value within `value`.
fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            (0..).zip(items).for_each(|(at, item)| pointers(item, format!("{path}/{at}"), all))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, item)| pointers(item, format!("{path}/{key}"), all))
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn any_damaged_value_gives_an_error_or_a_learner_that_works() {
    let values = [
        json!(0),
        json!(1),
        json!(47),
        json!(-1.0),
        json!(1e149),
        json!(1e308),
        json!(u64::MAX),
        json!(null),
        json!([]),
    ];
    for mut learner in learners::<f64>(2, 60) {
        let mut random = Stream::named(["damage"]);
        teach(&mut learner, &mut random, 90);
        let record = serde_json::to_value(&learner).unwrap();
        let mut paths = Vec::new();
        pointers(&record, String::new(), &mut paths);
        for (path, value) in
            paths.iter().flat_map(|path| values.iter().map(move |value| (path, value)))
        {
            let mut damaged = record.clone();
            *damaged.pointer_mut(path).unwrap() = value.clone();
            let Ok(mut copy) = serde_json::from_value::<Learner>(damaged) else { continue };
            for _ in 0..20 {
                let (x, y) = sample(&mut random);
                let at = copy.predict_batch(&x).unwrap()[0];
                assert!(at.floor <= at.value && at.value <= at.ceiling, "{path} = {value}");
                let result = copy.insert(&x, &y);
                assert!(matches!(result, Ok(()) | Err(ki::Error::Constant(_))), "{path} = {value}");
            }
        }
    }
}

#[test]
fn a_budget_outlives_the_range_of_its_tags() {
    let mut budgeted = Settings::new(1).lipschitz(1.0).budgeted(3).unwrap();
    [0.0, 5.0, 10.0].into_iter().for_each(|x| budgeted.insert(&[x], &[0.0]).unwrap());
    for renewal in 1..=9_u64 {
        // As if every sample since had been dropped.
        let mut record = serde_json::to_value(&budgeted).unwrap();
        record["model"]["next_number"] = json!(renewal << 30);
        budgeted = serde_json::from_value(record).unwrap();
        budgeted.insert(&[5.0], &[0.0]).unwrap();
    }
    budgeted.insert(&[100.0], &[0.0]).unwrap();
    assert_eq!(through_json(&budgeted).samples().0.last(), Some(&100.0));
}
