//! Picking cells, or their rows, by the values of columns.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tables::{Row, Value};

use super::sweep::table_value;

/// For some columns, the allowed value or a list of them. A row passes a column that it has no
/// value in, so that a setting of one method does not rule out the others.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(transparent)]
pub(crate) struct Selector(pub IndexMap<String, toml::Value>);

fn choices(allowed: &toml::Value) -> &[toml::Value] {
    allowed.as_array().map_or(std::slice::from_ref(allowed), Vec::as_slice)
}

impl Selector {
    /// From keys, each with its allowed values as text.
    pub fn from_texts(allowed: &[(String, Vec<String>)]) -> Self {
        let mut columns: IndexMap<String, Vec<toml::Value>> = IndexMap::new();
        for (key, values) in allowed {
            // What looks like a number may be a label or a cell's id, so its text is allowed too.
            let interpretations =
                |text: &str| [text.parse().ok().filter(toml::Value::is_float), Some(text.into())];
            let values = values.iter().flat_map(|text| interpretations(text.trim())).flatten();
            columns.entry(key.clone()).or_default().extend(values);
        }
        Self(columns.into_iter().map(|(key, values)| (key, values.into())).collect())
    }

    pub fn passes(&self, column: impl Fn(&str) -> Option<Value>) -> bool {
        self.0.iter().all(|(key, allowed)| {
            column(key).is_none_or(|value| {
                choices(allowed).iter().any(|choice| table_value(choice) == value)
            })
        })
    }

    pub fn passes_row(&self, row: Row<'_>) -> bool {
        self.passes(|key| row.get(key).cloned())
    }

    /// The columns of both selectors. Where both have a column, `other` wins.
    pub fn with(&self, other: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(other.0.clone()).collect())
    }

    /// Each column with each of its values.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, Value)> {
        self.0.iter().flat_map(|(key, allowed)| {
            choices(allowed).iter().map(move |v| (key.as_str(), table_value(v)))
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |(key, allowed): (&String, _)| match key.as_str() {
            "method" => table_value(allowed).to_string(),
            _ => format!("{key} = {}", table_value(allowed)),
        };
        self.0.iter().map(part).collect::<Vec<_>>().join(", ").fmt(formatter)
    }
}

/// Which of an experiment's cells a run covers: those that pass both selectors.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Selection {
    pub quick: Selector,
    pub only: Selector,
}

impl Selection {
    pub fn passes(&self, column: impl Fn(&str) -> Option<Value>) -> bool {
        self.quick.passes(&column) && self.only.passes(&column)
    }
}
