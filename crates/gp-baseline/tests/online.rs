//! The online process against the exact one. Dropping is tested on the wing-rock run in `models`.

use base::random::Stream;
use gp_baseline::{Dropping, OnlineSettings, Prior};

#[test]
fn within_its_budget_it_is_the_exact_process() {
    let settings = OnlineSettings { novelty_tolerance: 1e-10, ..OnlineSettings::default() };
    let (mut online, mut random) = (settings.build(2, 2).unwrap(), Stream::named(["online"]));
    let inputs: Vec<f64> = (0..80).map(|_| random.uniform(-1.0, 1.0)).collect();
    let outputs: Vec<f64> = inputs.chunks(2).map(|x| x[0].sin() * x[1]).collect();
    for (x, y) in inputs.chunks(2).zip(&outputs) {
        online.insert(x, &[*y, -2.0 * y]).unwrap();
    }
    let refusal = online.insert(&[0.0, 0.0], &[1.0, f64::NAN]).unwrap_err();
    assert!(refusal.to_string().contains("outputs: row 0, column 1 is NaN"));

    let prior =
        Prior { kernel: settings.kernel, amplitude: 1.0, noise_variance: settings.noise_variance };
    let (exact, query, mut means) =
        (prior.fit(&inputs, 2, &outputs).unwrap(), [0.2, -0.4], [0.0; 2]);
    online.predict(&query, &mut means).unwrap();
    assert!((means[0] - exact.mean(&query).unwrap()[0]).abs() < 1e-10);
    assert_eq!(means[1], -2.0 * means[0]);
    assert!((online.variance(&query).unwrap() - exact.variance(&query).unwrap()[0]).abs() < 1e-10);
}

#[test]
fn a_crowded_trajectory_stays_stable_and_within_the_budget() {
    for dropping in [Dropping::LeastInformative, Dropping::Oldest] {
        let mut gp =
            OnlineSettings { budget: 30, dropping, ..Default::default() }.build(2, 1).unwrap();
        for step in 0..20_000 {
            let time = f64::from(step) * 0.005;
            let (x, mut mean) = ([time.sin(), (0.7 * time).cos()], [0.0]);
            gp.insert(&x, &[x[0] * x[1]]).unwrap();
            gp.predict(&x, &mut mean).unwrap();
            assert!(gp.basis_size() <= 30 && (mean[0] - x[0] * x[1]).abs() < 0.5, "step {step}");
        }
    }
}
