//! What may go wrong in a loop, from named settings. Any of the faults can be combined.

use base::check::{self, NoEffect};
use serde::{Deserialize, Serialize};

use crate::{Error, SampleSensor, Sensor, StateNoise, Stream};

/// A set of faults. As text, it is their names joined by `+`, such as `noisy+glitches`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Scenario(u16);

#[allow(non_upper_case_globals)]
impl Scenario {
    /// Every step has an exact sample.
    pub const Exact: Self = Self(0);
    /// Samples have uniform noise.
    pub const Noisy: Self = Self(1);
    /// There is a sample only at regular intervals.
    pub const Sparse: Self = Self(1 << 1);
    /// No step has a sample after some time.
    pub const Stopped: Self = Self(1 << 2);
    /// The drift is multiplied from some time on.
    pub const Changed: Self = Self(1 << 3);
    /// The learner is given a grid of samples beforehand, and none in the run.
    pub const Offline: Self = Self(1 << 4);
    /// The measured state has uniform noise, and the drift is found by differencing it.
    pub const Differenced: Self = Self(1 << 5);
    /// Now and then a sample is far off.
    pub const Glitches: Self = Self(1 << 6);
    /// There are random spells without samples.
    pub const Outages: Self = Self(1 << 7);
    /// The actuator has a limit.
    pub const Saturated: Self = Self(1 << 8);
    /// Noisy, differenced, glitches, outages and changed, all at once.
    pub const Combined: Self = Self(
        Self::Noisy.0 | Self::Differenced.0 | Self::Glitches.0 | Self::Outages.0 | Self::Changed.0,
    );

    const NAMES: [(&str, Self); 11] = [
        ("combined", Self::Combined),
        ("noisy", Self::Noisy),
        ("sparse", Self::Sparse),
        ("stopped", Self::Stopped),
        ("changed", Self::Changed),
        ("offline", Self::Offline),
        ("differenced", Self::Differenced),
        ("glitches", Self::Glitches),
        ("outages", Self::Outages),
        ("saturated", Self::Saturated),
        ("exact", Self::Exact),
    ];

    /// Whether it has all the faults of another.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Scenario {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl TryFrom<String> for Scenario {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.split('+').try_fold(Self::Exact, |all, name| {
            let known = Self::NAMES.iter().find(|known| known.0 == name.trim());
            let names = || Self::NAMES.map(|known| known.0).join(", ");
            Ok(all
                | known
                    .ok_or_else(|| {
                        format!("unknown scenario `{name}`; join any of these with +: {}", names())
                    })?
                    .1)
        })
    }
}

impl From<Scenario> for String {
    fn from(scenario: Scenario) -> Self {
        let singles = Scenario::NAMES
            .iter()
            .filter(|known| known.1.0.is_power_of_two() && scenario.has(known.1));
        singles
            .map(|known| known.0.to_owned())
            .reduce(|all, name| format!("{all}+{name}"))
            .unwrap_or("exact".into())
    }
}

