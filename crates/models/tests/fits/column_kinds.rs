//! Categories, gaps, periods and dates.

use std::f64::consts::TAU;

use base::column::UNSEEN_LEVEL;
use base::random::Stream;
use lacki_models::{Fitted, Kind, Metadata, Method, Recipe, UNWATCHED};

use super::{TUNED, Table, mean, wave};

const DAY: f64 = 86_400.0;

fn category(levels: usize) -> Kind {
    Kind::Category((0..levels).map(|level| format!("level {level:04}")).collect())
}

fn fit(table: &Table, method: &str, kinds: &[Kind]) -> Fitted {
    table.fit_with(method, Metadata { kinds, ..Metadata::default() })
}

/// The first input is a category whose effects, of deviation `size`, have no order.
fn with_levels(name: &str, rows: usize, levels: usize, size: f64) -> Table {
    let mut random = Stream::named(["effects"]);
    let effects: Vec<f64> = (0..levels).map(|_| size * random.normal()).collect();
    let level = |x: &[f64]| (x[0] * levels as f64).floor();
    Table::draw(name, rows, 2, |x, noise| effects[level(x) as usize] + x[1] + 0.1 * noise)
        .recoded(0, level)
}

#[test]
fn every_method_learns_levels_and_flags_a_new_one() {
    for levels in [2, 5, 40] {
        let table = with_levels("levels", 400, levels, 1.0);
        let test = with_levels("levels test", 1000, levels, 1.0);
        for method in TUNED {
            let model = fit(&table, method, &[category(levels), Kind::Number]);
            let (error, coverage) = (test.error(&model), test.evaluate(&model).coverage());
            assert!(error < 0.2 && coverage > 0.9, "{method}, {levels}: {error}, {coverage}");
            let [known, new] = model.estimate(&[1.0, 0.5, UNSEEN_LEVEL, 0.5], 0.95).unwrap()[..]
            else {
                panic!()
            };
            let width = |(low, high): (f64, f64)| high - low;
            assert_eq!((known.is_outside, new.is_outside), (Some(false), Some(true)), "{method}");
            assert!(new.value.is_finite() && width(new.interval) > width(known.interval));
        }
    }
}

#[test]
fn many_levels_of_no_effect_do_not_flatter_the_validation() {
    let kinds = [category(150), Kind::Number];
    let test = with_levels("noise test", 2000, 150, 0.0);
    // Least squares gives each level a coefficient of its own.
    for (method, max_error) in [("auto", 0.11), ("linear", 0.14)] {
        let coverages = (0..6).map(|trial| {
            let model = fit(&with_levels(&format!("noise {trial}"), 400, 150, 0.0), method, &kinds);
            assert!(test.error(&model) < max_error, "{method}");
            test.evaluate(&model).coverage()
        });
        let coverage = mean(coverages);
        assert!((0.93..0.975).contains(&coverage), "{method} covers {coverage}");
    }
}

#[test]
fn intervals_hold_with_and_without_a_gap() {
    let hidden = |table: Table, share: f64, name: &str| {
        let mut random = Stream::named([name, "gaps"]);
        table.recoded(1, |x| if random.unit() < share { f64::NAN } else { x[1] })
    };
    let complete = Table::draw("gaps test", 2000, 2, wave);
    let gapped = hidden(complete.clone(), 1.0, "test");
    for share in [0.0, 0.03, 0.4] {
        let models: Vec<Fitted> = (0..6)
            .map(|trial| format!("gaps {trial}"))
            .map(|name| hidden(Table::draw(&name, 400, 2, wave), share, &name).fit("auto"))
            .collect();
        for (test, best_error) in [(&complete, 0.1), (&gapped, (0.01_f64 + 1.0 / 12.0).sqrt())] {
            let coverage = mean(models.iter().map(|model| test.evaluate(model).coverage()));
            let error = mean(models.iter().map(|model| test.error(model)));
            let score = mean(models.iter().map(|model| test.evaluate(model).interval_score()));
            // Gaps that were rare get a margin that the errors of their rows could not check.
            let most = if share < 0.1 && best_error > 0.1 { 1.0 } else { 0.98 };
            assert!((0.92..=most).contains(&coverage), "{share}, {best_error}: {coverage}");
            assert!(score < 6.0 * best_error, "{share}, {best_error}: {score}");
            assert!(error < 1.15 * best_error, "{share}: {error} against {best_error}");
        }
        let is_outside = models[0].estimate(&[0.5, f64::NAN], 0.95).unwrap()[0].is_outside;
        assert_eq!(is_outside, Some(share == 0.0));
    }
}

#[test]
fn a_periodic_input_wraps_round() {
    let table = Table::draw("hours", 200, 1, |x, noise| (TAU * x[0]).cos() + 0.05 * noise)
        .recoded(0, |x| 24.0 * x[0]);
    for method in TUNED {
        let model = fit(&table, method, &[Kind::Periodic(24.0)]);
        let at = model.estimate(&[3.0, 27.0, -21.0], 0.95).unwrap();
        assert!(at[0] == at[1] && at[0] == at[2], "{method}");
        assert!((at[0].value - (TAU / 8.0).cos()).abs() < 0.05, "{method}");
    }
}

#[test]
fn a_date_shows_the_day_and_the_week() {
    let time = |x: &[f64]| 1.7e9 + 200.0 * DAY * x[0];
    let load = |x: &[f64], noise: f64| {
        let is_weekend = [2.0, 3.0].contains(&((time(x) / DAY).floor() % 7.0));
        (TAU * time(x) / DAY).sin() - f64::from(is_weekend) + 0.1 * noise
    };
    let [table, test] = [("dates", 500), ("dates test", 1000)]
        .map(|(name, rows)| Table::draw(name, rows, 1, load).recoded(0, time));
    assert!(test.error(&fit(&table, "auto", &[Kind::Time { is_day_first: None }])) < 0.12);
}

#[test]
fn the_rule_of_the_paper_refuses_levels_and_gaps() {
    let recipe = Recipe { method: Method::named("lacki").unwrap(), ..Recipe::default() };
    let table = with_levels("refused", 30, 3, 1.0);
    let metadata = Metadata { kinds: &[category(3), Kind::Number], ..Metadata::default() };
    assert!(recipe.fit_with(table.data(), metadata, UNWATCHED).is_err());
    assert!(recipe.fit(table.recoded(0, |_| f64::NAN).data(), UNWATCHED).is_err());
}

#[test]
fn a_gap_is_covered_where_its_fill_has_small_errors() {
    let product = |x: &[f64], noise: f64| 8.0 * (x[0] - 0.5) * (x[1] - 0.5) + 0.1 * noise;
    let model = Table::draw("product", 1000, 2, product).fit("linear");
    let test = Table::draw("product test", 3000, 2, product).recoded(0, |_| f64::NAN);
    let coverage = test.evaluate(&model).coverage();
    assert!((0.92..0.995).contains(&coverage), "{coverage}");
}
