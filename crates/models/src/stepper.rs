//! A model file's predictions inside a real-time loop.

use base::check;

use crate::fitted::Workspace;
use crate::{Error, Estimate, History, TableModel};

/// Predicts one row at a time, with the model's scaling, trend and lags. A step allocates nothing and
/// starts no thread, and gives the same bits as `lacki predict`.
pub struct Stepper<'a> {
    model: &'a TableModel,
    history: History<'a>,
    workspaces: Vec<Workspace>,
    features: Vec<f64>,
    estimates: Vec<Estimate>,
}

impl TableModel {
    /// A predictor with no history yet, whose intervals have this coverage.
    pub fn stepper(&self, coverage: f64) -> Result<Stepper<'_>, Error> {
        let workspaces =
            self.fits.iter().map(|fit| fit.workspace(coverage)).collect::<Result<_, _>>()?;
        let (features, estimates) = (
            Vec::with_capacity(self.schema.features().count()),
            Vec::with_capacity(self.fits.len()),
        );
        Ok(Stepper {
            model: self,
            history: History::new(&self.schema),
            workspaces,
            features,
            estimates,
        })
    }
}

impl Stepper<'_> {
    /// Takes the inputs of the next step, in the order of the schema, and estimates each target. There
    /// is no estimate while an input or a lag is missing; NaN stands for a missing value.
    pub fn step(&mut self, inputs: &[f64]) -> Result<Option<&[Estimate]>, Error> {
        check::length("inputs", inputs.len(), self.model.schema.inputs.len())?;
        inputs.iter().filter(|x| !x.is_nan()).try_for_each(|&x| check::finite("an input", x))?;
        self.features.clear();
        self.estimates.clear();
        if !self.history.push(inputs, &mut self.features) {
            return Ok(None);
        }
        for (fit, workspace) in self.model.fits.iter().zip(&mut self.workspaces) {
            self.estimates.push(fit.estimate_one(&self.features, workspace)?);
        }
        Ok(Some(&self.estimates))
    }

    /// Takes the targets that were measured at this step, for the lags of later ones.
    pub fn measure(&mut self, targets: &[f64]) -> Result<(), Error> {
        check::length("targets", targets.len(), self.model.fits.len())?;
        targets.iter().filter(|y| !y.is_nan()).try_for_each(|&y| check::finite("a target", y))?;
        targets
            .iter()
            .enumerate()
            .for_each(|(target, &value)| self.history.replace_target(target, value));
        Ok(())
    }

    /// Forgets the lags, as after a gap.
    pub fn restart(&mut self) {
        self.history.restart();
    }
}
