//! The MRAC loop of [`control`] with sizes in the types. It converts, and has no logic of its own.

mod plant;

use std::ops::Range;

use control::{ExactSensor, Gains, Linearised, Reference as _, ReferenceModel, Simulation, Sizes};

use crate::{AdaptiveElement, Error, ErrorDynamics, Outcome, ProcessNoise, Sensor, Timing};
pub use plant::{Matrix, Plant, State, Vector};
use plant::{OnSlices, from_slice};

/// A command that is held for some steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Pulse<const M: usize> {
    /// The steps at which it applies.
    pub steps: Range<usize>,
    /// The commanded positions. Pulses that overlap add up.
    pub level: Vector<M>,
}

/// The behaviour asked of each degree of freedom: `ξ̈ = ω² (r − ξ) − 2ζω ξ̇` (Eq. 24 and 25).
#[derive(Clone, Debug, PartialEq)]
pub struct Reference<const M: usize> {
    /// `ω`, in radians a second.
    pub frequency: f64,
    /// `ζ`.
    pub damping: f64,
    /// The command `r`, which is 0 between pulses.
    pub pulses: Vec<Pulse<M>>,
}

/// A controller `ν = ν_r + K₁e₁ + K₂e₂ − ν_ad`, `u = b̂⁻¹(ν − â)`, and the run asked of it.
#[derive(Clone, Debug)]
pub struct Mrac<const M: usize> {
    /// The behaviour to track.
    pub reference: Reference<M>,
    /// `K₁`.
    pub position_gain: Matrix<M>,
    /// `K₂`.
    pub velocity_gain: Matrix<M>,
    /// Where both the plant and the reference start.
    pub start: State<M>,
    /// `Δ`, in seconds.
    pub time_step: f64,
    /// From 1 to 10 million.
    pub steps: usize,
    /// When the learner sees a sample.
    pub timing: Timing,
    /// Noise on the true state, if any.
    pub process_noise: Option<ProcessNoise>,
}

/// The loop at the start of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step<const M: usize> {
    /// In seconds.
    pub time: f64,
    /// `x`.
    pub state: State<M>,
    /// `ξ`.
    pub reference: State<M>,
    /// `ã`: the true error of the controller's model.
    pub drift: Vector<M>,
    /// `ν_ad`.
    pub prediction: Vector<M>,
    /// `ν`.
    pub pseudo_control: Vector<M>,
    /// A bound on every entry of the tracking error. It starts from the measured error when the learner
    /// first bounds a prediction, and from then on is known a step ahead. There is one only if the gains
    /// are stable, `b` is known, the drift is steady and there is no process noise.
    pub error_bound: Option<f64>,
}

impl<const M: usize> Step<M> {
    /// `e = ξ − x`.
    pub fn error(&self) -> State<M> {
        self.reference - self.state
    }
}

/// The record of a simulation.
#[derive(Clone, Debug)]
pub struct Run<const M: usize> {
    /// The steps taken.
    pub steps: Vec<Step<M>>,
    /// How it ended.
    pub outcome: Outcome,
}

impl<const M: usize> Mrac<M> {
    /// Checks the settings, as a simulation does first.
    pub fn validate(&self) -> Result<(), Error> {
        let sizes = Sizes { positions: M, velocities: M, inputs: M, drifts: M };
        self.simulation().validate(sizes)?;
        self.reference_model().check(sizes)?;
        self.gains().degrees()?;
        Ok(())
    }

    /// How its tracking error moves.
    pub fn error_dynamics(&self) -> Result<ErrorDynamics, Error> {
        self.validate()?;
        ErrorDynamics::new(&self.gains(), self.time_step)
    }

    /// Runs the loop with an exact sample of the drift at every step.
    pub fn simulate(
        &self,
        plant: &impl Plant<M>,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run<M>, Error> {
        self.simulate_sensed(plant, &mut ExactSensor, element)
    }

    /// Runs the loop with the samples that a sensor gives.
    pub fn simulate_sensed(
        &self,
        plant: &impl Plant<M>,
        sensor: &mut dyn Sensor,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run<M>, Error> {
        self.run(&self.simulation(), plant, None, sensor, element)
    }

    /// Runs a variant of its [`simulation`](Self::simulation), with any limit on the actuator.
    pub(crate) fn run(
        &self,
        simulation: &Simulation,
        plant: &impl Plant<M>,
        input_limit: Option<f64>,
        sensor: &mut dyn Sensor,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run<M>, Error> {
        self.validate()?;
        let mut steps = Vec::with_capacity(self.steps);
        let outcome = simulation.run_with(
            &mut Linearised::new(&OnSlices(plant))?.with_input_limit(input_limit),
            &self.reference_model(),
            sensor,
            &mut control::Mrac::new(&self.gains(), self.time_step, element)?,
            |step| {
                steps.push(Step {
                    time: step.start.time,
                    state: from_slice(step.start.state),
                    reference: from_slice(step.start.reference),
                    drift: from_slice(step.drift),
                    prediction: from_slice(step.prediction),
                    pseudo_control: from_slice(step.input),
                    error_bound: step.error_bound,
                })
            },
        )?;
        Ok(Run { steps, outcome })
    }

    /// Its gains, in the terms of [`control`].
    pub fn gains(&self) -> Gains {
        let by_row = |gain: Matrix<M>| gain.transpose().as_slice().to_vec();
        Gains { position: by_row(self.position_gain), velocity: by_row(self.velocity_gain) }
    }

    /// Its run, in the terms of [`control`].
    pub fn simulation(&self) -> Simulation {
        let Self { time_step, steps, timing, .. } = *self;
        let start = self.start.as_slice().to_vec();
        Simulation {
            timing,
            process_noise: self.process_noise.clone(),
            ..Simulation::new(start, time_step, steps)
        }
    }

    /// Its reference, in the terms of [`control`].
    pub fn reference_model(&self) -> ReferenceModel {
        let Reference { frequency, damping, ref pulses } = self.reference;
        let pulse = |Pulse { steps, level }: &Pulse<M>| control::Pulse {
            steps: steps.clone(),
            level: level.as_slice().to_vec(),
        };
        ReferenceModel { frequency, damping, pulses: pulses.iter().map(pulse).collect() }
    }
}
