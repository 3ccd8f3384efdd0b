//! Statistical promises, over many seeded draws. Each test fails if the bounds are too narrow or too wide.

use base::random::Stream;
use lacki_models::{LackiMethod, Metadata, Method, Recipe, UNWATCHED};

use super::{Table, mean};

#[test]
fn wide_tables_get_their_coverage_and_an_honest_error() {
    let output = |x: &[f64], noise| (3.0 * x[0]).sin() + x[1] + 0.3 * noise;
    for method in Method::all().iter().map(Method::name) {
        for (rows, dimension) in [(30, 10), (100, 20)] {
            let draws = (0..20).map(|draw| {
                let model =
                    Table::draw(&format!("wide {draw}"), rows, dimension, output).fit(method);
                let test =
                    Table::draw(&format!("test {draw}"), 500, dimension, output).evaluate(&model);
                [test.coverage(), model.summary().unwrap().validation_rmse, test.scores().rms_error]
            });
            let draws: Vec<[f64; 3]> = draws.collect();
            let [coverage, reported, actual] =
                [0, 1, 2].map(|at| mean(draws.iter().map(|draw| draw[at])));
            assert!((0.92..0.985).contains(&coverage), "{method} on {rows} rows covers {coverage}");
            assert!(
                (0.85..1.15).contains(&(reported / actual)),
                "{method}: {reported} for {actual}"
            );
        }
    }
}

#[test]
fn the_interval_follows_noise_that_grows_and_is_skewed() {
    let output = |x: &[f64], noise: f64| x[0] + (0.02 + 0.3 * x[0]) * (0.6 * noise).exp();
    for method in ["auto", "linear"] {
        let results = (0..6).map(|draw| {
            let model = Table::draw(&format!("skewed {draw}"), 1500, 2, output).fit(method);
            let [low, high] = model.estimate(&[0.1, 0.5, 0.9, 0.5], 0.95).unwrap()[..] else {
                panic!()
            };
            assert!(high.interval.1 - high.interval.0 > 2.5 * (low.interval.1 - low.interval.0));
            assert!(high.interval.1 - high.value > 1.3 * (high.value - high.interval.0));
            Table::draw("skewed test", 5000, 2, output).evaluate(&model).coverage_by_fifth()
        });
        let results: Vec<[f64; 5]> = results.collect();
        let fifths = [0, 1, 2, 3, 4].map(|fifth| mean(results.iter().map(|fifths| fifths[fifth])));
        assert!(fifths.iter().all(|&coverage| coverage > 0.9), "{method}: {fifths:?}");
        assert!((0.94..0.965).contains(&mean(fifths)), "{method}: {fifths:?}");
    }
}

#[test]
fn the_learnt_envelope_holds_among_the_data_and_beyond() {
    let truth = |x: &[f64]| (5.0 * x[0]).cos() * (1.0 + x[1]);
    for deviation in [0.0, 0.1] {
        let draws =
            (0..8).map(|draw| {
                let noisy = |x: &[f64], noise| truth(x) + deviation * x[0] * noise;
                let model = Table::draw(&format!("envelope {draw}"), 150, 2, noisy).fit("auto");
                [0.0, 1.0].map(|start| {
                    let mut test = Table::draw("envelope test", 1000, 2, |_, _| 0.0);
                    test.inputs.iter_mut().step_by(2).for_each(|x| *x = start + *x / (1.0 + start));
                    let envelope = model.envelope(&test.inputs).unwrap().unwrap();
                    assert!(
                        start > 0.0
                            || mean(envelope.iter().map(|(floor, ceiling)| ceiling - floor)) < 1.2
                    );
                    let pairs = test.inputs.chunks(2).zip(envelope);
                    mean(pairs.map(|(x, (floor, ceiling))| {
                        f64::from(!(floor..=ceiling).contains(&truth(x)))
                    }))
                })
            });
        let draws: Vec<[f64; 2]> = draws.collect();
        let [inside, outside] = [0, 1].map(|at| mean(draws.iter().map(|draw| draw[at])));
        assert!(inside <= 0.005 && outside <= 0.03, "it misses {inside} and {outside}");
    }
}

/// A new measurement leaves the envelope only if it raises the constant. Of n + 1 samples in general position,
/// exactly one pair sets that, so the probability is 2 / (n + 1).
#[test]
fn a_new_measurement_leaves_the_papers_envelope_twice_in_n_plus_one() {
    let (rows, draws, noise_bound) = (19, 4000, 0.05);
    let method = Method::Lacki(LackiMethod { noise_bound, ..LackiMethod::default() });
    let leaves = |draw| {
        let output = |x: &[f64], noise| (6.0 * x[0]).sin() + x[1] + 0.1 * noise;
        let mut table = Table::draw(&format!("rule {draw}"), rows + 1, 2, output);
        let (query, y) = (table.inputs.split_off(2 * rows), table.outputs.pop().unwrap());
        let (floor, ceiling) =
            method.fit(table.data(), UNWATCHED).unwrap().envelope(&query).unwrap().unwrap()[0];
        f64::from(!(floor - noise_bound..=ceiling + noise_bound).contains(&y))
    };
    // The standard error is 0.005.
    let share = mean((0..draws).map(leaves));
    assert!((0.085..0.115).contains(&share), "{share}");
}

