//! The theorems' quantities against known values and each other.

use wingrock::{Matrix, Mrac};

fn with_gains(position: f64, velocity: f64) -> Mrac<1> {
    Mrac {
        position_gain: Matrix::<1>::new(position),
        velocity_gain: Matrix::<1>::new(velocity),
        ..Mrac::nominal()
    }
}

#[test]
fn the_nominal_loop() {
    let dynamics = Mrac::nominal().error_dynamics().unwrap();
    // The poles are complex, so the radius is the root of the determinant.
    assert!(
        (dynamics.spectral_radius() - (1.0_f64 - 0.005 * 1.2 + 0.005 * 0.005 * 1.2).sqrt()).abs()
            < 1e-12
    );
    assert!((dynamics.gain().unwrap() - 2.9345).abs() < 5e-5);
    assert!((dynamics.bound(0.0, &[1.0; 20_000]) - 2.9345).abs() < 5e-5);
    assert_eq!(dynamics.bound(3.0, &[]), 3.0);
    for steps in [0, 1, 300, 1000, 5000] {
        let sum = dynamics.bound(2.0, &vec![0.1; steps]);
        let closed = dynamics.uniform_bound(2.0, 0.1, steps).unwrap();
        assert!(sum <= closed && closed < 5.0 * sum, "{steps}: {sum} and {closed}");
    }
}

#[test]
fn unstable_gains_have_no_gain() {
    for (position, velocity, is_stable) in
        [(1.0, 2.0, true), (1.0, 0.0, false), (0.0, 1.0, false), (1.0, 500.0, false)]
    {
        let dynamics = with_gains(position, velocity).error_dynamics().unwrap();
        assert_eq!((dynamics.is_stable(), dynamics.gain().is_ok()), (is_stable, is_stable));
    }
}
