//! Functions whose code is not part of this crate.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Function;
use crate::Error;

/// A function that a method defines for itself. With `Serialize` and `Deserialize`, model files can hold it.
pub trait CustomFunction: Debug + Send + Sync + 'static {
    /// The value at one query, which is finite and has the right length.
    fn value(&self, query: &[f64]) -> f64;
}

/// A [`CustomFunction`], and what a model file holds of it.
#[derive(Clone, Debug)]
pub struct Custom {
    pub(crate) dimension: usize,
    pub(crate) function: Arc<dyn CustomFunction>,
    /// In CBOR.
    pub(crate) stored: Vec<u8>,
}

/// Rebuilds a custom function from the name of its method, its number of inputs, and what a file holds of it.
pub type Decoder<'a> = &'a dyn Fn(&str, usize, &[u8]) -> Result<Function, Error>;

/// What a method's fit gives: a [`Function`], or a [`CustomFunction`] that can be stored.
pub trait IntoFunction: Sized {
    /// It has this many inputs.
    fn into_function(self, dimension: usize) -> Result<Function, Error>;

    /// The inverse of storing it.
    fn decode(dimension: usize, stored: &[u8]) -> Result<Function, Error>;
}

impl IntoFunction for Function {
    fn into_function(self, _dimension: usize) -> Result<Function, Error> {
        Ok(self)
    }

    fn decode(_dimension: usize, _stored: &[u8]) -> Result<Function, Error> {
        Err(Error::Damaged("its method has no custom function".into()))
    }
}

impl<F: CustomFunction + Serialize + DeserializeOwned> IntoFunction for F {
    fn into_function(self, dimension: usize) -> Result<Function, Error> {
        let mut stored = Vec::new();
        ciborium::into_writer(&self, &mut stored).map_err(Error::damaged)?;
        Ok(Function::Custom(Custom { dimension, function: Arc::new(self), stored }))
    }

    fn decode(dimension: usize, stored: &[u8]) -> Result<Function, Error> {
        ciborium::from_reader::<Self, _>(stored).map_err(Error::damaged)?.into_function(dimension)
    }
}
