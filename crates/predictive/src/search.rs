//! The search for a plan, within a fixed budget.
//!
//! In each round, the model is linearised along the best plan so far, and a random search improves that plan on the
//! linearised model. The result, or half the way to it, is taken only if the model itself finds it better. So
//! whether a plan is safe never rests on the linearisation.

use alloc::vec;
use alloc::vec::Vec;

use base::random::Stream;

use crate::local::{STRIDE, Source, Visited};
use crate::merit::{Judge, Merit};
use crate::{Error, Tube, plans};

const ROUNDS: usize = 3;

/// A plan's inputs, row by row, with what the model says of it.
#[derive(Clone)]
pub(crate) struct Plan {
    pub inputs: Vec<f64>,
    pub tube: Tube,
    visited: Visited,
}

#[derive(Clone)]
pub(crate) struct Search {
    pub best: Plan,
    /// The plan that a round is improving.
    candidate: Plan,
    /// A variation of its inputs, and the inputs that it last replaced.
    trial: Vec<f64>,
    replaced: Vec<f64>,
    slopes: Vec<f64>,
    random: Stream,
}

impl Plan {
    fn assess(&mut self, judge: &mut Judge<'_>, to_beat: Merit) -> Result<Merit, Error> {
        judge.assess(&self.inputs, &mut self.tube, Source::Learners(&mut self.visited), to_beat)
    }
}

impl Search {
    pub fn new(states: usize, inputs: usize, steps: usize, random: Stream) -> Self {
        let trial = vec![0.0; steps * inputs];
        let best = Plan {
            inputs: trial.clone(),
            tube: Tube::new(states, steps),
            visited: Visited::new(states, inputs, steps),
        };
        let slopes = vec![0.0; steps.div_ceil(STRIDE) * states * (states + inputs)];
        Self { candidate: best.clone(), best, replaced: trial.clone(), trial, slopes, random }
    }

    /// Improves the best plan from a state, trying so many others that differ from it from the step `first_free` on.
    pub fn run(
        &mut self,
        judge: &mut Judge<'_>,
        state: &[f64],
        first_free: usize,
        plans: usize,
    ) -> Result<Merit, Error> {
        [&mut self.best, &mut self.candidate]
            .into_iter()
            .for_each(|plan| plan.tube.centres[..state.len()].copy_from_slice(state));
        let mut merit = self.best.assess(judge, Merit::WORST)?;
        if first_free >= judge.settings.horizon {
            return Ok(merit);
        }
        judge.model.linearise(&self.best.visited, &mut self.slopes)?;
        for _ in 0..ROUNDS {
            self.improve_candidate(judge, first_free, plans.div_ceil(ROUNDS))?;
            for _ in 0..2 {
                if self.candidate.inputs == self.best.inputs {
                    break;
                }
                let new_merit = self.candidate.assess(judge, merit)?;
                if new_merit < merit {
                    merit = new_merit;
                    core::mem::swap(&mut self.best, &mut self.candidate);
                    break;
                }
                self.candidate
                    .inputs
                    .iter_mut()
                    .zip(&self.best.inputs)
                    .for_each(|(new, old)| *new = new.midpoint(*old));
            }
        }
        Ok(merit)
    }

    fn improve_candidate(
        &mut self,
        judge: &mut Judge<'_>,
        first_free: usize,
        plans: usize,
    ) -> Result<(), Error> {
        let Plan { inputs, tube, .. } = &mut self.candidate;
        let settings = judge.settings;
        inputs.copy_from_slice(&self.best.inputs);
        let source = || Source::Linearised(&self.best.visited, &self.slopes);
        let mut merit = judge.assess(inputs, tube, source(), Merit::WORST)?;
        let mut has_improved = false;
        for _ in 0..plans {
            self.trial.copy_from_slice(inputs);
            match has_improved {
                true => plans::repeat(&mut self.trial, &self.replaced, &settings.input_limits),
                false => plans::vary(
                    &mut self.trial,
                    &settings.input_limits,
                    first_free..settings.horizon,
                    &mut self.random,
                ),
            }
            let new_merit = judge.assess(&self.trial, tube, source(), merit)?;
            has_improved = new_merit < merit;
            if has_improved {
                merit = new_merit;
                self.replaced.copy_from_slice(inputs);
                inputs.copy_from_slice(&self.trial);
            }
        }
        Ok(())
    }
}
