//! A typo is passed over, and what is real is not.

use super::{Table, mean, wave};

#[test]
fn a_slipped_decimal_point_is_named_and_changes_little() {
    let level = |x: &[f64], noise| 2.0 + wave(x, noise);
    let [table, test] = [("typos", 300), ("typos test", 1000)]
        .map(|(name, rows)| Table::draw(name, rows, 2, level));
    let clean = table.fit("auto");
    assert!(clean.suspects().is_empty());
    for (rows, factor) in [(&[7][..], 100.0), (&[0, 150, 299], 10.0), (&[40], -1.0), (&[41], 1e100)]
    {
        let mut table = table.clone();
        rows.iter().for_each(|&row| table.outputs[row] *= factor);
        let model = table.fit("auto");
        assert_eq!(model.suspects(), rows);
        assert!(test.error(&model) < 1.05 * test.error(&clean), "{factor}");
        assert!(
            test.evaluate(&model).interval_score() < 1.3 * test.evaluate(&clean).interval_score()
        );
    }
}

#[test]
fn a_heavy_tail_counts_in_the_interval() {
    let cauchy =
        |x: &[f64], _| x[0] + 0.05 * (std::f64::consts::PI * ((1e5 * x[0]).fract() - 0.5)).tan();
    let test = Table::draw("tail test", 3000, 1, cauchy);
    let models = Vec::from_iter(
        (0..8).map(|trial| Table::draw(&format!("tail {trial}"), 400, 1, cauchy).fit("auto")),
    );
    for (level, allowed) in [(0.95, 0.93..0.97), (0.99, 0.982..0.997)] {
        let coverage = mean(models.iter().flat_map(|model| {
            let estimates = model.estimate(&test.inputs, level).unwrap().into_iter();
            estimates
                .zip(&test.outputs)
                .map(|(at, y)| f64::from((at.interval.0..=at.interval.1).contains(y)))
        }));
        assert!(allowed.contains(&coverage), "{coverage} at {level}");
    }
}

#[test]
fn peaks_steps_and_skew_are_no_errors() {
    let outputs: [fn(&[f64], f64) -> f64; 4] = [
        |x, noise| 20.0 * (-((x[0] - 0.5) / 0.01).powi(2)).exp() + 0.1 * noise,
        |x, noise| 50.0 * f64::from(x[0] > 0.97) + 0.1 * noise,
        |x, noise| (3.0 * x[0] + 0.5 * noise).exp(),
        |x, _| 1.0 / (x[0] + 1e-3),
    ];
    for (case, output) in outputs.into_iter().enumerate() {
        let model = Table::draw("real", 500, 1, output).fit("auto");
        assert!(model.suspects().is_empty(), "case {case}: {:?}", model.suspects());
    }
}

#[test]
fn a_typo_in_a_target_or_an_input_leaves_the_envelope_narrow() {
    let table = Table::draw("envelope", 200, 2, wave);
    let width = |table: &Table| {
        let (floor, ceiling) = table.fit("auto").envelope(&[0.5, 0.5]).unwrap().unwrap()[0];
        ceiling - floor
    };
    let [mut in_target, mut in_input] = [table.clone(), table.clone()];
    (in_target.outputs[5], in_input.inputs[11]) = (999.0, 999.0);
    assert!(width(&in_target).max(width(&in_input)) < 3.0 * width(&table));
}
