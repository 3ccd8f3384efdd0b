//! Each kind of knowledge narrows the envelope as far as it should, and false knowledge is found out.

use base::random::Stream;
use ki::{Axis, Error, Goal, Learner, Model, Norm, Prediction, Settings, WithNominal};

fn sines(x: &[f64]) -> f64 {
    x.iter().map(|x| (3.0 * x).sin()).sum()
}

fn draw(name: &str, count: usize, dimension: usize) -> (Vec<f64>, Vec<f64>) {
    let mut random = Stream::named([name]);
    let inputs: Vec<f64> = (0..count * dimension).map(|_| random.unit()).collect();
    (inputs.clone(), inputs.chunks(dimension).map(sines).collect())
}

fn standard(dimension: usize) -> Settings {
    Settings::new(dimension).lipschitz(3.0 * (dimension as f64).sqrt()).norm(Norm::Euclidean)
}

/// The median half-width in the unit cube. The function must be inside.
fn median_width(model: &Model) -> f64 {
    let (queries, truths) = draw("queries", 4000, model.inputs());
    let predictions = model.predict_batch(&queries).unwrap();
    assert!(
        predictions.iter().zip(truths).all(|(at, truth)| at.floor <= truth && truth <= at.ceiling)
    );
    let mut widths: Vec<f64> = predictions.iter().map(Prediction::half_width).collect();
    *widths.select_nth_unstable_by(2000, f64::total_cmp).1
}

#[test]
fn curvature_narrows_the_standard_case() {
    for (dimension, count, factor) in [(2, 1000, 14.0), (2, 100_000, 140.0), (4, 100_000, 11.0)] {
        let (inputs, outputs) = draw("samples", count, dimension);
        let width = |settings: Settings| median_width(&settings.fit(&inputs, &outputs).unwrap());
        let narrowing = width(standard(dimension)) / width(standard(dimension).curvature(9.0));
        assert!(narrowing >= factor, "{narrowing} at d = {dimension}, N = {count}");
    }
}

/// The least `Σ |aᵢ| ‖δᵢ‖²` over all triples of samples whose weights reproduce a plane.
fn best_triple(inputs: &[f64], query: &[f64]) -> f64 {
    let offsets: Vec<[f64; 2]> =
        inputs.chunks(2).map(|s| [s[0] - query[0], s[1] - query[1]]).collect();
    let cross = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
    let mut best = f64::INFINITY;
    for (i, &a) in offsets.iter().enumerate() {
        for (j, &b) in offsets[..i].iter().enumerate() {
            for &c in &offsets[..j] {
                let areas = [(cross(b, c), a), (cross(c, a), b), (cross(a, b), c)];
                let cost: f64 =
                    areas.iter().map(|(area, s)| area.abs() * (s[0] * s[0] + s[1] * s[1])).sum();
                best = best.min(cost / areas.iter().map(|area| area.0).sum::<f64>().abs());
            }
        }
    }
    best
}

#[test]
fn the_weights_are_the_best_of_all_samples() {
    let (inputs, _) = draw("samples", 70, 2);
    let model = Settings::new(2).lipschitz(1e4).curvature(2.0).fit(&inputs, &[0.0; 70]).unwrap();
    for query in draw("queries", 200, 2).0.chunks(2).map(|x| [1.4 * x[0] - 0.2, x[1]]) {
        let ratio = model.predict(&query).unwrap().half_width() / best_triple(&inputs, &query);
        assert!((0.999_999..1.01).contains(&ratio), "{ratio} at {query:?}");
    }
}

#[test]
fn curvature_reaches_past_repeats_and_along_a_line() {
    // Every near neighbour is the same sample, or lies on the same line.
    let repeats = (0..36 * 40).flat_map(|i| [f64::from(i % 6) / 5.0, f64::from(i / 6 % 6) / 5.0]);
    let lines = (0..6 * 2000).flat_map(|i| [f64::from(i / 6) / 1999.0, f64::from(i % 6) / 5.0]);
    for (inputs, spacings) in [(Vec::from_iter(repeats), 2.0), (Vec::from_iter(lines), 1.0)] {
        let outputs: Vec<f64> = inputs.chunks(2).map(sines).collect();
        let model = standard(2).curvature(9.0).fit(&inputs, &outputs).unwrap();
        // The error of linear interpolation is at most K h² / 8 along each input.
        assert!(median_width(&model) <= spacings * 9.0 * 0.04 / 8.0);
        let gradient = model.gradient(&[0.3, 0.3]).unwrap();
        assert!(
            gradient.iter().all(|slope| (slope - 3.0 * 0.9_f64.cos()).abs() < 0.25),
            "{gradient:?}"
        );
    }
}

