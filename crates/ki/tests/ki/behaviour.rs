//! Small cases worked by hand.

use ki::{Axis, Model, Settings};

fn check(model: &Model, query: f64, expected: [f64; 3]) {
    let at = model.predict(&[query]).unwrap();
    assert_eq!([at.floor, at.value, at.ceiling], expected);
}

#[test]
fn without_samples_the_envelope_is_the_prior() {
    check(&Settings::new(1).build().unwrap(), 3.0, [f64::NEG_INFINITY, 0.0, f64::INFINITY]);
    check(&Settings::new(1).bounds(2.0, 6.0).build().unwrap(), 3.0, [2.0, 2.0, 6.0]);
}

#[test]
fn prior_bounds_may_depend_on_the_query() {
    let settings = Settings::new(1).fixed_lipschitz(2.0).bounds_fn(|x, _| (0.0, x[0]));
    check(&settings.fit(&[0.0], &[0.0]).unwrap(), 3.0, [0.0, 1.5, 3.0]);
}

#[test]
fn the_threshold_lowers_the_constant_and_widens_the_envelope() {
    let model = Settings::new(1).threshold(1.0).fit(&[0.0, 1.0], &[0.0, 3.0]).unwrap();
    assert_eq!((model.lipschitz(), model.noise_bound()), (2.0, 0.5));
    check(&model, 2.0, [0.5, 2.5, 4.5]);
}

#[test]
fn contradictions_raise_the_noise_bound() {
    let repeats = Settings::new(1).fit(&[1.0, 1.0], &[0.0, 4.0]).unwrap();
    assert_eq!((repeats.lipschitz(), repeats.noise_bound()), (0.0, 2.0));
    let too_flat = Settings::new(1).fixed_lipschitz(1.0).fit(&[0.0, 1.0], &[0.0, 4.0]).unwrap();
    assert_eq!((too_flat.lipschitz(), too_flat.noise_bound()), (1.0, 1.5));
    check(&too_flat, 0.5, [2.0, 2.0, 2.0]);
}

#[test]
fn varying_noise_is_taken_at_the_sample() {
    let settings = Settings::new(1).fixed_lipschitz(1.0).noise_bound_fn(|x| 2.0 - x[0]);
    check(&settings.fit(&[0.0], &[0.0]).unwrap(), 2.0, [-4.0, 0.0, 4.0]);
}

#[test]
fn a_periodic_input_goes_the_short_way_round() {
    let settings = Settings::new(1).fixed_lipschitz(1.0).axis(0, Axis::Periodic(360.0));
    let model = settings.fit(&[-10.0], &[0.0]).unwrap();
    check(&model, 730.0, [-20.0, 0.0, 20.0]);
}

#[test]
fn a_rising_input_bounds_one_side_for_free() {
    let settings = Settings::new(1).fixed_lipschitz(1.0).axis(0, Axis::Rising);
    let model = settings.fit(&[0.0], &[5.0]).unwrap();
    check(&model, 2.0, [5.0, 6.0, 7.0]);
    check(&model, -2.0, [3.0, 4.0, 5.0]);
}

/// An index that paired every repeat with every other would not finish this.
#[test]
fn two_points_repeated_a_hundred_thousand_times() {
    let inputs: Vec<f64> = (0..200_000).map(|i| f64::from(i % 2)).collect();
    let outputs: Vec<f64> = (0..200_000).map(|i| f64::from(i % 2 * 8 + i % 5)).collect();
    for exponent in [1.0, 0.7] {
        let mut model = Settings::new(1).exponent(exponent).fit(&inputs, &outputs).unwrap();
        for (x, y) in inputs.chunks(1).zip(outputs.chunks(1)) {
            model.insert(x, y).unwrap();
            check(&model, x[0], [2.0 + 8.0 * x[0]; 3]);
        }
        assert_eq!((model.lipschitz(), model.noise_bound()), (12.0, 2.0));
    }
}

#[test]
fn the_least_constant_falls_as_the_noise_bound_rises() {
    let model = Settings::new(1).fit(&[0.0, 0.0, 2.0], &[0.0, 1.0, 6.0]).unwrap();
    assert_eq!(
        model.least_constants(&[0.25, 0.5, 2.0, 9.0]).unwrap(),
        [f64::INFINITY, 2.5, 1.0, 0.0]
    );
}
