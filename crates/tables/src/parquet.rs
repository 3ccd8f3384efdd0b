//! Result tables as Parquet files, through polars.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use polars::prelude::{
    Column, DataFrame, DataType, KeyValueMetadata, ParquetReader, ParquetWriter, PolarsResult,
    SerReader,
};

use crate::{Error, Problem, Table, Value};

impl Table {
    /// Reads a Parquet file. Columns that are neither numbers nor booleans become text.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::from_bytes(std::fs::read(path).map_err(|cause| Problem::Io(cause).at(path))?, path)
    }

    /// As [`read`](Self::read), from the contents of a file. An error names `path`.
    pub fn from_bytes(bytes: Vec<u8>, path: &Path) -> Result<Self, Error> {
        guarded(|| decode(ParquetReader::new(Cursor::new(bytes))))
            .map_err(|problem| problem.at(path))
    }

    /// Writes a Parquet file atomically. A column has the narrowest type that holds all its cells.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        Ok(files::write_atomically(path, &self.to_bytes(path)?)?)
    }

    /// What [`write`](Self::write) would put at `path`.
    pub fn to_bytes(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let columns = self.columns.iter().map(|(name, cells)| to_polars(name, cells)).collect();
        let metadata = KeyValueMetadata::from_static(self.metadata.clone().into_iter().collect());
        let writer = ParquetWriter::new(&mut bytes).with_key_value_metadata(Some(metadata));
        DataFrame::new(self.len, columns)
            .and_then(|mut frame| writer.finish(&mut frame))
            .map_err(|cause| Problem::Parquet(cause.to_string()).at(path))?;
        Ok(bytes)
    }
}

/// Calls polars, and turns a panic into an error, since it panics on some damaged files.
pub(crate) fn guarded<T>(call: impl FnOnce() -> PolarsResult<T>) -> Result<T, Problem> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|cause| Problem::Parquet(cause.to_string())),
        Err(_) => Err(Problem::Parquet("it is damaged, or has a column of an unusual type".into())),
    }
}

fn decode(mut reader: ParquetReader<Cursor<Vec<u8>>>) -> PolarsResult<Table> {
    let pairs = reader.get_metadata()?.key_value_metadata().iter().flatten();
    let pairs = pairs.filter(|pair| pair.key != "ARROW:schema");
    let metadata = pairs.filter_map(|pair| Some((pair.key.clone(), pair.value.clone()?))).collect();
    let frame = reader.finish()?;
    let columns =
        frame.columns().iter().map(|column| Ok((column.name().to_string(), from_polars(column)?)));
    Ok(Table { columns: columns.collect::<PolarsResult<_>>()?, len: frame.height(), metadata })
}

fn from_polars(column: &Column) -> PolarsResult<Vec<Option<Value>>> {
    Ok(match column.dtype() {
        DataType::Boolean => column.bool()?.iter().map(|cell| cell.map(Value::Bool)).collect(),
        dtype if dtype.is_integer() && *dtype != DataType::UInt64 => {
            column.cast(&DataType::Int64)?.i64()?.iter().map(|cell| cell.map(Value::Int)).collect()
        }
        dtype if dtype.is_primitive_numeric() || dtype.is_decimal() => column
            .cast(&DataType::Float64)?
            .f64()?
            .iter()
            .map(|cell| cell.map(Value::Float))
            .collect(),
        DataType::String => column.str()?.iter().map(|cell| cell.map(Value::from)).collect(),
        _ => {
            let cells = column.as_materialized_series().rechunk();
            let text = |cell: polars::prelude::AnyValue<'_>| Value::Text(cell.str_value().into());
            cells.iter().map(|cell| (!cell.is_null()).then(|| text(cell))).collect()
        }
    })
}

fn to_polars(name: &str, cells: &[Option<Value>]) -> Column {
    fn all<T>(
        cells: &[Option<Value>],
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Option<Vec<Option<T>>> {
        cells
            .iter()
            .map(|cell| cell.as_ref().map_or(Some(None), |value| convert(value).map(Some)))
            .collect()
    }
    let has_values = cells.iter().any(Option::is_some);
    let ints = all(cells, |value| if let Value::Int(int) = value { Some(*int) } else { None });
    if let Some(ints) = ints.filter(|_| has_values) {
        Column::new(name.into(), ints)
    } else if let Some(floats) = all(cells, Value::number) {
        Column::new(name.into(), floats)
    } else if let Some(bools) = all(cells, |v| if let Value::Bool(b) = v { Some(*b) } else { None })
    {
        Column::new(name.into(), bools)
    } else {
        let texts = cells.iter().map(|cell| cell.as_ref().map(Value::to_string));
        Column::new(name.into(), texts.collect::<Vec<_>>())
    }
}
