//! Bounds on the tracking error, with LACKI as the adaptive element.

use base::random::Stream;
use lacki_models::{Element, LackiElement};
use wingrock::{
    Matrix, Mrac, Plant, ProcessNoise, Reference, Run, State, Timing, Vector, WingRock,
};

/// A drift whose constant in the max norm is twice `size`.
struct Waves {
    size: f64,
    is_gain_known: bool,
}

impl Plant<2> for Waves {
    fn drift(&self, _time: f64, x: &State<2>) -> Vector<2> {
        Vector::<2>::new(x[0].sin() + x[3].cos(), x[1].abs() - x[2].sin()) * self.size
    }

    fn input_gain(&self, _state: &State<2>) -> Matrix<2> {
        Matrix::identity()
    }

    fn believed_input_gain(&self, _state: &State<2>) -> Option<Matrix<2>> {
        (!self.is_gain_known).then(|| Matrix::identity() * 1.1)
    }

    fn is_steady(&self) -> bool {
        true
    }
}

/// A drift that grows with time, in a plant that says nothing about being steady.
struct Ramp;

impl Plant<2> for Ramp {
    fn drift(&self, time: f64, _state: &State<2>) -> Vector<2> {
        Vector::<2>::repeat(1e-3 * time)
    }

    fn input_gain(&self, _state: &State<2>) -> Matrix<2> {
        Matrix::identity()
    }
}

#[test]
fn a_plant_that_does_not_say_it_is_steady_gets_no_bound() {
    let run = simulate(
        &random_loop(&mut Stream::named(["ramp"])),
        &Ramp,
        with_true_bounds(2.0, &[1e3; 4]),
    );
    assert!(run.steps.len() == 200 && run.steps.iter().all(|step| step.error_bound.is_none()));
}

fn random_loop(random: &mut Stream) -> Mrac<2> {
    let mut gain = || {
        Matrix::<2>::from_fn(|row, column| {
            if row == column { random.uniform(2.0, 6.0) } else { random.uniform(-0.5, 0.5) }
        })
    };
    Mrac {
        reference: Reference { frequency: 2.0, damping: 0.3, pulses: Vec::new() },
        position_gain: gain(),
        velocity_gain: gain(),
        start: State::<2>::from_fn(|_, _| random.uniform(-2.0, 2.0)),
        time_step: 0.02,
        steps: 200,
        timing: Timing::Causal,
        process_noise: None,
    }
}

fn with_true_bounds(lipschitz0: f64, limits: &[f64]) -> LackiElement {
    LackiElement { lipschitz0, true_within: Some(limits.to_vec()), ..LackiElement::default() }
}

fn simulate<const M: usize>(
    mrac: &Mrac<M>,
    plant: &impl Plant<M>,
    element: LackiElement,
) -> Run<M> {
    mrac.simulate(plant, &mut *Element::Lacki(element).build(mrac).unwrap()).unwrap()
}

#[test]
fn the_tracking_error_never_exceeds_its_bound() {
    for case in 0..1000 {
        let mut random = Stream::named([case.to_string()]);
        let mrac = random_loop(&mut random);
        let size = random.uniform(0.1, 2.0);
        let noise_bound = 0.2 * random.unit();
        let budget = (case % 2 == 0).then(|| 1 + random.below(40));
        let every = 1 + random.below(5);
        let element = Element::Lacki(LackiElement {
            noise_bound,
            budget,
            ..with_true_bounds(2.0 * size, &[1e3; 4])
        });
        let mut sensor = |step: usize, drift: &mut [f64]| {
            drift.iter_mut().for_each(|drift| *drift += random.uniform(-noise_bound, noise_bound));
            step.is_multiple_of(every)
        };
        let plant = Waves { size, is_gain_known: true };
        let run =
            mrac.simulate_sensed(&plant, &mut sensor, &mut *element.build(&mrac).unwrap()).unwrap();
        assert!(
            run.steps[1..].iter().all(|step| step.error().amax() <= step.error_bound.unwrap()),
            "case {case}"
        );
    }
}

#[test]
fn the_nominal_bound_is_finite_from_step_1_and_not_far_off() {
    let steps =
        simulate(&Mrac::nominal(), &WingRock::default(), with_true_bounds(9.0, &[5.0, 7.0])).steps;
    let mut ratios: Vec<f64> =
        steps[1..].iter().map(|step| step.error_bound.unwrap() / step.error().amax()).collect();
    ratios.sort_by(f64::total_cmp);
    println!("the bound is {} times the error, in the median", ratios[5000]);
    assert!(steps[0].error_bound.is_none() && ratios[0] >= 1.0 && ratios[5000] <= 250.0);
}

#[test]
fn there_is_no_bound_where_an_assumption_fails() {
    let mrac = random_loop(&mut Stream::named(["failing"]));
    let declared = || with_true_bounds(2.0, &[1e3; 4]);
    let ends_bounded = |mrac: &Mrac<2>, is_gain_known, element| {
        simulate(mrac, &Waves { size: 1.0, is_gain_known }, element)
            .steps
            .last()
            .unwrap()
            .error_bound
            .is_some()
    };
    let process_noise = Some(ProcessNoise { deviation: 1e-3, stream: Stream::named(["noise"]) });
    assert!(ends_bounded(&mrac, true, declared()));
    assert!(!ends_bounded(&mrac, false, declared()));
    assert!(!ends_bounded(&mrac, true, LackiElement { true_within: None, ..declared() }));
    assert!(!ends_bounded(&mrac, true, with_true_bounds(0.1, &[1e3; 4])));
    assert!(!ends_bounded(&mrac, true, with_true_bounds(2.0, &[0.5; 4])));
    assert!(!ends_bounded(&Mrac { process_noise, ..mrac.clone() }, true, declared()));
    assert!(!ends_bounded(&Mrac { velocity_gain: Matrix::zeros(), ..mrac }, true, declared()));
}
