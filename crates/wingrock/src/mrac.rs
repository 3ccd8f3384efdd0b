//! The closed loop, stepped by Euler's method.

use base::check;
use base::random::Stream;

use crate::{
    AdaptiveElement, Error, Matrix, Measures, Observation, Plant, Pulse, Reference, Sensor, State,
    Vector,
};

/// A run has diverged once a state is not finite or exceeds this.
const DIVERGED: f64 = 1e6;
const MOST_STEPS: usize = 10_000_000;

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

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It took every step.
    Completed(Measures),
    /// After its last recorded step a state was not finite, or exceeded 1e6.
    Diverged,
}

/// The record of a simulation.
#[derive(Clone, Debug)]
pub struct Run<const M: usize> {
    /// The steps taken.
    pub steps: Vec<Step<M>>,
    /// How it ended.
    pub outcome: Outcome,
}

impl Mrac<1> {
    /// The nominal wing-rock run of Chowdhary and Kingravi's program, with causal timing.
    pub fn nominal() -> Self {
        let pulses =
            [(2999, 2.0), (4999, -3.0), (6999, 3.0), (8999, -2.0)].map(|(first, level)| Pulse {
                steps: first..first + 401,
                level: Vector::<1>::new(level),
            });
        Self {
            reference: Reference { frequency: 3.0, damping: 0.5, pulses: pulses.into() },
            position_gain: Matrix::<1>::new(1.2),
            velocity_gain: Matrix::<1>::new(1.2),
            start: State::<1>::new(3.0, 6.0),
            time_step: 0.005,
            steps: 10_001,
            timing: Timing::Causal,
            process_noise: None,
        }
    }
}

impl<const M: usize> Mrac<M> {
    /// Checks the settings, as a simulation does first.
    pub fn validate(&self) -> Result<(), Error> {
        check::count("steps", self.steps, 1, MOST_STEPS)?;
        check::positive("time_step", self.time_step)?;
        check::positive("frequency", self.reference.frequency)?;
        check::non_negative("damping", self.reference.damping)?;
        check::non_negative(
            "process_noise",
            self.process_noise.as_ref().map_or(0.0, |n| n.deviation),
        )?;
        check::rows_within("start", self.start.as_slice(), 2 * M, DIVERGED)?;
        self.position_gain.iter().try_for_each(|&gain| check::finite("position_gain", gain))?;
        self.velocity_gain.iter().try_for_each(|&gain| check::finite("velocity_gain", gain))?;
        let mut levels = self.reference.pulses.iter().flat_map(|pulse| &pulse.level);
        Ok(levels.try_for_each(|&level| check::finite("level", level))?)
    }

    /// Runs the loop with an exact sample of the drift at every step.
    pub fn simulate(
        &self,
        plant: &impl Plant<M>,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run<M>, Error> {
        self.simulate_sensed(plant, &mut |_, _: &mut [f64]| true, element)
    }

    /// Runs the loop with the samples that a sensor gives.
    pub fn simulate_sensed(
        &self,
        plant: &impl Plant<M>,
        sensor: &mut dyn Sensor,
        element: &mut dyn AdaptiveElement,
    ) -> Result<Run<M>, Error> {
        self.validate()?;
        let (mut state, mut reference, mut noise) =
            (self.start, self.start, self.process_noise.clone());
        let (mut input, mut error) = (Vector::zeros(), State::<M>::zeros());
        let mut steps = Vec::with_capacity(self.steps);
        let mut tracker =
            self.error_dynamics()?.tracker().filter(|_| plant.is_steady() && noise.is_none());
        for step in 0..self.steps {
            let (time, failed) =
                (step as f64 * self.time_step, |cause| Error::Element { step, cause });
            let model = Model::at(plant, time, &state);
            if step == 0 {
                check::row("the plant's drift at the start", model.drift_error.as_slice(), M)?;
            }
            if self.timing == Timing::Original {
                teach(sensor, element, step, &state, model.error(&input), &error)
                    .map_err(failed)?;
            }
            let mut prediction = Vector::<M>::zeros();
            element.predict(state.as_slice(), prediction.as_mut_slice()).map_err(failed)?;

            error = reference - state;
            let feedforward = self.reference.acceleration(step, &reference);
            let feedback =
                self.position_gain * error.column(0) + self.velocity_gain * error.column(1);
            let pseudo_control = feedforward + feedback - prediction;
            let inverse = model.believed_gain.try_inverse().ok_or(Error::SingularGain(step))?;
            input = inverse * (pseudo_control - model.believed_drift);
            let drift = model.error(&input);
            let promise =
                if model.gain_error.is_none() { element.error_bound() } else { f64::INFINITY };
            let error_bound = tracker.as_mut().and_then(|tracker| {
                tracker.step(
                    error.as_slice(),
                    promise + rounding(&state, &pseudo_control, self.time_step),
                )
            });
            steps.push(Step {
                time,
                state,
                reference,
                drift,
                prediction,
                pseudo_control,
                error_bound,
            });

            let mut next = self.advance(&state, pseudo_control + drift);
            if let Some(ProcessNoise { deviation, stream }) = &mut noise {
                next.iter_mut().for_each(|x| *x += *deviation * stream.normal());
            }
            if !next.iter().all(|x| x.abs() <= DIVERGED) {
                return Ok(Run { steps, outcome: Outcome::Diverged });
            }
            if self.timing == Timing::Causal {
                teach(sensor, element, step, &state, drift, &error).map_err(failed)?;
            }
            (state, reference) = (next, self.advance(&reference, feedforward));
        }
        let outcome = Outcome::Completed(Measures::of(&steps, self.time_step));
        Ok(Run { steps, outcome })
    }

    fn advance(&self, state: &State<M>, acceleration: Vector<M>) -> State<M> {
        state + State::from_columns(&[state.column(1).into_owned(), acceleration]) * self.time_step
    }
}

/// The loop's own rounding in one step, as an error of the learner's.
fn rounding<const M: usize>(state: &State<M>, pseudo_control: &Vector<M>, time_step: f64) -> f64 {
    16.0 * f64::EPSILON * (state.amax() / time_step + pseudo_control.amax())
}

fn teach<const M: usize>(
    sensor: &mut dyn Sensor,
    element: &mut dyn AdaptiveElement,
    step: usize,
    state: &State<M>,
    mut drift: Vector<M>,
    error: &State<M>,
) -> Result<(), crate::ElementError> {
    if !sensor.measure(step, drift.as_mut_slice()) {
        return Ok(());
    }
    element.observe(&Observation {
        state: state.as_slice(),
        drift: drift.as_slice(),
        error: error.as_slice(),
    })
}

/// The controller's model at one state, and how it is wrong.
struct Model<const M: usize> {
    believed_drift: Vector<M>,
    believed_gain: Matrix<M>,
    drift_error: Vector<M>,
    gain_error: Option<Matrix<M>>,
}

impl<const M: usize> Model<M> {
    fn at(plant: &impl Plant<M>, time: f64, state: &State<M>) -> Self {
        let (gain, believed_gain) = (plant.input_gain(state), plant.believed_input_gain(state));
        let believed_drift = plant.believed_drift(state);
        Self {
            believed_drift,
            believed_gain: believed_gain.unwrap_or(gain),
            drift_error: plant.drift(time, state) - believed_drift,
            gain_error: believed_gain.map(|believed| gain - believed),
        }
    }

    /// `ã = a − â + (b − b̂) u` (Eq. 26).
    fn error(&self, input: &Vector<M>) -> Vector<M> {
        self.gain_error.map_or(self.drift_error, |gain_error| self.drift_error + gain_error * input)
    }
}
