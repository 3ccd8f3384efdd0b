//! Repeats, copies, degenerate columns and extrapolation.

use lacki_models::{GlMethod, GlSelector, GpMethod, Method, Recipe, UNWATCHED};

use super::{TUNED, Table, mean, wave};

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
        let plain = test.error(&table.fit(method));
        for (case, (table, test)) in cases.iter().enumerate() {
            let error = test.error(&table.fit(method));
            assert!(error < 1.15 * plain, "{method}, case {case}: {error} against {plain}");
        }
    }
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

#[test]
fn a_process_that_does_not_standardise_fits_in_any_units() {
    let method = Method::Gp(GpMethod { standardise: false, ..GpMethod::default() });
    let error = |(input_unit, unit): (f64, f64)| {
        let [table, test] = [("units", 350), ("units test", 500)].map(|(name, rows)| {
            Table::draw(name, rows, 2, |x, noise| unit * wave(x, noise))
                .recoded(0, |x| input_unit * x[0])
        });
        let recipe = Recipe { method: method.clone(), ..Recipe::default() };
        test.error(&recipe.fit(table.data(), UNWATCHED).unwrap()) / unit
    };
    for units in [(1.0, 1.0), (1.0, 30.0), (1.0, 1e13), (1.0, 1e-13), (1e5, 1.0)] {
        assert!(error(units) < 0.11, "{units:?}: {}", error(units));
    }
}

#[test]
fn a_process_is_tuned_on_every_level_of_a_grid() {
    let output = |x: &[f64], noise: f64| (3.0 * x[0]).sin() + (5.0 * x[1]).floor() + 0.01 * noise;
    let mut table = Table::draw("grid", 1500, 2, |_, noise| noise);
    for (row, x) in table.inputs.chunks_mut(2).enumerate() {
        x.copy_from_slice(&[(row / 5) as f64 / 300.0, (row % 5) as f64 / 5.0 + 0.1]);
        table.outputs[row] = output(x, table.outputs[row]);
    }
    assert!(table.error(&table.fit("gp")) < 0.012);
}
