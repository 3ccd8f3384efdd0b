//! Bad input gets an error that names the cause, and changes nothing.

use std::fmt::Debug;
use std::ops::ControlFlow;

use ki::{Axis, Error, Metric, Norm, Point, Settings};

fn check<T: Debug>(result: Result<T, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}

struct Signed;

impl Metric for Signed {
    fn distance(&self, a: Point, b: Point) -> f64 {
        a[0] - b[0]
    }
}

#[test]
fn bad_settings() {
    let new = || Settings::new(2);
    check(Settings::<f64>::new(0).build(), "`inputs` is 0");
    check(new().outputs(0).build(), "`outputs` is 0");
    check(new().lipschitz(-1.0).build(), "`lipschitz` is -1");
    check(new().noise_bound(f64::NAN).build(), "`noise_bound` is NaN");
    check(new().threshold(f64::INFINITY).build(), "`threshold` is inf");
    check(new().exponent(0.0).build(), "`exponent` is 0");
    check(new().exponent(1.5).build(), "`exponent` is 1.5");
    check(new().weights(&[1.0]).build(), "weights: expected 2 values, but got 1");
    check(new().weights(&[1.0, -1.0]).build(), "`weights` is -1");
    check(new().axis(2, Axis::Rising).build(), "`axis` is 2");
    check(new().axis(0, Axis::Periodic(0.0)).build(), "`period` is 0");
    check(new().bounds(1.0, 0.0).build(), "prior bounds on output 0 are 1 and 0");
    check(new().metric(Signed).norm(Norm::Max).build(), "`metric` and `norm`");
    check(new().fixed_lipschitz(1.0).threshold(1.0).build(), "`threshold` and `fixed_lipschitz`");
}

#[test]
fn bad_data_leaves_the_model_as_it_was() {
    let settings =
        Settings::new(2).noise_bound_fn(|x: &[f64]| if x[1] == 9.0 { -1.0 } else { 0.0 });
    let mut model = settings.fit(&[0.0, 0.0, 1.0, 1.0], &[0.0, 1.0]).unwrap();
    let state =
        |model: &ki::Model| (model.samples(), model.predict(&[0.2, 3.0]), format!("{model:?}"));
    let before = state(&model);

    check(model.insert(&[0.5, f64::NAN], &[9.0]), "input: row 0, column 1 is NaN");
    check(model.insert(&[0.5], &[9.0]), "input: expected 2 values, but got 1");
    check(model.insert(&[0.5, 0.5], &[]), "outputs: expected 1 values, but got 0");
    check(model.insert(&[0.5, 1e200], &[9.0]), "past the limit");
    check(model.insert(&[1e-200, 0.0], &[9.0]), "give a noise bound");
    check(model.extend(&[0.1, 0.1, 0.2], &[9.0]), "3 values do not make whole rows of 2");
    check(model.extend(&[0.1, 0.1, 0.2, 0.2], &[9.0]), "outputs: expected 2 values");
    check(
        model.extend(&[0.1, 0.1, 0.2, 0.2], &[9.0, f64::INFINITY]),
        "outputs: row 1, column 0 is inf",
    );
    check(model.extend(&[0.1, 0.1, 0.2, 9.0], &[9.0, 9.0]), "noise bound at row 1 is -1");
    check(model.extend(&[0.1, 0.1, 1e-200, 0.0], &[9.0, 9.0]), "give a noise bound");
    check(model.extend_watched(&[0.1, 0.1], &[9.0], &|_| ControlFlow::Break(())), "cancelled");
    check(model.remove(0, &[1.0, 1.0]), "no sample number 0");
    check(model.reweigh(&[1e-200, 1e-200]), "past the limit");
    check(model.reserve(usize::MAX), "`samples`");
    check(model.predict(&[f64::NEG_INFINITY, 0.0]), "query: row 0, column 0 is -inf");
    check(model.predict_batch(&[0.0, 0.0, 0.0, f64::NAN]), "queries: row 1, column 1 is NaN");
    check(model.predict_into(&[0.0, 0.0], &mut []), "one for each output");

    assert_eq!(state(&model), before);
    assert_eq!(model.insert(&[0.5, 0.5], &[0.5]), Ok(2));
}

#[test]
fn bad_functions() {
    check(Settings::new(1).metric(Signed).fit(&[0.0, 1.0], &[1.0, 0.0]), "distance of -1");
    let model = Settings::new(1).bounds_fn(|x, _| (x[0], 1.0)).build().unwrap();
    check(model.predict(&[2.0]), "prior bounds on output 0 are 2 and 1");
}
