//! The summary of one run, and the comparison of two.

use std::path::Path;

use super::Runner;
use crate::error::Error;
use crate::observer::Observer;
use crate::report::{self, Format, Sheet, TableLayout};
use crate::results::{Diff, Results};
use crate::storage::FileSource;
use crate::study::is_timing;

/// Columns, each with the values that a row may have there.
type Only = [(String, Vec<String>)];

impl Runner {
    /// The summary of the run of this name in a folder. A manifest's path stands for its name.
    pub(crate) fn table(
        &self,
        (folder, name): (&Path, &str),
        only: &Only,
        layout: &TableLayout<'_>,
    ) -> Result<Sheet, Error> {
        let results = match Path::new(name) {
            path if name.ends_with(".parquet") => self.read_file(path)?,
            path if name.ends_with(".toml") => self.read_named(folder, &stem(path))?,
            _ => self.read_named(folder, name)?,
        };
        self.require_current(&results)?;
        results.require_values(only)?;
        layout.sheet(&results, &results.summary(only, layout.measures, layout.statistic)?)
    }

    /// Compares two tables, or those of the same name in two folders. Without `measures`, it takes
    /// all that both have, timings aside.
    pub(crate) fn diff(
        &self,
        paths: [&Path; 2],
        only: &Only,
        measures: &[String],
        format: Format,
        observer: &dyn Observer,
    ) -> Result<Sheet, Error> {
        let read = |path: &Path| match path.is_file() {
            true => Ok(vec![self.read_file(path)?]),
            false => self.read_all(path, |_| true, observer),
        };
        let (first, second) = (read(paths[0])?, read(paths[1])?);
        let pairs = pair_by_name(&first, &second);
        let mut diffs = Vec::new();
        // With several experiments, a measure or a selection need only fit some.
        let mut refusal = None;
        for &pair in &pairs {
            match diff_of(pair, only, measures) {
                Ok(diff) => diffs.push((pair[1], diff)),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if diffs.iter().all(|(_, diff)| diff.rows.is_empty()) {
            return Err(refusal.unwrap_or(Error::NothingInCommon(paths.map(Path::to_owned))));
        }
        for run in first.iter().chain(&second) {
            if !pairs.iter().flatten().any(|&paired| std::ptr::eq(paired, run)) {
                observer.note(&format!("{} has no counterpart", run.manifest.source.display()));
            }
        }
        Ok(report::diff_sheet(&diffs, format))
    }

    fn read_named(&self, folder: &Path, name: &str) -> Result<Results, Error> {
        let source = FileSource::from(folder);
        match (self.read(&source, name)?, source.names(".parquet")?) {
            (Some(results), _) => Ok(results),
            (None, known) if known.is_empty() => Err(Error::NoResults(folder.to_owned())),
            (None, known) => Err(Error::NoRun { folder: folder.into(), name: name.into(), known }),
        }
    }

    fn read_file(&self, path: &Path) -> Result<Results, Error> {
        self.read_named(
            path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new(".")),
            &stem(path),
        )
    }

    /// Refuses a run whose code or data have changed, so that no old number reaches a paper.
    fn require_current(&self, results: &Results) -> Result<(), Error> {
        self.staleness(results).changed.pop().map_or(Ok(()), |path| Err(Error::Outdated(path)))
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Two lone runs are a pair whatever their names. A run that `--name` renamed pairs with its original,
/// unless it has a namesake.
fn pair_by_name<'a>(first: &'a [Results], second: &'a [Results]) -> Vec<[&'a Results; 2]> {
    if let ([first], [second]) = (first, second) {
        return vec![[first, second]];
    }
    let named = |name: &str| first.iter().find(|run| run.manifest.name == name);
    let pair = |run: &'a Results| {
        Some([named(&run.manifest.name).or_else(|| named(run.manifest.original_name()))?, run])
    };
    second.iter().filter_map(pair).collect()
}

fn diff_of<'a>(
    pair @ [first, second]: [&'a Results; 2],
    only: &Only,
    wanted: &'a [String],
) -> Result<Diff<'a>, Error> {
    let mut measures: Vec<&str> = wanted.iter().map(String::as_str).collect();
    for measure in &measures {
        pair.iter().try_for_each(|results| results.require_measure(measure))?;
    }
    if measures.is_empty() {
        let is_shared = |name: &&str| second.numeric_measures().any(|other| other == *name);
        measures.extend(first.numeric_measures().filter(|name| !is_timing(name)).filter(is_shared));
    }
    // The value may be one of a setting that only one run sweeps.
    first.require_values(only).or_else(|_| second.require_values(only))?;
    Ok(Diff::new(pair, pair.map(|results| results.rows_passing(only)), &measures))
}
