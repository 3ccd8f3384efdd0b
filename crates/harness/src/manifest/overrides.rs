//! `--set`: a manifest with some settings replaced. The result is a manifest like any other, and is
//! what the tables hold.

use std::str::FromStr;

use base::check::NoEffect;
use toml::{Table, Value};

use super::Manifest;
use crate::error::Error;

/// The keys that are set at the top of a manifest.
pub(super) const RUN_KEYS: [&str; 4] = ["seed", "trials", "replays", "timeout"];

/// `[SCOPE.]KEY=VALUE`, where the scope is a method's label or `settings`.
#[derive(Clone)]
pub(crate) struct Override {
    pub text: String,
    pub(super) scope: Option<String>,
    pub(super) key: String,
    value: Value,
}

/// The outcome of applying overrides to a manifest.
pub(crate) struct Applied {
    /// Those that were applied.
    pub overrides: Vec<Override>,
    /// The text of each that had no effect somewhere, and why.
    pub ineffective: Vec<(String, NoEffect)>,
}

fn scalar(text: &str) -> Value {
    let text = text.trim();
    let parsed = text.parse().ok().filter(|value: &Value| !value.is_datetime());
    parsed.or_else(|| text.parse().ok().map(Value::Float)).unwrap_or_else(|| text.into())
}

/// `FROM..TO`, `FROM..TO:STEP` or `FROM..TO:xFACTOR`.
fn range(text: &str) -> Option<Value> {
    let (from, rest) = text.split_once("..")?;
    let (to, by) = rest.split_once(':').unwrap_or((rest, "1"));
    let by = by.strip_prefix('x').map_or(("step", by), |factor| ("factor", factor));
    let number = |(key, text): (&str, &str)| {
        Some((key.to_owned(), Some(scalar(text)).filter(|v| v.is_integer() || v.is_float())?))
    };
    [("from", from), ("to", to), by]
        .into_iter()
        .map(number)
        .collect::<Option<Table>>()
        .map(Value::Table)
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
        let value = match value.trim() {
            "" => return Err("the value is empty".into()),
            toml if toml.starts_with(['[', '{', '"', '\'']) => {
                toml.parse().map_err(|error: toml::de::Error| error.message().to_owned())?
            }
            list if list.contains(',') => Value::Array(list.split(',').map(scalar).collect()),
            other => range(other).unwrap_or_else(|| scalar(other)),
        };
        let (scope, key) = name
            .trim()
            .rsplit_once('.')
            .map_or((None, name.trim()), |(scope, key)| (Some(scope.into()), key));
        Ok(Self { text: text.into(), scope, key: key.into(), value })
    }
}

pub(super) fn sections<'a>(
    document: &'a mut Table,
    name: &str,
) -> impl Iterator<Item = &'a mut Table> + use<'a> {
    document
        .get_mut(name)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter_map(Value::as_table_mut)
}

pub(super) fn label(method: &Table) -> &str {
    method.get("label").or(method.get("kind")).and_then(Value::as_str).unwrap_or_default()
}

/// The settings of the method with this label, or else of the experiment.
fn section<'a>(document: &'a mut Table, method: Option<&str>) -> Option<&'a mut Table> {
    match method {
        Some(wanted) => sections(document, "methods").find(|method| label(method) == wanted),
        None => document.get_mut("settings")?.as_table_mut(),
    }
}

fn has_key(document: &mut Table, key: &str) -> bool {
    section(document, None).is_some_and(|settings| settings.contains_key(key))
        || sections(document, "methods").any(|method| method.contains_key(key))
}

impl Manifest {
    /// Whether the study takes a setting for the method with this label, or else for the
    /// experiment.
    fn declares(&self, key: &str, label: Option<&str>) -> bool {
        let Some(label) = label else { return self.shared.fields.contains(key) };
        self.methods
            .iter()
            .any(|method| &*method.label == label && method.grid.fields.contains(key))
    }

    /// Writes the value into each section that accepts its key. Returns whether there was one.
    fn apply(&self, Override { scope, key, value, .. }: &Override, document: &mut Table) -> bool {
        let scope = scope.as_deref();
        let mut targets = Vec::new();
        let is_shared = || {
            document.get("settings").is_some_and(|settings| settings.get(key).is_some())
                || self.declares(key, None)
        };
        if scope.is_none() && RUN_KEYS.contains(&&**key) {
            targets.push(document);
        } else if scope == Some("settings") || (scope.is_none() && is_shared()) {
            targets
                .extend(document.entry("settings").or_insert(Table::new().into()).as_table_mut());
        } else {
            let accepts = |method: &&mut Table| match scope {
                Some(scope) => scope == label(method),
                None => {
                    key != "kind"
                        && (method.contains_key(key) || self.declares(key, Some(label(method))))
                }
            };
            targets.extend(sections(document, "methods").filter(accepts));
        }
        targets.iter_mut().for_each(|section| drop(section.insert(key.clone(), value.clone())));
        !targets.is_empty()
    }

    /// Applies the overrides whose keys it accepts, each only where it has an effect.
    pub fn overridden(self, overrides: &[Override]) -> Result<(Self, Applied), Error> {
        let failed =
            |message: String| Error::Override { file: self.source.display().to_string(), message };
        let parse = |document: &Table| {
            let text = toml::to_string(document).map_err(|error| failed(error.to_string()))?;
            Self::parse(&self.source, &text, &[self.study]).map_err(Error::after_overrides)
        };
        let rewritten = |overrides: &[Override], mut document: Table| {
            self.adapt_sections(overrides, &mut document);
            parse(&document)
        };
        let original: Table = self.text.parse().map_err(|error| failed(format!("{error}")))?;
        let mut document = original.clone();
        let taken = overrides.iter().filter(|each| self.apply(each, &mut document));
        let mut applied = Applied { overrides: taken.cloned().collect(), ineffective: Vec::new() };
        if applied.overrides.is_empty() || document == original {
            return Ok((self, applied));
        }
        for setting in rewritten(&applied.overrides, document.clone())?.ineffective_settings() {
            let method = setting.method.as_deref();
            let sets_it = |each: &Override| {
                each.key == setting.cause.name
                    && each
                        .scope
                        .as_deref()
                        .is_none_or(|scope| scope == method.unwrap_or("settings"))
            };
            for each in applied.overrides.iter().filter(|each| sets_it(each)) {
                applied.ineffective.push((each.text.clone(), setting.cause));
                section(&mut document, method).map(|section| section.remove(&each.key));
            }
            let is_left = has_key(&mut document, setting.cause.name);
            applied.overrides.retain(|each| !sets_it(each) || (each.scope.is_none() && is_left));
        }
        if applied.overrides.is_empty() {
            return Ok((self, applied));
        }
        Ok((rewritten(&applied.overrides, document)?, applied))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_value() {
        for (given, expected) in [
            ("5", "5"),
            (".5", "0.5"),
            ("max", "'max'"),
            ("../a.csv", "'../a.csv'"),
            ("1, 2.5,max", "[1, 2.5, 'max']"),
            ("[[1, 2], [3]]", "[[1, 2], [3]]"),
            ("'a,b'", "'a,b'"),
            ("-1..4", "{ from = -1, to = 4, step = 1 }"),
            ("0..1:0.25", "{ from = 0, to = 1, step = 0.25 }"),
            ("1e-3..1:x10", "{ from = 0.001, to = 1, factor = 10 }"),
        ] {
            let parsed: Override = format!("gp.2.key={given}").parse().unwrap();
            assert_eq!(
                (parsed.scope.as_deref(), parsed.value),
                (Some("gp.2"), expected.parse().unwrap())
            );
        }
    }
}
