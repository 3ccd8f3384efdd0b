//! A wing-rock run from named settings, as a manifest or a script gives them.

use base::check::{self, NoEffect};
use control::SampleSensor;
use serde::Deserialize;

use crate::scenario::{Changing, Scenario};
use crate::{
    AdaptiveElement, ElementError, Error, Matrix, Mrac, Observation, Plant, ProcessNoise, Pulse,
    Reference, Run, State, Stream, Timing, Vector, WingRock,
};

/// The settings of one wing-rock run. The defaults are the nominal run's. Those without a description
/// are described at [`Mrac`], [`Reference`] and [`WingRock`].
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct FlightPlan {
    pub timing: Timing,
    /// The roll angle at the start.
    pub angle0: f64,
    /// The roll rate at the start.
    pub rate0: f64,
    /// A factor on the drift's weights.
    pub drift_scale: f64,
    pub drift_weights: [f64; 6],
    pub input_gain: f64,
    pub position_gain: f64,
    pub velocity_gain: f64,
    pub frequency: f64,
    pub damping: f64,
    /// The first step of each pulse of the command.
    pub command_starts: Vec<usize>,
    pub command_levels: Vec<f64>,
    /// The length of a pulse.
    pub command_steps: usize,
    pub time_step: f64,
    pub steps: usize,
    pub process_noise: f64,
    pub scenario: Scenario,
    /// For `noisy`: the bound of the noise.
    pub sample_noise: f64,
    /// For `sparse`.
    pub sample_every: usize,
    /// For `stopped`, in seconds.
    pub samples_until: f64,
    /// For `changed`: when, and by what the drift is multiplied.
    pub change_time: f64,
    pub change_factor: f64,
    /// For `offline`: the samples along each side of the grid, and how far it extends from 0.
    pub training_side: usize,
    pub training_reach: [f64; 2],
}

/// A checked [`FlightPlan`], and the plant that it is flown on.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Flight<P = WingRock> {
    pub plant: Changing<P>,
    pub mrac: Mrac<1>,
    sensor: SampleSensor,
    training: Option<(State<1>, usize)>,
}

impl<P: Plant<1>> Flight<P> {
    /// The most by which a sample is off.
    pub fn noise_bound(&self) -> f64 {
        self.sensor.noise_bound
    }

    /// Teaches a learner what it is to know before the flight: a grid of exact samples, or nothing.
    pub fn train(&self, element: &mut dyn AdaptiveElement) -> Result<(), ElementError> {
        let Some((reach, side)) = self.training else { return Ok(()) };
        grid(-reach, reach, side).try_for_each(|state| {
            let drift = self.plant.drift(0.0, &state) - self.plant.believed_drift(&state);
            element.observe(&Observation {
                state: state.as_slice(),
                drift: drift.as_slice(),
                error: &[0.0; 2],
            })
        })
    }

    /// Runs the loop.
    pub fn fly(&self, element: &mut dyn AdaptiveElement) -> Result<Run<1>, Error> {
        self.mrac.simulate_sensed(&self.plant, &mut self.sensor.clone(), element)
    }
}

/// States evenly spread over a rectangle, with this many along each side.
pub fn grid(low: State<1>, high: State<1>, side: usize) -> impl Iterator<Item = State<1>> {
    let share = move |index: usize| {
        State::<1>::new((index / side) as f64, (index % side) as f64) / (side - 1).max(1) as f64
    };
    (0..side.saturating_mul(side)).map(move |index| low + (high - low).component_mul(&share(index)))
}

impl Default for FlightPlan {
    fn default() -> Self {
        let mrac = Mrac::nominal();
        let plant = WingRock::default();
        let pulses = &mrac.reference.pulses;
        Self {
            timing: mrac.timing,
            angle0: mrac.start[0],
            rate0: mrac.start[1],
            drift_scale: 1.0,
            drift_weights: plant.weights,
            input_gain: plant.input_gain,
            position_gain: mrac.position_gain[0],
            velocity_gain: mrac.velocity_gain[0],
            frequency: mrac.reference.frequency,
            damping: mrac.reference.damping,
            command_starts: pulses.iter().map(|pulse| pulse.steps.start).collect(),
            command_levels: pulses.iter().map(|pulse| pulse.level[0]).collect(),
            command_steps: pulses[0].steps.len(),
            time_step: mrac.time_step,
            steps: mrac.steps,
            process_noise: 0.0,
            scenario: Scenario::Exact,
            sample_noise: 0.5,
            sample_every: 20,
            samples_until: 30.0,
            change_time: 25.0,
            change_factor: 2.0,
            training_side: 100,
            training_reach: [5.0, 7.0],
        }
    }
}

