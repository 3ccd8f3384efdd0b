//! A memory and observers together.
//!
//! Each drift has a [`Bank`] of observers, some of the samples and some of what the [`Memory`] leaves of
//! them. They are weighted by their recent errors, and the memory takes over when samples stop. A [`Gate`]
//! holds back glitches, and a [`Balance`] makes up for errors after the event. [`Caution`] falls back on a slow observer
//! if all that makes the loop oscillate.

mod balance;
mod bank;
mod caution;
mod gate;
mod memory;
mod noise;
mod trend;

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::{Enclosure, Error};
use balance::Balance;
use bank::Bank;
use caution::Caution;
use gate::{Gate, Verdict};
use memory::Memory;
use noise::NoiseDetector;

/// The most states, and the most drifts.
const MAX_SIZE: usize = 64;
/// The memory works in single precision, which a larger sample could overflow.
const MAX_DRIFT: f64 = 1e15;
/// Samples are stale when they are overdue by about this many steps.
const STALE_STEPS: f64 = 20.0;

/// A gap of over this many usual ones is an outage, after which the observers start afresh.
const OUTAGE_GAPS: usize = 5;

/// The learner of one drift.
#[derive(Clone, Debug)]
struct Channel {
    memory: Memory,
    bank: Bank,
    gate: Gate,
    balance: Balance,
    noise: NoiseDetector,
    caution: Caution,
    /// What the memory and the whole learner expected at this step, before the balance.
    remembered: f64,
    expected: f64,
    /// Steps since the last sample that was used.
    age: usize,
}

/// A learner of the drift that needs no settings, and no word of which faults the samples have. Its memory is
/// fixed, and so is the most work of a step.
#[derive(Clone, Debug)]
pub struct Auto {
    states: usize,
    channels: Vec<Channel>,
    /// Steps since the last sample, and between the last three.
    age: usize,
    gaps: [usize; 2],
    enclosure: Option<Enclosure>,
    predictions: Vec<f64>,
}

impl Auto {
    /// For a state and a drift of these lengths, each at most 64.
    pub fn new(states: usize, drifts: usize) -> Result<Self, Error> {
        check::count("states", states, 1, MAX_SIZE)?;
        check::count("drifts", drifts, 1, MAX_SIZE)?;
        let channel = Channel {
            memory: Memory::new(states),
            bank: Bank::default(),
            gate: Gate::default(),
            balance: Balance::default(),
            noise: NoiseDetector::default(),
            caution: Caution::default(),
            remembered: 0.0,
            expected: 0.0,
            age: 0,
        };
        let channels = vec![channel; drifts];
        Ok(Self {
            states,
            channels,
            age: 0,
            gaps: [usize::MAX; 2],
            enclosure: None,
            predictions: vec![0.0; drifts],
        })
    }

    /// A learner whose predictions stay inside an envelope, for as long as that is a guarantee.
    pub fn within(enclosure: Enclosure) -> Result<Self, Error> {
        let auto = Self::new(enclosure.learner().inputs(), enclosure.learner().outputs())?;
        Ok(Self { enclosure: Some(enclosure), ..auto })
    }

    /// Takes one step, and writes the drift that it expects at this state.
    pub fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Error> {
        check::row("state", state, self.states)?;
        check::length("drift", drift.len(), self.channels.len())?;
        self.age = self.age.saturating_add(1);
        let gap = self.usual_gap();
        base::simd::vectorised(
            #[inline(always)]
            || {
                for (channel, prediction) in self.channels.iter_mut().zip(&mut self.predictions) {
                    *prediction = channel.predict(state, gap);
                }
            },
        );
        if let Some(enclosure) = self.enclosure.as_mut().filter(|enclosure| enclosure.is_trusted())
        {
            enclosure.predict(state)?;
            for (prediction, at) in
                self.predictions.iter_mut().zip(enclosure.guarantee().unwrap_or_default())
            {
                *prediction = prediction.max(at.floor).min(at.ceiling);
            }
        }
        drift.copy_from_slice(&self.predictions);
        Ok(())
    }

