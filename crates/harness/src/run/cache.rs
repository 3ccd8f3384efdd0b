//! The cache of finished cells, in `OUT/kept`.
//!
//! Each run appends to a file of its own for each experiment, so no process waits for another. A
//! cell is one line: its record in CBOR and that record's SHA-256, in Base64. Only damaged lines
//! are lost.

use std::collections::HashSet;
use std::ffi::OsString;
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

use crate::error::Error;
use crate::storage::FileSource;
use crate::storage::fingerprint::{self, Dependencies, FileHashes, Hash, short_hex};
use crate::study::{Curve, Outcome};

const ENDING: &str = ".cells";

/// An [`Outcome`] that owns its names.
#[derive(Serialize, Deserialize)]
pub(crate) struct CachedCell {
    pub measures: Vec<(String, Value)>,
    /// Each with its name, its columns, and its values row by row.
    pub curves: Vec<(String, Vec<String>, Vec<f64>)>,
    pub notes: Vec<String>,
    pub processor: String,
}

impl CachedCell {
    pub fn new(Outcome { measures, curves, notes }: Outcome, processor: &str) -> Self {
        let curve = |Curve { name, columns, values }| {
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
    pub dependencies: Dependencies,
    /// The outcome, or the message of the failure.
    pub result: Result<CachedCell, String>,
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
        let (body, checksum) = bytes.split_last_chunk::<32>()?;
        (Sha256::digest(body)[..] == checksum[..]).then(|| ciborium::from_reader(body).ok())?
    }
}

/// How to start a program that is a library within another, as the command of the Python package is.
#[derive(Clone, Debug)]
pub struct Launcher {
    /// The file that holds its code.
    pub library: PathBuf,
    /// The words that come before its arguments.
    pub command: Vec<OsString>,
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// The file that holds the program's code.
    pub executable: PathBuf,
    pub launcher: Option<Launcher>,
    /// The executable's hash.
    pub program: String,
    pub hashes: FileHashes,
    /// The cache files that `--fresh` ignores.
    ignored: HashSet<String>,
}

impl Cache {
    pub fn open(out: &Path, is_fresh: bool, launcher: Option<Launcher>) -> Result<Self, Error> {
        let folder = out.join("kept");
        let executable = match &launcher {
            Some(launcher) => launcher.library.clone(),
            None => std::env::current_exe().map_err(Error::io("the program's own file"))?,
        };
        let program = fingerprint::of_program(&executable).map_err(Error::io(&executable))?;
        let ignored = if is_fresh { FileSource::from(&*folder).names(ENDING)? } else { Vec::new() };
        Ok(Self {
            folder,
            executable,
            launcher,
            program,
            hashes: FileHashes::default(),
            ignored: ignored.into_iter().collect(),
        })
    }

    /// The names of the cache files that exist now.
    pub fn file_names(&self) -> Result<Vec<String>, Error> {
        FileSource::from(&*self.folder).names(ENDING)
    }

    /// Stops ignoring every cache file that is not among `names`.
    pub fn ignore_only(&mut self, names: &HashSet<String>) {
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

    /// Visits an experiment's records, oldest first for each program. A damaged one is `None`.
    pub fn read(
        &self,
        experiment: &str,
        any_program: bool,
        mut visit: impl FnMut(Option<Record>),
    ) -> Result<(), Error> {
        let prefix = self.prefix(experiment, any_program);
        let names = self.file_names()?;
        for name in
            names.iter().filter(|name| name.starts_with(&prefix) && !self.ignored.contains(*name))
        {
            match File::open(self.folder.join(format!("{name}{ENDING}"))) {
                Ok(file) => BufReader::new(file)
                    .split(b'\n')
                    .map_while(Result::ok)
                    .for_each(|line| visit(Record::from_line(&line))),
                Err(_) => visit(None),
            }
        }
        Ok(())
    }

    /// A new file for an experiment's records.
    pub fn writer(&self, experiment: &str) -> Result<Writer, Error> {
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
        Ok(Writer { file: Mutex::new(file), path })
    }
}

/// A cache file that this run appends to.
pub(crate) struct Writer {
    file: Mutex<File>,
    path: PathBuf,
}

impl Writer {
    /// The record is with the operating system when this returns, so it outlives the process.
    pub fn append(&self, record: &Record) -> Result<(), Error> {
        let write = |line: String| {
            self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
        };
        record.to_line().and_then(write).map_err(Error::io(&self.path))
    }
}
