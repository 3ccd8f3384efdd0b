//! The values that one setting takes: one, a list, a range, or a draw for each trial.

use base::random::Stream;
use serde::Deserialize;
use toml::Value;

/// The most cells of one experiment.
pub(crate) const MOST_CELLS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sweep {
    Values(Vec<Value>),
    Uniform(f64, f64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Form {
    from: Option<f64>,
    to: Option<f64>,
    step: Option<f64>,
    factor: Option<f64>,
    uniform: Option<(f64, f64)>,
}

impl Sweep {
    /// `is_list` says that a single value of this setting is itself a list. A range of more than
    /// `room` values is refused before it is listed.
    pub fn parse(value: &Value, is_list: bool, room: usize) -> Result<Self, String> {
        match value {
            Value::Array(items) if is_list && !items.first().is_some_and(Value::is_array) => {
                Ok(Self::Values(vec![value.clone()]))
            }
            Value::Array(items) if items.is_empty() => Err("the list is empty".into()),
            Value::Array(items) => Ok(Self::Values(items.clone())),
            Value::Table(table) => {
                let form =
                    Form::deserialize(value.clone()).map_err(|error| error.message().to_owned())?;
                form.sweep(table.values().all(Value::is_integer), room)
            }
            _ if is_list => Ok(Self::Values(vec![Value::Array(vec![value.clone()])])),
            _ => Ok(Self::Values(vec![value.clone()])),
        }
    }

    pub fn len(&self) -> usize {
        if let Self::Values(values) = self { values.len() } else { 1 }
    }

    pub fn value(&self, index: usize, stream: impl FnOnce() -> Stream) -> Value {
        match self {
            Self::Values(values) => values[index].clone(),
            Self::Uniform(low, high) => Value::Float(stream().uniform(*low, *high)),
        }
    }
}

impl Form {
    fn sweep(self, is_whole: bool, room: usize) -> Result<Sweep, String> {
        let (to, terms): (f64, Box<dyn Iterator<Item = f64>>) =
            match (self.from, self.to, self.step, self.factor, self.uniform) {
                (None, None, None, None, Some((low, high)))
                    if low <= high && (high - low).is_finite() =>
                {
                    return Ok(Sweep::Uniform(low, high));
                }
                (Some(from), Some(to), Some(step), None, None) if from <= to && step > 0.0 => {
                    (to + 1e-9 * step, Box::new((0..).map(move |i| from + f64::from(i) * step)))
                }
                (Some(from), Some(to), None, Some(factor), None)
                    if 0.0 < from && from <= to && factor > 1.0 =>
                {
                    (
                        to * (1.0 + 1e-12),
                        Box::new(std::iter::successors(Some(from), move |x| Some(x * factor))),
                    )
                }
                _ => {
                    return Err(
                        "expected a rising range, `{ from, to, step }` or `{ from, to, factor }`, \
                            or a draw, `{ uniform = [low, high] }`"
                            .into(),
                    );
                }
            };
        let terms: Vec<f64> = terms.take_while(|&term| term <= to).take(room + 1).collect();
        if terms.is_empty() || terms.len() > room {
            return Err(format!(
                "with this range, the settings must still make from 1 to {MOST_CELLS} cells"
            ));
        }
        // Three steps of 0.1 are 0.3, as they would be in a list, and three from −0.3 are 0.
        let least = 1e-9 * self.step.unwrap_or(0.0);
        let tidy = |term: f64| {
            if term.abs() < least { 0.0 } else { format!("{term:.12e}").parse().unwrap_or(term) }
        };
        let value = |term: f64| {
            if is_whole { Value::Integer(term as i64) } else { Value::Float(tidy(term)) }
        };
        Ok(Sweep::Values(terms.into_iter().map(value).collect()))
    }
}

/// A setting's value as a table holds it. A list becomes text.
pub(crate) fn stored(value: &Value) -> tables::Value {
    match value {
        Value::Boolean(value) => tables::Value::Bool(*value),
        Value::Integer(value) => tables::Value::Int(*value),
        Value::Float(value) => tables::Value::Float(*value),
        Value::String(value) => value.as_str().into(),
        Value::Array(items) => {
            let item = |item: &Value| {
                item.as_str().map_or_else(|| stored(item).to_string(), |text| format!("{text:?}"))
            };
            tables::Value::Text(format!(
                "[{}]",
                items.iter().map(item).collect::<Vec<_>>().join(", ")
            ))
        }
        other => tables::Value::Text(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, is_list: bool, expected: &str) {
        let shown = match Sweep::parse(&text.parse().unwrap(), is_list, 1000) {
            Ok(Sweep::Values(values)) => {
                values.iter().map(|v| stored(v).to_string()).collect::<Vec<_>>().join("; ")
            }
            other => format!("{other:?}"),
        };
        assert!(
            shown == expected || (shown.starts_with("Err") && shown.contains(expected)),
            "{text}: {shown}"
        );
    }

    #[test]
    fn forms() {
        check("[1, 2.5]", false, "1; 2.5");
        check("[1, 2.5]", true, "[1, 2.5]");
        check("[[1], [2.0]]", true, "[1]; [2]");
        check("{ from = -0.3, to = 0.3, step = 0.1 }", false, "-0.3; -0.2; -0.1; 0; 0.1; 0.2; 0.3");
        check("{ from = 1, to = 9, factor = 2 }", false, "1; 2; 4; 8");
        check("{ uniform = [0, 7] }", false, "Ok(Uniform(0.0, 7.0))");
        check("{ from = 0, to = 1e300, step = 1 }", false, "from 1 to 1000000 cells");
        check("{ from = 1, to = 2, stp = 1 }", false, "unknown field `stp`");
        check("{ from = 2, to = 1, step = 1 }", false, "rising range");
    }
}
