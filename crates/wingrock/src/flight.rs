//! A wing-rock run from named settings, as a manifest or a script gives them.

use base::check::{self, NoEffect};
use control::{Faults, FaultySensor, Integrator, Scenario, Simulation};
use serde::Deserialize;

use crate::scenario::Changing;
use crate::{
    AdaptiveElement, ElementError, Error, Matrix, Mrac, Observation, Plant, ProcessNoise, Pulse,
    Reference, Run, State, Stream, Timing, Vector, WingRock,
};

control::settings_with_faults! {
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
        pub integrator: Integrator,
        /// For `offline`: the samples along each side of the grid, and how far it extends from 0.
        pub training_side: usize,
        pub training_reach: [f64; 2],
    }
}

/// A checked [`FlightPlan`], and the plant that it is flown on.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Flight<P = WingRock> {
    pub plant: Changing<P>,
    pub mrac: Mrac<1>,
    pub faults: Faults,
    simulation: Simulation,
    sensor: FaultySensor,
    training: Option<(State<1>, usize)>,
}

impl<P: Plant<1>> Flight<P> {
    /// The most by which a sample is off, unless it is a glitch.
    pub fn noise_bound(&self) -> f64 {
        self.faults.noise(self.mrac.time_step).0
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
        let Simulation { integrator, state_noise, .. } = self.simulation.clone();
        let simulation = Simulation { integrator, state_noise, ..self.mrac.simulation() };
        self.mrac.run(
            &simulation,
            &self.plant,
            self.faults.actuator_limit(),
            &mut self.sensor.clone(),
            element,
        )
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
            training_side: 100,
            training_reach: [5.0, 7.0],
            ..Self::with_faults(Faults::default())
        }
    }
}

impl FlightPlan {
    /// The settings of the scenarios that it does not have, and of pulses if it has none.
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        let is = |scenario| self.scenario.has(scenario);
        let ineffective = NoEffect::among([
            ("training_side", is(Scenario::Offline), "scenario='offline'"),
            ("training_reach", is(Scenario::Offline), "scenario='offline'"),
            ("command_steps", !self.command_starts.is_empty(), "`command_starts`"),
        ]);
        self.faults().ineffective_settings().into_iter().chain(ineffective).collect()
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
        let faults = self.faults();
        faults.validate()?;
        check::count("training_side", self.training_side, 2, 2000)?;
        let plant = Changing { plant, change: faults.change() };
        let mrac = self.mrac(stream("process noise"))?;
        let state_noise = faults.noise_on_state(&stream);
        let simulation =
            Simulation { integrator: self.integrator, state_noise, ..mrac.simulation() };
        simulation.validate(control::Sizes {
            positions: 1,
            velocities: 1,
            inputs: 1,
            drifts: 1,
        })?;
        let training = self
            .scenario
            .has(Scenario::Offline)
            .then(|| (self.training_reach.into(), self.training_side));
        let sensor = faults.sensor(self.time_step, &stream);
        Ok(Flight { plant, mrac, faults, simulation, sensor, training })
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
