//! The runner, through its real command.

mod check;
mod claims;
mod resume;
#[cfg(unix)]
mod slurm;
mod summaries;
mod sweeps;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tables::{Row, Table, Value};
use tempfile::TempDir;

const SMALL: &str = r#"kind = "regression"
seed = 1
trials = 3

[settings]
target = "f1"
dimension = 2
samples = [20, 600]
noise = { uniform = [0.1, 0.5] }
test_points = 600

[[methods]]
kind = "lacki"
threshold = 1

[[methods]]
kind = "gp"
optimise = false
"#;

/// [`SMALL`] with a second method that passes validation, but fails in a run on 20 samples.
fn failing() -> String {
    SMALL.replace("\"gp\"\noptimise = false", "'gl'\nselector = 'k-fold'\nfolds = 21")
}

/// A part of that failure's message.
const FAILURE: &str = "is 20, but must be from 21 to";

/// An empty folder in which the command runs.
struct Folder(TempDir);

impl Folder {
    fn with(manifest: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("small.toml"), manifest).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs the command, and checks its success and a part of what it prints.
    fn check(&self, arguments: &str, succeeds: bool, expected: &str) -> String {
        self.expect(&mut self.command(arguments), succeeds, expected)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    fn expect(&self, command: &mut Command, succeeds: bool, expected: &str) -> String {
        let output = command.current_dir(&self.0).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.success() == succeeds && text.contains(expected),
            "{command:?}:\n{text}"
        );
        text
    }

    fn table(&self, name: &str) -> Table {
        Table::read(&self.path(name)).unwrap()
    }

    /// Checks that two folders hold the same table, timings aside.
    fn same(&self, first: &str, second: &str) {
        let [first, second] =
            [first, second].map(|out| self.table(&format!("{out}/small.parquet")));
        assert_eq!(numbers(&first, None), numbers(&second, None));
    }

    /// The files directly in a folder, with their contents.
    fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
    }

    /// The number of records in a run's cache.
    fn cached(&self, out: &str) -> usize {
        self.files(&format!("{out}/kept")).values().flatten().filter(|&&byte| byte == b'\n').count()
    }

    fn edit(&self, name: &str, change: impl Fn(Row<'_>, &str) -> Option<Option<Value>>) {
        edit(&self.path(name), change);
    }
}

/// Rewrites a table. `change` gives a cell's new content; a cell is dropped where it gives `None`,
/// and a row with its `cell`.
fn edit(path: &Path, change: impl Fn(Row<'_>, &str) -> Option<Option<Value>>) {
    let old = Table::read(path).unwrap();
    let mut new = Table::default();
    for row in old.rows().filter(|&row| change(row, "cell").is_some()) {
        new.push(old.names().filter_map(|name| Some((name, change(row, name)?))));
    }
    new.metadata = old.metadata.clone();
    new.write(path).unwrap();
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each row without its timings, in the order of the cells' ids.
fn numbers(table: &Table, method: Option<&str>) -> Vec<Vec<String>> {
    let cells = |row: Row<'_>| {
        let cells = row.cells().filter(|cell| !cell.0.ends_with("_seconds"));
        let mut cells: Vec<_> =
            cells.filter_map(|(name, value)| Some(format!("{name} {:?}", value?))).collect();
        cells.sort();
        cells
    };
    let rows = table.rows().filter(|row| method.is_none_or(|method| row.text("method") == method));
    let mut rows: Vec<_> = rows.map(cells).collect();
    rows.sort();
    rows
}
