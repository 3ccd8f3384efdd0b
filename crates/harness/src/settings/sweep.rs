//! The values that one setting takes: one, a list, a range, or a draw for each trial.

use base::random::Stream;
use serde::Deserialize;
use toml::Value;

/// The limit on the cells of one experiment.
pub(crate) const MAX_CELLS: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sweep {
    Values(Vec<Value>),
    Uniform(f64, f64),
}

/// A range or a draw, as a manifest writes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SweepTable {
    from: Option<f64>,
    to: Option<f64>,
    step: Option<f64>,
    factor: Option<f64>,
    uniform: Option<(f64, f64)>,
}

impl Sweep {
    /// `is_list` says that a single value of this setting is itself a list. A range of more than
    /// `max_len` values is refused before it is expanded.
    pub fn parse(value: &Value, is_list: bool, max_len: usize) -> Result<Self, String> {
        match value {
            Value::Array(items) if is_list && !items.first().is_some_and(Value::is_array) => {
                Ok(Self::Values(vec![value.clone()]))
            }
            Value::Array(items) if items.is_empty() => Err("the list is empty".into()),
            Value::Array(items) => Ok(Self::Values(items.clone())),
            Value::Table(table) => {
                let written = SweepTable::deserialize(value.clone())
                    .map_err(|error| error.message().to_owned())?;
                written.sweep(table.values().all(Value::is_integer), max_len)
            }
            _ if is_list => Ok(Self::Values(vec![Value::Array(vec![value.clone()])])),
            _ => Ok(Self::Values(vec![value.clone()])),
        }
    }

    /// One of the values that [`parse`](Self::parse) would give, without expanding a range.
    pub fn example(value: &Value, is_list: bool) -> Value {
        match Self::parse(value, is_list, 1) {
            Ok(Self::Values(mut values)) => values.swap_remove(0),
            Ok(Self::Uniform(low, high)) => low.midpoint(high).into(),
            Err(_) => value.get("from").unwrap_or(value).clone(),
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

impl SweepTable {
    fn sweep(self, is_integer: bool, max_len: usize) -> Result<Sweep, String> {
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
        let terms: Vec<f64> = terms.take_while(|&term| term <= to).take(max_len + 1).collect();
        if terms.is_empty() || terms.len() > max_len {
            return Err(format!(
                "with this range, the settings must still make from 1 to {MAX_CELLS} cells"
            ));
        }
        // Remove rounding error, so that 3 × 0.1 is 0.3 and −0.3 + 3 × 0.1 is 0, as in a written
        // list.
        let zero_tolerance = 1e-9 * self.step.unwrap_or(0.0);
        let rounded = |term: f64| {
            if term.abs() < zero_tolerance {
                0.0
            } else {
                format!("{term:.12e}").parse().unwrap_or(term)
            }
        };
        let value = |term: f64| {
            if is_integer { Value::Integer(term as i64) } else { Value::Float(rounded(term)) }
        };
        Ok(Sweep::Values(terms.into_iter().map(value).collect()))
    }
}

/// A setting's value as a table holds it. A list becomes text.
pub(crate) fn table_value(value: &Value) -> tables::Value {
    match value {
        Value::Boolean(value) => tables::Value::Bool(*value),
        Value::Integer(value) => tables::Value::Int(*value),
        Value::Float(value) => tables::Value::Float(*value),
        Value::String(value) => value.as_str().into(),
        Value::Array(items) => {
            let item = |item: &Value| {
                item.as_str()
                    .map_or_else(|| table_value(item).to_string(), |text| format!("{text:?}"))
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
                values.iter().map(|v| table_value(v).to_string()).collect::<Vec<_>>().join("; ")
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
