//! Model files on disk, and the checks that keep an output from replacing something else.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use files::Lock;
use models::{MAGIC, TableModel};

use crate::command::output::note;

/// Bytes that are enough to tell text from other files.
const START_BYTES: usize = 4096;

/// The contents of a model file, or just the start of any other.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        std::io::Result::Ok(bytes)
    };
    read().with_context(|| path.display().to_string())
}

pub fn parse(bytes: &[u8], path: &Path) -> Result<TableModel> {
    TableModel::from_bytes(bytes).with_context(|| path.display().to_string())
}

pub fn load(path: &Path) -> Result<TableModel> {
    parse(&read(path)?, path)
}

/// Waits until no other command is changing a model. A stream has nothing to lock.
pub fn lock(path: &Path) -> Result<Option<Lock>> {
    let lock = (!files::is_stream(path)).then(|| Lock::acquire(path)).transpose()?;
    if lock.as_ref().is_some_and(|lock| !lock.is_exclusive()) {
        note("this file system has no locks, so let only one command at a time change a model");
    }
    Ok(lock)
}

/// Writes a model, as the last step of a command. From here on the command cannot be interrupted, so its
/// exit status says whether the model changed.
pub fn save(model: &TableModel, path: &Path, lock: Option<Lock>) -> Result<()> {
    let bytes = model.to_bytes()?;
    if lock.is_some() {
        files::ignore_interrupts();
    }
    Ok(files::write_atomically(path, &bytes)?)
}

/// Refuses to put a model in the place of a file that is something else.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let is_other = path.is_dir() || !MAGIC.starts_with(&files::start_of(path, MAGIC.len())?);
    ensure!(!is_other, "{} exists and is not a model, so it is not replaced", path.display());
    Ok(())
}

/// Refuses to put CSV in the place of a file that is not text, or under a name that promises another format.
pub fn check_fit_for_csv(path: &Path) -> Result<()> {
    let start = files::start_of(path, START_BYTES)?;
    let is_utf16 = matches!(start[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    let is_binary = |&byte: &u8| byte < b' ' && !byte.is_ascii_whitespace() && byte != 0x1A;
    if start.starts_with(MAGIC) || (start.iter().any(is_binary) && !is_utf16) {
        let what = if start.starts_with(MAGIC) { "is a model" } else { "is not text" };
        bail!("{} exists and {what}, so it is not replaced", path.display());
    }
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ensure!(
        !["lacki", "parquet", "xlsx", "xls", "gz"].iter().any(|other| ending == *other),
        "{}: the output is CSV, so give it a name such as predictions.csv",
        path.display()
    );
    Ok(())
}

/// Refuses to write to a file that the command reads. With no `output`, it writes to standard output.
pub fn check_distinct<'a>(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let is_output = |input: &Path| files::is_same_file((input != "-").then_some(input), output);
    ensure!(
        !inputs.into_iter().any(is_output),
        "{} is an input of this command; choose another output",
        output.unwrap_or(Path::new("standard output")).display()
    );
    Ok(())
}
