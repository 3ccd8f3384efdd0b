//! What may differ from the paper's ideal flight: the samples, and a drift that changes.

use base::check;
use harness::{Cell, StudyError};
use serde::Deserialize;
use wingrock::{Matrix, Plant, Sensor, State, Stream, Vector, WingRock};

/// One departure at a time, so that a list of them makes a study.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scenario {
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
pub(super) struct Aircraft {
    pub wing: WingRock,
    /// The time and the factor.
    pub change: Option<(f64, f64)>,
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

pub(super) struct Gauge {
    noise: f64,
    every: usize,
    /// The first step without a sample.
    until: usize,
    random: Stream,
}

impl super::Settings {
    pub(super) fn gauge(&self, cell: &Cell) -> Result<Gauge, StudyError> {
        check::non_negative("sample_noise", self.sample_noise)?;
        check::non_negative("samples_until", self.samples_until)?;
        check::count("sample_every", self.sample_every, 1, usize::MAX)?;
        let mut gauge =
            Gauge { noise: 0.0, every: 1, until: usize::MAX, random: cell.stream("sample noise") };
        match self.scenario {
            Scenario::Noisy => gauge.noise = self.sample_noise,
            Scenario::Sparse => gauge.every = self.sample_every,
            Scenario::Stopped => {
                gauge.until = (self.samples_until / self.time_step).round() as usize
            }
            Scenario::Offline => gauge.until = 0,
            Scenario::Exact | Scenario::Changed => {}
        }
        Ok(gauge)
    }
}

impl Gauge {
    pub fn noise_bound(&self) -> f64 {
        self.noise
    }
}

impl Sensor for Gauge {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        if self.noise > 0.0 {
            drift[0] += self.random.uniform(-self.noise, self.noise);
        }
        step < self.until && step.is_multiple_of(self.every)
    }
}
