//! Making a run the stored result.

use std::path::Path;

use tables::Table;

use crate::results::{self, Batch, COMPANIONS, MANIFEST, ORIGIN, Results};
use crate::tolerance::is_timing;
use crate::{Error, Runner};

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
    /// Refuses a run that is not the whole of its experiment as that now stands. The run takes on the
    /// present manifest, which may differ in claims, figures and tolerances.
    pub(crate) fn vet(&self, mut run: Results, into: &Path) -> Result<Results, Error> {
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
        if self.results.is(into) {
            if self.is_users_own(&run)? {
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

    /// Adds a vetted run with its figures to a batch, and says whether anything changed. Unless `forced`,
    /// stored timings and provenance stay where the other numbers are the same.
    pub(crate) fn bless(
        &self,
        mut run: Results,
        from: &Path,
        into: &Path,
        forced: bool,
        batch: &mut Batch,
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
        let figures = run.draw(&curves, self.is_users_own(&run)?)?;
        results::check_replaceable(into, &run.manifest.name)?;
        batch.add_tables(into, &run.manifest.name, &run.table, &curves)?;
        batch.files.extend(figures.iter().flat_map(|figure| figure.files(into)));
        Ok(true)
    }
}
