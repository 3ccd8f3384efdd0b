//! Hashes of what a result depends on besides its cell: the program, and the files that it reads.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use base::random::digest;
use sha2::{Digest, Sha256};

use crate::error::Error;

pub(crate) type Hash = [u8; 32];

/// The first 8 bytes, in hexadecimal.
pub(crate) fn short_hex(hash: &Hash) -> String {
    format!("{:016x}", hash[..8].iter().fold(0, |all, &byte| all << 8 | u64::from(byte)))
}

fn of_file(path: &Path) -> io::Result<Hash> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let mut hash = Sha256::new();
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let read = bytes.len();
        file.consume(read);
    }
    Ok(hash.finalize().into())
}

/// The one environment variable that changes how the program computes.
pub(crate) const SIMD_VARIABLE: &str = "LACKI_SIMD";

/// That variable's value, which is empty if it is not set.
pub(crate) fn simd_setting() -> String {
    std::env::var(SIMD_VARIABLE).unwrap_or_default()
}

/// A hash of an executable and of that variable.
pub(crate) fn of_program(path: &Path) -> io::Result<String> {
    Ok(short_hex(&digest([format!("{:?}", of_file(path)?), simd_setting()])))
}

/// The running executable, and its hash.
pub(crate) fn program() -> Result<(PathBuf, String), Error> {
    let path = std::env::current_exe().map_err(Error::io("the program's own file"))?;
    let hash = of_program(&path).map_err(Error::io(&path))?;
    Ok((path, hash))
}

/// The hash of each data file, as it was when this run first asked.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileHashes(Arc<Mutex<HashMap<PathBuf, Option<Hash>>>>);

impl FileHashes {
    /// `None` for anything but a readable regular file.
    pub fn hash(&self, path: PathBuf) -> Option<Hash> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(path).or_insert_with_key(|path| path.is_file().then(|| of_file(path).ok())?)
    }
}

/// A file as a manifest names it, and its hash.
pub(crate) type Dependency = (PathBuf, Option<Hash>);

/// Records the data files that one cell asks for.
#[derive(Debug)]
pub(crate) struct FileTracker {
    hashes: FileHashes,
    files: Mutex<Vec<Dependency>>,
}

impl FileTracker {
    pub fn new(hashes: &FileHashes) -> Self {
        Self { hashes: hashes.clone(), files: Mutex::default() }
    }

    pub fn record(&self, folder: &Path, path: &Path) {
        let dependency = (path.to_owned(), self.hashes.hash(folder.join(path)));
        self.files.lock().unwrap_or_else(PoisonError::into_inner).push(dependency);
    }

    pub fn dependencies(&self) -> Vec<Dependency> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
