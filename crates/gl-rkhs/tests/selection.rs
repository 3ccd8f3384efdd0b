//! The method against reference values, its own invariants, and awkward data.

use base::random::Stream;
use gl_rkhs::{Candidates, Error, Fit, Kernel, Selector, Settings, Shape, Solver};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const X: [f64; 6] = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0];
const Y: [f64; 6] = [0.0, 1.0, 0.8, -0.5, -1.0, 0.1];
const RADII: [f64; 5] = [0.0, 0.5, 1.0, 2.0, 4.0];

fn lepski(candidates: Candidates, tau: f64) -> Settings {
    Settings { candidates, selector: Selector::Lepski { tau, nu: 0.5 }, ..Settings::default() }
}

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let worst =
        actual.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap();
    assert!(worst <= tolerance, "off by {worst:e}");
}

fn values(fit: &Fit) -> Vec<f64> {
    fit.criterion.as_ref().unwrap().values()
}

fn data(seed: u64, samples: usize, dimension: usize) -> (Vec<f64>, Vec<f64>) {
    let mut random = Stream::named([seed.to_string()]);
    let inputs: Vec<f64> = (0..samples * dimension).map(|_| random.unit()).collect();
    let outputs =
        inputs.chunks(dimension).map(|x| (5.0 * x[0]).sin() + 0.2 * random.normal()).collect();
    (inputs, outputs)
}

/// From a separate implementation in NumPy, printed to nine decimals.
#[test]
fn reference_values() {
    for solver in [Solver::Dense, Solver::LowRank] {
        let fit =
            |candidates| Settings { solver, ..lepski(candidates, 0.2) }.fit(&X, 1, &Y).unwrap();
        let single = fit(Candidates::Radii(Kernel::gaussian(0.4), vec![1.0]));
        assert_near(&[single.candidates[0].penalty], &[0.095377172], 1e-9);
        let fitted =
            [0.263319664, 0.603802914, 0.410783093, -0.222811861, -0.501300904, -0.217894602];
        assert_near(&single.predictor.predict(&X).unwrap(), &fitted, 1e-9);

        let radii = fit(Candidates::Radii(Kernel::gaussian(0.4), RADII.into()));
        assert_near(
            &values(&radii),
            &[0.188626918, 0.071730265, 0.081649658, 0.163299316, 0.326598632],
            1e-9,
        );
        assert_eq!(radii.chosen, 1);

        let widths = fit(Candidates::Widths { widths: vec![0.2, 0.4, 0.8], radii: RADII.into() });
        assert_near(
            &values(&widths)[..5],
            &[0.300759147, 0.246654624, 0.283394496, 0.327996708, 0.365148372],
            1e-9,
        );
        assert_near(
            &values(&widths)[5..10],
            &[0.300759147, 0.125257251, 0.129099445, 0.258198890, 0.516397779],
            1e-9,
        );
        assert_eq!((widths.chosen, widths.candidates[11].width), (11, Some(0.2)));
        assert_near(&[values(&widths)[11]], &[0.091287093], 1e-9);
        assert_eq!(widths.compared_with(8).collect::<Vec<_>>(), [8, 9, 13, 14]);
    }
    assert_eq!(gl_rkhs::paper_radii(1.0, 0.75, 4).unwrap(), [0.0, 0.75, 1.5, 2.0]);
    assert_eq!(gl_rkhs::geometric_radii(0.5, 2.0, 1).unwrap(), [0.0, 0.5, 1.0, 2.0]);
}

