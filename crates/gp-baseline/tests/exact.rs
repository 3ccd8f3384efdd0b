//! The exact process against scikit-learn, finite differences and degenerate data.

use std::ops::ControlFlow;

use gp_baseline::{Error, Kernel, Prior, Shape};

const SHAPES: [Shape; 4] =
    [Shape::SquaredExponential, Shape::Matern12, Shape::Matern32, Shape::Matern52];

fn data() -> (Vec<f64>, Vec<f64>) {
    let inputs: Vec<f64> =
        (0..12).map(f64::from).flat_map(|i| [i * 0.37 % 1.0, i * 0.61 % 1.0]).collect();
    let output = |(x, i): (&[f64], i32)| (3.0 * x[0]).sin() + x[1] + 0.1 * f64::from(40 * i).cos();
    let outputs = inputs.chunks(2).zip(0..).map(output).collect();
    (inputs, outputs)
}

/// From the amplitude, the noise's standard deviation and the length scales.
fn prior(shape: Shape, values: &[f64]) -> Prior {
    let kernel = Kernel { shape, length_scales: values[2..].to_vec() };
    Prior { kernel, amplitude: values[0], noise_variance: values[1].powi(2) }
}

/// Mean, variance and log likelihood from scikit-learn 1.9.1.
#[test]
fn fixed_settings_agree_with_scikit_learn() {
    let (inputs, outputs) = data();
    for (shape, expected) in [
        (Shape::SquaredExponential, [1.508517261759, 0.021136134515, -0.866979756829]),
        (Shape::Matern12, [1.321544248273, 0.653846759721, -12.414560935590]),
        (Shape::Matern32, [1.464168689447, 0.116580708393, -7.180923334401]),
        (Shape::Matern52, [1.492499958263, 0.048604589840, -4.706635119438]),
    ] {
        let gp = prior(shape, &[1.5, 0.1, 0.4, 0.9]).fit(&inputs, 2, &outputs).unwrap();
        let query = [0.3, 0.8];
        let actual =
            [gp.mean(&query).unwrap()[0], gp.variance(&query).unwrap()[0], gp.log_likelihood()];
        assert!(
            actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10),
            "{shape:?}: {actual:?}"
        );
    }
}

#[test]
fn the_optimum_is_level_and_as_good_as_scikit_learns() {
    let (inputs, outputs) = data();
    let start = prior(Shape::SquaredExponential, &[1.0, 0.1, 1.0, 1.0]);
    let gp = start.optimised(&inputs, 2, &outputs).unwrap().fit(&inputs, 2, &outputs).unwrap();
    assert!(gp.log_likelihood() >= 13.512_075, "{}", gp.log_likelihood());
    let gradient = gp.log_likelihood_gradient(&outputs).unwrap();
    // The noise ends on its floor, which moves with the amplitude.
    let slopes = [gradient[0] + gradient[1], gradient[2], gradient[3]];
    assert!(slopes.iter().all(|slope| slope.abs() < 1e-3), "{gradient:?}");
    let cancelled = start.optimised_watched(&inputs, 2, &outputs, &[], Default::default(), &|_| {
        ControlFlow::Break(())
    });
    assert_eq!(cancelled, Err(Error::Cancelled));
}

#[test]
fn gradients_agree_with_finite_differences() {
    let (inputs, outputs) = data();
    for shape in SHAPES {
        for values in [&[1.5, 0.1, 0.4][..], &[0.7, 0.3, 0.4, 0.9]] {
            let fit = |values: &[f64]| prior(shape, values).fit(&inputs, 2, &outputs).unwrap();
            for (at, exact) in
                fit(values).log_likelihood_gradient(&outputs).unwrap().into_iter().enumerate()
            {
                let moved = |step: f64| {
                    let mut values = values.to_vec();
                    values[at] *= step.exp();
                    fit(&values).log_likelihood()
                };
                assert!(
                    ((moved(1e-5) - moved(-1e-5)) / 2e-5 - exact).abs() < 1e-6,
                    "{shape:?}, {at}"
                );
            }
        }
    }
}

#[test]
fn repeats_need_a_bounded_and_visible_jitter() {
    let exact = Prior { noise_variance: 0.0, ..Prior::default() };
    let repeats = exact.fit(&[0.5; 200], 1, &[2.0; 200]).unwrap();
    assert!(repeats.jitter() > 0.0 && repeats.jitter() <= 1e-6);
    assert!((repeats.mean(&[0.5]).unwrap()[0] - 2.0).abs() < 1e-6);
    let single = exact.fit(&[0.5], 1, &[2.0]).unwrap();
    assert_eq!((single.jitter(), single.mean(&[0.5]).unwrap()), (0.0, vec![2.0]));
    let tuned = Prior::default().optimised(&[0.5; 20], 1, &[2.0; 20]).unwrap();
    assert!(
        (tuned.fit(&[0.5; 20], 1, &[2.0; 20]).unwrap().mean(&[0.5]).unwrap()[0] - 2.0).abs() < 1e-6
    );
}

#[test]
fn the_variance_at_a_sample_is_not_negative_and_ignores_the_batch() {
    let (inputs, outputs) = data();
    let gp = prior(Shape::SquaredExponential, &[1.5, 0.0, 0.4]).fit(&inputs, 2, &outputs).unwrap();
    for (input, together) in inputs.chunks(2).zip(gp.variance(&inputs).unwrap()) {
        let alone = gp.variance(input).unwrap()[0];
        assert!((0.0..1e-13).contains(&alone) && (0.0..1e-13).contains(&together));
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let refusal = |prior: Prior, inputs: &[f64], outputs: &[f64]| {
        prior.fit(inputs, 2, outputs).unwrap_err().to_string()
    };
    assert!(refusal(Prior::default(), &[0.0, f64::NAN], &[1.0]).contains("row 0, column 1 is NaN"));
    assert!(refusal(Prior::default(), &[0.0, 1.0], &[]).contains("outputs: expected 1"));
    assert!(refusal(Prior::default(), &[], &[]).contains("`samples` is 0"));
    assert!(refusal(Prior::default(), &[0.0; 60_000], &[0.0; 30_000]).contains("to 20000"));
    assert!(
        refusal(prior(Shape::Matern12, &[1.0, 0.1, -1.0]), &[0.0; 2], &[1.0])
            .contains("`length_scale` is -1")
    );
    assert!(
        refusal(prior(Shape::Matern12, &[1.0; 5]), &[0.0; 2], &[1.0])
            .contains("length_scales: expected 2")
    );
}

#[test]
fn left_out_errors_are_those_of_fits_without_each_sample() {
    let (inputs, outputs) = ([0.0, 0.4, 1.1, 1.5, 2.6], [0.1, 0.5, 0.8, 1.1, 0.4]);
    let errors = Prior::default().fit(&inputs, 1, &outputs).unwrap().left_out_errors();
    for at in 0..5 {
        let [x, y] = [inputs, outputs].map(|values| [&values[..at], &values[at + 1..]].concat());
        let mean = Prior::default().fit(&x, 1, &y).unwrap().mean(&[inputs[at]]).unwrap()[0];
        assert!((errors[at] - (outputs[at] - mean)).abs() < 1e-12);
    }
}
