//! Files as people save them give the clean file's samples, or an error that names the cause.

mod instruments;
mod parquet;
mod text;
mod times;
mod workbooks;

use std::path::{Path, PathBuf};

use lacki_tables::{Columns, Dataset, Error, Layout};

fn names(list: &str) -> Vec<String> {
    list.split(',').map(String::from).collect()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reading/fixtures").join(name)
}

fn read_with(
    bytes: impl AsRef<[u8]>,
    layout: &Layout,
    columns: Columns<'_>,
) -> Result<Dataset, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Dataset::read(&[file.path()], layout, columns)
}

fn read(bytes: impl AsRef<[u8]>, target: &str, layout: Layout) -> Result<Dataset, Error> {
    read_with(bytes, &layout, Columns { targets: &names(target), ..Columns::default() })
}

/// Checks the complete rows against those of the clean table.
fn check_rows(samples: Dataset, about: &str) -> Dataset {
    let complete: Vec<_> = samples.rows().filter(|row| !row.iter().any(|x| x.is_nan())).collect();
    assert_eq!(complete, [[1.5, 2.0, 10.0], [-3.0, 4.25, 1200.5]], "{about}");
    samples
}

fn check(bytes: impl AsRef<[u8]>, target: &str) -> Dataset {
    let text = String::from_utf8_lossy(bytes.as_ref());
    let samples = read(&bytes, target, Layout::default());
    check_rows(samples.unwrap_or_else(|error| panic!("{text}\n{error}")), &text)
}

fn check_refusal(result: Result<Dataset, Error>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}

fn check_error(text: &str, cause: &str) {
    check_refusal(read(text, "y", Layout::default()), cause);
}

fn check_note(samples: &Dataset, expected: &str) {
    assert!(samples.notes.iter().any(|note| note.contains(expected)), "{:?}", samples.notes);
}
