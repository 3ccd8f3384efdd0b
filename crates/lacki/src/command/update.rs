use std::path::PathBuf;

use anyhow::{Result, ensure};
use models::{Member, Method, Schema, TableModel};

use crate::command::info::{DRIFT, describe_validation};
use crate::command::output::{note, watched};
use crate::command::samples::Source;
use crate::command::{contradictions, store};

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
        model.method()
    );
    Ok(())
}

impl Update {
    pub fn run(self) -> Result<()> {
        let bytes = store::read(&self.model)?;
        let mut model = store::parse(&bytes, &self.model)?;
        check_learns(&model)?;
        // The rows may come slowly through a pipe, so they are read before the model is locked.
        let table = self.source.read_for(&model.schema)?;
        let lock = store::lock(&self.model)?;
        let latest = store::read(&self.model)?;
        if latest != bytes {
            let columns = |schema: &Schema| {
                let (time, group) = crate::command::samples::series(schema);
                let series = [time, group].map(|name| name.map(String::from));
                (schema.inputs.clone(), schema.kinds.clone(), schema.targets.clone(), series)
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
        let samples = table.samples(&model.schema)?;
        table.check_bounds(&samples, &model.recipe())?;
        let drifts =
            model.fits.iter().zip(samples.by_target()).map(|(fit, data)| fit.shows_drift(data));
        let drifts = drifts.collect::<Result<Vec<bool>, _>>()?;
        watched("update", |progress| {
            model.learn(&samples.inputs, &samples.targets, &samples.groups, progress)
        })?;
        let mut notes = Vec::new();
        for ((fit, name), shows_drift) in model.fits.iter().zip(&model.schema.targets).zip(drifts) {
            let summary = fit.summary()?;
            let validation = describe_validation(fit)?;
            notes.push(format!(
                "{name}: added {} rows, for {} in all; {validation}",
                samples.len(),
                summary.rows
            ));
            let first_new = (fit.rows() - samples.len()) as u64;
            let row_name = |row: u64| match row.checked_sub(first_new) {
                Some(new) => format!("line {}", table.dataset.line_of(samples.rows[new as usize])),
                None => contradictions::by_order(row),
            };
            notes.extend(
                contradictions::describe(fit, row_name).map(|text| format!("{name}: {text}")),
            );
            if shows_drift || summary.has_drifted {
                notes.push(format!("  {DRIFT}"));
            } else if let Method::Auto(_) = fit.recipe().method {
                let share = 100.0 * summary.kinky_share;
                notes.push(format!("  The trends and weights are frozen, and new rows reach {share:.0}% of the prediction."));
            }
        }
        if model.simulation.members.iter().any(|member| matches!(member.1, Member::Network(_))) {
            notes.push("The networks that simulate, and their band, stay as they were. Refit to renew them.".into());
        }
        store::save(&model, &self.model, lock)?;
        notes.iter().for_each(note);
        Ok(())
    }
}
