//! The budgeted and the windowed learner, and steps that allocate nothing.

use base::random::Stream;
use ki::{Axis, Prediction, Real, Settings};
use proptest::prelude::*;

fn path<F: Real>(step: usize) -> ([F; 2], [F; 1]) {
    let time = step as f64 * 0.003;
    let x = [time.sin(), (std::f64::consts::SQRT_2 * time).cos()];
    (x.map(F::nearest), [F::nearest((3.0 * x[0]).sin() + (3.0 * x[1]).sin())])
}

fn count_allocations<F: Real>() {
    let settings = Settings::<F>::new(2);
    let mut model = settings.build().unwrap();
    let mut budgeted = settings.budgeted(200).unwrap();
    let mut window = settings.window(200).unwrap();
    model.reserve(100_000).unwrap();
    // The choice of vector instructions reads the environment once.
    model.predict(&path::<F>(0).0).unwrap();
    let counted = allocation_counter::measure(|| {
        for (x, y) in (0..100_000).map(path::<F>) {
            model.predict(&x).and_then(|_| model.insert(&x, &y)).unwrap();
            budgeted
                .predict_next(&x, &mut [Prediction::default()])
                .and_then(|()| budgeted.insert(&x, &y))
                .unwrap();
            window.model().predict(&x).and_then(|_| window.insert(&x, &y)).unwrap();
        }
    });
    assert_eq!(
        (counted.count_total, model.len(), budgeted.model().len(), window.model().len()),
        (0, 100_000, 200, 200)
    );
}

#[test]
fn a_hundred_thousand_steps_allocate_nothing() {
    count_allocations::<f64>();
    count_allocations::<f32>();
}

#[test]
fn room_for_a_million_samples_takes_at_most_three_times_their_memory() {
    let mut model = Settings::<f64>::new(2).build().unwrap();
    let counted = allocation_counter::measure(|| model.reserve(1_000_000).unwrap());
    println!("{} times the samples' memory", counted.bytes_current as f64 / 24e6);
    assert!((24_000_000..=72_000_000).contains(&counted.bytes_current));
}

#[test]
fn a_budget_spreads_its_samples_over_what_it_has_seen() {
    let mut budgeted = Settings::new(1).fixed_lipschitz(1.0).budgeted(50).unwrap();
    for x in (0..5000).map(|step| f64::from(step.min(2000)) / 2000.0) {
        budgeted.insert(&[x], &[0.0]).unwrap();
    }
    // An even spread leaves 0.01.
    let widths =
        (0..=500).map(|i| budgeted.model().predict(&[f64::from(i) / 500.0]).unwrap().half_width());
    assert!(widths.fold(0.0, f64::max) < 0.04);
}

#[test]
fn the_sample_count_follows_its_formula() {
    let count = |error, inputs| ki::theory::sample_count(1.0, 1.0, inputs, error, 0.1).unwrap();
    // Four cells: ln(0.025) / ln(0.75) = 12.8.
    assert_eq!([count(2.0, 3), count(0.5, 1), count(1e-9, 100)], [1.0, 13.0, f64::INFINITY]);
    assert!((count(0.5, 40) / 2f64.powi(80) - (80.0 * 2f64.ln() + 10f64.ln())).abs() < 1e-9);
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn true_bounds_hold_the_target_with_or_without_a_budget(seed: u64, budget in 1..70_usize, noise in 0.0..0.3, slope in 0.1..5.0) {
        let mut random = Stream::named([seed.to_string()]);
        let phase = random.uniform(0.0, 6.0);
        let pace = random.unit();
        let settings = Settings::new(2).lipschitz(2.0 * slope).noise_bound(noise);
        let mut all = settings.build()?;
        let mut budgeted = settings.budgeted(budget)?;
        let mut x = [0.0; 2];
        for _ in 0..150 {
            x = x.map(|x| x + pace * random.uniform(-1.0, 1.0));
            let truth: f64 = slope * ((x[0] + phase).sin() + x[1].abs());
            for at in [all.predict(&x)?, budgeted.model().predict(&x)?] {
                prop_assert!((at.floor - 1e-9..=at.ceiling + 1e-9).contains(&truth));
            }
            let y = [truth + random.uniform(-noise, noise)];
            all.insert(&x, &y).and_then(|_| budgeted.insert(&x, &y))?;
            prop_assert!(budgeted.model().len() <= budget && budgeted.model().lipschitz() >= 2.0 * slope);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn a_window_is_a_fit_to_its_samples_and_a_budget_never_lowers_the_constant(seed: u64, length in 1..130_usize, kind in 0..4) {
        let mut random = Stream::named([seed.to_string()]);
        let settings = Settings::new(2).outputs(2);
        let settings = match kind {
            0 => settings,
            1 => settings.fixed_lipschitz(1.0).noise_bound(0.1),
            2 => settings.axis(0, Axis::Rising).noise_bound_fn(|x| 0.1 * x[1]),
            _ => settings.lipschitz(2.0).exponent(0.5),
        };
        let mut window = settings.window(length)?;
        let mut budgeted = settings.budgeted(length)?;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for step in 1..300_usize {
            let (x, y) = ([random.below(30) as f64 / 30.0, random.below(30) as f64 / 30.0], [random.unit(), random.unit()]);
            let before = budgeted.model().lipschitz();
            window.insert(&x, &y).and_then(|()| budgeted.insert(&x, &y))?;
            prop_assert!(budgeted.model().lipschitz() >= before && window.insert(&x, &[0.0, f64::NAN]).is_err());
            inputs.extend(x);
            outputs.extend(y);
            let first = 2 * step.saturating_sub(length);
            let fitted = settings.fit(&inputs[first..], &outputs[first..])?;
            prop_assert_eq!(window.model().predict_batch(&y)?, fitted.predict_batch(&y)?);
        }
    }
}
