//! A weight counts as that many copies of its row.

use lacki_models::{Metadata, Recipe, UNWATCHED, gather};

use super::{TUNED, Table, wave};

#[test]
fn whole_weights_give_the_fit_of_repeated_rows() {
    let table = Table::draw("weights", 90, 2, wave);
    let weights: Vec<f64> = (0..90).map(|row| f64::from(row % 4)).collect();
    let rows: Vec<usize> = (0..90).rev().flat_map(|row| vec![row; row % 4]).collect();
    let repeated = Table {
        inputs: gather(&table.inputs, 2, &rows),
        dimension: 2,
        outputs: gather(&table.outputs, 1, &rows),
    };
    for method in TUNED {
        let weighted =
            table.fit_with(method, Metadata { weights: &weights, ..Metadata::default() });
        let [a, b] = [weighted, repeated.fit(method)].map(|model| model.predict(&table.inputs));
        let mut pairs = a.unwrap().into_iter().zip(b.unwrap());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-8), "{method}");
    }
}

#[test]
fn inverse_variances_make_the_fit_better() {
    let deviation = |x: &[f64]| if (1e4 * x[0]).fract() < 0.5 { 0.02 } else { 0.6 };
    let plane = |x: &[f64]| x[0] - 2.0 * x[1];
    let table = Table::draw("precise", 300, 2, |x, noise| plane(x) + deviation(x) * noise);
    let test = Table::draw("precise test", 500, 2, |x, _| plane(x));
    let weights: Vec<f64> = table.inputs.chunks(2).map(|x| deviation(x).powi(-2)).collect();
    for method in TUNED {
        let weighted =
            table.fit_with(method, Metadata { weights: &weights, ..Metadata::default() });
        let [with, without] = [weighted, table.fit(method)].map(|model| test.error(&model));
        assert!(with < 0.5 * without, "{method}: {with} against {without}");
    }
}

#[test]
fn weights_that_mean_nothing_are_refused() {
    let table = Table::draw("refused", 3, 2, wave);
    for (weights, cause) in [
        (&[1.0, -1.0, 1.0][..], "weight"),
        (&[1.0, f64::NAN, 1.0], "weight"),
        (&[0.0; 3], "zero"),
        (&[1.0; 2], "weights"),
    ] {
        let metadata = Metadata { weights, ..Metadata::default() };
        let error = Recipe::default().fit_with(table.data(), metadata, UNWATCHED).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_interval_holds_with_and_without_drawing_by_weight() {
    let is_noisy = |x: &[f64]| (1e4 * x[0]).fract() < 0.5;
    let output = |x: &[f64], noise| x[1] + if is_noisy(x) { 0.5 } else { 0.05 } * noise;
    let [table, test] = [("drawn", 1000), ("drawn test", 4000)]
        .map(|(name, rows)| Table::draw(name, rows, 2, output));
    for noisy_weight in [0.01, 20.0] {
        let weight = |x: &[f64]| if is_noisy(x) { noisy_weight } else { 1.0 };
        let weights: Vec<f64> = table.inputs.chunks(2).map(weight).collect();
        let model = table.fit_with("linear", Metadata { weights: &weights, ..Metadata::default() });
        let estimates = model.estimate(&test.inputs, 0.95).unwrap();
        let covers = |(at, y): (&lacki_models::Estimate, &f64)| {
            f64::from((at.interval.0..=at.interval.1).contains(y))
        };
        let covered: Vec<f64> = estimates.iter().zip(&test.outputs).map(covers).collect();
        let [plain, drawn] = [Vec::new(), test.inputs.chunks(2).map(weight).collect()]
            .map(|weights| base::math::weighted_mean(&covered, &weights));
        assert!((0.925..0.975).contains(&plain.min(drawn)), "{noisy_weight}: {plain}, {drawn}");
    }
}
