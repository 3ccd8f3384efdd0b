//! The rows of a Parquet file, or of a folder of parts. It holds one row group at a time, and only the
//! columns that were selected. Lines count the rows from 1.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use polars::io::mmap::MmapBytesReader;
use polars::io::parquet::metadata::FileMetadataRef;
use polars::prelude::{ArrowSchema, DataFrame, ParquetReader, SerReader};
use walkdir::WalkDir;

use super::names::shortened;
use super::parquet_cells::{ParquetCell, cells, is_readable, may_be_input};
use super::record::Record;
use super::{Opened, Rows};
use crate::Problem;
use crate::parquet::guarded;

/// A larger row group is read in slices.
const MAX_SLICE_ROWS: usize = 1 << 20;
/// About this many cells are taken out of a slice at a time.
const BLOCK_CELLS: usize = 1 << 16;
/// What a partition's folder is called where its value is missing.
const MISSING_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) enum Source {
    File(PathBuf),
    /// From a pipe, which must be read whole, since the index of a Parquet file is at its end.
    Bytes(Arc<[u8]>),
}

/// One file of the table.
struct Part {
    source: Source,
    /// Its path below the folder of parts, or nothing.
    name: PathBuf,
}

/// A part whose index has been read.
struct OpenPart {
    part: Part,
    metadata: FileMetadataRef,
    schema: Arc<ArrowSchema>,
    /// The first row and the length of each slice that is still to be read.
    slices: VecDeque<(usize, usize)>,
}

struct ParquetRows {
    names: Vec<String>,
    is_usable: Vec<bool>,
    selected: Vec<usize>,
    /// Selected columns of a type that cannot be read.
    unreadable: Vec<String>,
    /// Columns of later parts that the first lacks.
    late_columns: BTreeSet<String>,
    current: OpenPart,
    later_parts: std::vec::IntoIter<Part>,
    /// The rest of the current slice, and its number of rows.
    slice: (DataFrame, usize),
    /// For each column, the rest of the current block. One that is not read has no cells.
    block: Vec<std::vec::IntoIter<ParquetCell>>,
    rows_in_block: usize,
    line: u64,
}

pub(super) fn open_file(source: Source) -> Result<Opened, Problem> {
    open(vec![Part { source, name: PathBuf::new() }])
}

/// The parts are the files below a folder whose names end in `.parquet`, `.parq` or `.pq`, in order of
/// name. As is the custom, what starts with `_` or `.` is no data.
pub(super) fn open_folder(folder: &Path) -> Result<Opened, Problem> {
    let is_data = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['_', '.'])
    };
    let mut parts = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_data) {
        let path = entry.map_err(std::io::Error::from)?.into_path();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_file() && ["parquet", "parq", "pq"].iter().any(|known| ending == *known) {
            let name = path.strip_prefix(folder).unwrap_or(&path).to_owned();
            parts.push(Part { source: Source::File(path), name });
        }
    }
    parts.sort_by_cached_key(|part| natural_order(&part.name));
    open(parts)
}

/// A key under which `part-2` comes before `part-10`.
fn natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let text = path.as_os_str().as_encoded_bytes();
    let runs = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

fn open(parts: Vec<Part>) -> Result<Opened, Problem> {
    let mut later_parts = parts.into_iter();
    let current = later_parts.next().ok_or(Problem::NoParts)?.open()?;
    let stored = || current.schema.iter_values();
    let mut names: Vec<String> = stored().map(|field| field.name.to_string()).collect();
    let mut is_usable: Vec<bool> = stored().map(|field| may_be_input(&field.dtype)).collect();
    for (key, _) in current.part.partition() {
        if !names.contains(&key) {
            names.push(key);
            is_usable.push(true);
        }
    }
    let index = current.pandas_index().unwrap_or_default();
    // This is what pandas calls an index without a name.
    let shown = |name: &String| if name.starts_with("__index_level_") { "" } else { name }.into();
    Ok(Opened {
        names: names.iter().map(shown).collect(),
        header_line: 0,
        index_columns: (0..names.len()).filter(|&at| index.contains(&names[at])).collect(),
        separator: None,
        rows: Box::new(ParquetRows {
            selected: Vec::new(),
            unreadable: Vec::new(),
            late_columns: BTreeSet::new(),
            names,
            is_usable,
            current,
            later_parts,
            slice: (DataFrame::empty(), 0),
            block: Vec::new(),
            rows_in_block: 0,
            line: 0,
        }),
    })
}

impl Part {
    fn reader(&self) -> Result<ParquetReader<Box<dyn MmapBytesReader>>, Problem> {
        Ok(ParquetReader::new(match &self.source {
            Source::File(path) => Box::new(File::open(path)?),
            Source::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
        }))
    }

    /// Names the part in an error, if it is one of a folder.
    fn locate(&self, problem: Problem) -> Problem {
        match self.name.as_os_str().is_empty() {
            true => problem,
            false => Problem::InPart(self.name.clone(), Box::new(problem)),
        }
    }

    fn open(self) -> Result<OpenPart, Problem> {
        let index = |mut reader: ParquetReader<_>| {
            guarded(|| Ok((reader.get_metadata()?.clone(), reader.schema()?)))
        };
        let (metadata, schema) = self.reader().and_then(index).map_err(|why| self.locate(why))?;
        let mut slices = VecDeque::new();
        let mut start = 0_usize;
        for group in &metadata.row_groups {
            slices.push_back((start, group.num_rows()));
            start = start.saturating_add(group.num_rows());
        }
        Ok(OpenPart { part: self, metadata, schema, slices })
    }

