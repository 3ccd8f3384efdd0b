//! How a manifest names a Python object.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;

use crate::Error;

/// `file.py:Name` or `package.module:Name`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Reference {
    pub(crate) module: String,
    pub(crate) name: String,
}

impl Reference {
    /// The file, unless it names an installed module.
    pub fn file(&self) -> Option<&Path> {
        self.module.ends_with(".py").then(|| self.module.as_ref())
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.rsplit_once(':') {
            Some((module, name)) if !module.is_empty() && !name.is_empty() => {
                Ok(Self { module: module.into(), name: name.into() })
            }
            _ => Err(Error::Reference(text.into())),
        }
    }
}

impl TryFrom<String> for Reference {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.module, self.name)
    }
}
