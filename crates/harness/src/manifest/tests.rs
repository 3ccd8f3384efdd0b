//! What the harness learns from the types of a study that declares nothing else.

use std::path::Path;

use figures::Figure;
use serde::Deserialize;

use super::Manifest;
use crate::error::{Error, SettingError, StudyError};
use crate::study::{Cell, Job, Study, View};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(dead_code)]
struct Settings {
    size: usize,
    corner: Option<[f64; 2]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[allow(dead_code)]
enum Method {
    Net { layers: Option<Vec<usize>>, rate: Option<f64> },
    Boxed(Box<Boxed>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(dead_code)]
struct Boxed {
    layers: Option<usize>,
    #[serde(rename = "span")]
    interval: Option<(f64, f64)>,
}

struct Example;

impl Study for Example {
    fn kind(&self) -> &'static str {
        "example"
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let Settings { size, .. } = cell.settings()?;
        cell.method::<Method>()?;
        base::check::count("size", size, 1, 9)?;
        match size {
            7 => Err(SettingError::new("size", "seven is unlucky").into()),
            8 => Err("`size` is only mentioned".into()),
            _ => Ok(Box::new(|| Ok(Default::default()))),
        }
    }

    fn plots(&self) -> &'static [&'static str] {
        &[]
    }

    fn draw(&self, _plot: &str, _results: &View<'_>) -> Result<Figure, StudyError> {
        Ok(Figure::default())
    }
}

/// Prepares every cell, and compares their count or the first error. The settings start on line 4.
#[track_caller]
fn check(settings: &str, method: &str, set: &str, expected: &str) {
    let text = format!("kind = 'example'\nseed = 1\n[settings]\n{settings}\n[[methods]]\n{method}");
    let overrides: Vec<_> = set.split_whitespace().map(|text| text.parse().unwrap()).collect();
    let run = || -> Result<String, Error> {
        let manifest = Manifest::parse(Path::new("a.toml"), &text, &[&Example])?;
        let (manifest, applied) = manifest.overridden(&overrides)?;
        for cell in manifest.cells() {
            Example.prepare(&cell).map(drop).map_err(|cause| manifest.study_error(&cell, cause))?;
        }
        Ok(format!("{} cells, {} set", manifest.cell_count(), applied.overrides.len()))
    };
    let outcome = run().unwrap_or_else(|error| error.to_string());
    assert!(outcome.starts_with(expected), "{outcome}");
}

#[test]
fn a_list_is_one_value_where_the_type_is_a_list() {
    check("size = 1\ncorner = [0, 0]", "kind = 'net'\nlayers = [4, 4]", "", "1 cells");
    check("size = [1, 2]", "kind = 'net'\nlayers = [[4], [4, 4]]\nrate = [1, 2]", "", "8 cells");
    check("size = 1", "kind = 'boxed'\nlayers = [3, 4, 5]\nspan = [0, 1]", "", "3 cells");
    check("size = { from = 1, to = 3, step = 1 }", "kind = 'net'\nlayers = 4", "", "3 cells");
}

#[test]
fn an_override_finds_keys_that_the_manifest_lacks() {
    check("size = 1", "kind = 'net'", "corner=0,0 layers=4,4 rate=1,2", "2 cells, 3 set");
    check("size = 1", "kind = 'boxed'", "span=0,1 rate=1,2 interval=0,1", "1 cells, 1 set");
    check("", "kind = 'net'", "size=1,2", "2 cells, 1 set");
}

#[test]
fn an_error_is_located_by_its_key_and_not_by_its_text() {
    check("size = 10", "kind = 'net'", "", "a.toml, line 4: `size` is 10");
    check("size = 7", "kind = 'net'", "", "a.toml, line 4: seven is unlucky");
    check("size = 8", "kind = 'net'", "", "a, cell ");
    check("sise = 1", "kind = 'net'\nlayers = [4, 4]", "", "a.toml, line 4: `sise`: unknown field");
    check("size = 1", "kind = 'nett'\nlayers = [4, 4]", "", "a.toml, line 5: unknown variant");
}
