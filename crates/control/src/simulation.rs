//! The closed loop, stepped by Euler's method.

use base::check;
use base::math::add_scaled;

use crate::measures::Totals;
use crate::{
    Controller, Error, Observation, Outcome, Plant, Reference, Run, Sensor, Sizes, Snapshot, Step,
    Stream,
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
}

impl Simulation {
    /// A run with causal timing and no process noise.
    pub fn new(start: Vec<f64>, time_step: f64, steps: usize) -> Self {
        Self { start, time_step, steps, timing: Timing::Causal, process_noise: None }
    }

    /// Checks the settings for a plant of these sizes, as a run does first.
    pub fn validate(&self, sizes: Sizes) -> Result<(), Error> {
        sizes.validate()?;
        check::count("steps", self.steps, 1, MAX_STEPS)?;
        check::positive("time_step", self.time_step)?;
        let deviation = self.process_noise.as_ref().map_or(0.0, |noise| noise.deviation);
        check::non_negative("process_noise", deviation)?;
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
        let mut storage = vec![0.0; 6 * states + sizes.inputs + 2 * sizes.drifts];
        let (state, rest) = storage.split_at_mut(states);
        let (rate, rest) = rest.split_at_mut(states);
        let (next, rest) = rest.split_at_mut(states);
        let (reference, rest) = rest.split_at_mut(states);
        let (reference_rate, rest) = rest.split_at_mut(states);
        let (error, rest) = rest.split_at_mut(states);
        let (input, rest) = rest.split_at_mut(sizes.inputs);
        let (drift, prediction) = rest.split_at_mut(sizes.drifts);
        state.copy_from_slice(&self.start);
        reference.copy_from_slice(&self.start);
        let mut noise = self.process_noise.clone();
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
            reference_model.rate(step, reference, reference_rate);
            let start = Snapshot { step, time, state, reference, reference_rate, error };
            input.fill(0.0);
            prediction.fill(0.0);
            controller.command(&start, input, prediction).map_err(failed)?;
            plant.rate(time, state, input, rate, drift).map_err(|cause| cause.at(step))?;
            let error_bound =
                controller.error_bound(&start, input, plant.is_steady() && noise.is_none());
            let taken = Step { start, input, drift, prediction, error_bound };
            totals.add(&taken, sizes.positions);
            record(&taken);

            next.copy_from_slice(state);
            add_scaled(next, self.time_step, rate);
            if let Some(ProcessNoise { deviation, stream }) = &mut noise {
                next.iter_mut().for_each(|x| *x += *deviation * stream.normal());
            }
            if !next.iter().all(|x| x.abs() <= DIVERGED) {
                return Ok(Outcome::Diverged);
            }
            if self.timing == Timing::Causal && sensor.measure(step, drift) {
                controller.observe(&Observation { state, drift, error }).map_err(failed)?;
            }
            state.copy_from_slice(next);
            add_scaled(reference, self.time_step, reference_rate);
        }
        Ok(Outcome::Completed(totals.measures(self.steps, self.time_step)))
    }
}
