use base::check;
use base::column::Kind;
use ki::Norm;
use runtime::function::{Kinky, Rule};
use serde::{Deserialize, Serialize};

use super::{Fit, Function, PerInput, Profile, Task};
use crate::Error;

/// The paper's rule, on the inputs as they are. [`ki::Settings`] says more of each setting.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LackiMethod {
    /// The constant to start from, `L_start`. By default 0.
    pub lipschitz0: f64,
    /// Keep the constant where it starts.
    pub fixed: bool,
    /// `e`. By default 0.
    pub noise_bound: f64,
    /// `λ`. By default `2e`.
    pub threshold: Option<f64>,
    /// `α`. By default 1.
    pub exponent: f64,
    /// By default the max norm.
    pub norm: Norm,
    /// One for each input. By default all 1.
    pub weights: Option<Vec<f64>>,
    /// A bound on the slope along each input, in place of the constant, the norm and the weights.
    pub slopes: Option<PerInput>,
    /// A bound on the second derivative, `K`.
    pub curvature: Option<PerInput>,
    /// The most samples that may be gross errors. By default 0.
    pub outliers: usize,
    /// The input, counted from 0, that holds a nominal model's prediction: one for all targets, or one for
    /// each. The other settings are then for the remainder, which depends on none of these inputs.
    pub nominal: Vec<usize>,
    /// Keep at most this many samples: those that tighten the envelope most.
    pub budget: Option<usize>,
    /// Keep only this many of the latest samples.
    pub window: Option<usize>,
}

impl Default for LackiMethod {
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
            curvature: None,
            outliers: 0,
            nominal: Vec::new(),
            budget: None,
            window: None,
        }
    }
}

impl LackiMethod {
    /// The rule of one target, for inputs of this number and these kinds.
    pub(crate) fn rule(&self, inputs: usize, kinds: &[Kind], target: usize) -> Result<Rule, Error> {
        let Self {
            lipschitz0,
            fixed,
            noise_bound,
            threshold,
            exponent,
            norm,
            outliers,
            budget,
            window,
            ..
        } = *self;
        let row = |name, values: &Option<PerInput>| {
            values.as_ref().map(|values| values.row(name, target, inputs)).transpose()
        };
        let mut slopes = row("slopes", &self.slopes)?;
        let mut weights = self.weights.clone();
        for &input in &self.nominal {
            check::count("nominal", input, 0, inputs - 1)?;
            let factors = match &mut slopes {
                Some(slopes) => slopes,
                None => weights.get_or_insert_with(|| vec![1.0; inputs]),
            };
            factors.get_mut(input).into_iter().for_each(|factor| *factor = 0.0);
        }
        let period = |(input, kind): (usize, &Kind)| match *kind {
            Kind::Periodic(period) => Some((input, period)),
            _ => None,
        };
        let periods: Vec<_> = kinds.iter().enumerate().filter_map(period).collect();
        if periods.iter().any(|(input, _)| self.nominal.contains(input)) {
            return Err(Error::Needs("nominal", "a column that is not periodic"));
        }
        Ok(Rule {
            lipschitz0,
            fixed,
            noise_bound,
            threshold,
            exponent,
            norm,
            weights,
            slopes,
            curvatures: row("curvature", &self.curvature)?,
            outliers,
            periods,
            nominal: self.nominal.get(target).or(self.nominal.first()).copied(),
            budget,
            window,
        })
    }

    /// A minimiser with these settings, as [`ki::Settings::minimiser`] describes.
    pub fn minimiser(
        &self,
        low: &[f64],
        high: &[f64],
        tolerance: Option<f64>,
    ) -> Result<ki::Minimiser, Error> {
        check::count("inputs", low.len(), 1, crate::MAX_INPUTS)?;
        self.check_targets(1)?;
        Ok(self.rule(low.len(), &[], 0)?.settings(low.len())?.minimiser(low, high, tolerance)?)
    }

    /// Refuses settings that are given for each target, but for another number of them.
    pub fn check_targets(&self, targets: usize) -> Result<(), Error> {
        let rows = |values: &Option<PerInput>| values.as_ref().map_or(0, |values| values.0.len());
        let counts = [
            ("slopes", rows(&self.slopes)),
            ("curvature", rows(&self.curvature)),
            ("nominal", self.nominal.len()),
        ];
        match counts.into_iter().find(|&(_, count)| count > 1 && count != targets) {
            Some((name, _)) => {
                Err(Error::Needs(name, "one entry for all the targets, or one for each"))
            }
            None => Ok(()),
        }
    }

    /// The same settings for a model that has only the inputs at these places, in rising order.
    pub fn on_inputs(&self, places: &[usize]) -> Self {
        let on = |values: &Option<PerInput>| values.as_ref().map(|values| values.on_inputs(places));
        let nominal =
            self.nominal.iter().filter_map(|input| places.binary_search(input).ok()).collect();
        Self { slopes: on(&self.slopes), curvature: on(&self.curvature), nominal, ..self.clone() }
    }
}

impl Fit for LackiMethod {
    type Function = Function;
    const ABOUT: &'static str = "The paper's rule, on the inputs as they are";

    fn fit(&self, task: &Task<'_>) -> Result<Function, Error> {
        if task.has_lags && !self.nominal.is_empty() {
            return Err(Error::Needs(
                "nominal",
                "a model without lags, since a simulation could not compute that column",
            ));
        }
        let rule = self.rule(task.data.dimension, task.kinds, task.target)?;
        let samples = (task.data.inputs, task.data.dimension, task.data.outputs);
        Ok(Function::Kinky(Kinky::new(rule, task.knowledge.clone(), samples, task.progress)?))
    }

    fn profile(&self, _dimension: usize) -> Profile {
        // A row twice tells the rule no more than the row once, so all positive weights are alike to it.
        Profile { takes_monotone: true, takes_weights: true, ..Profile::default() }
    }
}
