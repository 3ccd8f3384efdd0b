//! The simulator with sizes chosen at run time, and with a plant and a controller of the user's.

use control::*;

/// A chain of masses and springs.
struct Chain {
    masses: usize,
    gain: f64,
}

impl SecondOrderPlant for Chain {
    fn degrees(&self) -> usize {
        self.masses
    }

    fn evaluate(&self, time: f64, state: &[f64], terms: Terms) -> Result<Knowledge, Failure> {
        for i in 0..self.masses {
            terms.drift[i] = 1.0 + state[i.saturating_sub(1)] - state[i];
            terms.input_gain[i * self.masses..][..=i].fill(self.gain);
        }
        if time > 100.0 {
            Err("worn out".into())
        } else {
            Ok(Knowledge { is_steady: true, ..Default::default() })
        }
    }
}

/// Predicts 0, and bounds its error at every other step, so that the tracking bound keeps restarting.
struct Intermittent(bool);

impl AdaptiveElement for Intermittent {
    fn predict(&mut self, _state: &[f64], _drift: &mut [f64]) -> Result<(), Failure> {
        self.0 = !self.0;
        Ok(())
    }

    fn observe(&mut self, _observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn error_bound(&self) -> f64 {
        if self.0 { 10.0 } else { f64::INFINITY }
    }
}

fn run(
    plant: &dyn SecondOrderPlant,
    degrees: usize,
    steps: usize,
    element: &mut dyn AdaptiveElement,
) -> Result<Run, Error> {
    let start = (0..2 * degrees).map(|i| (i as f64).sin()).collect();
    let reference = ReferenceModel { frequency: 2.0, damping: 0.7, pulses: Vec::new() };
    let mut mrac = Mrac::new(&Gains::diagonal(degrees, 4.0, 3.0), 0.01, element)?;
    Simulation::new(start, 0.01, steps).run(
        &mut Linearised::new(plant)?,
        &reference,
        &mut ExactSensor,
        &mut mrac,
    )
}

#[test]
fn no_step_allocates_at_any_size() {
    for degrees in 1..8 {
        let plant = Chain { masses: degrees, gain: 2.0 };
        let [short, long] = [2, 200].map(|steps| {
            let counted = allocation_counter::measure(|| {
                let run = run(&plant, degrees, steps, &mut Intermittent(false)).unwrap();
                let bounded = run.steps().filter(|step| {
                    step.start.error.iter().all(|e| Some(e.abs()) <= step.error_bound)
                });
                assert_eq!(bounded.count(), steps);
            });
            counted.count_total
        });
        assert_eq!(short, long, "{degrees} degrees of freedom");
    }
}

#[test]
fn what_does_not_fit_together_is_refused() {
    let refusal = |masses, gain, degrees, steps| {
        run(&Chain { masses, gain }, degrees, steps, &mut Pd).unwrap_err().to_string()
    };
    assert!(refusal(3, 1.0, 2, 9).contains("start: expected 6"));
    assert!(refusal(0, 1.0, 2, 9).contains("`degrees` is 0"));
    assert!(refusal(6, 0.0, 6, 9).contains("no inverse at step 0"));
    assert!(refusal(1, 1.0, 1, 20_000).contains("step 10001: worn out"));
    let mut element = Pd;
    let mrac = Mrac::new(&Gains::diagonal(2, 1.0, 1.0), 0.01, &mut element).unwrap();
    let sizes = Sizes { positions: 2, velocities: 2, inputs: 2, drifts: 2 };
    assert!(mrac.check(sizes, 0.01).is_ok() && mrac.check(sizes, 0.02).is_err());
    assert!(mrac.check(Sizes { inputs: 1, ..sizes }, 0.01).is_err());
    assert!(Gains { position: vec![1.0; 3], velocity: vec![1.0; 3] }.degrees().is_err());
}

/// A first-order plant: a tank that drains through a hole.
struct Tank;

impl Plant for Tank {
    fn sizes(&self) -> Sizes {
        Sizes { positions: 1, velocities: 0, inputs: 1, drifts: 0 }
    }

    fn rate(
        &mut self,
        _: f64,
        level: &[f64],
        inflow: &[f64],
        rate: &mut [f64],
        _: &mut [f64],
    ) -> Result<(), PlantError> {
        rate[0] = inflow[0] - level[0].sqrt();
        Ok(())
    }
}

/// Rises to a level of 4.
struct Fill;

impl Reference for Fill {
    fn check(&self, _: Sizes) -> Result<(), Error> {
        Ok(())
    }

    fn rate(&self, _: usize, level: &[f64], rate: &mut [f64]) {
        rate[0] = 4.0 - level[0];
    }
}

/// Proportional and integral control.
struct Pi(f64);

impl Controller for Pi {
    fn check(&self, _: Sizes, _: f64) -> Result<(), Error> {
        Ok(())
    }

    fn command(&mut self, now: &Snapshot, input: &mut [f64], _: &mut [f64]) -> Result<(), Failure> {
        self.0 += 0.01 * now.error[0];
        input[0] = 3.0 * now.error[0] + 2.0 * self.0;
        Ok(())
    }
}

#[test]
fn a_pi_controller_fills_a_tank() {
    let run = Simulation::new(vec![1.0], 0.01, 3000)
        .run(&mut Tank, &Fill, &mut ExactSensor, &mut Pi(0.0))
        .unwrap();
    let last = run.steps().next_back().unwrap();
    assert!((last.start.state[0] - 4.0).abs() < 1e-6 && (last.input[0] - 2.0).abs() < 1e-6);
    let Outcome::Completed(measures) = run.outcome else { panic!("diverged") };
    let worst = run.steps().map(|step| step.start.error[0].abs()).fold(0.0, f64::max);
    assert_eq!((measures.angle_max, measures.rate_max), (worst, 0.0));
}
