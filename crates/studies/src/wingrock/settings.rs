use base::check;
use harness::{Cell, StudyError};
use serde::Deserialize;
use wingrock::{Matrix, Mrac, ProcessNoise, Pulse, Reference, State, Timing, Vector, WingRock};

use super::scenario::{Aircraft, Scenario};

/// One wing-rock run. The defaults are the nominal run's.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    timing: Timing,
    angle0: f64,
    rate0: f64,
    drift_scale: f64,
    drift_weights: [f64; 6],
    input_gain: f64,
    position_gain: f64,
    velocity_gain: f64,
    frequency: f64,
    damping: f64,
    command_starts: Vec<usize>,
    command_levels: Vec<f64>,
    command_steps: usize,
    pub time_step: f64,
    steps: usize,
    process_noise: f64,
    pub scenario: Scenario,
    /// For `noisy`: the bound of the noise, which LACKI and the GP are told.
    pub sample_noise: f64,
    /// For `sparse`.
    pub sample_every: usize,
    /// For `stopped`, in seconds.
    pub samples_until: f64,
    /// For `changed`: when, and by what the drift is multiplied.
    change_time: f64,
    change_factor: f64,
    /// For `offline`: the samples along each side of the grid, and its reach from 0.
    pub training_side: usize,
    pub training_reach: [f64; 2],
    /// If given, a run has `recovered` if its final roll angle error is below this.
    pub recovery_error: Option<f64>,
    /// Store every so-manyth step, or none.
    pub curve_every: usize,
    /// Store the learnt drift on a grid of this side, or not at all.
    pub surface_side: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let (mrac, plant) = (Mrac::nominal(), WingRock::default());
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
            recovery_error: None,
            curve_every: 0,
            surface_side: 0,
        }
    }
}

impl Settings {
    pub fn plant(&self) -> Result<Aircraft, StudyError> {
        check::finite("change_time", self.change_time)
            .and(check::finite("change_factor", self.change_factor))?;
        check::count("training_side", self.training_side, 2, 2000)?;
        check::finite("drift_scale", self.drift_scale)?;
        check::positive("input_gain", self.input_gain.abs())?;
        self.drift_weights.iter().try_for_each(|&weight| check::finite("drift_weights", weight))?;
        let wing = WingRock {
            weights: self.drift_weights.map(|weight| self.drift_scale * weight),
            input_gain: self.input_gain,
        };
        Ok(Aircraft {
            wing,
            change: (self.scenario == Scenario::Changed)
                .then_some((self.change_time, self.change_factor)),
        })
    }

    pub fn mrac(&self, cell: &Cell) -> Result<Mrac<1>, StudyError> {
        check::finite("angle0", self.angle0)?;
        check::finite("rate0", self.rate0)?;
        check::count("surface_side", self.surface_side, 0, 500)?;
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
        let noise =
            || ProcessNoise { deviation: self.process_noise, stream: cell.stream("process noise") };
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
