use std::path::PathBuf;

use anyhow::{Result, ensure};
use models::{Schema, TableModel};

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

fn check_learns(model: &TableModel) -> Result<()> {
    ensure!(
        model.fits[0].is_kinky(),
        "a {} model cannot take more rows; refit it with `lacki fit` on all of them",
        model.method
    );
    Ok(())
}

impl Update {
    pub fn run(self) -> Result<()> {
        let bytes = store::read(&self.model)?;
        let mut model = store::parse(&bytes, &self.model)?;
        check_learns(&model)?;
        // The rows may come slowly through a pipe, so they are read before the model is locked.
        let dataset = self.source.read_for(&model.schema)?;
        let lock = store::lock(&self.model)?;
        let latest = store::read(&self.model)?;
        if latest != bytes {
            let columns = |schema: &Schema| {
                let (time, group) = crate::samples::series(schema);
                let series = [time, group].map(|name| name.map(String::from));
                (schema.inputs.clone(), schema.targets.clone(), series)
            };
            let before = columns(&model.schema);
            model = store::parse(&latest, &self.model)?;
            ensure!(
                columns(&model.schema) == before,
                "the model was fitted again on other columns meanwhile, so no row was added"
            );
            check_learns(&model)?;
        }
        drop((bytes, latest));
        let samples = Samples::new(&model.schema, &dataset)?;
        samples.check_bounds(&model.recipe(), &dataset)?;
        watched("update", |progress| model.learn(&samples.inputs, &samples.targets, progress))?;
        store::save(&model, &self.model, lock)?;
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
