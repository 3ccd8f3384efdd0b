//! The element `auto` beside its rivals, on seeds that no experiment uses.

use control::{Failure, Integrator, Knowledge, Outcome, Scenario, SecondOrderPlant, Stream, Terms};
use lacki_models::{AutoElement, Element, LackiElement, NoSettings, ObserverElement, PidElement};
use plants::{SecondOrder, TrackingPlan};

fn run(plant: SecondOrder, plan: &TrackingPlan, element: &Element, trial: usize) -> control::Run {
    let tracking =
        plan.prepare(plant.degrees(), |name| Stream::of_trial(5, trial, &[name])).unwrap();
    let element = element.clone().told_of(&tracking.faults, plan.time_step).unwrap();
    tracking
        .run(&plant, &mut *element.build_with(&tracking.gains, &tracking.simulation).unwrap())
        .unwrap()
}

fn error(run: &control::Run) -> f64 {
    if let Outcome::Completed(measures) = run.outcome { measures.angle_iae } else { f64::INFINITY }
}

fn auto() -> Element {
    Element::Auto(AutoElement::default())
}

#[test]
fn auto_is_near_the_best_rival_in_every_scenario() {
    let observer = |(gain, gate)| {
        Element::Observer(ObserverElement { gain: Some(gain), gate, ..Default::default() })
    };
    let mut rivals =
        Vec::from([(1.0, None), (1.0, Some(0.3)), (0.3, None), (0.1, Some(3.0))].map(observer));
    rivals.push(Element::Hold(NoSettings {}));
    rivals.push(Element::Pid(PidElement::default()));
    rivals.push(Element::Lacki(LackiElement { lipschitz0: 1.0, ..Default::default() }));
    for plant in [SecondOrder::Wingrock, SecondOrder::Servo] {
        for name in
            "exact noisy sparse stopped changed differenced glitches outages saturated combined"
                .split(' ')
        {
            let median = |element: &Element| {
                let trial = |trial: usize| {
                    let drift_scale = 0.4 + 0.05 * trial as f64;
                    let plan = TrackingPlan {
                        scenario: name.to_owned().try_into().unwrap(),
                        drift_scale,
                        ..plant.plan()
                    };
                    error(&run(plant, &plan, element, trial))
                };
                let mut errors: Vec<f64> = (0..25).map(trial).collect();
                *errors.select_nth_unstable_by(12, f64::total_cmp).1
            };
            let ratio = median(&auto()) / rivals.iter().map(median).fold(f64::INFINITY, f64::min);
            assert!(ratio <= 1.5, "{plant:?}, {name}: {ratio}");
        }
    }
}

#[test]
fn auto_keeps_a_true_tracking_bound() {
    // Within 8 degrees and 10 degrees a second, the wing's two slopes add up to less than 17.
    let settings =
        AutoElement { true_within: Some(vec![8.0, 10.0]), lipschitz0: 17.0, ..Default::default() };
    for scenario in
        [Scenario::Exact, Scenario::Noisy, Scenario::Sparse | Scenario::Stopped, Scenario::Outages]
    {
        let plan = TrackingPlan { scenario, ..SecondOrder::Wingrock.plan() };
        let run = run(SecondOrder::Wingrock, &plan, &Element::Auto(settings.clone()), 0);
        for step in run.steps().skip(2) {
            let bound = step.error_bound.unwrap();
            assert!(
                step.start.error.iter().all(|error| error.abs() <= bound),
                "{scenario:?} at {}",
                step.start.step
            );
        }
    }
}

