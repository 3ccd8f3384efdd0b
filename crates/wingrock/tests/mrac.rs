//! The loop's own behaviour, with learners that need no other crate.

use wingrock::{
    AdaptiveElement, ElementError, FlightPlan, Hold, Matrix, Mrac, Observation, Outcome, Pd, Plant,
    ProcessNoise, Reference, Scenario, State, Stream, Timing, Vector, WingRock,
};

/// Two coupled masses, whose controller may have the wrong input gain.
struct Coupled {
    believed: Option<f64>,
}

impl Plant<2> for Coupled {
    fn drift(&self, _time: f64, state: &State<2>) -> Vector<2> {
        Vector::<2>::new(state[(1, 0)].sin(), -state[(0, 1)])
    }

    fn input_gain(&self, _state: &State<2>) -> Matrix<2> {
        Matrix::<2>::new(2.0, 0.5, 0.0, 1.0)
    }

    fn believed_input_gain(&self, state: &State<2>) -> Option<Matrix<2>> {
        self.believed.map(|factor| self.input_gain(state) * factor)
    }
}

struct Oracle;

impl AdaptiveElement for Oracle {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), ElementError> {
        drift.copy_from_slice(&[state[1].sin(), -state[2]]);
        Ok(())
    }

    fn observe(&mut self, _observation: &Observation<'_>) -> Result<(), ElementError> {
        Ok(())
    }
}

fn two_degrees() -> Mrac<2> {
    Mrac {
        reference: Reference { frequency: 2.0, damping: 0.7, pulses: Vec::new() },
        position_gain: Matrix::<2>::new(3.0, 1.0, 0.0, 2.0),
        velocity_gain: Matrix::identity() * 2.0,
        start: State::<2>::new(1.0, 0.0, -1.0, 2.0),
        time_step: 0.01,
        steps: 500,
        timing: Timing::Causal,
        process_noise: None,
    }
}

#[test]
fn a_perfect_prediction_tracks_perfectly() {
    let run = two_degrees().simulate(&Coupled { believed: None }, &mut Oracle).unwrap();
    assert_eq!(run.steps.len(), 500);
    assert!(run.steps.iter().all(|step| step.error().amax() < 1e-13));
}

#[test]
fn a_wrong_input_gain_scales_the_acceleration() {
    let plant = Coupled { believed: Some(2.0) };
    let steps = two_degrees().simulate(&plant, &mut Pd).unwrap().steps;
    let acceleration = (steps[1].state - steps[0].state).column(1) / 0.01;
    let expected = plant.drift(0.0, &steps[0].state) + steps[0].pseudo_control / 2.0;
    assert!((acceleration - expected).amax() < 1e-12);
}

#[test]
fn the_timing_decides_which_drift_the_learner_holds() {
    for (timing, lag) in [(Timing::Causal, 1), (Timing::Original, 0)] {
        let mrac = Mrac { timing, ..Mrac::nominal() };
        let steps = mrac.simulate(&WingRock::default(), &mut Hold::default()).unwrap().steps;
        assert!(steps[lag..].iter().zip(&steps).all(|(now, seen)| now.prediction == seen.drift));
    }
}

#[test]
fn a_silent_sensor_teaches_nothing() {
    let mrac = Mrac::nominal();
    let plant = WingRock::default();
    let blind = mrac.simulate_sensed(&plant, &mut |_, _: &mut [f64]| false, &mut Hold::default());
    assert_eq!(blind.unwrap().outcome, mrac.simulate(&plant, &mut Pd).unwrap().outcome);
}

#[test]
fn process_noise_has_its_deviation_and_repeats() {
    let process_noise = Some(ProcessNoise { deviation: 0.01, stream: Stream::named(["noise"]) });
    let mrac = Mrac { process_noise, ..Mrac::nominal() };
    let run = || mrac.simulate(&WingRock::default(), &mut Pd).unwrap();
    let steps = run().steps;
    let kicks = steps.windows(2).map(|s| s[1].state[0] - s[0].state[0] - 0.005 * s[0].state[1]);
    let deviation = (kicks.map(|kick| kick * kick).sum::<f64>() / 10_000.0).sqrt();
    assert!((deviation / 0.01 - 1.0).abs() < 0.03);
    assert_eq!(steps, run().steps);
}

#[test]
fn unstable_gains_diverge_and_bad_settings_are_refused() {
    let simulate = |mrac: Mrac<1>| mrac.simulate(&WingRock::default(), &mut Pd);
    let unstable = Mrac { position_gain: Matrix::<1>::new(-5.0), ..Mrac::nominal() };
    assert_eq!(simulate(unstable).unwrap().outcome, Outcome::Diverged);
    let refusal = |mrac| simulate(mrac).unwrap_err().to_string();
    assert!(refusal(Mrac { time_step: 0.0, ..Mrac::nominal() }).contains("`time_step` is 0"));
    assert!(
        refusal(Mrac { start: State::<1>::new(0.0, f64::NAN), ..Mrac::nominal() })
            .contains("start")
    );
}

/// A spring, of whose stiffness the controller knows a third.
struct Spring;

impl Plant<1> for Spring {
    fn drift(&self, _time: f64, state: &State<1>) -> Vector<1> {
        Vector::<1>::new(-3.0 * state[0])
    }

    fn input_gain(&self, _state: &State<1>) -> Matrix<1> {
        Matrix::identity()
    }

    fn believed_drift(&self, state: &State<1>) -> Vector<1> {
        Vector::<1>::new(-state[0])
    }
}

#[test]
fn a_scenario_applies_to_any_plant() {
    let plan = FlightPlan { scenario: Scenario::Changed, ..FlightPlan::default() };
    let flight = plan.prepare_for(Spring, |name| Stream::named([name])).unwrap();
    let steps = flight.fly(&mut Hold::default()).unwrap().steps;
    for (step, stiffness) in [(4999, 2.0), (5001, 5.0)] {
        assert!((steps[step].drift[0] / steps[step].state[0] + stiffness).abs() < 1e-12);
    }
}