impl FlightPlan {
    /// The settings of the scenarios that it does not have, and of pulses if it has none.
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        let is = |scenario| self.scenario == scenario;
        let ineffective = NoEffect::among([
            ("sample_noise", is(Scenario::Noisy), "scenario='noisy'"),
            ("sample_every", is(Scenario::Sparse), "scenario='sparse'"),
            ("samples_until", is(Scenario::Stopped), "scenario='stopped'"),
            ("change_time", is(Scenario::Changed), "scenario='changed'"),
            ("change_factor", is(Scenario::Changed), "scenario='changed'"),
            ("training_side", is(Scenario::Offline), "scenario='offline'"),
            ("training_reach", is(Scenario::Offline), "scenario='offline'"),
            ("command_steps", !self.command_starts.is_empty(), "`command_starts`"),
        ]);
        ineffective.collect()
    }

    /// Checks the settings. `stream` gives the random stream of a name.
    pub fn prepare(&self, stream: impl Fn(&str) -> Stream) -> Result<Flight, Error> {
        self.prepare_for(self.wing()?, stream)
    }

    /// As [`prepare`](Self::prepare), for another plant in place of the aircraft. `drift_scale`,
    /// `drift_weights` and `input_gain` describe the aircraft, and so are not used.
    pub fn prepare_for<P: Plant<1>>(
        &self,
        plant: P,
        stream: impl Fn(&str) -> Stream,
    ) -> Result<Flight<P>, Error> {
        check::finite("change_time", self.change_time)?;
        check::finite("change_factor", self.change_factor)?;
        check::count("training_side", self.training_side, 2, 2000)?;
        let change =
            (self.scenario == Scenario::Changed).then_some((self.change_time, self.change_factor));
        let plant = Changing { plant, change };
        let mrac = self.mrac(stream("process noise"))?;
        let training = (self.scenario == Scenario::Offline)
            .then(|| (self.training_reach.into(), self.training_side));
        Ok(Flight { plant, mrac, sensor: self.sensor(stream("sample noise"))?, training })
    }

    fn sensor(&self, stream: Stream) -> Result<SampleSensor, Error> {
        check::non_negative("sample_noise", self.sample_noise)?;
        check::non_negative("samples_until", self.samples_until)?;
        check::count("sample_every", self.sample_every, 1, usize::MAX)?;
        let mut sensor = SampleSensor { noise_bound: 0.0, every: 1, until: usize::MAX, stream };
        match self.scenario {
            Scenario::Noisy => sensor.noise_bound = self.sample_noise,
            Scenario::Sparse => sensor.every = self.sample_every,
            Scenario::Stopped => {
                sensor.until = (self.samples_until / self.time_step).round() as usize
            }
            Scenario::Offline => sensor.until = 0,
            Scenario::Exact | Scenario::Changed => {}
        }
        Ok(sensor)
    }

    fn wing(&self) -> Result<WingRock, Error> {
        check::finite("drift_scale", self.drift_scale)?;
        check::positive("input_gain", self.input_gain.abs())?;
        self.drift_weights.iter().try_for_each(|&weight| check::finite("drift_weights", weight))?;
        let weights = self.drift_weights.map(|weight| self.drift_scale * weight);
        Ok(WingRock { weights, input_gain: self.input_gain })
    }

    fn mrac(&self, noise: Stream) -> Result<Mrac<1>, Error> {
        check::finite("angle0", self.angle0)?;
        check::finite("rate0", self.rate0)?;
        check::length(
            "`command_levels`, one for each start",
            self.command_levels.len(),
            self.command_starts.len(),
        )?;
        let pulse = |(&first, &level): (&usize, &f64)| Pulse {
            steps: first..first.saturating_add(self.command_steps),
            level: Vector::<1>::new(level),
        };
        let pulses = self.command_starts.iter().zip(&self.command_levels).map(pulse).collect();
        let noise = || ProcessNoise { deviation: self.process_noise, stream: noise };
        let mrac = Mrac {
            reference: Reference { frequency: self.frequency, damping: self.damping, pulses },
            position_gain: Matrix::<1>::new(self.position_gain),
            velocity_gain: Matrix::<1>::new(self.velocity_gain),
            start: State::<1>::new(self.angle0, self.rate0),
            time_step: self.time_step,
            steps: self.steps,
            timing: self.timing,
            process_noise: (self.process_noise != 0.0).then(noise),
        };
        mrac.validate()?;
        Ok(mrac)
    }
}
