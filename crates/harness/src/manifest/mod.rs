//! An experiment's TOML file, and the cells that it stands for.

mod checks;
mod document;
mod effects;
mod grid;
mod overrides;
mod parse;
#[cfg(test)]
mod tests;
mod variant;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use figures::Colour;
use tables::Row;
use toml::Value;

use crate::error::{Error, LocatedError, SettingError, StudyError};
use crate::settings::Selector;
use crate::study::{Cell, ID_COLUMNS, Study, describe_row};
pub(crate) use document::{Claim, Document, FigureRequest, Rival, Scale};
use grid::{Axis, Grid};
pub(crate) use overrides::{Applied, Override};

/// The keys of a method that are only for readers. No cell sees them.
const DISPLAY_KEYS: [&str; 2] = ["name", "colour"];

struct Method {
    label: Arc<str>,
    name: Arc<str>,
    colour: Option<Colour>,
    kind: Arc<str>,
    grid: Grid,
}

pub(crate) struct Manifest {
    pub name: String,
    /// The name that it had, if `--name` gave it another.
    pub variant_of: Option<String>,
    pub text: String,
    pub document: Document,
    pub study: &'static dyn Study,
    /// The file that errors name.
    pub source: Arc<Path>,
    shared: Grid,
    methods: Vec<Method>,
}

fn locate(source: &Path, text: &str, error: LocatedError) -> Error {
    let line = 1 + text.bytes().take(error.offset).filter(|&byte| byte == b'\n').count();
    Error::Manifest { file: source.display().to_string(), line, message: error.message }
}

fn require(
    holds: bool,
    offset: usize,
    message: impl FnOnce() -> String,
) -> Result<(), LocatedError> {
    if holds { Ok(()) } else { Err(LocatedError::new(offset, message())) }
}

/// Whether a name is fit for a file.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

impl Manifest {
    /// Its name before any `--name`. The runs of all its variants share their cached cells.
    pub fn original_name(&self) -> &str {
        self.variant_of.as_deref().unwrap_or(&self.name)
    }

    /// What a reader is to call the method with this label.
    pub fn display_name<'a>(&'a self, label: &'a str) -> &'a str {
        let method = self.methods.iter().find(|method| &*method.label == label);
        method.map_or(label, |method| &method.name)
    }

    /// The colour that it gives the method with this label.
    pub fn colour(&self, label: &str) -> Option<Colour> {
        self.methods.iter().find(|method| &*method.label == label)?.colour
    }

    /// Whether a setting is the experiment's, and not a method's.
    pub fn is_shared(&self, key: &str) -> bool {
        self.shared.axes.iter().any(|axis| &*axis.key == key)
    }

    pub fn trials(&self) -> usize {
        self.document.trials.as_ref().map_or(1, |trials| *trials.get_ref())
    }

    pub fn figure_names(&self) -> Vec<&str> {
        self.document.figures.iter().map(|figure| figure.get_ref().name.as_str()).collect()
    }

    /// Experiments are listed in order of their first figure's name.
    pub fn sort_key(&self) -> String {
        self.figure_names().first().copied().unwrap_or(&self.name).to_owned()
    }

    /// The cells of `--quick`. By default they are the first trial.
    pub fn quick(&self) -> Selector {
        let first_trial = || Selector([("trial".to_owned(), Value::Integer(0))].into());
        self.document.quick.as_ref().map_or_else(first_trial, |quick| quick.get_ref().clone())
    }

    fn all_axes(&self) -> impl Iterator<Item = &Axis> {
        self.shared.axes.iter().chain(self.methods.iter().flat_map(|method| &method.grid.axes))
    }

    /// Whether a column comes from the manifest, and not from the study.
    pub fn defines_column(&self, column: &str) -> bool {
        ID_COLUMNS.contains(&column) || self.all_axes().any(|axis| &*axis.key == column)
    }

    /// The experiment's settings, and one method's.
    fn axes_of(&self, label: &str) -> impl Iterator<Item = &Axis> {
        let of_method = self
            .methods
            .iter()
            .filter(move |method| &*method.label == label)
            .flat_map(|method| &method.grid.axes);
        self.shared.axes.iter().chain(of_method)
    }

    /// The settings that it gives a method's cells.
    pub fn keys(&self, label: &str) -> impl Iterator<Item = &str> {
        self.axes_of(label).map(|axis| &*axis.key)
    }

    /// Those that have a list or a range.
    pub fn swept(&self, label: &str) -> impl Iterator<Item = &str> {
        self.axes_of(label).filter(|axis| axis.sweep.len() > 1).map(|axis| &*axis.key)
    }

    /// A row's method and swept settings.
    pub fn describe(&self, row: Row<'_>) -> String {
        describe_row(row.text("method"), row, self.swept(row.text("method")))
    }

    pub fn ids(&self) -> HashSet<String> {
        self.cells().map(|cell| cell.id).collect()
    }

    /// Locates a study's error at the line of the setting that it is about, or else at the cell.
    pub fn study_error(&self, cell: &Cell, cause: StudyError) -> Error {
        let key = SettingError::key_of(&cause);
        let setting = cell.all_settings().find(|setting| Some(&*setting.key) == key);
        let offset = cause.downcast_ref::<LocatedError>().map(|error| error.offset);
        match offset.or(setting.map(|setting| setting.offset)) {
            Some(offset) => self.error_at(offset, cause.to_string()),
            None => Error::Cell { experiment: self.name.clone(), cell: cell.to_string(), cause },
        }
    }

    pub fn error_at(&self, offset: usize, message: String) -> Error {
        let error = locate(&self.source, &self.text, LocatedError { offset, message });
        if self.document.changed.is_some() { error.after_overrides() } else { error }
    }
}
