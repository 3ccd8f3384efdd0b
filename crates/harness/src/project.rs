//! Where the manifests and the stored results are, and what can run them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::check::Check;
use crate::manifest::Manifest;
use crate::report::{self, Section};
use crate::results::{Results, names_in};
use crate::{Error, Study};

/// The largest manifest, in bytes.
const MOST_BYTES: u64 = 1 << 20;

/// What the commands work on.
#[derive(Clone)]
pub struct Project {
    /// The folder of manifests.
    pub experiments: PathBuf,
    /// The folder of stored results.
    pub results: PathBuf,
    /// The kinds of experiment.
    pub studies: &'static [&'static dyn Study],
    /// The revision of the code, for the tables' metadata.
    pub commit: String,
}

pub(crate) fn same_place(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl Project {
    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        names_in(&self.experiments, ".toml")
    }

    /// An experiment of the project by its name, or any other by the path of its manifest.
    pub(crate) fn manifest(&self, name: &str) -> Result<Manifest, Error> {
        let known = self.names()?;
        let path = match name {
            _ if known.iter().any(|known| known == name) => {
                self.experiments.join(format!("{name}.toml"))
            }
            _ if name.to_lowercase().ends_with(".toml") => PathBuf::from(name),
            _ => return Err(Error::NoExperiment { name: name.to_owned(), known }),
        };
        let mut text = String::new();
        let read = |file| tables::decoded(file).take(MOST_BYTES + 1).read_to_string(&mut text);
        if File::open(&path).and_then(read).map_err(Error::io(&path))? as u64 > MOST_BYTES {
            return Err(Error::Manifest {
                file: name.into(),
                line: 1,
                message: "a manifest may be at most 1 MiB".into(),
            });
        }
        Manifest::parse(&path, text.trim_end().to_owned() + "\n", self.studies)
    }

    pub(crate) fn read(&self, folder: &Path, name: &str) -> Result<Option<Results>, Error> {
        Results::read(folder, name, self.studies)
    }

    /// Every result table in a folder. Other Parquet files are passed over.
    pub(crate) fn read_all(&self, folder: &Path) -> Result<Vec<Results>, Error> {
        let mut all = Vec::new();
        for name in names_in(folder, ".parquet")? {
            match self.read(folder, &name) {
                Err(Error::NotResults(_)) => {}
                results => all.extend(results?),
            }
        }
        all.sort_by_cached_key(|results| results.manifest.order());
        if all.is_empty() { Err(Error::NoResults(folder.to_owned())) } else { Ok(all) }
    }

    pub(crate) fn check(&self, run: &Results, against: &Path) -> Result<Check, Error> {
        Ok(Check::new(run, self.read(against, &run.manifest.name)?.as_ref()))
    }

    pub(crate) fn is_users_own(&self, results: &Results) -> Result<bool, Error> {
        Ok(!self.names()?.contains(&results.manifest.name))
    }

    /// Draws every figure of `all`, which was read from `from`, and writes them and the page to `out`.
    pub(crate) fn report<'a>(
        &self,
        all: &'a [Results],
        from: &Path,
        out: &Path,
        against: &Path,
    ) -> Result<Vec<Section<'a>>, Error> {
        let section = |results: &'a Results| {
            let figures = results.draw(&results.curves(from)?, self.is_users_own(results)?)?;
            Ok(Section {
                results,
                figures,
                findings: results.findings()?,
                check: self.check(results, against)?,
            })
        };
        let sections: Vec<Section<'a>> =
            all.par_iter().map(section).collect::<Result<_, Error>>()?;
        let mut names = std::collections::HashSet::new();
        for figure in sections.iter().flat_map(|section| &section.figures) {
            if !names.insert(&figure.name) {
                return Err(Error::SameName(figure.name.clone()));
            }
            figure.write(out)?;
        }
        tables::write_atomically(&out.join("report.html"), report::page(&sections).as_bytes())?;
        Ok(sections)
    }
}
