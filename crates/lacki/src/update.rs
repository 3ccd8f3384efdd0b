use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::output::{note, watched};
use crate::samples::{Samples, Source};
use crate::store;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lacki update period.lacki more.csv")]
pub struct Update {
    /// The model file, which is replaced
    model: PathBuf,
    #[command(flatten)]
    source: Source,
}

impl Update {
    pub fn run(self) -> Result<()> {
        let _lock = store::lock(&self.model);
        let mut model = store::load(&self.model)?;
        let method = &model.method;
        ensure!(
            model.fits[0].is_kinky(),
            "a {method} model cannot take more rows; refit it with `lacki fit` on all of them"
        );
        let samples = Samples::new(&model.schema, &self.source.read_for(&model.schema)?)?;
        watched("update", |progress| model.learn(&samples.inputs, &samples.targets, progress))?;
        store::save(&model, &self.model)?;
        for (summary, name) in
            model.fits.iter().map(models::Fitted::summary).zip(&model.schema.targets)
        {
            note(format!("{name}: added {} rows, for {} in all", samples.len(), summary.rows));
            if model.method == "auto" {
                let share = 100.0 * summary.kinky_share;
                note(format!(
                    "  The trend, weights and interval are frozen, and new rows reach {share:.0}% of the prediction; refit to tune them."
                ));
            }
        }
        Ok(())
    }
}
