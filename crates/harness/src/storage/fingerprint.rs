//! Hashes of what a result depends on besides its cell: the program, and the files that it reads.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base::random::digest;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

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

/// The installed version of a Python package. It is empty if there is none.
pub(crate) fn package_version(name: &str) -> &'static str {
    python_worker::version_of(name).unwrap_or_default()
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

/// What a cell has read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dependencies {
    /// Each file as the manifest names it, and its hash.
    pub files: BTreeMap<PathBuf, Option<Hash>>,
    /// Each Python package, and its version.
    pub packages: BTreeMap<String, String>,
}

impl Dependencies {
    /// The name of one that is no longer the same. Files are found from `folder`.
    pub fn changed(&self, folder: &Path, hashes: &FileHashes) -> Option<String> {
        let is_same = |path: &Path, hash: &Option<Hash>| {
            hash.is_some() && hashes.hash(folder.join(path)) == *hash
        };
        let file = self.files.iter().find(|(path, hash)| !is_same(path, hash));
        let package = || self.packages.iter().find(|(name, was)| package_version(name) != *was);
        file.map(|file| file.0.display().to_string())
            .or_else(|| package().map(|package| format!("the version of {}", package.0)))
    }

    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.packages.extend(other.packages);
    }
}

/// Records the dependencies of one cell.
#[derive(Debug)]
pub(crate) struct FileTracker {
    hashes: FileHashes,
    found: Mutex<Dependencies>,
}

impl FileTracker {
    pub fn new(hashes: &FileHashes) -> Self {
        Self { hashes: hashes.clone(), found: Mutex::default() }
    }

    pub fn record(&self, folder: &Path, path: &Path) {
        let hash = self.hashes.hash(folder.join(path));
        self.dependencies().files.insert(path.to_owned(), hash);
    }

    pub fn record_package(&self, name: String) {
        let version = package_version(&name).to_owned();
        self.dependencies().packages.insert(name, version);
    }

    pub fn dependencies(&self) -> MutexGuard<'_, Dependencies> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
