//! What may differ from the paper's ideal flight: the samples, and a drift that changes.

use serde::Deserialize;

use crate::{Matrix, Plant, Sensor, State, Stream, Vector, WingRock};

/// One departure at a time, so that a list of them makes a study.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scenario {
    /// Every step has an exact sample.
    #[default]
    Exact,
    /// Samples have uniform noise.
    Noisy,
    /// Only every so-manyth step has a sample.
    Sparse,
    /// No step has a sample after some time.
    Stopped,
    /// The drift is multiplied from some time on.
    Changed,
    /// The learner is given a grid of samples beforehand, and none in flight.
    Offline,
}

/// Wing rock whose drift is multiplied from some time on.
#[derive(Clone, Debug)]
pub struct Aircraft {
    pub(crate) wing: WingRock,
    /// The time and the factor.
    pub(crate) change: Option<(f64, f64)>,
}

impl Plant<1> for Aircraft {
    fn drift(&self, time: f64, state: &State<1>) -> Vector<1> {
        let factor = self.change.filter(|change| time >= change.0).map_or(1.0, |change| change.1);
        self.wing.drift(time, state) * factor
    }

    fn input_gain(&self, state: &State<1>) -> Matrix<1> {
        self.wing.input_gain(state)
    }

    fn is_steady(&self) -> bool {
        self.change.is_none()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Gauge {
    pub noise: f64,
    pub every: usize,
    /// The first step without a sample.
    pub until: usize,
    pub random: Stream,
}

impl Sensor for Gauge {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        if self.noise > 0.0 {
            drift[0] += self.random.uniform(-self.noise, self.noise);
        }
        step < self.until && step.is_multiple_of(self.every)
    }
}
