//! The closed loop.

use base::check;

use crate::measures::Totals;
use crate::{
    Controller, Error, Integrator, Observation, Outcome, Plant, Reference, Run, Sensor, Sizes,
    Snapshot, Step, Stream,
};

/// A run has diverged once a state is not finite or exceeds this.
const DIVERGED: f64 = 1e6;
const MAX_STEPS: usize = 10_000_000;

/// When the learner sees a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    /// After a step it gets the drift at that step's state. The paper's theorems assume this.
    #[default]
    Causal,
    /// As in the GP-MRAC program, it gets the drift at each state before it is asked about that
    /// state. An interpolator then makes no error, so use this only to compare with that program.
    Original,
}

/// Normal noise that is added to each state after each step.
#[derive(Clone, Debug)]
pub struct ProcessNoise {
    /// Its standard deviation.
    pub deviation: f64,
    /// Its source. Every run starts from a copy.
    pub stream: Stream,
}

/// Uniform noise on the state that the controller sees. A sample of the drift is then what differencing that
/// state gives: the drift is taken to act on its last entries, and has their noise over the time step.
#[derive(Clone, Debug)]
pub struct StateNoise {
    /// The bound of the noise on a position.
    pub position: f64,
    /// That on a velocity.
    pub velocity: f64,
    /// Its source. Every run starts from a copy.
    pub stream: Stream,
}

impl StateNoise {
    fn add(&mut self, positions: usize, state: &mut [f64]) {
        for (at, x) in state.iter_mut().enumerate() {
            let bound = if at < positions { self.position } else { self.velocity };
            *x += self.stream.uniform(-bound, bound);
        }
    }
}

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// Where both the plant and the reference start.
    pub start: Vec<f64>,
    /// `Δ`, in seconds.
    pub time_step: f64,
    /// From 1 to 10 million.
    pub steps: usize,
    /// When the learner sees a sample.
    pub timing: Timing,
    /// Noise on the true state, if any.
    pub process_noise: Option<ProcessNoise>,
    /// Noise on the measured state, if any.
    pub state_noise: Option<StateNoise>,
    /// It advances the plant and the reference.
    pub integrator: Integrator,
}

impl Simulation {
    /// A run with causal timing, Euler's method and no noise.
    pub fn new(start: Vec<f64>, time_step: f64, steps: usize) -> Self {
        Self {
            start,
            time_step,
            steps,
            timing: Timing::Causal,
            process_noise: None,
            state_noise: None,
            integrator: Integrator::Euler,
        }
    }

    /// Checks the settings for a plant of these sizes, as a run does first.
    pub fn validate(&self, sizes: Sizes) -> Result<(), Error> {
        sizes.validate()?;
        check::count("steps", self.steps, 1, MAX_STEPS)?;
        check::positive("time_step", self.time_step)?;
        let deviation = self.process_noise.as_ref().map_or(0.0, |noise| noise.deviation);
        check::non_negative("process_noise", deviation)?;
        if let Some(StateNoise { position, velocity, .. }) = self.state_noise {
            [position, velocity]
                .into_iter()
                .try_for_each(|bound| check::non_negative("state_noise", bound))?;
            if self.timing == Timing::Original {
                return Err(Error::Unsupported(
                    "differencing needs the next state, so it cannot have the original timing",
                ));
            }
        }
        check::length("start", self.start.len(), sizes.states())?;
        check::rows_within("start", &self.start, sizes.states(), DIVERGED)?;
        Ok(())
    }

    /// Runs the loop, and records every step.
    pub fn run(
        &self,
        plant: &mut (impl Plant + ?Sized),
        reference: &(impl Reference + ?Sized),
        sensor: &mut (impl Sensor + ?Sized),
        controller: &mut (impl Controller + ?Sized),
    ) -> Result<Run, Error> {
        let sizes = plant.sizes();
        self.validate(sizes)?;
        let mut rows = Vec::new();
        rows.try_reserve_exact(self.steps.saturating_mul(Step::width(sizes)))
            .map_err(|_| Error::Memory(self.steps))?;
        let outcome =
            self.run_with(plant, reference, sensor, controller, |step| step.append_to(&mut rows))?;
        Ok(Run { outcome, sizes, rows })
    }