#[test]
fn auto_allocates_nothing_and_recovers_from_wild_samples() {
    let mut learner = adaptive::Auto::new(2, 1).unwrap();
    let mut expected = [0.0];
    learner.predict(&[0.0; 2], &mut expected).unwrap();
    let counted = allocation_counter::measure(|| {
        for step in 0..60_000 {
            let time = f64::from(step) * 0.005;
            let state = [time.sin(), (1.3 * time).cos()];
            let drift =
                if step < 20_000 { 1.0 } else { -2.0 } * ((2.0 * state[0]).sin() + state[1]);
            learner.predict(&state, &mut expected).unwrap();
            let is_settled = (1000..20_000).contains(&step) || step > 21_000;
            assert!(
                !is_settled || (expected[0] - drift).abs() < 0.3,
                "{expected:?} for {drift} at {step}"
            );
            let glitch = [1e9, f64::NAN, -5.0, 1e300][step as usize / 500 % 4];
            if step < 59_000 {
                learner.observe(&state, &[if step % 500 == 250 { glitch } else { drift }]).unwrap();
            }
        }
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_wild_first_sample_is_forgotten() {
    for (wild_step, wild) in [(0, 1e6), (3, -1e6), (7, 1e3)] {
        let mut learner = adaptive::Auto::new(2, 1).unwrap();
        let mut expected = [0.0];
        for step in 0..31_000 {
            let time = f64::from(step) * 0.005;
            let state = [time.sin(), (1.3 * time).cos()];
            learner.predict(&state, &mut expected).unwrap();
            assert!(
                step < 25_000 || (expected[0] - state[0]).abs() < 0.3,
                "{expected:?} at {step}"
            );
            let sample = if step == wild_step {
                wild
            } else {
                state[0] + f64::from(step % 1000 == 999) * 10.0
            };
            if step < 30_000 {
                learner.observe(&state, &[sample]).unwrap();
            }
        }
    }
}

/// A pendulum whose input gain is this many times what its controller believes.
struct Misjudged(f64);

impl SecondOrderPlant for Misjudged {
    fn degrees(&self) -> usize {
        1
    }

    fn evaluate(&self, _time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        terms.drift[0] = -9.81 * state[0].sin() - 0.4 * state[1];
        terms.input_gain[0] = self.0;
        terms.believed_input_gain[0] = 1.0;
        Ok(Knowledge { has_believed_gain: true, is_steady: false })
    }
}

#[test]
fn auto_settles_although_the_input_gain_is_misjudged() {
    let plan = TrackingPlan {
        command_starts: vec![0, 2000],
        command_levels: vec![1.0, -1.0],
        ..Default::default()
    };
    let tracking = plan.prepare(1, |name| Stream::named([name])).unwrap();
    for factor in [0.3, 0.5, 1.5, 2.0, 2.5] {
        let mut element = auto().build_with(&tracking.gains, &tracking.simulation).unwrap();
        let run = tracking.run(&Misjudged(factor), &mut *element).unwrap();
        assert!(
            error(&run) < 0.5 && run.steps().last().unwrap().start.error[0].abs() < 0.01,
            "{factor}: {}",
            error(&run)
        );
    }
}

#[test]
fn runge_kutta_is_of_the_fourth_order() {
    let miss = |time_step: f64| {
        let decay = |_, state: &[f64], rate: &mut [f64]| {
            rate[0] = -state[0];
            Ok::<_, ()>(())
        };
        let mut next = [0.0];
        Integrator::Rk4
            .advance((&[1.0], &[-1.0]), time_step, decay, &mut [0.0; 2], &mut next)
            .unwrap();
        next[0] - (-time_step).exp()
    };
    assert!((miss(0.1) / miss(0.05) - 32.0).abs() < 1.0);
}

#[test]
fn each_fault_does_what_it_says() {
    let plant = SecondOrder::Servo;
    let hold = Element::Hold(NoSettings {});
    let with = |scenario| run(plant, &TrackingPlan { scenario, ..plant.plan() }, &hold, 0);
    // `hold` predicts the last sample, so its predictions show the samples' errors.
    let sample_errors = |run: &control::Run| -> Vec<f64> {
        run.steps()
            .zip(run.steps().skip(1))
            .map(|(step, next)| next.prediction[0] - step.drift[0])
            .collect()
    };
    let differenced = sample_errors(&with(Scenario::Differenced));
    assert!(
        differenced.iter().any(|error| error.abs() > 1.9)
            && differenced.iter().sum::<f64>().abs() <= 2.0
    );
    let wrong =
        |scenario| sample_errors(&with(scenario)).iter().filter(|error| **error != 0.0).count();
    assert!(wrong(Scenario::Exact) == 0 && (30..75).contains(&wrong(Scenario::Glitches)));
    assert!((400..3500).contains(&wrong(Scenario::Outages)));

    let saturated = with(Scenario::Saturated);
    let pairs = saturated.steps().zip(saturated.steps().skip(1));
    let inputs = pairs
        .map(|(step, next)| (next.start.state[1] - step.start.state[1]) / 0.001 - step.drift[0]);
    assert!((inputs.fold(0.0, |most, input| input.abs().max(most)) - 30.0).abs() < 1e-6);
}
