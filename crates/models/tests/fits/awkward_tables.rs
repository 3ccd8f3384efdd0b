//! Repeats, copies, degenerate columns and extrapolation.

use lacki_models::{GlMethod, GlSelector, Knowledge, Method, Recipe, UNWATCHED};

use super::{Table, mean};

const TUNED: [&str; 5] = ["auto", "gp", "gl", "linear", "rbfn"];

fn wave(x: &[f64], noise: f64) -> f64 {
    (3.0 * x[0]).sin() + x[1] + 0.1 * noise
}

#[test]
fn an_idle_state_is_predicted_as_it_was_measured() {
    let mut table = Table::draw("idle", 200, 1, |x, noise| 1.0 + x[0] + 0.15 * noise);
    let running = Table::draw("running", 2000, 1, |x, noise| 1.0 + x[0] + 0.15 * noise);
    table.inputs.extend([0.0; 400]);
    table.outputs.extend([0.0; 400]);
    let model = table.fit("auto");
    assert!(model.predict(&[0.0]).unwrap()[0].abs() < 1e-9);
    assert!(running.evaluate(&model).coverage() > 0.9);
}

#[test]
fn replicates_of_a_few_levels_get_the_interval_of_their_noise() {
    let draw = |name, rows| {
        let mut table = Table::draw(name, rows, 1, |x, noise| {
            [0.0, 5.0, 1.0, 4.0][(4.0 * x[0]) as usize] + 0.1 * noise
        });
        table.inputs.iter_mut().for_each(|x| *x = (4.0 * *x).floor());
        table
    };
    let evaluation = draw("levels test", 2000).evaluate(&draw("levels", 200).fit("auto"));
    assert!(evaluation.coverage() > 0.9 && evaluation.interval_score() < 0.6);
}

#[test]
fn repeats_with_a_rare_outcome_give_its_rate() {
    let settings = Table::draw("settings", 400, 2, |_, _| 0.0);
    let outputs = Table::draw("outcomes", 4000, 1, |x, _| f64::from(x[0] < 0.02)).outputs;
    let table = Table { inputs: settings.inputs.repeat(10), dimension: 2, outputs };
    let predicted = mean(table.fit("auto").predict(&settings.inputs).unwrap());
    assert!((predicted - mean(table.outputs)).abs() < 0.002, "{predicted}");
}

#[test]
fn rounded_copies_do_not_narrow_the_interval() {
    let test = Table::draw("copies test", 2000, 2, wave);
    let roundings: [fn(f64) -> f64; 2] = [|x| f64::from(x as f32), |x| (x * 1e4).round() / 1e4];
    for round in roundings {
        let mut table = Table::draw("copies", 200, 2, wave);
        let once = table.clone();
        table.inputs.extend(once.inputs.iter().map(|&x| round(x)));
        table.outputs.extend(once.outputs.iter().map(|&y| round(y)));
        for method in ["auto", "lacki", "gp", "gl"] {
            let [once, twice] = [&once, &table].map(|table| test.evaluate(&table.fit(method)));
            assert!(twice.coverage() > 0.91, "{method} covers {}", twice.coverage());
            assert!(twice.interval_score() < 1.2 * once.interval_score(), "{method}");
        }
    }
}

#[test]
fn columns_that_vary_only_by_rounding_play_no_part() {
    let [table, test] = [("columns", 150), ("columns test", 300)]
        .map(|(name, rows)| Table::draw(name, rows, 2, wave));
    let inches = |places: i32| {
        move |_, x: &[f64]| {
            (100.0 * x[0] / 2.54 * 10_f64.powi(places)).round() / 10_f64.powi(places)
        }
    };
    let cases = [
        (table.with_column(|row, _| [0.3, 0.1 + 0.2][row % 2]), test.with_column(|_, _| 0.31)),
        (
            table.with_column(|row, _| [0.3, f64::from(0.3_f32)][row % 2]),
            test.with_column(|_, _| 0.31),
        ),
        (table.with_column(inches(10)), test.with_column(inches(2))),
    ];
    for method in TUNED {
        let plain = test.evaluate(&table.fit(method)).scores().rms_error;
        for (case, (table, test)) in cases.iter().enumerate() {
            let error = test.evaluate(&table.fit(method)).scores().rms_error;
            assert!(error < 1.15 * plain, "{method}, case {case}: {error} against {plain}");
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

#[test]
fn a_column_that_hardly_varies_sends_no_prediction_far() {
    let table = Table::draw("faint", 150, 3, wave);
    for method in TUNED {
        let estimate = table.fit(method).estimate(&[0.5, 0.5, 1e6], 0.95).unwrap()[0];
        assert!(
            estimate.value.abs() < 5.0 && estimate.is_outside == Some(true),
            "{method}: {estimate:?}"
        );
    }
}

#[test]
fn a_table_with_no_row_to_spare_is_still_fitted() {
    let method = Method::Gl(GlMethod { selector: GlSelector::KFold, ..GlMethod::default() });
    let table = Table::draw("five", 5, 2, wave);
    let model = Recipe { method, ..Recipe::default() }.fit(table.data(), UNWATCHED).unwrap();
    assert!(model.why_infinite(0.5).unwrap().is_some());
}

#[test]
fn one_sample_gives_no_confidence() {
    let table = Table { inputs: vec![1.0], dimension: 1, outputs: vec![2.0] };
    let model = table.fit("gp");
    assert!((model.deviation(&[50.0]).unwrap()[0] - 1.0).abs() < 1e-9);
    assert_eq!(
        model.estimate(&[1.0], 0.5).unwrap()[0].interval,
        (f64::NEG_INFINITY, f64::INFINITY)
    );
}
