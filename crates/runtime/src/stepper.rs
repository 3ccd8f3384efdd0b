//! A model inside a real-time loop.

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::function::Workspace;
use crate::{Error, Estimate, History, Level, Model, Target};

/// Predicts one row at a time, with the model's scaling, trends and lags. A step allocates nothing and starts
/// no thread, and gives the same bits as `lacki predict`.
#[derive(Clone, Debug)]
pub struct Stepper {
    model: Model,
    /// For each target.
    levels: Vec<Level>,
    history: History,
    workspace: Workspace,
    /// The model's inputs at the last step, or nothing if one was missing.
    features: Vec<f64>,
    estimates: Vec<Estimate>,
}

impl Model {
    /// A stepper with no history yet, whose intervals have this coverage.
    pub fn into_stepper(self, coverage: f64) -> Result<Stepper, Error> {
        let levels = self.targets.iter().map(|target| target.calibration.level(coverage));
        let mut stepper = Stepper {
            levels: levels.collect::<Result<_, _>>()?,
            history: History::new(&self.schema),
            workspace: Workspace::default(),
            features: vec![0.0; self.schema.dimension()],
            estimates: Vec::new(),
            model: self,
        };
        // One estimate brings the buffers to their full size.
        stepper.estimate()?;
        stepper.features.clear();
        Ok(stepper)
    }
}

/// NaN stands for a missing value.
fn check_row(what: &'static str, values: &[f64], length: usize) -> Result<(), Error> {
    check::length(what, values.len(), length)?;
    Ok(values.iter().filter(|x| !x.is_nan()).try_for_each(|&x| check::finite(what, x))?)
}

impl Stepper {
    /// The model, with whatever it has learnt since.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes the inputs of the next step, in the order of the schema, and estimates each target. There is no
    /// estimate while an input or a lag is missing; NaN stands for a missing value.
    pub fn step(&mut self, inputs: &[f64]) -> Result<Option<&[Estimate]>, Error> {
        check_row("inputs", inputs, self.model.schema.inputs.len())?;
        self.features.clear();
        if !self.history.push(&self.model.schema, inputs, &mut self.features) {
            return Ok(None);
        }
        self.estimate()?;
        Ok(Some(&self.estimates))
    }

    fn estimate(&mut self) -> Result<(), Error> {
        self.estimates.clear();
        for (Target { predictor, calibration, .. }, &level) in
            self.model.targets.iter().zip(&self.levels)
        {
            self.estimates.push(predictor.estimate_one(
                &self.features,
                calibration,
                level,
                &mut self.workspace,
            )?);
        }
        Ok(())
    }

    /// Takes the targets that were measured at this step, for the lags of later ones.
    pub fn measure(&mut self, targets: &[f64]) -> Result<(), Error> {
        check_row("targets", targets, self.model.targets.len())?;
        self.history.set_targets(targets);
        Ok(())
    }

    /// As [`measure`](Self::measure), and the model also learns the step, unless a value of it is missing. Only
    /// `auto` and `lacki` can. The quantiles of the interval stay as they were calibrated.
    pub fn learn(&mut self, targets: &[f64]) -> Result<(), Error> {
        self.measure(targets)?;
        if self.features.is_empty() || targets.iter().any(|y| y.is_nan()) {
            return Ok(());
        }
        for (target, &output) in self.model.targets.iter_mut().zip(targets) {
            target.predictor.function.learn_one(&self.features, output, &mut self.workspace)?;
            target.calibration.domain.iter_mut().for_each(|domain| domain.add(&self.features));
            target.rows += 1;
        }
        self.features.clear();
        Ok(())
    }

    /// Makes room, so that learning this many more steps allocates nothing.
    pub fn reserve(&mut self, steps: usize) -> Result<(), Error> {
        for Target { predictor, calibration, .. } in &mut self.model.targets {
            predictor.function.reserve(steps, &mut self.workspace)?;
            calibration.domain.iter_mut().for_each(|domain| domain.reserve());
        }
        Ok(())
    }

    /// Forgets the lags, as after a gap.
    pub fn restart(&mut self) {
        self.history.restart();
    }
}
