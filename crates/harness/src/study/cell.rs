//! One run of one method at one choice of settings: a row of the result table.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use base::random::{Stream, digest};
use serde::de::DeserializeOwned;
use tables::Value;

use super::{Schema, Section, Setting};
use crate::error::{LocatedError, StudyError};
use crate::settings::{Fields, Sweep, keys_of, table_value};
use crate::storage::fingerprint::{FileTracker, short_hex};

/// The columns that every table starts with.
pub(crate) const ID_COLUMNS: [&str; 4] = ["cell", "method", "trial", "kind"];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Shared,
    Method,
}

/// How much time a cell may take. It changes no measure but the timings, and is no part of the id.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    pub replays: Option<usize>,
    /// For each Python object, in seconds.
    pub timeout: f64,
}

/// Everything that a study may know while it computes a row.
#[derive(Clone, Debug)]
pub struct Cell {
    pub(crate) id: String,
    pub(crate) seed: u64,
    pub(crate) trial: usize,
    pub(crate) label: Arc<str>,
    pub(crate) kind: Arc<str>,
    pub(crate) shared: Section,
    pub(crate) method: Section,
    pub(crate) effort: Effort,
    /// The manifest's folder.
    pub(crate) folder: Arc<Path>,
    /// Set while the cell is computed.
    pub(crate) tracker: Option<Arc<FileTracker>>,
    /// Set only by [`Schema::discover`].
    pub(crate) schema: Option<Arc<Mutex<Schema>>>,
}

impl Cell {
    /// The number of its trial, from 0.
    pub fn trial(&self) -> usize {
        self.trial
    }

    /// How many times timed work is to be done, if the manifest says.
    pub fn replays(&self) -> Option<usize> {
        self.effort.replays
    }

    /// A random stream of this trial. It depends only on the seed, the trial and `name`, so every
    /// method and every setting of a trial gets the same draws.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::of_trial(self.seed, self.trial, &[name])
    }

    /// The experiment's settings.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, StudyError> {
        self.read(Part::Shared, || Fields::of::<T>(None), Section::to_struct)
    }

    /// The experiment's settings in two parts: those that the struct `A` has, and all others.
    pub fn split_settings<A: DeserializeOwned, B: DeserializeOwned>(
        &self,
    ) -> Result<(A, B), StudyError> {
        self.read_split(Part::Shared)
    }

    /// The method's `kind`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The method, as an enum whose variant is its kind and holds its settings.
    pub fn method<T: DeserializeOwned>(&self) -> Result<T, StudyError> {
        let fields = || Fields::of::<T>(Some(&self.kind));
        self.read(Part::Method, fields, |section| section.to_variant(&self.kind))
    }

    /// The method's settings in two parts: those that the struct `A` has, and all others.
    pub fn split_method<A: DeserializeOwned, B: DeserializeOwned>(
        &self,
    ) -> Result<(A, B), StudyError> {
        self.read_split(Part::Method)
    }

    fn read_split<A: DeserializeOwned, B: DeserializeOwned>(
        &self,
        part: Part,
    ) -> Result<(A, B), StudyError> {
        let keys = keys_of::<A>(None);
        let fields = || Fields::of::<A>(None).union(Fields::of::<B>(None));
        self.read(part, fields, |section| {
            let first = section.filter(|key| keys.contains(&key)).to_struct()?;
            Ok((first, section.filter(|key| !keys.contains(&key)).to_struct()?))
        })
    }

    /// Deserialises a section. During [`Schema::discover`] it also records the type's fields,
    /// and then stops the study with an error if both parts are known.
    fn read<T>(
        &self,
        part: Part,
        fields: impl FnOnce() -> Fields,
        deserialise: impl FnOnce(&Section) -> Result<T, LocatedError>,
    ) -> Result<T, StudyError> {
        let section = if part == Part::Shared { &self.shared } else { &self.method };
        let Some(schema) = &self.schema else { return Ok(deserialise(section)?) };
        let mut schema = schema.lock().unwrap_or_else(PoisonError::into_inner);
        let known = if part == Part::Shared { &mut schema.shared } else { &mut schema.method };
        let fields = fields().union(known.take().unwrap_or_default());
        let fields = known.insert(fields);
        let examples = section.settings.iter().map(|setting| {
            let value = Sweep::example(&setting.value, fields.is_list(&setting.key));
            Setting { value, ..setting.clone() }
        });
        let value = deserialise(&Section { settings: examples.collect(), ..*section })?;
        match *schema {
            Schema { shared: Some(_), method: Some(_) } => Err("the schema is complete".into()),
            _ => Ok(value),
        }
    }

    /// Resolves a path that the manifest gives, against the manifest's folder. A cached result
    /// is used only while the files that were named here have the same contents.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.tracker.iter().for_each(|tracker| tracker.record(&self.folder, path));
        self.folder.join(path)
    }

    /// Whether the two are of the same trial, at the same settings of the experiment.
    pub(crate) fn shares_data_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared.settings, &other.shared.settings)
    }

    pub(crate) fn all_settings(&self) -> impl Iterator<Item = &Setting> {
        self.shared.settings.iter().chain(&*self.method.settings)
    }

    /// Sets the id: the first 8 bytes, in hexadecimal, of the digest of the study's kind, the seed,
    /// the trial, the method's label and kind, and each setting's key and printed value in order of
    /// key.
    pub(crate) fn with_id(mut self, study: &str) -> Self {
        let mut settings: Vec<_> = self
            .all_settings()
            .map(|s| [s.key.to_string(), table_value(&s.value).to_string()])
            .collect();
        settings.sort();
        let names =
            [study, &self.seed.to_string(), &self.trial.to_string(), &self.label, &self.kind]
                .map(String::from);
        let hash = digest(names.iter().chain(settings.iter().flatten()));
        self.id = short_hex(&hash);
        self
    }

    /// A hash of everything that a study can read. Unlike the id, it distinguishes `1` from `1.0`
    /// and from `"1"`.
    pub(crate) fn cache_key(&self) -> [u8; 32] {
        let typed = |setting: &Setting| format!("{} {:?}", setting.key, setting.value);
        let mut parts: Vec<String> = self.shared.settings.iter().map(typed).collect();
        parts.extend(self.method.settings.iter().map(|setting| format!("own {}", typed(setting))));
        parts.extend(self.effort.replays.map(|count| format!("{count} replays")));
        parts.sort();
        digest(parts.iter().chain([&self.id]))
    }

    /// The columns of its row that come before the measures.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, Value)> {
        let identity =
            [self.id.as_str().into(), (*self.label).into(), self.trial.into(), (*self.kind).into()];
        ID_COLUMNS
            .into_iter()
            .zip(identity)
            .chain(self.all_settings().map(|s| (&*s.key, table_value(&s.value))))
    }

    pub(crate) fn column(&self, name: &str) -> Option<Value> {
        match self.all_settings().find(|setting| &*setting.key == name) {
            Some(setting) => Some(table_value(&setting.value)),
            None => self
                .columns()
                .take(ID_COLUMNS.len())
                .find(|column| column.0 == name)
                .map(|column| column.1),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cell {} ({}, trial {}", self.id, self.label, self.trial)?;
        let mut swept = self.all_settings().filter(|setting| setting.is_swept);
        swept.try_for_each(|s| write!(formatter, ", {} = {}", s.key, table_value(&s.value)))?;
        write!(formatter, ")")
    }
}
