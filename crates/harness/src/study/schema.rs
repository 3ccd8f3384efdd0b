//! Finding out which types a study reads its settings into.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Cell, Study};
use crate::error::LocatedError;
use crate::settings::Fields;

/// The settings that a study takes with one kind of method. A part is `None` until the study reads
/// it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub shared: Option<Fields>,
    pub method: Option<Fields>,
}

impl Schema {
    /// Has the study prepare a cell that records the types it is read into. The cell's values are
    /// as the manifest writes them, with lists and ranges unexpanded.
    ///
    /// If a value does not fit its type, that error is returned too, and the schema may be
    /// incomplete.
    pub fn discover(study: &dyn Study, mut cell: Cell) -> (Self, Option<LocatedError>) {
        let schema = Arc::new(Mutex::default());
        cell.schema = Some(Arc::clone(&schema));
        let error = study.prepare(&cell).err().and_then(|cause| cause.downcast().ok());
        let schema = schema.lock().unwrap_or_else(PoisonError::into_inner).clone();
        (schema, error.map(|error| *error))
    }
}
