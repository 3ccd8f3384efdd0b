//! The settings of kinky inference on one output.

use alloc::vec::Vec;

use base::check;
use ki::{Axis, Learner, Norm};

use crate::Error;

/// The settings of kinky inference. [`ki::Settings`] has their meanings.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Rule {
    pub lipschitz0: f64,
    pub fixed: bool,
    pub noise_bound: f64,
    pub threshold: Option<f64>,
    pub exponent: f64,
    pub norm: Norm,
    pub weights: Option<Vec<f64>>,
    pub slopes: Option<Vec<f64>>,
    pub curvatures: Option<Vec<f64>>,
    pub outliers: usize,
    /// Each periodic input, with its period.
    pub periods: Vec<(usize, f64)>,
    /// The input that holds a nominal model's prediction. The other settings are for what that leaves over.
    pub nominal: Option<usize>,
    pub budget: Option<usize>,
    pub window: Option<usize>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            lipschitz0: 0.0,
            fixed: false,
            noise_bound: 0.0,
            threshold: None,
            exponent: 1.0,
            norm: Norm::Max,
            weights: None,
            slopes: None,
            curvatures: None,
            outliers: 0,
            periods: Vec::new(),
            nominal: None,
            budget: None,
            window: None,
        }
    }
}

impl Rule {
    /// The settings of an index of this many inputs.
    pub fn settings(&self, inputs: usize) -> Result<ki::Settings, Error> {
        check::non_negative("lipschitz0", self.lipschitz0)?;
        self.nominal
            .map_or(Ok(()), |input| check::count("nominal", input, 0, inputs.saturating_sub(1)))?;
        if self.fixed && self.threshold.is_some() {
            return Err(ki::Error::Conflict("threshold", "fixed").into());
        }
        let start =
            if self.fixed { ki::Settings::fixed_lipschitz } else { ki::Settings::lipschitz };
        let mut settings = start(ki::Settings::new(inputs), self.lipschitz0);
        if let Some(threshold) = self.threshold {
            settings = settings.threshold(threshold);
        }
        if let Some(weights) = &self.weights {
            settings = settings.weights(weights);
        }
        if let Some(slopes) = &self.slopes {
            settings = settings.slopes(slopes);
        }
        if let Some(curvatures) = &self.curvatures {
            settings = settings.curvatures(curvatures);
        }
        // Slopes bring their own norm, so the default is not passed on as a choice.
        if self.norm != Norm::default() {
            settings = settings.norm(self.norm);
        }
        for &(input, period) in &self.periods {
            settings = settings.axis(input, Axis::Periodic(period));
        }
        Ok(settings.noise_bound(self.noise_bound).exponent(self.exponent).outliers(self.outliers))
    }

    /// An empty learner with these [`settings`](Self::settings), and any that were added to them.
    pub fn learner(&self, settings: &ki::Settings) -> Result<Learner, Error> {
        Ok(match (self.budget, self.window) {
            (None, None) => settings.build()?.into(),
            (Some(budget), None) => settings.budgeted(budget)?.into(),
            (None, Some(length)) => settings.window(length)?.into(),
            _ => return Err(ki::Error::Conflict("budget", "window").into()),
        })
    }

    /// Whether it keeps only some of its samples.
    pub fn is_bounded(&self) -> bool {
        self.budget.or(self.window).is_some()
    }
}
