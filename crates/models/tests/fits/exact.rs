//! Exact samples are interpolated, and fine detail is not taken for noise.

use std::f64::consts::{PI, TAU};

use super::Table;

fn branin(x: &[f64], _: f64) -> f64 {
    let (a, b) = (15.0 * x[0] - 5.0, 15.0 * x[1]);
    let valley = b - 5.1 / (4.0 * PI * PI) * a * a + 5.0 / PI * a - 6.0;
    valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * a.cos() + 10.0
}

#[test]
fn exact_samples_are_given_back() {
    let kinked = |x: &[f64], _| (x[0] - 0.4).abs() + x[1].max(0.5);
    for table in [Table::draw("branin", 20, 2, branin), Table::draw("kinked", 400, 2, kinked)] {
        let error = table.error(&table.fit("auto"));
        assert!(error < 1e-9, "{} rows: {error}", table.outputs.len());
    }
}

#[test]
fn noise_is_not_interpolated() {
    let table = Table::draw("noisy", 300, 2, super::wave);
    assert!(table.error(&table.fit("auto")) > 0.07);
}

#[test]
fn a_smooth_function_is_fitted_to_many_digits() {
    let smooth = |x: &[f64], _| x.iter().map(|x| (3.0 * x).sin()).sum();
    let [table, test] = [("smooth", 300), ("smooth test", 1000)]
        .map(|(name, rows)| Table::draw(name, rows, 2, smooth));
    let [auto, gp, gl] = ["auto", "gp", "gl"].map(|method| test.error(&table.fit(method)));
    assert!(auto < 1.5 * gp && gp < 1e-4 && gl < 1e-4, "{auto}, {gp}, {gl}");
}

#[test]
fn a_fast_wave_is_followed() {
    for (rows, periods) in [(2000, 100.0), (17_520, 730.0)] {
        let wave = |x: &[f64], noise: f64| (TAU * periods * x[0]).sin() + 0.05 * noise;
        let [table, test] = [("fast", rows), ("fast test", 2000)]
            .map(|(name, rows)| Table::draw(name, rows, 1, wave));
        let [auto, rule] = ["auto", "lacki"].map(|method| test.error(&table.fit(method)));
        assert!(auto < 1.5 * rule && auto < 0.15, "{rows} rows: {auto} against {rule}");
    }
}
