//! The closed loop of a plant in discrete time.

use std::time::Instant;

use base::check;
use control::{Error, Failure, Stream};

/// The most values that a run may record.
const MAX_VALUES: usize = 100_000_000;

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Regulation {
    /// The first state.
    pub start: Vec<f64>,
    /// The length of the input.
    pub inputs: usize,
    /// The reference of the state at each step, row by row. There are as many steps.
    pub references: Vec<f64>,
    /// After each step, each state is moved by up to this: one bound for all, or one for each.
    pub disturbance: Vec<f64>,
    /// The source of that.
    pub stream: Stream,
}

/// The record of a run. Vectors are row by row.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The start, and the state after each step. It ends early if the state diverges.
    pub states: Vec<f64>,
    /// The input at each step.
    pub inputs: Vec<f64>,
    /// Whether the controller had a safe plan there.
    pub is_safe: Vec<bool>,
    /// The time that it took there, in seconds.
    pub seconds: Vec<f64>,
}

impl Regulation {
    /// Runs the loop. `plant` takes the step, the state and the input, and writes the next state. `controller` takes the
    /// state and the reference, writes the input, and says whether that is safe.
    pub fn run(
        &self,
        mut plant: impl FnMut(usize, &[f64], &[f64], &mut [f64]) -> Result<(), Failure>,
        mut controller: impl FnMut(&[f64], &[f64], &mut [f64]) -> Result<bool, Failure>,
    ) -> Result<Trace, Error> {
        let states = self.start.len();
        check::row("start", &self.start, states)?;
        let steps = check::rows("references", &self.references, states)?;
        check::count("steps", steps, 1, MAX_VALUES / (states + self.inputs))?;
        check::length(
            "disturbance",
            self.disturbance.len(),
            if self.disturbance.len() == 1 { 1 } else { states },
        )?;
        self.disturbance.iter().try_for_each(|&bound| check::non_negative("disturbance", bound))?;
        let mut random = self.stream.clone();
        let mut trace = Trace { states: self.start.clone(), ..Trace::default() };
        let mut input = vec![0.0; self.inputs];
        let mut next = vec![0.0; states];
        for (step, reference) in self.references.chunks(states).enumerate() {
            let state = &trace.states[step * states..];
            let started = Instant::now();
            let is_safe = controller(state, reference, &mut input)
                .map_err(|cause| Error::Element { step, cause })?;
            trace.seconds.push(started.elapsed().as_secs_f64());
            plant(step, state, &input, &mut next).map_err(|cause| Error::Plant { step, cause })?;
            // Half the disturbances are at their bound, which tests a tube harder than uniform ones would.
            for (x, bound) in next.iter_mut().zip(self.disturbance.iter().cycle()) {
                *x += bound * random.uniform(-2.0, 2.0).clamp(-1.0, 1.0);
            }
            trace.is_safe.push(is_safe);
            trace.inputs.extend(&input);
            trace.states.extend(&next);
            if !next.iter().all(|x| x.abs() <= 1e12) {
                break;
            }
        }
        Ok(trace)
    }
}

impl Trace {
    /// The number of steps after which some state is beyond its limits.
    pub fn violations(&self, limits: &[(f64, f64)]) -> usize {
        let is_within = |state: &&[f64]| {
            state.iter().zip(limits).all(|(x, limits)| (limits.0..=limits.1).contains(x))
        };
        self.states.chunks(limits.len().max(1)).skip(1).filter(|state| !is_within(state)).count()
    }
}
