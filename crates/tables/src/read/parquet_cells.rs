//! The cells of a Parquet column, with their types.

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta};
use polars::prelude::{AnyValue, ArrowDataType, Column, DataType, PolarsResult, TimeUnit};

use super::record::Typed;

/// A cell's type, and its text if it has no type or more digits than its type holds.
pub(super) type ParquetCell = (Option<Typed>, String);

/// Whether polars can read a column of this type.
pub(super) fn is_readable(kind: &ArrowDataType) -> bool {
    use ArrowDataType as Arrow;
    match kind {
        Arrow::List(item)
        | Arrow::LargeList(item)
        | Arrow::FixedSizeList(item, _)
        | Arrow::Map(item, _) => is_readable(&item.dtype),
        Arrow::Struct(fields) => fields.iter().all(|field| is_readable(&field.dtype)),
        Arrow::Dictionary(_, values, _) => is_readable(values),
        Arrow::Extension(_) => false,
        Arrow::Interval(_) | Arrow::Decimal256(..) | Arrow::Union(_) | Arrow::Unknown => false,
        _ => true,
    }
}

pub(super) fn may_be_input(kind: &ArrowDataType) -> bool {
    is_readable(kind) && !kind.is_nested()
}

fn each<T>(
    values: impl Iterator<Item = Option<T>>,
    typed: impl Fn(T) -> Option<Typed>,
) -> Vec<ParquetCell> {
    values.map(|value| (value.and_then(&typed), String::new())).collect()
}

fn span(count: i64, unit: TimeUnit) -> Option<TimeDelta> {
    match unit {
        TimeUnit::Nanoseconds => Some(TimeDelta::nanoseconds(count)),
        TimeUnit::Microseconds => Some(TimeDelta::microseconds(count)),
        TimeUnit::Milliseconds => TimeDelta::try_milliseconds(count),
    }
}

pub(super) fn cells(column: &Column) -> PolarsResult<Vec<ParquetCell>> {
    let whole = |typed: &dyn Fn(i64) -> Option<Typed>| {
        Ok(each(column.to_physical_repr().cast(&DataType::Int64)?.i64()?.iter(), typed))
    };
    let texts = || -> PolarsResult<Vec<String>> {
        let texts = column.cast(&DataType::String)?;
        Ok(texts.str()?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
    };
    Ok(match column.dtype() {
        DataType::Float64 => each(column.f64()?.iter(), |value| Some(Typed::Float(value))),
        DataType::Float32 | DataType::Float16 => {
            each(column.cast(&DataType::Float32)?.f32()?.iter(), |value| Some(Typed::Single(value)))
        }
        DataType::Boolean => each(column.bool()?.iter(), |value| Some(Typed::Bool(value))),
        DataType::UInt64 | DataType::Int128 | DataType::Decimal(..) => {
            let number = |text: String| (text.parse().ok().map(Typed::Float), text);
            texts()?.into_iter().map(number).collect()
        }
        kind if kind.is_integer() => return whole(&|value| Some(Typed::Integer(value))),
        DataType::Date => {
            let date = |days| NaiveDate::default().checked_add_signed(TimeDelta::try_days(days)?);
            return whole(&|days| date(days).map(Typed::Date));
        }
        DataType::Time => {
            return whole(&|count| {
                Some(Typed::Clock(NaiveTime::MIN + TimeDelta::nanoseconds(count)))
            });
        }
        DataType::Datetime(unit, zone) => {
            let typed = if zone.is_some() { Typed::Utc } else { Typed::Local };
            let moment = |count| DateTime::UNIX_EPOCH.checked_add_signed(span(count, *unit)?);
            return whole(&|count| Some(typed(moment(count)?.naive_utc())));
        }
        DataType::Duration(unit) => {
            return whole(&|count| Some(Typed::Duration(span(count, *unit)?.as_seconds_f64())));
        }
        DataType::String | DataType::Categorical(..) | DataType::Enum(..) => {
            texts()?.into_iter().map(|text| (None, text)).collect()
        }
        _ => {
            let text = |value: AnyValue<'_>| match json(value) {
                serde_json::Value::Null => String::new(),
                serde_json::Value::String(text) => text,
                nested => nested.to_string(),
            };
            let values = column.as_materialized_series().rechunk();
            values.iter().map(|value| (None, text(value))).collect()
        }
    })
}

/// Lists, maps and structs are shown as JSON, and bytes that are no text in hexadecimal.
fn json(value: AnyValue<'_>) -> serde_json::Value {
    match value.into_static() {
        AnyValue::Null => serde_json::Value::Null,
        AnyValue::Boolean(value) => value.into(),
        AnyValue::List(items) | AnyValue::Array(items, _) => {
            items.rechunk().iter().map(json).collect()
        }
        AnyValue::StructOwned(parts) => {
            let (values, fields) = *parts;
            let names = fields.iter().map(|field| field.name.to_string());
            names.zip(values.into_iter().map(json)).collect()
        }
        AnyValue::BinaryOwned(bytes) => match str::from_utf8(&bytes) {
            Ok(text) if !text.contains('\0') => text.into(),
            _ => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        },
        float if float.is_float() => float.extract::<f64>().into(),
        whole if whole.is_signed_integer() => whole.extract::<i64>().into(),
        whole if whole.is_unsigned_integer() => whole.extract::<u64>().into(),
        other => other.str_value().as_ref().into(),
    }
}
