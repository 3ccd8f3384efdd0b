//! Model-reference adaptive control of any second-order plant, from named settings.

use base::check::{self, NoEffect};
use control::{
    AdaptiveElement, Error, Failure, Faults, FaultySensor, Gains, Integrator, Knowledge,
    Linearised, Mrac, ProcessNoise, Pulse, Reference, ReferenceModel, Run, Scenario,
    SecondOrderPlant, Simulation, Sizes, Stream, Terms, Timing,
};
use serde::{Deserialize, Serialize};

control::settings_with_faults! {
    /// The settings of one run. Those without a description are described at [`Simulation`] and [`ReferenceModel`].
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    #[allow(missing_docs)]
    pub struct TrackingPlan {
        /// The positions and then the velocities. An empty list is all zeros.
        pub start: Vec<f64>,
        /// A factor on the plant's drift.
        pub drift_scale: f64,
        /// One number for all degrees of freedom, one for each, or a matrix row by row.
        pub position_gain: Vec<f64>,
        /// As `position_gain`.
        pub velocity_gain: Vec<f64>,
        pub frequency: f64,
        pub damping: f64,
        /// The first step of each pulse of the command.
        pub command_starts: Vec<usize>,
        /// For each pulse, the commanded position of each degree of freedom.
        pub command_levels: Vec<f64>,
        /// The length of a pulse.
        pub command_steps: usize,
        pub time_step: f64,
        pub steps: usize,
        pub timing: Timing,
        pub integrator: Integrator,
        pub process_noise: f64,
    }
}

impl Default for TrackingPlan {
    fn default() -> Self {
        Self::base(Faults::default())
    }
}

/// A checked [`TrackingPlan`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Tracking {
    pub simulation: Simulation,
    pub gains: Gains,
    pub faults: Faults,
    reference: ReferenceModel,
    sensor: FaultySensor,
    drift_scale: f64,
}

/// A plant whose drift is multiplied by a factor, and perhaps by another from some time on.
struct Scaled<'a> {
    plant: &'a dyn SecondOrderPlant,
    factor: f64,
    change: Option<(f64, f64)>,
}

impl SecondOrderPlant for Scaled<'_> {
    fn degrees(&self) -> usize {
        self.plant.degrees()
    }

    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure> {
        let Terms { drift, input_gain, believed_drift, believed_input_gain } = terms;
        let knowledge = self.plant.evaluate(
            time,
            state,
            Terms { drift, input_gain, believed_drift, believed_input_gain },
        )?;
        let later = self.change.filter(|change| time >= change.0).map_or(1.0, |change| change.1);
        drift.iter_mut().for_each(|drift| *drift *= self.factor * later);
        Ok(Knowledge { is_steady: knowledge.is_steady && self.change.is_none(), ..knowledge })
    }
}

/// A gain as a matrix, from one number or from its diagonal.
fn matrix(gain: &[f64], degrees: usize) -> Vec<f64> {
    if gain.len() != 1 && gain.len() != degrees {
        return gain.into();
    }
    let entry = |at: usize| {
        if at / degrees == at % degrees { gain[at % degrees % gain.len()] } else { 0.0 }
    };
    (0..degrees * degrees).map(entry).collect()
}

impl TrackingPlan {
    /// 20 s at rest, with these faults.
    pub(crate) fn base(faults: Faults) -> Self {
        Self {
            drift_scale: 1.0,
            position_gain: vec![25.0],
            velocity_gain: vec![10.0],
            frequency: 3.0,
            damping: 1.0,
            command_steps: 400,
            time_step: 0.005,
            steps: 4000,
            ..Self::with_faults(faults)
        }
    }

    /// The settings of the faults that it does not have, and of pulses if it has none.
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        let pulses = NoEffect::among([(
            "command_steps",
            !self.command_starts.is_empty(),
            "`command_starts`",
        )]);
        self.faults().ineffective_settings().into_iter().chain(pulses).collect()
    }

    /// Checks the settings for a plant of so many degrees of freedom. `stream` gives the random stream of a name.
    pub fn prepare(
        &self,
        degrees: usize,
        stream: impl Fn(&str) -> Stream,
    ) -> Result<Tracking, Error> {
        check::count("degrees", degrees, 1, 1024)?;
        let faults = self.faults();
        faults.validate()?;
        if faults.scenario.has(Scenario::Offline) {
            return Err(Error::Unsupported(
                "the scenario `offline` is only for the kind `wingrock`",
            ));
        }
        check::finite("drift_scale", self.drift_scale)?;
        let levels = "`command_levels`, one for each start and degree of freedom";
        check::length(levels, self.command_levels.len(), self.command_starts.len() * degrees)?;
        let pulse = |(&first, level): (&usize, &[f64])| Pulse {
            steps: first..first.saturating_add(self.command_steps),
            level: level.into(),
        };
        let pulses = self
            .command_starts
            .iter()
            .zip(self.command_levels.chunks(degrees))
            .map(pulse)
            .collect();
        let reference = ReferenceModel { frequency: self.frequency, damping: self.damping, pulses };
        let gains = Gains {
            position: matrix(&self.position_gain, degrees),
            velocity: matrix(&self.velocity_gain, degrees),
        };
        check::length("position_gain", gains.position.len(), degrees * degrees)?;
        gains.degrees()?;
        let start = if self.start.is_empty() { vec![0.0; 2 * degrees] } else { self.start.clone() };
        let process_noise =
            || ProcessNoise { deviation: self.process_noise, stream: stream("process noise") };
        let simulation = Simulation {
            timing: self.timing,
            integrator: self.integrator,
            process_noise: (self.process_noise != 0.0).then(process_noise),
            state_noise: faults.noise_on_state(&stream),
            ..Simulation::new(start, self.time_step, self.steps)
        };
        let sizes =
            Sizes { positions: degrees, velocities: degrees, inputs: degrees, drifts: degrees };
        simulation.validate(sizes)?;
        reference.check(sizes)?;
        let sensor = faults.sensor(self.time_step, &stream);
        Ok(Tracking { simulation, gains, faults, reference, sensor, drift_scale: self.drift_scale })
    }
}

impl Tracking {
    /// Runs the loop.
    pub fn run(
        &self,
        plant: &dyn SecondOrderPlant,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run, Error> {
        let plant = Scaled { plant, factor: self.drift_scale, change: self.faults.change() };
        let mut plant = Linearised::new(&plant)?.with_input_limit(self.faults.actuator_limit());
        let mut controller = Mrac::new(&self.gains, self.simulation.time_step, element)?;
        self.simulation.run(&mut plant, &self.reference, &mut self.sensor.clone(), &mut controller)
    }
}
