//! Learning a settings type's keys, and which of them take a list, from its `Deserialize`.
//!
//! A derived `Deserialize` passes its field names to the deserializer, and asks for each field by
//! type. [`Probe`] holds no data. It stops at the request of interest, and returns that as its
//! error.

use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

/// The keys of a settings type, each with whether one value of it is a list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fields(Vec<(&'static str, bool)>);

impl Fields {
    /// Those of a struct, or of one variant of an enum. Other types, and structs that use
    /// `#[serde(flatten)]`, declare none.
    pub fn of<T: DeserializeOwned>(variant: Option<&str>) -> Self {
        let is_list =
            |key| matches!(T::deserialize(Probe { variant, key: Some(key) }), Err(Request::List));
        Self(keys_of::<T>(variant).iter().map(|&key| (key, is_list(key))).collect())
    }

    pub fn union(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0.iter().any(|field| field.0 == key)
    }

    pub fn is_list(&self, key: &str) -> bool {
        self.0.contains(&(key, true))
    }
}

/// The keys alone of [`Fields::of`].
pub(crate) fn keys_of<T: DeserializeOwned>(variant: Option<&str>) -> &'static [&'static str] {
    match T::deserialize(Probe { variant, key: None }) {
        Err(Request::Struct(keys)) => keys,
        _ => &[],
    }
}

/// What a type asked its deserializer for.
#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
enum Request {
    Struct(&'static [&'static str]),
    List,
    Other,
}

impl de::Error for Request {
    fn custom<T>(_message: T) -> Self {
        Self::Other
    }
}

/// Descends into an enum's `variant` and then a struct's `key`, where they are given.
#[derive(Clone, Copy, Default)]
struct Probe<'a> {
    variant: Option<&'a str>,
    key: Option<&'static str>,
}

type Probed<T> = Result<T, Request>;
type Names = &'static [&'static str];

impl<'de> de::Deserializer<'de> for Probe<'_> {
    type Error = Request;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Probed<V::Value> {
        Err(Request::Other)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, _: V) -> Probed<V::Value> {
        Err(Request::List)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, _: V) -> Probed<V::Value> {
        Err(Request::List)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        _: V,
    ) -> Probed<V::Value> {
        Err(Request::List)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Probed<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Probed<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: Names,
        visitor: V,
    ) -> Probed<V::Value> {
        let key = self.key.ok_or(Request::Struct(keys))?;
        visitor.visit_map(MapDeserializer::new(std::iter::once((key, Self::default()))))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: Names, visitor: V) -> Probed<V::Value> {
        visitor.visit_enum(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, Request> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::EnumAccess<'de> for Probe<'_> {
    type Error = Request;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Probed<(S::Value, Self)> {
        let name = self.variant.take().ok_or(Request::Other)?;
        seed.deserialize(name.into_deserializer()).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Request;

    fn unit_variant(self) -> Probed<()> {
        Err(Request::Other)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Probed<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Probed<V::Value> {
        Err(Request::Other)
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: Names, visitor: V) -> Probed<V::Value> {
        de::Deserializer::deserialize_struct(self, "", keys, visitor)
    }
}