#[test]
fn an_input_without_curvature_needs_no_close_samples() {
    let (inputs, _) = draw("samples", 300, 2);
    let outputs: Vec<f64> = inputs.chunks(2).map(|x| (3.0 * x[0]).sin() + x[1]).collect();
    let width = |curvatures: [f64; 2]| {
        let model =
            Settings::new(2).slopes(&[3.0, 1.0]).curvatures(&curvatures).fit(&inputs, &outputs);
        model.unwrap().predict(&[0.4, 0.6]).unwrap().half_width()
    };
    assert!(width([9.0, 0.0]) < 0.1 * width([9.0, 9.0]));
}

#[test]
fn the_gradient_is_near_the_true_one() {
    for (noise, tolerance) in [(0.0, 0.02), (0.05, 0.25)] {
        let (inputs, mut outputs) = draw("samples", 2000, 2);
        let mut random = Stream::named(["noise"]);
        outputs.iter_mut().for_each(|y| *y += random.uniform(-noise, noise));
        for settings in [Settings::new(2), standard(2).curvature(9.0)] {
            let model = settings.noise_bound(noise).fit(&inputs, &outputs).unwrap();
            let squares = draw("queries", 200, 2).0.chunks(2).fold(0.0, |sum, x| {
                let gradient = model.gradient(x).unwrap();
                sum + (0..2).map(|k| (gradient[k] - 3.0 * (3.0 * x[k]).cos()).powi(2)).sum::<f64>()
            });
            assert!(
                (squares / 400.0).sqrt() < tolerance,
                "{} with noise {noise}",
                (squares / 400.0).sqrt()
            );
        }
    }
}

#[test]
fn three_glitches_cost_little_and_are_named() {
    for dimension in 1..=3 {
        for settings in [standard(dimension), standard(dimension).curvature(9.0)] {
            let (inputs, mut outputs) = draw("samples", 200, dimension);
            let clean = median_width(&settings.fit(&inputs, &outputs).unwrap());
            [(0, 5.0), (1, -3.0), (150, 1e30)]
                .into_iter()
                .for_each(|(row, size)| outputs[row] += size);
            for (outliers, is_refuted) in [(3, false), (2, true), (0, true)] {
                let model = settings.clone().outliers(outliers).fit(&inputs, &outputs).unwrap();
                let found = model.contradictions();
                assert_eq!((found.samples, found.is_refuted), (vec![0, 1, 150], is_refuted));
                assert_eq!(model.samples(), (inputs.clone(), outputs.clone()));
                assert!(is_refuted || median_width(&model) < 1.1 * clean);
            }
        }
    }
}

#[test]
fn unidentified_errors_give_the_order_statistic_of_the_cones() {
    let (inputs, outputs) = draw("samples", 500, 2);
    for outliers in [1, 3, 40] {
        let model =
            Settings::new(2).slopes(&[3.0, 3.0]).outliers(outliers).fit(&inputs, &outputs).unwrap();
        for x in draw("queries", 50, 2).0.chunks(2) {
            let side = |sign: f64| {
                let rises =
                    inputs.chunks(2).map(|s| 3.0 * (x[0] - s[0]).abs() + 3.0 * (x[1] - s[1]).abs());
                let mut cones: Vec<f64> =
                    rises.zip(&outputs).map(|(rise, y)| rise + sign * y).collect();
                sign * *cones.select_nth_unstable_by(outliers, f64::total_cmp).1
            };
            let at = model.predict(x).unwrap();
            assert_eq!((at.floor, at.ceiling), (side(-1.0), side(1.0)));
        }
    }
}

#[test]
fn a_sample_that_only_the_curvature_rules_out_is_named() {
    let (inputs, mut outputs) = draw("samples", 2000, 2);
    let settings = Settings::new(2).lipschitz(100.0).curvature(9.0);
    assert!(settings.fit(&inputs, &outputs).unwrap().contradictions().samples.is_empty());
    outputs[700] += 0.03;
    let model = settings.fit(&inputs, &outputs).unwrap();
    assert_eq!((model.lipschitz(), model.contradictions().samples), (100.0, vec![700]));
    let refuted = Error::Refuted(vec![700]);
    assert_eq!(model.range(&[0.0; 2], &[1.0; 2]).unwrap_err(), refuted);
    assert_eq!(model.suggest(&[0.0; 2], &[1.0; 2], Goal::Minimum, None).unwrap_err(), refuted);
}

#[test]
fn a_budget_remembers_that_its_constant_was_refuted() {
    let mut budgeted = Settings::new(1).lipschitz(1.0).budgeted(2).unwrap();
    for (x, y) in [(0.0, 0.0), (10.0, 0.0), (0.1, 1.0)] {
        budgeted.insert(&[x], &[y]).unwrap();
    }
    assert!(budgeted.contradictions().is_refuted);
}

