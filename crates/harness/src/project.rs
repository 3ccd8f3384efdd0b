//! Where the manifests and the stored results are, and what can run them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::check::Check;
use crate::manifest::Manifest;
use crate::report::{self, Section};
use crate::results::{Batch, Results};
use crate::shelf::Shelf;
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

/// As [`Project`], for a program that holds its manifests and stored tables.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    /// The name and the contents of each `.toml` and `.parquet` file.
    pub files: &'static [(&'static str, &'static [u8])],
    /// The kinds of experiment.
    pub studies: &'static [&'static dyn Study],
    /// The revision of the code, for the tables' metadata.
    pub commit: &'static str,
}

/// A [`Project`] or a [`BuiltIn`].
pub struct Runner {
    pub(crate) experiments: Shelf,
    pub(crate) results: Shelf,
    pub(crate) studies: &'static [&'static dyn Study],
    pub(crate) commit: String,
}

impl From<&Project> for Runner {
    fn from(project: &Project) -> Self {
        let Project { experiments, results, studies, commit } = project.clone();
        Self {
            experiments: Shelf::Folder(experiments),
            results: Shelf::Folder(results),
            studies,
            commit,
        }
    }
}

impl From<BuiltIn> for Runner {
    fn from(BuiltIn { files, studies, commit }: BuiltIn) -> Self {
        Self {
            experiments: Shelf::BuiltIn(files),
            results: Shelf::BuiltIn(files),
            studies,
            commit: commit.into(),
        }
    }
}

impl Runner {
    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        self.experiments.names(".toml")
    }

    /// An experiment of the project by its name, or any other by the path of its manifest.
    pub(crate) fn manifest(&self, name: &str) -> Result<Manifest, Error> {
        let (known, file) = (self.names()?, format!("{name}.toml"));
        let (path, source) = match name {
            _ if known.iter().any(|known| known == name) => {
                (self.experiments.path(&file), self.experiments.open(&file))
            }
            _ if name.to_lowercase().ends_with(".toml") => {
                (name.into(), File::open(name).map(|file| Box::new(file) as _))
            }
            _ => return Err(Error::NoExperiment { name: name.to_owned(), known }),
        };
        let mut text = String::new();
        let read = |file| tables::decoded(file).take(MOST_BYTES + 1).read_to_string(&mut text);
        if source.and_then(read).map_err(Error::io(&path))? as u64 > MOST_BYTES {
            let message = "a manifest may be at most 1 MiB".into();
            return Err(Error::Manifest { file: name.into(), line: 1, message });
        }
        Manifest::parse(&path, text.trim_end().to_owned() + "\n", self.studies)
    }

    pub(crate) fn all_manifests(&self) -> Result<Vec<Manifest>, Error> {
        let mut manifests =
            self.names()?.iter().map(|name| self.manifest(name)).collect::<Result<Vec<_>, _>>()?;
        manifests.sort_by_cached_key(Manifest::order);
        Ok(manifests)
    }

    pub(crate) fn read(&self, shelf: &Shelf, name: &str) -> Result<Option<Results>, Error> {
        Results::read(shelf, name, self.studies)
    }

    /// Every result table in a folder. Other Parquet files are passed over, and so is a
    /// damaged one that is not `needed`.
    pub(crate) fn read_all(
        &self,
        folder: &Path,
        needed: impl Fn(&String) -> bool,
    ) -> Result<Vec<Results>, Error> {
        let (mut all, shelf) = (Vec::new(), Shelf::from(folder));
        for name in shelf.names(".parquet")? {
            match self.read(&shelf, &name) {
                Err(Error::NotResults(_)) => {}
                Err(cause) if !needed(&name) => note!("passed over: {cause}"),
                results => all.extend(results?),
            }
        }
        all.sort_by_cached_key(|results| results.manifest.order());
        if all.is_empty() { Err(Error::NoResults(folder.to_owned())) } else { Ok(all) }
    }

    /// Holds a run against a folder of the user's, or else against the project's results.
    pub(crate) fn check(&self, run: &Results, against: Option<&Path>) -> Result<Check, Error> {
        let (name, shelf) =
            (&run.manifest.name, against.map_or_else(|| self.results.clone(), Shelf::from));
        let stored = self.read(&shelf, name)?;
        // The project's own manifest must have all its stored cells. A variant of it need not.
        let is_variant = against.is_none()
            && !self.is_users_own(run)?
            && self.manifest(name)?.text != run.manifest.text;
        Ok(Check::new(run, stored.as_ref(), is_variant, self.staleness(run)))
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
        against: Option<&Path>,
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
        let (mut names, mut batch) = (std::collections::HashSet::new(), Batch::default());
        for figure in sections.iter().flat_map(|section| &section.figures) {
            if !names.insert(&figure.name) {
                return Err(Error::SameName(figure.name.clone()));
            }
            batch.files.extend(figure.files(out));
        }
        // The figure that an earlier run with `--set` added.
        let firsts = sections.iter().filter_map(|section| section.figures.first());
        for added in
            firsts.map(|first| format!("{}-sweep", first.name)).filter(|name| !names.contains(name))
        {
            batch.stale.extend(
                ["svg", "png"].map(|ending| out.join("figures").join(format!("{added}.{ending}"))),
            );
        }
        batch.files.push((out.join("report.html"), report::page(&sections).into_bytes()));
        batch.write()?;
        Ok(sections)
    }
}
