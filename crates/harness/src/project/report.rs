//! Writing the figures and the page of a folder of results.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Runner;
use crate::error::Error;
use crate::observer::Observer;
use crate::report::{self, Section};
use crate::results::{COMPANIONS, Results};
use crate::storage::{FileSource, PendingWrites};

impl Runner {
    /// Reports on the tables in `from`, and returns the folder that was written. By default that is
    /// `from` itself, or `out` for the stored results.
    pub(crate) fn report(
        &self,
        from: &Path,
        out: Option<PathBuf>,
        observer: &dyn Observer,
    ) -> Result<PathBuf, Error> {
        let all = self.read_all(from, |_| true, observer)?;
        // A program with built-in results has no folder to compare with, so it looks for blessed
        // tables.
        let is_blessed = || all.iter().all(|run| !run.table.metadata.contains_key(COMPANIONS));
        let is_stored = self.results.is_folder(from)
            || (matches!(self.results, FileSource::BuiltIn(_)) && is_blessed());
        let out = out.unwrap_or_else(|| if is_stored { "out".into() } else { from.into() });
        if self.results.is_folder(&out) {
            return Err(Error::Protected(out));
        }
        let sections = self.write_report(&all, from, &out, None)?;
        sections.into_iter().flat_map(|section| section.figure_errors).next().map_or(Ok(out), Err)
    }

    /// Draws every figure of `all`, which was read from `from`, and writes them and the page to
    /// `out`. A figure that cannot be drawn stops nothing else, and its error is in its section.
    pub(crate) fn write_report<'a>(
        &self,
        all: &'a [Results],
        from: &Path,
        out: &Path,
        against: Option<&Path>,
    ) -> Result<Vec<Section<'a>>, Error> {
        let section = |results: &'a Results| {
            let (mut figures, mut figure_errors) = (Vec::new(), Vec::new());
            for drawn in report::draw(results, &results.curves(from)?, self.is_external(results)?) {
                drawn.map_or_else(|error| figure_errors.push(error), |figure| figures.push(figure));
            }
            Ok(Section {
                results,
                figures,
                figure_errors,
                findings: results.findings()?,
                check: self.check_run(results, against)?,
            })
        };
        let sections: Vec<Section<'a>> =
            all.par_iter().map(section).collect::<Result<_, Error>>()?;
        let mut names = HashSet::new();
        let mut writes = PendingWrites::default();
        for figure in sections.iter().flat_map(|section| &section.figures) {
            if !names.insert(&figure.name) {
                return Err(Error::SameName(figure.name.clone()));
            }
            writes.files.extend(figure.files(out));
            writes
                .files
                .push((report::figure_path(out, &figure.name, "pdf"), figure.image.pdf.clone()));
        }
        // Delete the sweep figure of an earlier run with `--set`.
        let firsts = sections.iter().filter_map(|section| section.figures.first());
        for added in
            firsts.map(|first| format!("{}-sweep", first.name)).filter(|name| !names.contains(name))
        {
            writes.stale.extend(
                ["svg", "png", "pdf"].map(|ending| report::figure_path(out, &added, ending)),
            );
        }
        writes.files.push((out.join("report.html"), report::page(&sections).into_bytes()));
        writes.write()?;
        Ok(sections)
    }
}
