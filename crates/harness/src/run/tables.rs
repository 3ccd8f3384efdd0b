//! Writing the result tables of a run, with their provenance.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexSet;
use tables::{Table, Value};

use super::Plan;
use crate::error::Error;
use crate::results::{
    COMPANIONS, FORMAT, FORMAT_VERSION, MANIFEST, ORIGIN, Origin, PROVENANCE, PYTHON, SELECTION,
    VARIANT_OF,
};
use crate::storage::PendingWrites;
use crate::storage::fingerprint::short_hex;

/// The rows of the cells that have a result.
#[derive(Default)]
struct RunTables {
    table: Table,
    curves: Table,
    notes: IndexSet<String>,
    processors: BTreeSet<String>,
}

impl Plan {
    /// Writes the table and its curves, and returns the studies' notes for the user. `companions`
    /// are the experiments that the same command runs.
    pub fn write_tables(
        &self,
        out: &Path,
        commit: &str,
        companions: &[String],
    ) -> Result<IndexSet<String>, Error> {
        let RunTables { mut table, mut curves, notes, processors } = self.tables();
        let processors = Vec::from_iter(processors).join(" and ");
        let selection = toml::to_string(&self.selection).unwrap_or_default();
        let entries =
            [(FORMAT, FORMAT_VERSION), (MANIFEST, &self.manifest.text), (SELECTION, &selection)];
        let provenance =
            PROVENANCE.into_iter().zip([env!("CARGO_PKG_VERSION"), commit, &processors]);
        let entries = entries.into_iter().chain(provenance);
        curves.metadata = entries.map(|(key, value)| (key.into(), value.into())).collect();
        table.metadata = curves.metadata.clone();
        table
            .metadata
            .extend(self.manifest.variant_of.clone().map(|name| (VARIANT_OF.into(), name)));
        let packages = self.dependencies.packages.iter().filter(|package| !package.1.is_empty());
        let packages = packages.map(|(name, version)| format!("{name} {version}"));
        let packages = packages.reduce(|all, next| format!("{all}, {next}"));
        table.metadata.extend(packages.map(|list| (PYTHON.into(), list)));
        table.metadata.insert(COMPANIONS.into(), companions.join("\n"));
        table
            .metadata
            .insert(ORIGIN.into(), toml::to_string(&self.origin(out)).unwrap_or_default());

        let mut writes = PendingWrites::default();
        writes.add_tables(out, &self.manifest.name, &table, &curves)?;
        writes.write()?;
        Ok(notes)
    }

    fn origin(&self, out: &Path) -> Origin {
        let is_file = self.argument != self.manifest.original_name();
        let hashes = self
            .dependencies
            .files
            .iter()
            .filter_map(|(path, hash)| Some((path.clone(), short_hex(&(*hash)?))));
        Origin {
            file: is_file.then(|| Origin::file_paths(self.argument.as_ref(), out)),
            overrides: self.overrides.iter().map(|each| each.text.clone()).collect(),
            data: hashes.collect(),
        }
    }

    fn tables(&self) -> RunTables {
        let mut all = RunTables::default();
        let filled = |(name, value)| (name, Some(value));
        for (cell, cached) in self.cells.iter().zip(&self.results) {
            let Ok(cached) = cached else { continue };
            let measures = cached.measures.iter().map(|(name, value)| (&**name, value.clone()));
            all.table.push(cell.columns().chain(measures).map(filled));
            for (curve, columns, values) in &cached.curves {
                for values in values.chunks(columns.len()) {
                    let names =
                        [("cell", cell.id.as_str().into()), ("curve", curve.as_str().into())];
                    let values = columns
                        .iter()
                        .zip(values)
                        .map(|(name, &value)| (&**name, Value::Float(value)));
                    all.curves.push(names.into_iter().chain(values).map(filled));
                }
            }
            all.notes.extend(cached.notes.iter().cloned());
            all.processors.insert(cached.processor.clone());
        }
        all
    }
}
