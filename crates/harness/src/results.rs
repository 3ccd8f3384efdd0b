//! An experiment's tables on disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sysinfo::{CpuRefreshKind, RefreshKind, System};
use tables::Table;

use crate::manifest::Manifest;
use crate::origin::Origin;
use crate::plan::{Harvest, Plan};
use crate::selector::Selection;
use crate::shelf::Shelf;
use crate::{Error, Study};

/// Keys of the metadata.
pub(crate) const MANIFEST: &str = "lacki.manifest";
pub(crate) const COMPANIONS: &str = "lacki.companions";
pub(crate) const ORIGIN: &str = "lacki.origin";
const SELECTION: &str = "lacki.selection";
const FORMAT: &str = "lacki.format";
pub(crate) const PROVENANCE: [&str; 3] = ["lacki.version", "lacki.commit", "lacki.processor"];

/// The model and the architecture of this machine's processor.
pub fn processor() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let brand = system.cpus().first().map_or("", |cpu| cpu.brand().trim());
    format!("{brand} ({})", std::env::consts::ARCH)
}

pub(crate) struct Results {
    pub manifest: Manifest,
    pub selection: Selection,
    pub table: Table,
}

/// Files to be written together, and others that they make stale.
#[derive(Default)]
pub(crate) struct Batch {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub stale: Vec<PathBuf>,
}

impl Batch {
    /// Adds an experiment's two files. The table goes last, so that it never lacks its curves.
    pub fn add_tables(
        &mut self,
        folder: &Path,
        name: &str,
        table: &Table,
        curves: &Table,
    ) -> Result<(), Error> {
        for (table, ending) in [(curves, "curves.parquet"), (table, "parquet")] {
            let path = folder.join(format!("{name}.{ending}"));
            match table.is_empty() {
                true => self.stale.push(path),
                false => self.files.push((path.clone(), table.to_bytes(&path)?)),
            }
        }
        Ok(())
    }

    pub fn write(self) -> Result<(), Error> {
        tables::write_together(&self.files)?;
        self.stale.into_iter().try_for_each(|path| match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::Io { path, cause }),
            _ => Ok(()),
        })
    }
}

/// Refuses to go on if a table would replace a file that is no result. It says whether one is blessed.
pub(crate) fn check_replaceable(folder: &Path, name: &str) -> Result<bool, Error> {
    let path = folder.join(format!("{name}.parquet"));
    match Table::read(&path) {
        Ok(table) if !table.metadata.contains_key(MANIFEST) => Err(Error::NotResults(path)),
        table => Ok(table.is_ok_and(|table| !table.metadata.contains_key(COMPANIONS))),
    }
}

fn table_on(shelf: &Shelf, file: &str) -> Result<Option<Table>, Error> {
    Ok(shelf.read(file)?.map(|bytes| Table::from_bytes(bytes, &shelf.path(file))).transpose()?)
}

impl Harvest {
    /// Records where the tables came from. `companions` are the experiments run with this one.
    pub fn stamp(&mut self, plan: &Plan, out: &Path, commit: &str, companions: &[String]) {
        let selection = toml::to_string(&plan.selection).unwrap_or_default();
        let provenance = [
            env!("CARGO_PKG_VERSION").to_owned(),
            commit.to_owned(),
            Vec::from_iter(self.processors.clone()).join(" and "),
        ];
        let own =
            [(FORMAT, "1".into()), (MANIFEST, plan.manifest.text.clone()), (SELECTION, selection)];
        let entries = own.into_iter().chain(PROVENANCE.into_iter().zip(provenance));
        self.table.metadata = entries.map(|(key, value)| (key.to_owned(), value)).collect();
        self.curves.metadata = self.table.metadata.clone();
        self.table.metadata.insert(COMPANIONS.into(), companions.join("\n"));
        let origin = toml::to_string(&Origin::of(plan, out)).unwrap_or_default();
        self.table.metadata.insert(ORIGIN.into(), origin);
    }
}

impl Results {
    /// The results of this name in a folder, if there are any.
    pub fn read(
        shelf: &Shelf,
        name: &str,
        studies: &[&'static dyn Study],
    ) -> Result<Option<Self>, Error> {
        let file = format!("{name}.parquet");
        let (Some(table), path) = (table_on(shelf, &file)?, shelf.path(&file)) else {
            return Ok(None);
        };
        let entry = |key: &str| table.metadata.get(key);
        let selection = entry(SELECTION).and_then(|text| toml::from_str(text).ok());
        let (Some(text), Some(selection), Some("1")) =
            (entry(MANIFEST), selection, entry(FORMAT).map(String::as_str))
        else {
            return Err(Error::NotResults(path));
        };
        Ok(Some(Self {
            manifest: Manifest::parse(&path, text.clone(), studies)?,
            selection,
            table,
        }))
    }

    pub fn curves(&self, folder: &Path) -> Result<Table, Error> {
        Ok(table_on(&folder.into(), &format!("{}.curves.parquet", self.manifest.name))?
            .unwrap_or_default())
    }

    pub fn is_partial(&self) -> bool {
        self.selection != Selection::default() || self.table.len() < self.manifest.cell_count()
    }
}
