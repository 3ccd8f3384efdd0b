use alloc::vec::Vec;

use base::check;
use ki::Axis;
use serde::{Deserialize, Serialize};

use crate::Error;

/// What is known about the function beforehand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Knowledge {
    /// The inputs, counted from 0, in which the output is non-decreasing.
    pub rising: Vec<usize>,
    /// The inputs in which it is non-increasing.
    pub falling: Vec<usize>,
    /// The least output.
    pub min: Option<f64>,
    /// The greatest output.
    pub max: Option<f64>,
}

impl Knowledge {
    /// Whether any input is monotone.
    pub fn is_monotone(&self) -> bool {
        !self.rising.is_empty() || !self.falling.is_empty()
    }

    /// The least and the greatest output, each infinite if it is not known.
    pub fn bounds(&self) -> (f64, f64) {
        (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY))
    }

    /// Refuses what no function can satisfy.
    pub fn validate(&self) -> Result<(), Error> {
        self.min.map_or(Ok(()), |min| check::finite("min", min))?;
        self.max.map_or(Ok(()), |max| check::finite("max", max))?;
        let (min, max) = self.bounds();
        check::setting("min", min, min <= max, "at most the maximum")?;
        let both = self.rising.iter().find(|input| self.falling.contains(input));
        both.map_or(Ok(()), |&input| Err(Error::RisingAndFalling(input)))
    }

    /// Adds the monotone inputs to the settings of an index.
    pub fn apply(&self, settings: ki::Settings) -> ki::Settings {
        let rising = self.rising.iter().map(|&input| (input, Axis::Rising));
        let axes = rising.chain(self.falling.iter().map(|&input| (input, Axis::Falling)));
        axes.fold(settings, |settings, (input, axis)| settings.axis(input, axis))
    }
}
