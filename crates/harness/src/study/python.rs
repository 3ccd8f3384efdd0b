//! A user's Python object, as a part of a cell.

use python_worker::{Object, Reference, Role, Start};
use serde_json::{Map, Value};

use super::Cell;
use crate::error::{SettingError, StudyError};

/// A Python object that a cell names, with the keywords of its constructor. Nothing runs until
/// [`start`](Self::start), which belongs in a study's job.
#[derive(Clone, Debug)]
pub struct PythonCode {
    cell: Box<Cell>,
    reference: Reference,
    arguments: Map<String, Value>,
}

impl PythonCode {
    /// The object that the setting `key` names. Its file must exist.
    pub fn new(
        cell: &Cell,
        key: &'static str,
        reference: Reference,
        arguments: Map<String, Value>,
    ) -> Result<Self, StudyError> {
        if let Some(path) = reference.file().map(|file| cell.path(file))
            // A manifest is also parsed from a result table, which need not have the file beside it.
            && cell.schema.is_none()
            && !path.is_file()
        {
            let message = format!("`{key}`: there is no file {}", path.display());
            return Err(SettingError::new(key, message).into());
        }
        Ok(Self { cell: Box::new(cell.clone()), reference, arguments })
    }

    /// A new instance. Its seed depends only on the manifest's, the trial and the role. The cell's
    /// result counts only while the code that it imported stays the same.
    pub fn start(&self, role: Role) -> Result<Object, python_worker::Error> {
        let Self { cell, reference, arguments } = self;
        let seed = cell.stream(&format!("Python {role:?}")).below(1 << 31) as u32;
        let (folder, tracker) = (cell.folder.clone(), cell.tracker.clone());
        let timeout = cell.effort.timeout;
        let start = Start { role, reference, arguments, folder: &cell.folder, seed, timeout };
        Object::new(&start, move |sources| {
            let Some(tracker) = &tracker else { return };
            sources.files.iter().for_each(|file| tracker.record(&folder, file));
            sources.packages.into_iter().for_each(|name| tracker.record_package(name));
        })
    }
}