    /// Takes a sample of the drift at this step's state. A sample with no step before it, as from a log, goes
    /// to the memory alone. One that is NaN or beyond 1e15 is passed over.
    pub fn observe(&mut self, state: &[f64], drift: &[f64]) -> Result<(), Error> {
        check::row("state", state, self.states)?;
        check::length("drift", drift.len(), self.channels.len())?;
        if !drift.iter().all(|sample| sample.abs() <= MAX_DRIFT) {
            return Ok(());
        }
        if let Some(enclosure) = self.enclosure.as_mut().filter(|enclosure| enclosure.is_trusted())
        {
            enclosure.observe(state, drift)?;
        }
        let age = core::mem::take(&mut self.age);
        if age > 0 && !self.channels[0].bank.is_empty() {
            self.gaps = [age, self.gaps[0]];
        }
        let gap = self.usual_gap();
        base::simd::vectorised(
            #[inline(always)]
            || {
                for (channel, &sample) in self.channels.iter_mut().zip(drift) {
                    match age {
                        0 => channel.memory.add(state, sample, usize::MAX, 0.0),
                        _ => channel.observe(state, sample, gap),
                    }
                }
            },
        );
        Ok(())
    }

    /// The most by which the last prediction can be wrong in any drift. Without a guarantee it is infinite.
    pub fn error_bound(&self) -> f64 {
        let bound = |enclosure: &Enclosure| enclosure.error_bound(self.predictions.iter().copied());
        self.enclosure.as_ref().map_or(f64::INFINITY, bound)
    }

    /// The steps from one sample to the next. One long gap is an outage, and does not count.
    fn usual_gap(&self) -> usize {
        Some(self.gaps[0].min(self.gaps[1])).filter(|&gap| gap < usize::MAX).unwrap_or(1)
    }
}

impl Channel {
    #[inline(always)]
    fn predict(&mut self, state: &[f64], gap: usize) -> f64 {
        self.age = self.age.saturating_add(1);
        self.remembered = self.memory.predict(state);
        let observed = self.bank.step(self.remembered, self.age, gap);
        self.expected = observed;
        if self.age > gap {
            let recalled =
                self.remembered + self.bank.offset() * self.memory.nearness_to_last(state);
            self.expected = recalled + self.trust_in_observers(gap) * (observed - recalled);
        }
        let mut prediction = self.expected + self.balance.step(self.expected);
        if self.caution.is_on() {
            self.expected = self.bank.slow_prediction();
            prediction = self.expected;
        }
        if self.caution.step(prediction, self.gate.variance()) {
            self.memory.clear();
        }
        prediction
    }

    /// The observers' share of the prediction when a sample is overdue. Their error grows with the square of the
    /// time, while the memory's stays as it is.
    fn trust_in_observers(&self, gap: usize) -> f64 {
        let square = |x: f64| x * x;
        let overdue = (self.age - gap) as f64 / STALE_STEPS;
        let growth = 0.25 * (square(square(self.age as f64 / gap as f64)) - 1.0);
        let loss_ratio = self.bank.least_loss() / (self.bank.memory_loss() + f64::MIN_POSITIVE);
        1.0 / (1.0 + square(overdue) + growth * loss_ratio)
    }

    #[inline(always)]
    fn observe(&mut self, state: &[f64], sample: f64, gap: usize) {
        let error = sample - self.expected;
        let verdict = self.gate.judge(sample, error, self.bank.least_loss(), self.age);
        if verdict == Verdict::Suspect && !self.caution.is_on() {
            return self.balance.add_suspect(sample);
        }
        let age = core::mem::take(&mut self.age);
        if verdict == (Verdict::Jump { is_change: true }) {
            self.memory.doubt();
        }
        let is_jump = matches!(verdict, Verdict::Jump { .. });
        if is_jump || age > gap {
            self.noise.restart();
        }
        let noise = self.noise.add(sample);
        if self.bank.is_empty() || age > OUTAGE_GAPS * gap {
            self.bank.restart(sample, self.remembered);
            self.balance.restart(sample, error, gap);
        } else {
            self.bank.update(sample, self.remembered, age);
            self.balance.add(sample, is_jump, noise, gap);
        }
        self.memory.add(state, sample, age, if gap == 1 { self.bank.least_loss() } else { 0.0 });
        if verdict == Verdict::AfterEarlyGlitch {
            self.memory.clear();
        }
    }
}
