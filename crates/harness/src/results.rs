//! An experiment's tables on disk, and the views of them that figures are drawn from.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use sysinfo::{CpuRefreshKind, RefreshKind, System};
use tables::{Row, Table, Value};

use crate::manifest::Manifest;
use crate::run::{Harvest, Plan};
use crate::selector::{Selection, Selector};
use crate::{Error, Study};

/// Keys of the metadata.
pub(crate) const MANIFEST: &str = "lacki.manifest";
pub(crate) const COMPANIONS: &str = "lacki.companions";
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

pub(crate) fn table_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.parquet"))
}

fn curves_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.curves.parquet"))
}

/// The names, less `ending`, of a folder's files that have it. A folder that is absent has none.
pub(crate) fn names_in(folder: &Path, ending: &str) -> Result<Vec<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => {
            entries.and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(Error::io(folder))?
        }
    };
    let name =
        |entry: &fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(ending)?.to_owned());
    let mut names: Vec<_> =
        entries.iter().filter_map(name).filter(|name| !name.ends_with(".curves")).collect();
    names.sort();
    Ok(names)
}

/// Writes an experiment's two files. The table goes last, so that it never lacks its curves.
pub(crate) fn write(folder: &Path, name: &str, table: &Table, curves: &Table) -> Result<(), Error> {
    let path = curves_path(folder, name);
    if !curves.is_empty() {
        curves.write(&path)?;
    } else if path.exists() {
        fs::remove_file(&path).map_err(Error::io(path))?;
    }
    Ok(table.write(&table_path(folder, name))?)
}

/// Refuses to go on if a run would replace a file that no run wrote.
pub(crate) fn check_replaceable(folder: &Path, name: &str) -> Result<(), Error> {
    let path = table_path(folder, name);
    match Table::read(&path) {
        Ok(table) if !table.metadata.contains_key(MANIFEST) => Err(Error::NotResults(path)),
        _ => Ok(()),
    }
}

impl Harvest {
    /// Records where the tables came from. `companions` are the experiments run with this one.
    pub fn stamp(&mut self, plan: &Plan, commit: &str, companions: &[String]) {
        let selection = toml::to_string(&plan.selection).unwrap_or_default();
        let provenance = [env!("CARGO_PKG_VERSION").to_owned(), commit.to_owned(), processor()];
        let own =
            [(FORMAT, "1".into()), (MANIFEST, plan.manifest.text.clone()), (SELECTION, selection)];
        let entries = own.into_iter().chain(PROVENANCE.into_iter().zip(provenance));
        self.table.metadata = entries.map(|(key, value)| (key.to_owned(), value)).collect();
        self.curves.metadata = self.table.metadata.clone();
        self.table.metadata.insert(COMPANIONS.into(), companions.join("\n"));
    }
}

impl Results {
    /// The results of this name in a folder, if there are any.
    pub fn read(
        folder: &Path,
        name: &str,
        studies: &[&'static dyn Study],
    ) -> Result<Option<Self>, Error> {
        let path = table_path(folder, name);
        if !path.exists() {
            return Ok(None);
        }
        let table = Table::read(&path)?;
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
        let path = curves_path(folder, &self.manifest.name);
        Ok(if path.exists() { Table::read(&path)? } else { Table::default() })
    }

    pub fn is_partial(&self) -> bool {
        self.selection != Selection::default() || self.table.len() < self.manifest.cell_count()
    }

    pub fn view<'a>(&'a self, curves: &'a Table, selector: &Selector) -> View<'a> {
        let mut by_cell: IndexMap<_, Vec<_>> = IndexMap::new();
        curves.rows().for_each(|row| {
            by_cell.entry((row.text("cell"), row.text("curve"))).or_default().push(row)
        });
        let rows = self.table.rows().filter(|&row| selector.passes_row(row)).collect();
        View { manifest: &self.manifest, rows, curves: by_cell }
    }
}

/// The rows that one figure is drawn from.
pub struct View<'a> {
    manifest: &'a Manifest,
    pub(crate) rows: Vec<Row<'a>>,
    curves: IndexMap<(&'a str, &'a str), Vec<Row<'a>>>,
}

/// The rows of one method at one choice of settings.
pub struct Group<'a> {
    /// The method's label.
    pub method: &'a str,
    /// The label, and the settings that tell this group from the method's others.
    pub label: String,
    /// At least one.
    pub rows: Vec<Row<'a>>,
}

impl<'a> View<'a> {
    /// The rows, in the table's order.
    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    /// The distinct values of a column, in order of appearance.
    pub fn values(&self, column: &str) -> Vec<&'a Value> {
        let values = self.rows.iter().filter_map(|row| row.get(column));
        values
            .map(|value| (value.to_string(), value))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect()
    }

    /// The settings of which some method here has a list or a range.
    pub fn swept(&self) -> Vec<&'a str> {
        let methods: IndexSet<&'a str> = self.rows.iter().map(|row| row.text("method")).collect();
        let keys: IndexSet<_> =
            methods.into_iter().flat_map(|method| self.manifest.swept(method)).collect();
        keys.into_iter().collect()
    }

    /// Those that have several values here.
    pub fn varying(&self) -> Vec<&'a str> {
        self.swept().into_iter().filter(|key| self.values(key).len() > 1).collect()
    }

    /// Groups the rows by method and by every varying setting but those in `along`.
    pub fn groups(&self, along: &[&str]) -> Vec<Group<'a>> {
        let (mut groups, varying) = (IndexMap::new(), self.varying());
        for &row in &self.rows {
            let method = row.text("method");
            let label =
                self.manifest.describe(row, |key| varying.contains(&key) && !along.contains(&key));
            groups
                .entry(label.clone())
                .or_insert(Group { method, label, rows: Vec::new() })
                .rows
                .push(row);
        }
        groups.into_values().collect()
    }

    /// Some columns of one of a cell's curves. It is empty if the cell has no such curve or columns.
    pub fn curve<const N: usize>(
        &self,
        row: Row<'a>,
        curve: &'a str,
        columns: [&str; N],
    ) -> Vec<[f64; N]> {
        let point = |row: &Row<'_>| {
            let values = columns.map(|column| row.number(column));
            values.iter().all(Option::is_some).then(|| values.map(Option::unwrap_or_default))
        };
        self.curves
            .get(&(row.text("cell"), curve))
            .into_iter()
            .flatten()
            .filter_map(point)
            .collect()
    }
}
