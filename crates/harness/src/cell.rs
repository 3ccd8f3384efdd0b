//! One run of one method at one choice of settings: a row of the result table.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::random::{Stream, digest};
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer};
use tables::Value;

use crate::StudyError;
use crate::error::Fault;
use crate::fingerprint::{Watch, short_hex};
use crate::sweep::stored;

/// The columns that every table starts with.
pub(crate) const OWN_COLUMNS: [&str; 4] = ["cell", "method", "trial", "kind"];

/// One setting's value in one cell.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: Arc<str>,
    /// Where the key stands in the manifest.
    pub at: usize,
    pub value: toml::Value,
    /// It is one of several in a list or range.
    pub is_swept: bool,
}

/// Everything that a study may know while it computes a row.
#[derive(Clone, Debug)]
pub struct Cell {
    pub(crate) id: String,
    pub(crate) seed: u64,
    pub(crate) trial: usize,
    pub(crate) label: Arc<str>,
    pub(crate) kind: Arc<str>,
    pub(crate) shared: Arc<[Setting]>,
    pub(crate) own: Vec<Setting>,
    /// Where the settings and the method stand in the manifest.
    pub(crate) at: (usize, usize),
    pub(crate) folder: Arc<Path>,
    /// While it is computed, what notes the files that it reads.
    pub(crate) watch: Option<Arc<Watch>>,
}

impl Cell {
    /// A random stream of this trial. It depends only on the seed, the trial and `name`, so every
    /// method and every setting of a trial gets the same draws.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::of_trial(self.seed, self.trial, &[name])
    }

    /// The experiment's settings.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, StudyError> {
        read(self.shared.iter(), self.at.0, |settings| T::deserialize(settings))
    }

    /// The experiment's settings in two parts: those with these keys, and the others.
    pub fn split_settings<A: DeserializeOwned, B: DeserializeOwned>(
        &self,
        keys: &[&str],
    ) -> Result<(A, B), StudyError> {
        let part =
            |first: bool| self.shared.iter().filter(move |s| keys.contains(&&*s.key) == first);
        let first = read(part(true), self.at.0, |settings| A::deserialize(settings))?;
        Ok((first, read(part(false), self.at.0, |settings| B::deserialize(settings))?))
    }

    /// The method's `kind`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The method, as an enum whose variant is its kind and holds its settings.
    pub fn method<T: DeserializeOwned>(&self) -> Result<T, StudyError> {
        read(self.own.iter(), self.at.1, |settings| {
            let variant = MapDeserializer::new(std::iter::once((&*self.kind, settings)));
            T::deserialize(MapAccessDeserializer::new(variant))
        })
    }

    /// A path that the manifest gives, which is relative to the manifest's folder. A kept result
    /// is used only while the files that were named here have the same contents.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.watch.iter().for_each(|watch| watch.note(&self.folder, path));
        self.folder.join(path)
    }

    pub(crate) fn all_settings(&self) -> impl Iterator<Item = &Setting> {
        self.shared.iter().chain(&self.own)
    }

    /// The first 8 bytes, in hexadecimal, of the digest of the study's kind, the seed, the trial, the
    /// method's label and kind, and each setting's key and printed value in order of key.
    pub(crate) fn identified(mut self, study: &str) -> Self {
        let mut settings: Vec<_> = self
            .all_settings()
            .map(|s| [s.key.to_string(), stored(&s.value).to_string()])
            .collect();
        settings.sort();
        let names =
            [study, &self.seed.to_string(), &self.trial.to_string(), &self.label, &self.kind]
                .map(String::from);
        let hash = digest(names.iter().chain(settings.iter().flatten()));
        self.id = short_hex(&hash);
        self
    }

    /// All that it tells a study. Unlike the id, this tells `1` from `1.0` and from `"1"`.
    pub(crate) fn key(&self) -> [u8; 32] {
        let typed = |setting: &Setting| format!("{} {:?}", setting.key, setting.value);
        let mut parts: Vec<String> = self.shared.iter().map(typed).collect();
        parts.extend(self.own.iter().map(|setting| format!("own {}", typed(setting))));
        parts.sort();
        digest(parts.iter().chain([&self.id]))
    }

    /// The start of its row.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, Value)> {
        let own =
            [self.id.as_str().into(), (*self.label).into(), self.trial.into(), (*self.kind).into()];
        OWN_COLUMNS
            .into_iter()
            .zip(own)
            .chain(self.all_settings().map(|s| (&*s.key, stored(&s.value))))
    }

    pub(crate) fn column(&self, name: &str) -> Option<Value> {
        match self.all_settings().find(|setting| &*setting.key == name) {
            Some(setting) => Some(stored(&setting.value)),
            None => self
                .columns()
                .take(OWN_COLUMNS.len())
                .find(|column| column.0 == name)
                .map(|column| column.1),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cell {} ({}, trial {}", self.id, self.label, self.trial)?;
        let mut swept = self.all_settings().filter(|setting| setting.is_swept);
        swept.try_for_each(|s| write!(formatter, ", {} = {}", s.key, stored(&s.value)))?;
        write!(formatter, ")")
    }
}

type Entries<'a> = Box<dyn Iterator<Item = (&'a str, toml::Value)> + 'a>;

/// Deserialises settings. An error is laid at the last key read, or at `section` if there is none.
fn read<'s, T>(
    mut settings: impl Iterator<Item = &'s Setting>,
    section: usize,
    deserialise: impl for<'a> FnOnce(
        MapDeserializer<'a, Entries<'a>, toml::de::Error>,
    ) -> Result<T, toml::de::Error>,
) -> Result<T, StudyError> {
    let current = std::cell::Cell::new(None);

    let entries = std::iter::from_fn(|| {
        current.set(settings.next());
        current.get().map(|setting| (&*setting.key, setting.value.clone().into_deserializer()))
    });
    deserialise(MapDeserializer::new(Box::new(entries))).map_err(|error| {
        match current.get() {
            Some(setting) => {
                Fault::new(setting.at, format!("`{}`: {}", setting.key, error.message()))
            }
            None => Fault::new(section, error.message()),
        }
        .into()
    })
}
