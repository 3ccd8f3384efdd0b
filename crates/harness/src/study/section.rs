//! The values that one section of a manifest has in one cell, and their deserialisation.

use std::sync::Arc;

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::error::LocatedError;

/// One setting's value in one cell.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: Arc<str>,
    /// The byte offset of the key in the manifest.
    pub offset: usize,
    pub value: toml::Value,
    /// It is one of several in a list or range.
    pub is_swept: bool,
}

/// The settings of `[settings]`, or of one of the `[[methods]]`.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    /// The byte offset of the section in the manifest.
    pub offset: usize,
    pub settings: Arc<[Setting]>,
}

type Entries<'a> =
    MapDeserializer<'a, Box<dyn Iterator<Item = (&'a str, toml::Value)> + 'a>, toml::de::Error>;

impl Section {
    pub fn filter(&self, wanted: impl Fn(&str) -> bool) -> Self {
        let settings = self.settings.iter().filter(|setting| wanted(&setting.key));
        Self { settings: settings.cloned().collect(), ..*self }
    }

    pub fn to_struct<T: DeserializeOwned>(&self) -> Result<T, LocatedError> {
        self.deserialise(|entries| T::deserialize(entries))
    }

    /// The settings as the contents of an enum's variant.
    pub fn to_variant<T: DeserializeOwned>(&self, name: &str) -> Result<T, LocatedError> {
        self.deserialise(|entries| {
            let variant = MapDeserializer::new(std::iter::once((name, entries)));
            T::deserialize(MapAccessDeserializer::new(variant))
        })
    }

    /// An error is located at the key that was being read, or else at the section.
    fn deserialise<T>(
        &self,
        read: impl for<'a> FnOnce(Entries<'a>) -> Result<T, toml::de::Error>,
    ) -> Result<T, LocatedError> {
        let mut settings = self.settings.iter();
        let current = std::cell::Cell::new(None);
        let entries = std::iter::from_fn(|| {
            current.set(settings.next());
            current.get().map(|setting| (&*setting.key, setting.value.clone().into_deserializer()))
        });
        read(MapDeserializer::new(Box::new(entries))).map_err(|error| match current.get() {
            Some(Setting { key, offset, .. }) => {
                LocatedError::new(*offset, format!("`{key}`: {}", error.message()))
            }
            None => LocatedError::new(self.offset, error.message()),
        })
    }
}
