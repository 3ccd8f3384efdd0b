//! What an engineer would try before a learner: a disturbance observer, and integral action.

use base::check;
use control::{AdaptiveElement, Failure, Observation, Pid, Scenario};
use serde::Deserialize;

use crate::Error;

/// The settings of the disturbance observer. [`adaptive::Observer::new`] has the meanings of the first two.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ObserverElement {
    /// By default 1.
    pub gain: Option<f64>,
    /// By default none.
    pub gate: Option<f64>,
    /// Scenarios that have a gain and a gate of their own.
    pub tuned_scenarios: Vec<Scenario>,
    /// The gain for each of those.
    pub tuned_gains: Vec<f64>,
    /// The gate for each of those.
    pub tuned_gates: Vec<f64>,
}

/// The settings of the PID controller. Its other two gains are the loop's, as for every element.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PidElement {
    /// The gain on the integral of the position error. By default a quarter of the product of the other two.
    pub integral_gain: Option<f64>,
    /// Scenarios that have a gain of their own.
    pub tuned_scenarios: Vec<Scenario>,
    /// The gain for each of those.
    pub tuned_gains: Vec<f64>,
}

/// The value that goes with a scenario, if it has one.
fn tuned(
    name: &'static str,
    scenarios: &[Scenario],
    values: &[f64],
    scenario: Scenario,
) -> Result<Option<f64>, Error> {
    check::length(name, values.len(), scenarios.len())?;
    Ok(scenarios.iter().position(|&other| other == scenario).map(|place| values[place]))
}

pub(super) struct Observer(adaptive::Observer);

impl ObserverElement {
    pub(super) fn tune_for(&mut self, scenario: Scenario) -> Result<(), Error> {
        self.gain =
            tuned("tuned_gains", &self.tuned_scenarios, &self.tuned_gains, scenario)?.or(self.gain);
        self.gate =
            tuned("tuned_gates", &self.tuned_scenarios, &self.tuned_gates, scenario)?.or(self.gate);
        Ok(())
    }

    pub(super) fn build(&self, degrees: usize) -> Result<Observer, Error> {
        Ok(Observer(adaptive::Observer::new(degrees, self.gain.unwrap_or(1.0), self.gate)?))
    }
}

impl AdaptiveElement for Observer {
    fn predict(&mut self, _state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        Ok(self.0.predict(drift)?)
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(self.0.observe(observation.drift)?)
    }
}

impl PidElement {
    pub(super) fn tune_for(&mut self, scenario: Scenario) -> Result<(), Error> {
        self.integral_gain =
            tuned("tuned_gains", &self.tuned_scenarios, &self.tuned_gains, scenario)?
                .or(self.integral_gain);
        Ok(())
    }

    pub(super) fn build(&self, gains: &control::Gains) -> Result<Pid, Error> {
        let degrees = gains.degrees()?;
        let products = (0..degrees)
            .map(|at| gains.position[at * (degrees + 1)] * gains.velocity[at * (degrees + 1)]);
        let usual = 0.25 * products.fold(f64::INFINITY, f64::min).max(0.0);
        Ok(Pid::new(degrees, self.integral_gain.unwrap_or(usual))?)
    }
}