    /// Runs the loop, and passes each step to `record`. No step allocates.
    // The slices' lengths all come from `sizes`, and the plants and controllers of this crate are
    // inlined. So a plant of constant size gets a loop that is compiled for that size.
    pub fn run_with(
        &self,
        plant: &mut (impl Plant + ?Sized),
        reference_model: &(impl Reference + ?Sized),
        sensor: &mut (impl Sensor + ?Sized),
        controller: &mut (impl Controller + ?Sized),
        mut record: impl FnMut(&Step<'_>),
    ) -> Result<Outcome, Error> {
        let sizes = plant.sizes();
        self.validate(sizes)?;
        reference_model.check(sizes)?;
        controller.check(sizes, self.time_step)?;
        let states = sizes.states();
        let mut storage = vec![0.0; 11 * states + 2 * sizes.inputs + 3 * sizes.drifts];
        let (state, rest) = storage.split_at_mut(states);
        let (rate, rest) = rest.split_at_mut(states);
        let (next, rest) = rest.split_at_mut(states);
        let (reference, rest) = rest.split_at_mut(states);
        let (reference_rate, rest) = rest.split_at_mut(states);
        let (error, rest) = rest.split_at_mut(states);
        let (measured, rest) = rest.split_at_mut(states);
        let (next_measured, rest) = rest.split_at_mut(states);
        let (measured_error, rest) = rest.split_at_mut(states);
        let (scratch, rest) = rest.split_at_mut(2 * states);
        let (input, rest) = rest.split_at_mut(sizes.inputs);
        let (last_feedback, rest) = rest.split_at_mut(sizes.inputs);
        let (later_drift, rest) = rest.split_at_mut(sizes.drifts);
        let (drift, prediction) = rest.split_at_mut(sizes.drifts);
        state.copy_from_slice(&self.start);
        reference.copy_from_slice(&self.start);
        let mut noise = self.process_noise.clone();
        let mut state_noise = self.state_noise.clone();
        let is_exact =
            noise.is_none() && state_noise.is_none() && self.integrator == Integrator::Euler;
        measured.copy_from_slice(state);
        state_noise.iter_mut().for_each(|noise| noise.add(sizes.positions, measured));
        let mut totals = Totals::default();

        plant.drift_before_input(0, 0.0, state, drift).map_err(|cause| cause.at(0))?;
        check::rows("the plant's drift at the start", drift, sizes.drifts.max(1))?;
        for step in 0..self.steps {
            let time = step as f64 * self.time_step;
            let failed = |cause| Error::Element { step, cause };
            if self.timing == Timing::Original {
                plant
                    .drift_before_input(step, time, state, drift)
                    .map_err(|cause| cause.at(step))?;
                if sensor.measure(step, drift) {
                    // `error` is still that of the previous step.
                    controller.observe(&Observation { state, drift, error }).map_err(failed)?;
                }
            }

            (0..states).for_each(|i| error[i] = reference[i] - state[i]);
            (0..states).for_each(|i| measured_error[i] = reference[i] - measured[i]);
            reference_model.rate(step, reference, reference_rate);
            let start = Snapshot { step, time, state, reference, reference_rate, error };
            let seen = Snapshot { state: measured, error: measured_error, ..start };
            input.fill(0.0);
            prediction.fill(0.0);
            controller.command(&seen, input, prediction).map_err(failed)?;
            plant.rate(time, state, input, rate, drift).map_err(|cause| cause.at(step))?;
            let error_bound = controller.error_bound(&seen, input, plant.is_steady() && is_exact);
            let taken = Step { start, input, drift, prediction, error_bound };
            totals.add(&taken, last_feedback, sizes.positions);
            record(&taken);

            let later_rate = |later: f64, state: &[f64], rate: &mut [f64]| {
                plant.rate_within_step(time + later, state, input, rate, later_drift)
            };
            self.integrator
                .advance((state, rate), self.time_step, later_rate, scratch, next)
                .map_err(|cause| cause.at(step))?;
            if let Some(ProcessNoise { deviation, stream }) = &mut noise {
                next.iter_mut().for_each(|x| *x += *deviation * stream.normal());
            }
            if !next.iter().all(|x| x.abs() <= DIVERGED) {
                return Ok(Outcome::Diverged);
            }
            next_measured.copy_from_slice(next);
            if let Some(noise) = &mut state_noise {
                noise.add(sizes.positions, next_measured);
                for (drift, i) in drift.iter_mut().rev().zip((0..states).rev()) {
                    *drift += (next_measured[i] - measured[i]) / self.time_step - rate[i];
                }
            }
            if self.timing == Timing::Causal && sensor.measure(step, drift) {
                controller
                    .observe(&Observation { state: measured, drift, error: measured_error })
                    .map_err(failed)?;
            }
            state.copy_from_slice(next);
            measured.copy_from_slice(next_measured);
            let later_rate = |_, state: &[f64], rate: &mut [f64]| {
                reference_model.rate(step, state, rate);
                Ok::<_, Error>(())
            };
            self.integrator.advance(
                (reference, reference_rate),
                self.time_step,
                later_rate,
                scratch,
                next,
            )?;
            reference.copy_from_slice(next);
        }
        Ok(Outcome::Completed(totals.measures(self.steps, self.time_step)))
    }
}