#[test]
fn steps_with_all_the_knowledge_allocate_nothing() {
    let (inputs, mut outputs) = draw("samples", 3000, 3);
    outputs[1000] = 50.0;
    let settings =
        standard(3).curvature(9.0).outliers(2).axis(2, Axis::Periodic(std::f64::consts::TAU / 3.0));
    let learners: [Learner; 3] = [
        settings.build().unwrap().into(),
        settings.budgeted(100).unwrap().into(),
        settings.window(100).unwrap().into(),
    ];
    for mut learner in learners {
        learner.reserve(3000).unwrap();
        learner.predict(&[0.0; 3]).unwrap();
        let mut model = WithNominal::new(learner, |_: &[f64], _| 0.25);
        let counted = allocation_counter::measure(|| {
            for (x, &y) in inputs.chunks(3).zip(&outputs) {
                let at = model.predict(x).unwrap();
                assert!(at.floor <= sines(x) && sines(x) <= at.ceiling);
                model.insert(x, &[y]).unwrap();
            }
        });
        assert_eq!(
            (counted.count_total, model.remainder().contradictions().is_refuted),
            (0, false)
        );
    }
}

#[test]
fn rounding_in_a_nominal_model_contradicts_nothing() {
    let remainder = Settings::new(1).slopes(&[0.5]).curvature(0.0).build().unwrap();
    let mut model = WithNominal::new(remainder, |x: &[f64], _| 1e6 * x[0].exp());
    for x in draw("samples", 500, 1).0 {
        model.insert(&[x], &[1e6 * x.exp() + 0.5 * x]).unwrap();
    }
    assert_eq!(model.remainder().contradictions(), Default::default());
}

#[test]
fn a_range_is_as_tight_as_the_envelope() {
    let (inputs, outputs) = draw("samples", 40, 2);
    let model = standard(2).fit(&inputs, &outputs).unwrap();
    let grid: Vec<f64> = (0..250_000)
        .flat_map(|i| [i % 500, i / 500].map(|k| (f64::from(k) + 0.5) / 500.0))
        .collect();
    let envelope = model.predict_batch(&grid).unwrap();
    let range = model.range(&[0.0; 2], &[1.0; 2]).unwrap();
    let sides: [fn(&Prediction) -> f64; 2] = [|at| at.floor, |at| at.ceiling];
    for (side, end) in sides.into_iter().zip([|pair: (f64, f64)| pair.0, |pair: (f64, f64)| pair.1])
    {
        let values = || envelope.iter().map(side);
        assert!((end(range.least) - values().fold(f64::MAX, f64::min)).abs() < 0.01);
        assert!((end(range.greatest) - values().fold(f64::MIN, f64::max)).abs() < 0.01);
        assert!((end(range.mean) - values().sum::<f64>() / 250_000.0).abs() < 0.01);
    }
}

#[test]
fn a_suggestion_is_where_the_cones_meet_and_needs_a_given_constant() {
    let suggest = |settings: Settings, goal| {
        settings.fit(&[0.0, 1.0], &[0.0, 1.0])?.suggest(&[0.0], &[1.0], goal, None)
    };
    for (goal, input) in [(Goal::Minimum, 0.25), (Goal::Maximum, 0.75)] {
        assert!(
            (suggest(Settings::new(1).lipschitz(2.0), goal).unwrap().input[0] - input).abs() < 1e-3
        );
    }
    assert_eq!(suggest(Settings::new(1), Goal::Minimum), Err(Error::NoGivenConstant));
}

#[test]
fn a_safe_search_crosses_a_shallow_valley() {
    // From the lower peak at 0, the way to the higher one at π dips to 0.35.
    let function = |x: f64| 0.65 + 0.1 * x + 0.45 * (2.0 * x).cos();
    let mut model = Settings::new(1).lipschitz(1.0).fit(&[0.0], &[function(0.0)]).unwrap();
    let mut best = 0.0_f64;
    for _ in 0..40 {
        let x = model.suggest(&[-0.5], &[4.0], Goal::Maximum, Some(0.1)).unwrap().input;
        model.insert(&x, &[function(x[0])]).unwrap();
        best = best.max(function(x[0]));
    }
    assert!(best > 1.41, "{best}");
}

#[test]
fn a_minimiser_stops_when_its_constants_are_refuted() {
    for settings in [Settings::new(2).lipschitz(1.0), standard(2).curvature(0.5)] {
        let mut minimiser = settings.minimiser(&[0.0; 2], &[2.0; 2], Some(1e-3)).unwrap();
        let mut search = || {
            while let Some(x) = minimiser.next_input()? {
                minimiser.insert(&x, sines(&x))?;
            }
            minimiser.minimum()
        };
        assert!(matches!(search(), Err(Error::Refuted(_))));
    }
}