    /// The columns that folders such as `year=2024` stand for, with their values in this part.
    fn partition(&self) -> impl Iterator<Item = (String, String)> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let folders = self.name.parent().into_iter().flatten();
        folders.filter_map(move |folder| {
            let (key, value) = folder.to_str()?.split_once('=')?;
            Some((decoded(key), decoded(if value == MISSING_PARTITION { "" } else { value })))
        })
    }
}

impl OpenPart {
    /// The columns in which pandas stored its index.
    fn pandas_index(&self) -> Option<Vec<String>> {
        let pairs = self.metadata.key_value_metadata().as_ref()?;
        let text = pairs.iter().find(|pair| pair.key == "pandas")?.value.as_ref()?;
        let description: serde_json::Value = serde_json::from_str(text).ok()?;
        let columns = description.get("index_columns")?.as_array()?.iter();
        Some(columns.filter_map(|name| name.as_str().map(String::from)).collect())
    }

    /// Reads these columns of the next slice, if there is one. Those that are not in the file itself, or
    /// that cannot be read, are left out.
    fn next_slice(&mut self, names: &[&str]) -> Result<Option<(DataFrame, usize)>, Problem> {
        let Some((start, rest)) = self.slices.pop_front() else { return Ok(None) };
        let length = rest.min(MAX_SLICE_ROWS);
        if length < rest {
            self.slices.push_front((start + length, rest - length));
        }
        let mut columns = Vec::new();
        for &name in names {
            match self.schema.get_full(name) {
                Some((at, _, field)) => columns.extend(is_readable(&field.dtype).then_some(at)),
                None if self.part.partition().any(|(key, _)| key == name) => {}
                None => {
                    let found = self.schema.iter_names().take(30).map(|n| shortened(n)).collect();
                    return Err(Problem::NoColumn { name: name.to_owned(), found });
                }
            }
        }
        if columns.is_empty() {
            return Ok(Some((DataFrame::empty(), length)));
        }
        let mut reader = self.part.reader()?;
        reader.set_metadata(self.metadata.clone());
        let reader = reader.with_slice(Some((start, length))).with_projection(Some(columns));
        let frame = guarded(|| reader.finish())?;
        let rows = frame.height();
        Ok(Some((frame, rows)))
    }
}

impl ParquetRows {
    /// Takes the next few rows out of the slice, and says whether there were any.
    fn next_block(&mut self) -> Result<bool, Problem> {
        while self.slice.1 == 0 {
            self.slice.0 = DataFrame::empty();
            let names: Vec<&str> = self.selected.iter().map(|&at| &*self.names[at]).collect();
            match self.current.next_slice(&names).map_err(|why| self.current.part.locate(why))? {
                Some(slice) => self.slice = slice,
                None => match self.later_parts.next() {
                    Some(part) => {
                        self.current = part.open()?;
                        let names = self.current.schema.iter_names().map(ToString::to_string);
                        self.late_columns.extend(names.filter(|name| !self.names.contains(name)));
                    }
                    None => return Ok(false),
                },
            }
        }
        let (frame, rows_left) = &mut self.slice;
        let rows = (BLOCK_CELLS / self.selected.len().max(1)).max(256).min(*rows_left);
        let start = frame.height().saturating_sub(*rows_left) as i64;
        self.block = vec![Vec::new().into_iter(); self.names.len()];
        for &at in &self.selected {
            let name = &self.names[at];
            let column = match frame.column(name) {
                Ok(column) => guarded(|| cells(&column.slice(start, rows)))?,
                Err(_) => match self.current.part.partition().find(|(key, _)| key == name) {
                    Some((_, value)) => vec![(None, value); rows],
                    None => Vec::new(),
                },
            };
            self.block[at] = column.into_iter();
        }
        *rows_left -= rows;
        self.rows_in_block = rows;
        Ok(true)
    }
}

impl Rows for ParquetRows {
    fn next(&mut self, record: &mut Record) -> Result<bool, Problem> {
        if self.rows_in_block == 0 && !self.next_block()? {
            return Ok(false);
        }
        self.rows_in_block -= 1;
        self.line += 1;
        record.clear(self.line);
        for column in &mut self.block {
            let (typed, text) = column.next().unwrap_or_default();
            record.push(typed, text.as_bytes());
        }
        Ok(true)
    }

    fn select(&mut self, columns: &[usize]) {
        self.selected = columns.to_vec();
        let fields = columns.iter().filter_map(|&at| self.current.schema.get(&self.names[at]));
        let unreadable = fields.filter(|field| !is_readable(&field.dtype));
        self.unreadable = unreadable.map(|field| field.name.to_string()).collect();
    }

    fn may_be_input(&self, column: usize) -> bool {
        self.is_usable[column]
    }

    fn min_count(&self) -> usize {
        self.current.metadata.num_rows
    }

    fn notes(&self) -> Vec<String> {
        let lists = [
            ("taken as empty, for a type that is not read", self.unreadable.clone()),
            ("left out, as the first part lacks them", self.late_columns.iter().cloned().collect()),
        ];
        let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
        lists.map(|(what, names)| format!("{what}: {}", names.join(", "))).collect()
    }
}
