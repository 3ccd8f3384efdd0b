//! An experiment's result table, and what can be concluded from it.

mod check;
mod claims;
mod diff;
mod estimate;
mod origin;
mod runs;
mod score;
mod sign_test;
mod summary;
mod tolerance;

use std::path::Path;

use tables::Table;

use crate::error::Error;
use crate::manifest::Manifest;
use crate::settings::Selection;
use crate::storage::FileSource;
use crate::study::Study;
pub(crate) use check::Check;
pub(crate) use claims::{Finding, Verdict};
pub(crate) use diff::Diff;
pub(crate) use estimate::{Estimate, Statistic, digits_to_tell_apart};
pub(crate) use origin::{Origin, Staleness};
pub(crate) use summary::{Summary, SummaryRow};

/// Keys of the metadata.
pub(crate) const MANIFEST: &str = "lacki.manifest";
/// The experiments that were run by the same command. A blessed table does not have it.
pub(crate) const COMPANIONS: &str = "lacki.companions";
pub(crate) const ORIGIN: &str = "lacki.origin";
/// The experiment that `--name` renamed.
pub(crate) const VARIANT_OF: &str = "lacki.variant_of";
/// The versions of Python and of the packages that the cells imported, if any did.
pub(crate) const PYTHON: &str = "lacki.python";
pub(crate) const SELECTION: &str = "lacki.selection";
pub(crate) const FORMAT: &str = "lacki.format";
pub(crate) const PROVENANCE: [&str; 3] = ["lacki.version", "lacki.commit", "lacki.processor"];

/// The value under [`FORMAT`].
pub(crate) const FORMAT_VERSION: &str = "1";

pub(crate) struct Results {
    pub manifest: Manifest,
    pub selection: Selection,
    pub table: Table,
}

/// Fails if `NAME.parquet` in the folder is some other table than a result. Returns whether it is
/// blessed.
pub(crate) fn check_replaceable(folder: &Path, name: &str) -> Result<bool, Error> {
    let path = folder.join(format!("{name}.parquet"));
    match Table::read(&path) {
        Ok(table) if !table.metadata.contains_key(MANIFEST) => Err(Error::NotResults(path)),
        table => Ok(table.is_ok_and(|table| !table.metadata.contains_key(COMPANIONS))),
    }
}

fn read_table(source: &FileSource, file: &str) -> Result<Option<Table>, Error> {
    Ok(source.read(file)?.map(|bytes| Table::from_bytes(bytes, &source.path(file))).transpose()?)
}

impl Results {
    /// The results of this name in a folder, if there are any.
    pub fn read(
        source: &FileSource,
        name: &str,
        studies: &[&'static dyn Study],
    ) -> Result<Option<Self>, Error> {
        let file = format!("{name}.parquet");
        let Some(table) = read_table(source, &file)? else { return Ok(None) };
        let path = source.path(&file);
        let entry = |key: &str| table.metadata.get(key);
        let selection = entry(SELECTION).and_then(|text| toml::from_str(text).ok());
        let (Some(text), Some(selection), Some(FORMAT_VERSION)) =
            (entry(MANIFEST), selection, entry(FORMAT).map(String::as_str))
        else {
            return Err(Error::NotResults(path));
        };
        let mut manifest = Manifest::parse(&path, text, studies)?;
        manifest.variant_of = entry(VARIANT_OF).cloned();
        Ok(Some(Self { manifest, selection, table }))
    }

    pub fn curves(&self, folder: &Path) -> Result<Table, Error> {
        Ok(read_table(&folder.into(), &format!("{}.curves.parquet", self.manifest.name))?
            .unwrap_or_default())
    }

    /// What it was made from, unless it is blessed.
    pub fn origin(&self) -> Option<Origin> {
        toml::from_str(self.table.metadata.get(ORIGIN)?).ok()
    }

    pub fn is_partial(&self) -> bool {
        self.selection != Selection::default() || self.table.len() < self.manifest.cell_count()
    }
}