fn kernel(choice: usize) -> Kernel {
    match choice {
        0 => Kernel::gaussian(0.3),
        1 => Kernel::stationary(Shape::Matern32, 0.3),
        2 => Kernel::Sobolev,
        _ => Kernel::custom(|a, b| (1.0 + base::math::dot(a, b)).powi(3)),
    }
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn invariants(seed: u64, samples in 1..90_usize, dimension in 1..4_usize, choice in 0..6_usize, tau in 0.001..2.0) {
        let (inputs, outputs) = data(seed, samples, dimension);
        let candidates = match choice {
            4 => Candidates::Widths { widths: vec![0.1, 0.3, 1.0], radii: RADII.into() },
            5 => Candidates::Automatic,
            _ => Candidates::Radii(kernel(choice), gl_rkhs::geometric_radii(0.1, 100.0, 2)?),
        };
        let fit = lepski(candidates, tau).fit(&inputs, dimension, &outputs)?;
        for (candidate, value) in fit.candidates.iter().zip(values(&fit)) {
            prop_assert!(value >= tau * candidate.radius / (samples as f64).sqrt() * (1.0 - 1e-12));
            prop_assert!(candidate.norm <= candidate.radius * (1.0 + 1e-10));
            prop_assert!(candidate.penalty == 0.0 || candidate.norm >= candidate.radius * (1.0 - 1e-10));
        }
    }

    #[test]
    fn a_large_tau_picks_radius_zero(seed: u64, samples in 1..60_usize) {
        let (inputs, outputs) = data(seed, samples, 1);
        let widths = vec![0.1, 0.3, 1.0];
        let pairs = || inputs.iter().zip(&outputs).flat_map(|a| inputs.iter().zip(&outputs).map(move |b| (a, b)));
        let form = |width: &f64| pairs().map(|(a, b)| a.1 * b.1 * (-((a.0 - b.0) / width).powi(2)).exp()).sum::<f64>();
        let tau = (widths.iter().map(form).fold(0.0, f64::max) / samples as f64).sqrt();
        let fit = lepski(Candidates::Widths { widths, radii: RADII.into() }, tau).fit(&inputs, 1, &outputs)?;
        prop_assert_eq!(fit.candidates[fit.chosen].radius, 0.0);
    }

    #[test]
    fn the_linear_time_sobolev_path_equals_the_dense_one(seed: u64, samples in 1..60_usize, levels in 2.0..200.0_f64) {
        let (mut inputs, outputs) = data(seed, samples, 1);
        inputs.iter_mut().for_each(|x| *x = (*x * levels).round() / levels);
        let settings = lepski(Candidates::AutomaticRadii(Kernel::Sobolev), 0.05);
        let quick = settings.fit(&inputs, 1, &outputs)?;
        let dense = Settings { solver: Solver::Dense, ..settings }.fit(&inputs, 1, &outputs)?;
        let freedom = |fit: &Fit| fit.candidates.iter().map(|c| c.degrees_of_freedom).collect::<Vec<_>>();
        assert_near(&values(&quick), &values(&dense), 1e-9);
        assert_near(&freedom(&quick), &freedom(&dense), 1e-7);
        assert_near(&quick.predictor.predict(&X)?, &dense.predictor.predict(&X)?, 1e-9);
    }

    #[test]
    fn the_default_ignores_units_offsets_and_constant_inputs(seed: u64, samples in 5..50_usize, scale in -9..9) {
        let (inputs, outputs) = data(seed, samples, 2);
        let scale = 10f64.powi(scale);
        let moved: Vec<f64> = inputs.chunks(2).flat_map(|x| [(x[0] + 40.0) * scale, 0.1, x[1] / scale]).collect();
        let scaled: Vec<f64> = outputs.iter().map(|y| (y - 7.0) * scale).collect();
        let expected = Settings::default().fit(&inputs, 2, &outputs)?.predictor.predict(&inputs)?;
        let actual = Settings::default().fit(&moved, 3, &scaled)?.predictor.predict(&moved)?;
        assert_near(&actual.iter().map(|y| y / scale + 7.0).collect::<Vec<_>>(), &expected, 1e-7);
    }
}

#[test]
fn the_low_rank_and_dense_paths_agree() {
    for (seed, dimension) in [(1, 1), (2, 1), (3, 2), (4, 3)] {
        let (inputs, outputs) = data(seed, 400, dimension);
        let queries = data(9, 100, dimension).0;
        let fit = |solver| {
            Settings { solver, ..Settings::default() }.fit(&inputs, dimension, &outputs).unwrap()
        };
        let dense = fit(Solver::Dense);
        let low_rank = fit(Solver::LowRank);
        assert_eq!([low_rank.chosen, fit(Solver::Automatic).chosen], [dense.chosen; 2]);
        assert!(dimension > 1 || low_rank.predictor.weights.len() < 100);
        // The factor leaves out up to 1e-8 of the kernel, and the largest squared radius is 4096 var y.
        assert_near(&values(&low_rank), &values(&dense), 4096.0 * 1e-8);
        assert_near(
            &low_rank.predictor.predict(&queries).unwrap(),
            &dense.predictor.predict(&queries).unwrap(),
            1e-8_f64.sqrt(),
        );
    }
}

/// The quick distances skip the pairs that are not compared, so the automatic grid is held to the
/// definition here.
#[test]
fn the_automatic_criterion_follows_its_definition() {
    let (inputs, outputs) = data(5, 12, 2);
    let fit = lepski(Candidates::Automatic, 0.05).fit(&inputs, 2, &outputs).unwrap();
    let scaled = fit.predictor.scaling.apply(&inputs);
    let centred: Vec<f64> = outputs.iter().map(|y| y - fit.predictor.offset).collect();
    let alone = |c: &gl_rkhs::Candidate| {
        let candidates = Candidates::Radii(Kernel::gaussian(c.width.unwrap()), vec![c.radius]);
        lepski(candidates, 0.0)
            .fit(&scaled, 2, &centred)
            .unwrap()
            .predictor
            .predict(&scaled)
            .unwrap()
    };
    let fits = fit.candidates.iter().map(alone).collect::<Vec<_>>();
    let unit = 0.05 / 12f64.sqrt();
    let criterion = |p: usize| {
        let j = p / 74;
        let i = p % 74;
        let rougher = (74 * j..fits.len()).filter(|q| i == 0 || q % 74 >= i + 4 * (q / 74 - j));
        let excess = |q: usize| {
            let squared: f64 = fits[p].iter().zip(&fits[q]).map(|(a, b)| (a - b).powi(2)).sum();
            squared / 12.0 - unit * (fit.candidates[p].radius + fit.candidates[q].radius)
        };
        rougher.map(excess).fold(f64::NEG_INFINITY, f64::max)
            + 3.0 * unit * fit.candidates[p].radius
    };
    assert_near(&values(&fit), &(0..fits.len()).map(criterion).collect::<Vec<_>>(), 1e-8);
}

