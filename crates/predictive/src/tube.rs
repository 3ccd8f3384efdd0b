//! Where the state can be, under a sequence of inputs.

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::local::{Source, Visited};
use crate::{Error, Model};

/// The most steps of a tube.
const MAX_STEPS: usize = 100_000;
/// The share of a state and of its radius that is added to that radius, for rounding.
const ROUNDING: f64 = 1e-12;

/// The centre and the radius of each state at each step, row by row. The first row is the start.
#[derive(Clone, Debug, PartialEq)]
pub struct Tube {
    /// `z`.
    pub centres: Vec<f64>,
    /// `r`. It is infinite where there is no guarantee: without samples, once they have refuted the model, and after the
    /// tube has left the model's domain.
    pub radii: Vec<f64>,
}

impl Tube {
    pub(crate) fn new(states: usize, steps: usize) -> Self {
        Self { centres: vec![0.0; states * (steps + 1)], radii: vec![0.0; states * (steps + 1)] }
    }
}

/// `Σ |factor| · radius`, where a factor of 0 cancels even an infinite radius.
#[inline]
fn reach(factors: &[f64], radii: &[f64]) -> f64 {
    factors
        .iter()
        .zip(radii)
        .map(|(&factor, radius)| if factor == 0.0 { 0.0 } else { factor.abs() * radius })
        .sum()
}

impl Model {
    /// The tube from a state, under inputs that are given row by row.
    pub fn tube(&mut self, state: &[f64], inputs: &[f64]) -> Result<Tube, Error> {
        check::row("state", state, self.states)?;
        let steps = check::rows("inputs", inputs, self.inputs)?;
        check::count("steps", steps, 0, MAX_STEPS)?;
        let mut tube = Tube::new(self.states, steps);
        tube.centres[..self.states].copy_from_slice(state);
        let mut visited = Visited::new(self.states, self.inputs, steps);
        let mut holds = !self.is_refuted();
        for (step, input) in inputs.chunks(self.inputs).enumerate() {
            holds &= self.is_in_domain(&tube, step, input);
            self.extend(&mut tube, step, input, &mut Source::Learners(&mut visited))?;
            if !holds {
                tube.radii[(step + 1) * self.states..][..self.states].fill(f64::INFINITY);
            }
        }
        Ok(tube)
    }

    /// The most by which the feedback moves one input, at a step of a tube.
    #[inline]
    pub(crate) fn feedback_reach(&self, tube: &Tube, step: usize, input: usize) -> f64 {
        reach(
            &self.feedback[input * self.states..][..self.states],
            &tube.radii[step * self.states..],
        )
    }

    /// Whether every state and input that a step of a tube allows is in the domain.
    pub(crate) fn is_in_domain(&self, tube: &Tube, step: usize, input: &[f64]) -> bool {
        let states =
            (step * self.states..).take(self.states).map(|at| (tube.centres[at], tube.radii[at]));
        let inputs = input
            .iter()
            .enumerate()
            .map(|(at, &input)| (input, self.feedback_reach(tube, step, at)));
        states.chain(inputs).zip(&self.domain).all(|((centre, radius), (low, high))| {
            *low <= centre - radius && centre + radius <= *high
        })
    }

    /// Fills in the row of a tube that follows a step.
    #[inline]
    pub(crate) fn extend(
        &mut self,
        tube: &mut Tube,
        step: usize,
        input: &[f64],
        source: &mut Source<'_>,
    ) -> Result<(), Error> {
        let states = self.states;
        let (centre, next_centre) =
            tube.centres[step * states..][..2 * states].split_at_mut(states);
        let (radius, next_radius) = tube.radii[step * states..][..2 * states].split_at_mut(states);
        self.predict(step, (centre, input), source, next_centre, next_radius)?;
        for (state, slopes) in self.state_slopes.chunks(states).enumerate() {
            let sum = next_radius[state] + reach(slopes, radius) + self.disturbance[state];
            next_radius[state] =
                sum + ROUNDING * (sum + centre[state].abs() + next_centre[state].abs());
        }
        Ok(())
    }
}
