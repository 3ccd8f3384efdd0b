//! A disturbance observer.

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::Error;

/// It extrapolates for at most this many steps after a sample.
pub(crate) const MAX_EXTRAPOLATED: usize = 40;

/// The gain on the rate that goes with a gain on the level, for one step between samples (Benedict and Bordner).
#[inline(always)]
pub(crate) fn rate_gain(gain: f64) -> f64 {
    gain * gain / (2.0 - gain)
}

/// Follows the drift's level and rate in time: an α–β filter. It knows nothing of the state.
#[derive(Clone, Debug)]
pub struct Observer {
    gain: f64,
    gate: f64,
    tracks: Vec<Track>,
    /// Steps since the last sample, if there has been one.
    age: Option<usize>,
}

/// What is known of one drift.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    level: f64,
    rate: f64,
    /// The last sample was beyond the gate.
    was_beyond: bool,
    /// Added to the next prediction, to make up for the step before the first sample.
    missed: f64,
}

impl Observer {
    /// A sample moves the level by the share `gain` of its error, which is above 0 and at most 1. One whose
    /// error is above `gate` is passed over as a glitch, unless the one before was too.
    pub fn new(drifts: usize, gain: f64, gate: Option<f64>) -> Result<Self, Error> {
        check::count("drifts", drifts, 1, 1 << 16)?;
        check::setting("gain", gain, gain > 0.0 && gain <= 1.0, "above 0 and at most 1")?;
        gate.map_or(Ok(()), |gate| check::positive("gate", gate))?;
        let gate = gate.unwrap_or(f64::INFINITY);
        Ok(Self { gain, gate, tracks: vec![Track::default(); drifts], age: None })
    }

    /// Takes one step, and writes the drift that it expects.
    pub fn predict(&mut self, drift: &mut [f64]) -> Result<(), Error> {
        check::length("drift", drift.len(), self.tracks.len())?;
        self.age = self.age.map(|age| age.saturating_add(1));
        let extrapolates = self.age.is_some_and(|age| age <= MAX_EXTRAPOLATED);
        for (drift, track) in drift.iter_mut().zip(&mut self.tracks) {
            track.level += if extrapolates { track.rate } else { 0.0 };
            *drift = track.level + core::mem::take(&mut track.missed);
        }
        Ok(())
    }

    /// Takes a sample of this step's drift. The first one sets the level.
    pub fn observe(&mut self, drift: &[f64]) -> Result<(), Error> {
        check::row("drift", drift, self.tracks.len())?;
        let age = self.age.replace(0);
        for (&sample, track) in drift.iter().zip(&mut self.tracks) {
            let Some(steps) = age else {
                *track = Track { level: sample, missed: sample, ..*track };
                continue;
            };
            let error = sample - track.level;
            let is_beyond = error.abs() > self.gate;
            if core::mem::replace(&mut track.was_beyond, is_beyond) || !is_beyond {
                track.level += self.gain * error;
                track.rate += rate_gain(self.gain) * error / steps.max(1) as f64;
            }
        }
        Ok(())
    }
}