#[test]
fn leaving_each_sample_out_scores_as_by_hand() {
    let candidates = Candidates::Radii(Kernel::gaussian(0.4), vec![1.5]);
    let settings = Settings {
        candidates,
        clip: Some((-0.4, 0.4)),
        selector: Selector::Generalised,
        ..Settings::default()
    };
    let error = |out: usize| {
        let without = |values: &[f64]| [&values[..out], &values[out + 1..]].concat();
        let fit = settings.fit(&without(&X), 1, &without(&Y)).unwrap();
        (fit.predictor.predict(&[X[out]]).unwrap()[0] - Y[out]).powi(2) / 6.0
    };
    let folded = Settings { selector: Selector::KFold { folds: 6 }, ..settings.clone() }
        .fit(&X, 1, &Y)
        .unwrap();
    assert_near(&[folded.candidates[0].score], &[(0..6).map(error).sum()], 1e-12);
}

#[test]
fn degenerate_data_give_sound_fits() {
    let predict = |inputs: &[f64], outputs: &[f64], queries: &[f64]| {
        Settings::default().fit(inputs, 1, outputs).unwrap().predictor.predict(queries).unwrap()
    };
    assert_eq!(predict(&[3.0], &[7.0], &[3.0, 9.0]), [7.0; 2]);
    assert_eq!(predict(&X, &[0.1; 6], &[0.3]), [0.1]);
    assert_near(&predict(&[2.0; 6], &Y, &[2.0, 5.0]), &[0.4 / 6.0; 2], 1e-12);
    let inputs: Vec<f64> = (0..300).map(|i| f64::from(i % 2)).collect();
    let outputs: Vec<f64> = (0..300).map(|i| f64::from(i % 2 * 10 + i % 3)).collect();
    assert_near(&predict(&inputs, &outputs, &[0.0, 1.0]), &[1.0, 11.0], 0.05);
}

#[test]
fn two_hundred_inputs_are_learnt() {
    let total = |inputs: &[f64]| inputs.chunks(200).map(|x| x.iter().sum()).collect::<Vec<f64>>();
    let inputs = data(1, 500, 200).0;
    let queries = data(2, 200, 200).0;
    let predictions = Settings::default()
        .fit(&inputs, 200, &total(&inputs))
        .unwrap()
        .predictor
        .predict(&queries)
        .unwrap();
    let error =
        predictions.iter().zip(total(&queries)).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 200.0;
    assert!(error < 0.1 * 200.0 / 12.0, "{error}");
}

#[test]
fn refusals_name_their_cause() {
    let check = |settings: Settings, (inputs, outputs): (Vec<f64>, Vec<f64>), cause: &str| {
        let message =
            settings.fit(&inputs, inputs.len() / outputs.len(), &outputs).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    };
    let default = Settings::default;
    let small = || data(1, 20, 1);
    check(default(), (vec![f64::NAN], vec![1.0]), "row 0, column 0 is NaN");
    check(lepski(Candidates::Automatic, -1.0), small(), "`tau` is -1");
    check(
        lepski(Candidates::Radii(Kernel::Sobolev, vec![]), 1.0),
        small(),
        "`widths × radii` is 0",
    );
    check(
        lepski(Candidates::AutomaticRadii(Kernel::Sobolev), 1.0),
        (vec![-2.0], vec![1.0]),
        "Sobolev kernel` is -2",
    );
    check(
        lepski(Candidates::Widths { widths: vec![0.01], radii: vec![1.0] }, 1.0),
        data(1, 5, 200),
        "overflows",
    );
    check(
        Settings { selector: Selector::KFold { folds: 30 }, ..default() },
        small(),
        "folds` is 20",
    );
    for samples in [20, 200] {
        let indefinite = Kernel::custom(|a, b| 1.0 + (a[0] - b[0]).abs());
        check(
            lepski(Candidates::AutomaticRadii(indefinite), 1.0),
            data(1, samples, 1),
            "semi-definite",
        );
    }
    let (inputs, outputs) = small();
    let cancelled =
        default().fit_watched(&inputs, 1, &outputs, &|_| std::ops::ControlFlow::Break(()));
    assert_eq!(cancelled.unwrap_err(), Error::Cancelled);
}

#[test]
fn a_problem_too_large_is_refused_with_one_that_fits() {
    let settings = Settings { memory_limit: 20, ..Settings::default() };
    let (inputs, outputs) = data(1, 1200, 6);
    let Err(Error::TooLarge { would_fit, .. }) = settings.fit(&inputs, 6, &outputs) else {
        panic!("it was fitted")
    };
    assert!(
        would_fit > 300 && settings.fit(&inputs[..6 * would_fit], 6, &outputs[..would_fit]).is_ok()
    );
}