/// Declares a struct of settings that also has those of [`Faults`], since serde cannot both flatten a struct and
/// refuse unknown keys. It gets `with_faults`, which takes its own fields in order, and `faults`.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_with_faults {
    ($(#[$attribute:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $kind:ty,)* }) => {
        $crate::settings_with_faults! { @ $(#[$attribute])* $name { $($(#[$doc])* $field: $kind,)* } {
            /// The faults that it has.
            scenario: $crate::Scenario,
            /// For `noisy`: the bound of the noise.
            sample_noise: f64,
            /// For `sparse`: the steps from one sample to the next.
            sample_every: usize,
            /// For `stopped`, in seconds.
            samples_until: f64,
            /// For `changed`, in seconds.
            change_time: f64,
            /// For `changed`: by what the drift is multiplied.
            change_factor: f64,
            /// For `differenced`: the bound of the noise on a position, and on a velocity.
            state_noise: [f64; 2],
            /// For `glitches`: the probability that a sample is one.
            glitch_rate: f64,
            /// For `glitches`: one is uniform within this.
            glitch_size: f64,
            /// For `outages`: the mean number of steps between two.
            outage_every: usize,
            /// For `outages`: the length of one.
            outage_steps: usize,
            /// For `saturated`: the most of each input.
            input_limit: f64,
        }}
    };
    (@ $(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }
        { $($(#[$fault_doc:meta])* $fault:ident: $fault_kind:ty,)* }) => {
        $(#[$attribute])*
        pub struct $name {
            $($(#[$doc])* pub $field: $kind,)*
            $($(#[$fault_doc])* pub $fault: $fault_kind,)*
        }

        impl $name {
            /// Its settings of faults.
            pub fn faults(&self) -> $crate::Faults {
                $crate::Faults { $($fault: self.$fault,)* }
            }

            /// These faults, with zeros and empty lists for all else.
            #[allow(dead_code)]
            fn with_faults(faults: $crate::Faults) -> Self {
                Self { $($field: Default::default(),)* $($fault: faults.$fault,)* }
            }
        }
    };
}

settings_with_faults! {
    /// The faults of a loop. Only the settings of those in its `scenario` have an effect.
    #[derive(Clone, Copy, Debug)]
    pub struct Faults {}
}

impl Default for Faults {
    fn default() -> Self {
        Self {
            scenario: Scenario::Exact,
            sample_noise: 0.5,
            sample_every: 20,
            samples_until: 30.0,
            change_time: 25.0,
            change_factor: 2.0,
            state_noise: [0.005; 2],
            glitch_rate: 0.005,
            glitch_size: 20.0,
            outage_every: 1000,
            outage_steps: 200,
            input_limit: 10.0,
        }
    }
}

impl Faults {
    /// The settings of the faults that it does not have.
    pub fn ineffective_settings(&self) -> Vec<NoEffect> {
        let has = |fault| self.scenario.has(fault);
        let ineffective = NoEffect::among([
            ("sample_noise", has(Scenario::Noisy), "scenario='noisy'"),
            ("sample_every", has(Scenario::Sparse), "scenario='sparse'"),
            ("samples_until", has(Scenario::Stopped), "scenario='stopped'"),
            ("change_time", has(Scenario::Changed), "scenario='changed'"),
            ("change_factor", has(Scenario::Changed), "scenario='changed'"),
            ("state_noise", has(Scenario::Differenced), "scenario='differenced'"),
            ("glitch_rate", has(Scenario::Glitches), "scenario='glitches'"),
            ("glitch_size", has(Scenario::Glitches), "scenario='glitches'"),
            ("outage_every", has(Scenario::Outages), "scenario='outages'"),
            ("outage_steps", has(Scenario::Outages), "scenario='outages'"),
            ("input_limit", has(Scenario::Saturated), "scenario='saturated'"),
        ]);
        ineffective.collect()
    }

    /// Checks every setting.
    pub fn validate(&self) -> Result<(), Error> {
        check::finite("change_time", self.change_time)?;
        check::finite("change_factor", self.change_factor)?;
        check::non_negative("sample_noise", self.sample_noise)?;
        check::non_negative("samples_until", self.samples_until)?;
        check::count("sample_every", self.sample_every, 1, usize::MAX)?;
        self.state_noise.iter().try_for_each(|&bound| check::non_negative("state_noise", bound))?;
        check::setting(
            "glitch_rate",
            self.glitch_rate,
            (0.0..=1.0).contains(&self.glitch_rate),
            "from 0 to 1",
        )?;
        check::non_negative("glitch_size", self.glitch_size)?;
        check::count("outage_every", self.outage_every, 1, usize::MAX)?;
        Ok(check::positive("input_limit", self.input_limit)?)
    }

    /// Whether a run depends on its seed.
    pub fn is_random(&self) -> bool {
        let others = [Scenario::Differenced, Scenario::Glitches, Scenario::Outages];
        self.white_noise() != 0.0 || others.into_iter().any(|fault| self.scenario.has(fault))
    }

    fn white_noise(&self) -> f64 {
        if self.scenario.has(Scenario::Noisy) { self.sample_noise } else { 0.0 }
    }

    /// The bound and the variance of a sample's noise, glitches apart.
    pub fn noise(&self, time_step: f64) -> (f64, f64) {
        let differenced = if self.scenario.has(Scenario::Differenced) {
            self.state_noise[1] / time_step
        } else {
            0.0
        };
        (
            self.white_noise() + 2.0 * differenced,
            (self.white_noise().powi(2) + 2.0 * differenced.powi(2)) / 3.0,
        )
    }

    /// When the drift changes, and by what factor, if it does.
    pub fn change(&self) -> Option<(f64, f64)> {
        self.scenario.has(Scenario::Changed).then_some((self.change_time, self.change_factor))
    }

    /// The limit on the actuator, if it has one.
    pub fn actuator_limit(&self) -> Option<f64> {
        self.scenario.has(Scenario::Saturated).then_some(self.input_limit)
    }

    /// The noise on the state, if it has any. `stream` gives the random stream of a name.
    pub fn noise_on_state(&self, stream: impl Fn(&str) -> Stream) -> Option<StateNoise> {
        let [position, velocity] = self.state_noise;
        self.scenario.has(Scenario::Differenced).then(|| StateNoise {
            position,
            velocity,
            stream: stream("state noise"),
        })
    }

    /// The sensor that has these faults.
    pub fn sensor(&self, time_step: f64, stream: impl Fn(&str) -> Stream) -> FaultySensor {
        let has = |fault| self.scenario.has(fault);
        let samples = SampleSensor {
            noise_bound: self.white_noise(),
            every: if has(Scenario::Sparse) { self.sample_every } else { 1 },
            until: match (has(Scenario::Offline), has(Scenario::Stopped)) {
                (true, _) => 0,
                (_, true) => (self.samples_until / time_step).round() as usize,
                _ => usize::MAX,
            },
            stream: stream("sample noise"),
        };
        let glitches = has(Scenario::Glitches).then(|| stream("glitches"));
        let outages = has(Scenario::Outages).then(|| stream("outages"));
        FaultySensor { samples, faults: *self, glitches, outages, outage_ends: 0 }
    }
}

/// The sensor of some [`Faults`].
#[derive(Clone, Debug)]
pub struct FaultySensor {
    samples: SampleSensor,
    faults: Faults,
    glitches: Option<Stream>,
    outages: Option<Stream>,
    outage_ends: usize,
}

impl Sensor for FaultySensor {
    fn measure(&mut self, step: usize, drift: &mut [f64]) -> bool {
        let Faults { glitch_rate, glitch_size, outage_every, outage_steps, .. } = self.faults;
        let is_due = self.samples.measure(step, drift);
        if let Some(stream) = &mut self.glitches {
            for sample in drift {
                *sample += if stream.unit() < glitch_rate {
                    stream.uniform(-glitch_size, glitch_size)
                } else {
                    0.0
                };
            }
        }
        if let Some(stream) = self.outages.as_mut().filter(|_| step >= self.outage_ends)
            && stream.below(outage_every) == 0
        {
            self.outage_ends = step.saturating_add(outage_steps);
        }
        is_due && step >= self.outage_ends
    }
}