#[test]
fn new_rows_recalibrate_and_rarely_raise_a_false_alarm() {
    let output =
        |deviation: f64| move |x: &[f64], noise: f64| (4.0 * x[0]).sin() + deviation * noise;
    let draws = (0..20).map(|draw| {
        let model = Table::draw(&format!("first {draw}"), 60, 1, output(0.1)).fit("auto");
        [0.1, 0.5].map(|deviation| {
            let more = Table::draw(&format!("more {draw}"), 300, 1, output(deviation));
            let updated = model.updated(more.data()).unwrap();
            let summary = updated.summary().unwrap();
            assert_eq!(summary.has_drifted, deviation > 0.1);
            let test = Table::draw("later", 1000, 1, output(deviation)).evaluate(&updated);
            assert!((0.75..1.3).contains(&(summary.validation_rmse / test.scores().rms_error)));
            test.coverage()
        })
    });
    let draws: Vec<[f64; 2]> = draws.collect();
    for case in 0..2 {
        let coverage = mean(draws.iter().map(|draw| draw[case]));
        assert!((0.92..0.98).contains(&coverage), "case {case} covers {coverage}");
    }
}

#[test]
fn the_interval_covers_the_rows_of_new_groups() {
    let draw = |name: String, groups: usize| {
        let mut random = Stream::named([&name]);
        let units: Vec<[f64; 2]> =
            (0..groups).map(|_| [random.unit(), 0.5 * random.normal()]).collect();
        let table = Table::draw(&name, 5 * groups, 1, |x, noise| x[0] + 0.02 * noise);
        let mut table = table.with_column(|row, _| units[row % groups][0]);
        table.outputs.iter_mut().enumerate().for_each(|(row, y)| *y += units[row % groups][1]);
        (table, Vec::from_iter((0..5 * groups).map(|row| (row % groups) as u64)))
    };
    let coverage = mean((0..12).map(|trial| {
        let (table, groups) = draw(format!("groups {trial}"), 40);
        let model = Recipe::default()
            .fit_with(table.data(), Metadata { groups: &groups, ..Metadata::default() }, UNWATCHED)
            .unwrap();
        draw(format!("new groups {trial}"), 300).0.evaluate(&model).coverage()
    }));
    assert!((0.9..0.98).contains(&coverage), "{coverage}");
}

#[test]
fn few_or_unequal_groups_still_cover_a_new_one() {
    for sizes in [vec![50; 3], [vec![300], vec![3; 20]].concat()] {
        let draw = |name: String, sizes: &[usize]| {
            let groups: Vec<u64> =
                (0..).zip(sizes).flat_map(|(group, &size)| vec![group; size]).collect();
            let offsets =
                Table::draw(&format!("{name} offsets"), sizes.len(), 1, |_, noise| noise).outputs;
            let mut table = Table::draw(&name, groups.len(), 1, |x, noise| x[0] + 0.3 * noise);
            table
                .outputs
                .iter_mut()
                .zip(&groups)
                .for_each(|(y, &group)| *y += offsets[group as usize]);
            (table, groups)
        };
        let recipe = Recipe { method: Method::named("linear").unwrap(), ..Recipe::default() };
        let test = draw("new groups".into(), &[1; 2000]).0;
        let coverage = mean((0..200).map(|trial| {
            let (table, groups) = draw(format!("few {trial}"), &sizes);
            test.evaluate(
                &recipe
                    .fit_with(
                        table.data(),
                        Metadata { groups: &groups, ..Metadata::default() },
                        UNWATCHED,
                    )
                    .unwrap(),
            )
            .coverage()
        }));
        assert!((0.9..0.985).contains(&coverage), "{} groups cover {coverage}", sizes.len());
    }
}

#[test]
fn rows_from_afar_or_given_again_do_not_spoil_the_bounds() {
    let output = |x: &[f64], noise: f64| (3.0 * x[0]).sin() + x[1] + 0.1 * noise;
    let test = Table::draw("near", 1000, 2, output);
    for draw in 0..6 {
        let table = Table::draw(&format!("before {draw}"), 200, 2, output);
        let model = table.fit("auto");
        let before = test.evaluate(&model);
        let mut far = Table::draw(&format!("far {draw}"), 5, 2, |x, noise| {
            output(&[x[0] + 1.0, x[1]], noise)
        });
        far.inputs.iter_mut().step_by(2).for_each(|x| *x += 1.0);
        let after = test.evaluate(&model.updated(far.data()).unwrap());
        assert!(after.scores().rms_error < 1.2 * before.scores().rms_error);
        let again = model.updated(table.data()).unwrap();
        assert_eq!(again.summary().unwrap().margin, model.summary().unwrap().margin);
    }
}
