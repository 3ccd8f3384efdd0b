//! Checking runs against the stored results, and against the files that they were made from.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;

use super::Runner;
use crate::error::Error;
use crate::manifest::{Manifest, Override};
use crate::observer::Observer;
use crate::results::{COMPANIONS, Check, Origin, Results, Staleness};
use crate::storage::FileSource;
use crate::storage::fingerprint::{FileHashes, short_hex};

fn have_same_cells(a: &Manifest, b: &Manifest) -> bool {
    let keys = |manifest: &Manifest| -> HashSet<_> {
        manifest.cells().map(|cell| cell.cache_key()).collect()
    };
    a.text == b.text || keys(a) == keys(b)
}

/// The checks of a folder of results.
pub(crate) struct Checks {
    pub by_experiment: Vec<(String, Check)>,
    /// The stored experiments that the run does not cover.
    pub not_run: Vec<String>,
}

/// Fails if a folder to compare with holds no tables.
pub(super) fn require_tables(against: Option<&Path>) -> Result<(), Error> {
    match against {
        Some(folder) if FileSource::from(folder).names(".parquet")?.is_empty() => {
            Err(Error::NoResults(folder.to_owned()))
        }
        _ => Ok(()),
    }
}

impl Runner {
    /// Checks the named experiments in `out`, or all that were run there.
    pub(crate) fn check(
        &self,
        names: &[String],
        out: &Path,
        against: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<Checks, Error> {
        require_tables(against)?;
        let all = self.read_all(out, |_| true, observer)?;
        let mut names: IndexSet<&str> = names.iter().map(String::as_str).collect();
        let mut not_run = Vec::new();
        if names.is_empty() {
            // A companion without a table was lost or never finished, and must fail the check.
            let companions = all.iter().filter_map(|run| run.table.metadata.get(COMPANIONS));
            names.extend(all.iter().map(|run| run.manifest.name.as_str()));
            names.extend(companions.flat_map(|list| list.lines()));
            not_run = self.stored(against).names(".parquet")?;
            not_run.retain(|name| !names.contains(name.as_str()));
        }
        let check = |name: &str| {
            let run = all.iter().find(|run| run.manifest.name == name);
            let check = run.map_or(Ok(Check::absent()), |run| self.check_run(run, against))?;
            Ok((name.to_owned(), check))
        };
        let by_experiment = names.into_iter().map(check).collect::<Result<_, Error>>()?;
        Ok(Checks { by_experiment, not_run })
    }

    /// The user's folder of stored results, or else the project's.
    fn stored(&self, against: Option<&Path>) -> FileSource {
        against.map_or_else(|| self.results.clone(), FileSource::from)
    }

    pub(super) fn check_run(&self, run: &Results, against: Option<&Path>) -> Result<Check, Error> {
        let name = &run.manifest.name;
        let stored = self.read(&self.stored(against), name)?;
        // The project's own manifest must have all its stored cells. A variant of it need not.
        let is_variant = against.is_none()
            && !self.is_external(run)?
            && self.manifest(name)?.text != run.manifest.text;
        Ok(Check::new(run, stored.as_ref(), is_variant, self.staleness(run)))
    }

    /// Compares a run with its manifest and its data files as they are now. An edit that leaves the
    /// cells as they were, such as one to a claim, changes nothing. Stored results have no origin,
    /// and are never stale.
    pub(super) fn staleness(&self, run: &Results) -> Staleness {
        let mut staleness = Staleness::default();
        let Some(Origin { file, overrides, data }) = run.origin() else { return staleness };
        let (argument, shown, exists) = match file {
            Some((from_run, given)) => {
                let beside = run.manifest.source.with_file_name("").join(from_run);
                let path = if beside.is_file() { beside } else { given.clone() };
                (path.to_string_lossy().into_owned(), given, path.is_file())
            }
            None => {
                let name = run.manifest.original_name().to_owned();
                let exists = self.names().is_ok_and(|names| names.contains(&name));
                (name.clone(), format!("{name}.toml").into(), exists)
            }
        };
        if !exists {
            staleness.missing.push(shown);
            return staleness;
        }
        let overrides: Vec<Override> =
            overrides.iter().filter_map(|text| text.parse().ok()).collect();
        let current = self.manifest(&argument).and_then(|manifest| manifest.overridden(&overrides));
        let Some((current, _)) = current.ok().filter(|now| have_same_cells(&now.0, &run.manifest))
        else {
            staleness.changed.push(shown);
            return staleness;
        };
        for (path, hash) in data {
            match FileHashes::default().hash(current.source.with_file_name("").join(&path)) {
                None => staleness.missing.push(path),
                Some(now) if short_hex(&now) != hash => staleness.changed.push(path),
                Some(_) => {}
            }
        }
        staleness
    }
}
