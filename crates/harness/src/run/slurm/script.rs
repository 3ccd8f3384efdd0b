//! What the tasks run: a script, and a copy of the program.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::array::Array;
use crate::error::Error;
use crate::run::Cache;
use crate::storage::fingerprint::{self, SIMD_VARIABLE};

/// The file with each task's shard, one to a line.
const SHARDS: &str = "shards";

/// Quotes and joins words for a POSIX shell.
pub(crate) fn quoted(words: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<u8> {
    let words: Vec<Vec<u8>> =
        words.into_iter().map(|word| word.into().into_encoded_bytes()).collect();
    // Quoting fails only on a NUL, which no argument or path can hold.
    shlex::bytes::try_join(words.iter().map(Vec::as_slice)).unwrap_or_default()
}

/// A copy of the program in the shared folder, which a later build cannot change.
///
/// No copy is ever replaced: on a network file system, that kills the tasks which are running it.
/// One that is damaged is skipped.
pub(super) fn copy_program(cache: &Cache, parent: &Path) -> Result<PathBuf, Error> {
    let is_intact = |path: &Path| {
        let permissions = |path| fs::metadata(path).map(|file| file.permissions()).ok();
        permissions(path) == permissions(&cache.executable)
            && fingerprint::of_program(path).is_ok_and(|hash| hash == cache.program)
    };
    let mut number = 0;
    loop {
        number += 1;
        let path = parent.join(format!("program-{}-{number}", cache.program));
        if !path.exists() {
            match copy_new(&cache.executable, parent, &path) {
                // Another command was quicker.
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                copied => return copied.map(|()| path.clone()).map_err(Error::io(path)),
            }
        }
        if is_intact(&path) {
            return Ok(path);
        }
    }
}

/// Copies atomically, and fails if `path` exists.
fn copy_new(original: &Path, folder: &Path, path: &Path) -> io::Result<()> {
    let temporary = tempfile::NamedTempFile::new_in(folder)?;
    fs::copy(original, temporary.path())?;
    temporary.as_file().sync_all()?;
    Ok(temporary.into_temp_path().persist_noclobber(path)?)
}

pub(super) struct Script<'a> {
    pub working_folder: &'a Path,
    /// The words that start the program.
    pub program: &'a [OsString],
    pub arguments: &'a [OsString],
    /// How many shards the run is split into.
    pub shards: usize,
    /// Those that get a task, from 0.
    pub needed: BTreeSet<usize>,
}

impl Script<'_> {
    /// Tasks are numbered without gaps, and look up their shards in a file, because Slurm refuses a
    /// long list in `--array`. The script sets `LACKI_SIMD` and `LACKI_PYTHON` itself, because a result
    /// counts only if they agree with the command that collects it, whatever `--export` says.
    pub fn write(&self, array: &Array) -> Result<(), Error> {
        array.write_lines(SHARDS, self.needed.iter().map(|shard| (shard + 1).to_string()))?;
        let command = self.program.iter().chain(self.arguments);
        let variables = [SIMD_VARIABLE, python_worker::INTERPRETER_VARIABLE].map(|name| {
            [name.into(), std::env::var_os(name).unwrap_or_default()].join("=".as_ref())
        });
        let task =
            format!(r#" --shard "$shard/{}" --jobs "${{SLURM_CPUS_PER_TASK:-1}}""#, self.shards);
        let lines: [&[&[u8]]; 5] = [
            &[b"#!/bin/sh"],
            &[b"cd ", &quoted([self.working_folder]), b" || exit"],
            &[b"export ", &quoted(variables)],
            &[
                br#"shard=$(command -p sed -n "$((SLURM_ARRAY_TASK_ID + 1))p" "#,
                &quoted([array.folder.join(SHARDS)]),
                b") || exit",
            ],
            &[b"exec ", &quoted(command), task.as_bytes()],
        ];
        let text = lines.map(|parts| [&parts.concat()[..], b"\n"].concat()).concat();
        fs::write(array.script(), text).map_err(Error::io(array.script()))
    }
}
