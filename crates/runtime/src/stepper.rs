//! A model inside a real-time loop.

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::coding::coded;
use crate::function::Workspace;
use crate::simulation::FreeRun;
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
    /// The same, as one target codes them.
    coded: Vec<f64>,
    estimates: Vec<Estimate>,
    coverage: f64,
    free_run: FreeRun,
    /// The simulated value of each target.
    values: Vec<f64>,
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
            coded: Vec::new(),
            estimates: Vec::new(),
            coverage,
            free_run: FreeRun::default(),
            values: Vec::with_capacity(self.targets.len()),
            model: self,
        };
        // One estimate brings the buffers to their full size.
        stepper.estimate()?;
        match stepper.run_freely() {
            Ok(()) | Err(Error::Diverged) => stepper.restart(),
            Err(error) => return Err(error),
        }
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

    /// Takes the inputs of the next step, in the order of the schema, and estimates each target. NaN stands
    /// for a missing value, and [`Kind::level`](crate::Kind::level) gives the number of a level. There is no estimate
    /// while a lag is not known, or an input is missing and the schema takes no gaps.
    pub fn step(&mut self, inputs: &[f64]) -> Result<Option<&[Estimate]>, Error> {
        let has_lags = self.push(inputs)?;
        self.free_run.restart();
        if !has_lags {
            return Ok(None);
        }
        self.estimate()?;
        Ok(Some(&self.estimates))
    }

    /// As [`step`](Self::step), for a step that will not be measured. The first such step starts a simulation from
    /// the measured lags, and later ones go on with it. Each interval is the band for that many steps ahead.
    pub fn simulate(&mut self, inputs: &[f64]) -> Result<Option<&[Estimate]>, Error> {
        if !self.push(inputs)? {
            self.free_run.restart();
            return Ok(None);
        }
        self.run_freely()?;
        self.history.set_targets(&self.values);
        self.features.clear();
        Ok(Some(&self.estimates))
    }

    fn push(&mut self, inputs: &[f64]) -> Result<bool, Error> {
        check_row("inputs", inputs, self.model.schema.inputs.len())?;
        self.features.clear();
        Ok(self.history.push(&self.model.schema, inputs, &mut self.features))
    }

    fn run_freely(&mut self) -> Result<(), Error> {
        let Model { schema, targets, simulation, .. } = &self.model;
        let targets = targets.iter().map(Target::to_ref);
        let estimates =
            self.free_run.step(schema, simulation, targets, &self.features, self.coverage)?;
        self.estimates.clear();
        self.estimates.extend(estimates);
        self.values.clear();
        self.values.extend(estimates.iter().map(|estimate| estimate.value));
        Ok(())
    }

    fn estimate(&mut self) -> Result<(), Error> {
        self.estimates.clear();
        for (target, &level) in self.model.targets.iter().zip(&self.levels) {
            let Target { coding, predictor, calibration, .. } = target;
            let query = coded(coding.as_ref(), &self.features, &mut self.coded);
            let mut estimate =
                predictor.estimate_one(query, calibration, level, &mut self.workspace)?;
            if let Some(coding) = coding {
                coding.widen(&self.features, &mut estimate, level, &predictor.knowledge);
            }
            self.estimates.push(estimate);
        }
        Ok(())
    }

    /// Takes the targets that were measured at this step, for the lags of later ones.
    pub fn measure(&mut self, targets: &[f64]) -> Result<(), Error> {
        check_row("targets", targets, self.model.targets.len())?;
        self.history.set_targets(targets);
        self.free_run.restart();
        Ok(())
    }

    /// As [`measure`](Self::measure), and the model also learns the step, if it had an estimate and has its targets. Only
    /// `auto` and `lacki` can. The quantiles of the interval stay as they were calibrated.
    pub fn learn(&mut self, targets: &[f64]) -> Result<(), Error> {
        self.measure(targets)?;
        if self.features.is_empty() || targets.iter().any(|y| y.is_nan()) {
            return Ok(());
        }
        for (target, &output) in self.model.targets.iter_mut().zip(targets) {
            let input = coded(target.coding.as_ref(), &self.features, &mut self.coded);
            target.predictor.function.learn_one(input, output, &mut self.workspace)?;
            target.calibration.domain.iter_mut().for_each(|domain| domain.add(input));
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
        self.free_run.restart();
    }
}
