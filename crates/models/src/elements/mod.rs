//! The learners as adaptive elements of the MRAC loop.

mod auto;
mod kinky;
mod rivals;

use control::{AdaptiveElement, Failure, Faults, Gains, Hold, Observation, Pd, Simulation};
use gp_baseline::{Dropping, Kernel, OnlineGp, OnlineSettings, Shape};
use rbfn_baseline::{AdaptiveLaw, LawSettings, Network};
use serde::Deserialize;
use wingrock::{Flight, Mrac, Plant};

use crate::{Error, NoSettings};
pub use auto::AutoElement;
pub use kinky::LackiElement;
pub use rivals::{ObserverElement, PidElement};

/// The adaptive elements. A variant's name, in lower case, is its `kind` in a manifest.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Element {
    /// A memory and observers together. It needs no settings.
    Auto(AutoElement),
    /// A disturbance observer.
    Observer(ObserverElement),
    /// Integral action, which uses no samples.
    Pid(PidElement),
    /// No adaptation.
    Pd(NoSettings),
    /// Repeats the last drift seen.
    Hold(NoSettings),
    /// Kinky inference, on every sample or within a budget or a window.
    Lacki(LackiElement),
    /// The budgeted online Gaussian process.
    Gp(OnlineGpElement),
    /// A radial basis function network with its adaptive law.
    Rbfn(RbfnElement),
}

impl Element {
    /// A learner for a flight, [told of](Self::told_of) its faults.
    pub fn build_for(
        self,
        flight: &Flight<impl Plant<1>>,
    ) -> Result<Box<dyn AdaptiveElement + Send>, Error> {
        self.told_of(&flight.faults, flight.mrac.time_step)?.build(&flight.mrac)
    }

    /// The settings for a loop with these faults. LACKI and the GP allow for the samples' noise, and a rival takes the
    /// gains that were tuned for the scenario. `auto` is told nothing, unless it is to give a guarantee.
    pub fn told_of(mut self, faults: &Faults, time_step: f64) -> Result<Self, Error> {
        let (noise_bound, noise_variance) = faults.noise(time_step);
        match &mut self {
            Self::Lacki(lacki) => lacki.noise_bound += noise_bound,
            Self::Auto(auto) if auto.true_within.is_some() => auto.noise_bound += noise_bound,
            Self::Gp(gp) => gp.noise_variance += noise_variance,
            Self::Observer(observer) => observer.tune_for(faults.scenario)?,
            Self::Pid(pid) => pid.tune_for(faults.scenario)?,
            _ => {}
        }
        Ok(self)
    }

    /// A learner with no samples yet, for this loop.
    pub fn build<const M: usize>(
        &self,
        mrac: &Mrac<M>,
    ) -> Result<Box<dyn AdaptiveElement + Send>, Error> {
        self.build_with(&mrac.gains(), &mrac.simulation())
    }

    /// As [`build`](Self::build), for a loop whose size is known only at run time.
    pub fn build_with(
        &self,
        gains: &Gains,
        simulation: &Simulation,
    ) -> Result<Box<dyn AdaptiveElement + Send>, Error> {
        let degrees = gains.degrees()?;
        Ok(match self {
            Self::Auto(settings) => Box::new(settings.build(degrees)?),
            Self::Observer(settings) => Box::new(settings.build(degrees)?),
            Self::Pid(settings) => Box::new(settings.build(gains)?),
            Self::Pd(_) => Box::new(Pd),
            Self::Hold(_) => Box::new(Hold::default()),
            Self::Lacki(settings) => Box::new(settings.build(degrees, simulation.steps)?),
            Self::Gp(settings) => Box::new(Gp(settings.build(degrees)?)),
            Self::Rbfn(settings) => Box::new(settings.build(gains, simulation.time_step)?),
        })
    }
}

/// The settings of the online Gaussian process. [`OnlineSettings`] has their meanings and defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct OnlineGpElement {
    pub kernel: Shape,
    pub length_scale: f64,
    pub noise_variance: f64,
    pub novelty_tolerance: f64,
    pub budget: usize,
    pub dropping: Dropping,
}

impl Default for OnlineGpElement {
    fn default() -> Self {
        let OnlineSettings { kernel, noise_variance, novelty_tolerance, budget, dropping } =
            OnlineSettings::default();
        let length_scale = kernel.length_scales[0];
        let kernel = kernel.shape;
        Self { kernel, length_scale, noise_variance, novelty_tolerance, budget, dropping }
    }
}

impl OnlineGpElement {
    fn build(&self, degrees: usize) -> Result<OnlineGp, Error> {
        let Self { kernel, length_scale, noise_variance, novelty_tolerance, budget, dropping } =
            *self;
        let kernel = Kernel { shape: kernel, length_scales: vec![length_scale] };
        let settings =
            OnlineSettings { kernel, noise_variance, novelty_tolerance, budget, dropping };
        Ok(settings.build(2 * degrees, degrees)?)
    }
}

struct Gp(OnlineGp);

impl AdaptiveElement for Gp {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        Ok(self.0.predict(state, drift)?)
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(self.0.insert(observation.state, observation.drift)?)
    }
}

/// The settings of the network. [`LawSettings`] has the meanings and defaults of the last three.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct RbfnElement {
    /// Centres along each state, by default 10.
    pub grid_side: usize,
    /// The centres lie within this of 0, by default 1.
    pub grid_extent: f64,
    /// By default 0.3.
    pub length_scale: f64,
    pub learning_rate: f64,
    pub weight_bound: f64,
    pub projection_tolerance: f64,
}

impl Default for RbfnElement {
    fn default() -> Self {
        let LawSettings { learning_rate, weight_bound, projection_tolerance } =
            LawSettings::default();
        Self {
            grid_side: 10,
            grid_extent: 1.0,
            length_scale: 0.3,
            learning_rate,
            weight_bound,
            projection_tolerance,
        }
    }
}

impl RbfnElement {
    fn build(&self, gains: &Gains, time_step: f64) -> Result<Rbfn, Error> {
        let degrees = gains.degrees()?;
        base::check::positive("grid_extent", self.grid_extent)?;
        let Self { learning_rate, weight_bound, projection_tolerance, .. } = *self;
        let ranges = vec![(-self.grid_extent, self.grid_extent); 2 * degrees];
        let network = Network::on_grid(&ranges, self.grid_side, self.length_scale, degrees)?;
        let law = LawSettings { learning_rate, weight_bound, projection_tolerance };
        let law = law.build(degrees, &gains.position, &gains.velocity, time_step)?;
        Ok(Rbfn { network, law })
    }
}

struct Rbfn {
    network: Network,
    law: AdaptiveLaw,
}

impl AdaptiveElement for Rbfn {
    fn predict(&mut self, state: &[f64], drift: &mut [f64]) -> Result<(), Failure> {
        Ok(Network::predict(&mut self.network, state, drift)?)
    }

    fn observe(&mut self, observation: &Observation<'_>) -> Result<(), Failure> {
        Ok(self.law.step(&mut self.network, observation.state, observation.error)?)
    }
}
