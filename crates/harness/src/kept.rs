//! Finished cells, kept in `OUT/kept` so that no run computes them again.
//!
//! Each run appends to a file of its own for each experiment, so no process waits for another. A cell is
//! one line: its record in CBOR and that record's SHA-256, in Base64. Damage costs only the lines it hits.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use base::random::digest;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tables::Value;

use crate::fingerprint::{self, Dependency, Files, Hash, short_hex};
use crate::shelf::Shelf;
use crate::{Error, Outcome};

const ENDING: &str = ".cells";

/// An [`Outcome`] that owns its names.
#[derive(Serialize, Deserialize)]
pub(crate) struct Kept {
    pub measures: Vec<(String, Value)>,
    /// Each with its name, its columns, and its values row by row.
    pub curves: Vec<(String, Vec<String>, Vec<f64>)>,
    pub notes: Vec<String>,
    pub processor: String,
}

impl Kept {
    pub fn new(Outcome { measures, curves, notes }: Outcome, processor: &str) -> Self {
        let curve = |crate::Curve { name, columns, values }| {
            (name.into(), columns.into_iter().map(String::from).collect(), values)
        };
        Self {
            measures: measures.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            curves: curves.into_iter().map(curve).collect(),
            notes,
            processor: processor.into(),
        }
    }
}

/// One attempt at one cell.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub key: Hash,
    pub program: String,
    pub files: Vec<Dependency>,
    /// Or why it failed.
    pub result: Result<Kept, String>,
}

impl Record {
    fn to_line(&self) -> std::io::Result<String> {
        let mut bytes = Vec::new();
        ciborium::into_writer(self, &mut bytes).map_err(std::io::Error::other)?;
        bytes.extend(Sha256::digest(&bytes));
        Ok(BASE64_STANDARD.encode(bytes) + "\n")
    }

    fn from_line(line: &[u8]) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(line).ok()?;
        let (body, sum) = bytes.split_last_chunk::<32>()?;
        (Sha256::digest(body)[..] == sum[..]).then(|| ciborium::from_reader(body).ok())?
    }
}

pub(crate) struct Store {
    folder: PathBuf,
    pub executable: PathBuf,
    /// The executable's hash.
    pub program: String,
    pub files: Files,
    /// The files that `--fresh` passes over.
    ignored: HashSet<String>,
}

impl Store {
    pub fn open(out: &Path, is_fresh: bool) -> Result<Self, Error> {
        let (folder, (executable, program)) = (out.join("kept"), fingerprint::program()?);
        let ignored = if is_fresh { Shelf::from(&*folder).names(ENDING)? } else { Vec::new() };
        Ok(Self {
            folder,
            executable,
            program,
            files: Files::default(),
            ignored: ignored.into_iter().collect(),
        })
    }

    /// The names of the files that are there now.
    pub fn file_names(&self) -> Result<Vec<String>, Error> {
        Shelf::from(&*self.folder).names(ENDING)
    }

    /// Has `--fresh` pass over no files but these.
    pub fn ignore_at_most(&mut self, names: &HashSet<String>) {
        self.ignored.retain(|name| names.contains(name));
    }

    /// How the names of an experiment's files start: those of this program, or of any.
    fn prefix(&self, experiment: &str, any_program: bool) -> String {
        format!(
            "{}-{}",
            short_hex(&digest([experiment])),
            if any_program { "" } else { &self.program }
        )
    }

    /// Shows an experiment's records, with this program's in order of age. A damaged one is `None`.
    pub fn read(
        &self,
        experiment: &str,
        any_program: bool,
        mut take: impl FnMut(Option<Record>),
    ) -> Result<(), Error> {
        let (prefix, names) =
            (self.prefix(experiment, any_program), Shelf::from(&*self.folder).names(ENDING)?);
        for name in
            names.iter().filter(|name| name.starts_with(&prefix) && !self.ignored.contains(*name))
        {
            match File::open(self.folder.join(format!("{name}{ENDING}"))) {
                Ok(file) => BufReader::new(file)
                    .split(b'\n')
                    .map_while(Result::ok)
                    .for_each(|line| take(Record::from_line(&line))),
                Err(_) => take(None),
            }
        }
        Ok(())
    }

    /// A new file for an experiment's records.
    pub fn log(&self, experiment: &str) -> Result<Log, Error> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let prefix = format!("{}-{now:015}-", self.prefix(experiment, false));
        let create = |()| {
            let mut names = tempfile::Builder::new();
            Ok(names
                .prefix(&prefix)
                .suffix(ENDING)
                .make_in(&self.folder, |path| File::create_new(path))?
                .keep()?)
        };
        let (file, path) =
            fs::create_dir_all(&self.folder).and_then(create).map_err(Error::io(&self.folder))?;
        Ok(Log(Mutex::new(file), path))
    }
}

pub(crate) struct Log(Mutex<File>, PathBuf);

impl Log {
    /// The record is with the operating system when this returns, so it outlives the process.
    pub fn append(&self, record: &Record) -> Result<(), Error> {
        let write = |line: String| {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
        };
        record.to_line().and_then(write).map_err(Error::io(&self.1))
    }
}
