//! Monotone inputs are respected, and cost little accuracy.

use lacki_models::{Knowledge, Recipe, UNWATCHED};

use super::Table;

#[test]
fn a_true_constraint_holds_everywhere_and_costs_little() {
    let output = |x: &[f64], noise: f64| {
        (4.0 * x[0]).tanh() * (1.0 + x[2]) - x[1].powi(2) + (5.0 * x[3]).sin() + 0.1 * noise
    };
    let [table, test] = [("rising", 400), ("rising test", 2000)]
        .map(|(name, rows)| Table::draw(name, rows, 4, output));
    let knowledge = Knowledge { rising: vec![0], falling: vec![1], ..Knowledge::default() };
    let model = Recipe { knowledge, ..Recipe::default() }.fit(table.data(), UNWATCHED).unwrap();
    assert!(test.error(&model) < 1.05 * test.error(&table.fit("auto")));
    for (input, sign) in [(0, 1.0), (1, -1.0)] {
        let values_at = |step: i32| {
            let moved = test.clone().recoded(input, |_| f64::from(step) / 20.0);
            model.predict(&moved.inputs[..400]).unwrap()
        };
        for pair in Vec::from_iter((-10..30).map(values_at)).windows(2) {
            assert!(pair[0].iter().zip(&pair[1]).all(|(a, b)| sign * (b - a) >= -1e-12));
        }
    }
}

#[test]
fn a_monotone_model_levels_off_with_a_wide_interval() {
    let table = Table::draw("monotone", 200, 2, |x, noise| x[0].sqrt() + x[1] + 0.05 * noise);
    let knowledge = Knowledge { rising: vec![0], ..Knowledge::default() };
    let model = Recipe { knowledge, ..Recipe::default() }.fit(table.data(), UNWATCHED).unwrap();
    let [edge, far] = model.estimate(&[0.99, 0.5, 3.0, 0.5], 0.95).unwrap()[..] else { panic!() };
    assert!((edge.value..edge.value + 0.2).contains(&far.value));
    assert!(far.interval.1 > 3_f64.sqrt() + 0.5 && far.is_outside == Some(true));
}
