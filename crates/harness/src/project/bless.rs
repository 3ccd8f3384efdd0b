//! Making a run the stored result.

use std::path::Path;

use tables::Table;

use super::Runner;
use crate::error::Error;
use crate::observer::Observer;
use crate::report;
use crate::results::{self, COMPANIONS, MANIFEST, ORIGIN, Results};
use crate::storage::{FileSource, PendingWrites};
use crate::study::is_timing;

/// Whether two tables agree to the bit in everything but timings and metadata.
fn same_numbers(a: &Table, b: &Table) -> bool {
    let columns: Vec<&str> = a.names().filter(|name| !is_timing(name)).collect();
    a.len() == b.len()
        && a.names().eq(b.names())
        && a.rows()
            .zip(b.rows())
            .all(|(a, b)| columns.iter().all(|column| a.get(column) == b.get(column)))
}

impl Runner {
    /// Stores the named runs in `out`, or all of them, in `into` or else with the project's
    /// results. Returns each one's name, and whether its stored files changed.
    pub(crate) fn bless(
        &self,
        names: &[String],
        out: &Path,
        into: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<Vec<(String, bool)>, Error> {
        let into = match (into, &self.results) {
            (Some(into), _) => into,
            (None, FileSource::Folder(folder)) => folder,
            (None, FileSource::BuiltIn(_)) => return Err(Error::BuiltIn),
        };
        let mut runs = self.read_all(out, |_| true, observer)?;
        let known: Vec<String> = runs.iter().map(|run| run.manifest.name.clone()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            return Err(Error::NoExperiment { name: name.clone(), known });
        }
        runs.retain(|run| names.is_empty() || names.contains(&run.manifest.name));
        let runs = runs.into_iter().map(|run| self.check_blessable(run, into));
        let mut writes = PendingWrites::default();
        let mut changes = Vec::new();
        for run in runs.collect::<Result<Vec<_>, _>>()? {
            let name = run.manifest.name.clone();
            changes.push((name, self.stage_bless(run, out, into, !names.is_empty(), &mut writes)?));
        }
        writes.write()?;
        Ok(changes)
    }

    /// Refuses a run that is partial or out of date. The run that is returned has the
    /// current manifest, which may differ in claims, figures and tolerances.
    fn check_blessable(&self, mut run: Results, into: &Path) -> Result<Results, Error> {
        let refuse = |name: &str, reason| Err(Error::Unblessable { name: name.to_owned(), reason });
        if run.is_partial() {
            return refuse(
                &run.manifest.name,
                "the run is partial; run it without --quick and --only, and mend any cell that fails",
            );
        }
        if !self.staleness(&run).changed.is_empty() {
            return refuse(
                &run.manifest.name,
                "its manifest or a data file has changed since the run; run it again",
            );
        }
        if self.results.is_folder(into) {
            if self.is_external(&run)? {
                return refuse(
                    &run.manifest.name,
                    "it is not in the folder of experiments; add it there, or give --into",
                );
            }
            run.manifest = self.manifest(&run.manifest.name)?;
        }
        if run.manifest.ids() != run.table.rows().map(|row| row.text("cell").to_owned()).collect() {
            return refuse(
                &run.manifest.name,
                "the run's settings are not those of its manifest; run it again, or give --into",
            );
        }
        run.findings()?;
        Ok(run)
    }

    /// Adds a run and its figures to `writes`, and returns whether anything changed. Unless
    /// `forced`, stored timings and provenance stay where the other numbers are the same.
    fn stage_bless(
        &self,
        mut run: Results,
        from: &Path,
        into: &Path,
        forced: bool,
        writes: &mut PendingWrites,
    ) -> Result<bool, Error> {
        let mut curves = run.curves(from)?;
        if !forced && let Some(stored) = self.read(&into.into(), &run.manifest.name)? {
            let stored_curves = stored.curves(into)?;
            if same_numbers(&run.table, &stored.table) && same_numbers(&curves, &stored_curves) {
                if stored.manifest.text == run.manifest.text {
                    return Ok(false);
                }
                (run.table, curves) = (stored.table, stored_curves);
            }
        }
        for table in [&mut run.table, &mut curves] {
            table.metadata.shift_remove(COMPANIONS);
            table.metadata.shift_remove(ORIGIN);
            table.metadata.insert(MANIFEST.into(), run.manifest.text.clone());
        }
        let figures = report::draw(&run, &curves, self.is_external(&run)?);
        let figures = figures.into_iter().collect::<Result<Vec<_>, _>>()?;
        results::check_replaceable(into, &run.manifest.name)?;
        writes.add_tables(into, &run.manifest.name, &run.table, &curves)?;
        writes.files.extend(figures.iter().flat_map(|figure| figure.files(into)));
        Ok(true)
    }
}
