//! An experiment's TOML file, and the cells that it stands for.

mod checks;
mod effects;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use base::random::Stream;
use indexmap::IndexMap;
use serde::Deserialize;
use tables::Row;
use toml::{Spanned, Value};

use crate::cell::{OWN_COLUMNS, Setting};
use crate::claims::Claim;
use crate::error::Fault;
use crate::selector::Selector;
use crate::sweep::{MOST_CELLS, Sweep};
use crate::tolerance::Tolerance;
use crate::{Cell, Error, Study, StudyError};

type Section = IndexMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Document {
    kind: Spanned<String>,
    #[serde(default)]
    pub title: String,
    /// What `--set` changed.
    pub changed: Option<String>,
    pub seed: u64,
    trials: Option<Spanned<usize>>,
    settings: Option<Spanned<Section>>,
    methods: Vec<Spanned<Section>>,
    quick: Option<Spanned<Selector>>,
    #[serde(default)]
    pub tolerances: Vec<Spanned<Tolerance>>,
    #[serde(default)]
    pub figures: Vec<Spanned<FigureRequest>>,
    /// Settings that no source gives, each with what was chosen.
    #[serde(default)]
    pub assumed: IndexMap<String, String>,
    #[serde(default)]
    pub claims: Vec<Spanned<Claim>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FigureRequest {
    pub name: String,
    pub plot: String,
    #[serde(default)]
    pub caption: String,
    #[serde(default, rename = "where")]
    pub rows: Selector,
}

struct Axis {
    key: Arc<str>,
    at: usize,
    sweep: Sweep,
}

struct Method {
    label: Arc<str>,
    kind: Arc<str>,
    at: usize,
    axes: Vec<Axis>,
}

pub(crate) struct Manifest {
    pub name: String,
    pub text: String,
    pub document: Document,
    pub study: &'static dyn Study,
    /// The file that errors name.
    pub source: Arc<Path>,
    shared: Vec<Axis>,
    methods: Vec<Method>,
}

fn locate(source: &Path, text: &str, fault: Fault) -> Error {
    let line = 1 + text.bytes().take(fault.at).filter(|&byte| byte == b'\n').count();
    Error::Manifest { file: source.display().to_string(), line, message: fault.message }
}

fn require(holds: bool, at: usize, message: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new(at, message())) }
}

/// A section's settings, which may make at most `most` combinations.
fn axes<'a>(
    section: impl Iterator<Item = (&'a Spanned<String>, &'a Value)>,
    study: &dyn Study,
    most: usize,
) -> Result<Vec<Axis>, Fault> {
    let mut axes = Vec::new();
    for (key, value) in section {
        let (at, key) = (key.span().start, key.get_ref().as_str());
        let room = most / combinations(&axes);
        let parse = |is_list| {
            Sweep::parse(value, is_list, room)
                .map_err(|why| Fault::new(at, format!("`{key}`: {why}")))
        };
        if let Some((list, item)) = study.each() {
            require(key != item, at, || format!("unknown field `{key}`, expected `{list}`"))?;
            if key == list {
                axes.push(Axis { key: item.into(), at, sweep: parse(false)? });
            }
        }
        axes.push(Axis { key: key.into(), at, sweep: parse(study.is_list(key))? });
    }
    Ok(axes)
}

fn combinations(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |count, axis| count.saturating_mul(axis.sweep.len()))
}

impl Manifest {
    /// The experiment's name is that of `source`, less its ending.
    pub fn parse(
        source: &Path,
        text: String,
        studies: &[&'static dyn Study],
    ) -> Result<Self, Error> {
        let parse = || {
            let document: Document = toml::from_str(&text).map_err(|error| {
                Fault::new(error.span().map_or(0, |span| span.start), error.message())
            })?;
            let kind = &document.kind;
            let study =
                *studies.iter().find(|study| study.kind() == kind.get_ref()).ok_or_else(|| {
                    let known: Vec<_> = studies.iter().map(|study| study.kind()).collect();
                    Fault::new(
                        kind.span().start,
                        format!("unknown kind {:?}, expected one of {known:?}", kind.get_ref()),
                    )
                })?;
            let shared =
                axes(document.settings.iter().flat_map(Spanned::get_ref), study, MOST_CELLS)?;
            let mut room = MOST_CELLS / combinations(&shared);
            let methods = document.methods.iter().map(|section| {
                Method::parse(section, study, room)
                    .inspect(|method| room = room.saturating_sub(combinations(&method.axes)))
            });
            let methods = methods.collect::<Result<_, Fault>>()?;
            let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            require(!name.ends_with(".curves"), 0, || "the name must not end in `.curves`".into())?;
            let manifest = Self {
                name,
                text: text.clone(),
                document,
                study,
                source: source.into(),
                shared,
                methods,
            };
            manifest.check_grid().and_then(|()| manifest.check_references()).map(|()| manifest)
        };
        parse().map_err(|fault| locate(source, &text, fault))
    }

    pub fn trials(&self) -> usize {
        self.document.trials.as_ref().map_or(1, |trials| *trials.get_ref())
    }

    pub fn cell_count(&self) -> usize {
        let methods = self
            .methods
            .iter()
            .fold(0, |sum: usize, method| sum.saturating_add(combinations(&method.axes)));
        methods.saturating_mul(combinations(&self.shared)).saturating_mul(self.trials())
    }

    pub fn figure_names(&self) -> Vec<&str> {
        self.document.figures.iter().map(|figure| figure.get_ref().name.as_str()).collect()
    }

    /// Experiments are listed in the order of their figures.
    pub fn order(&self) -> String {
        self.figure_names().first().copied().unwrap_or(&self.name).to_owned()
    }

    /// The cells of `--quick`. By default they are the first trial.
    pub fn quick(&self) -> Selector {
        let first_trial = || Selector([("trial".to_owned(), Value::Integer(0))].into());
        self.document.quick.as_ref().map_or_else(first_trial, |quick| quick.get_ref().clone())
    }

    fn all_axes(&self) -> impl Iterator<Item = &Axis> {
        self.shared.iter().chain(self.methods.iter().flat_map(|method| &method.axes))
    }

    /// Whether a column comes from the manifest, and not from the study.
    pub fn sets(&self, column: &str) -> bool {
        OWN_COLUMNS.contains(&column) || self.all_axes().any(|axis| &*axis.key == column)
    }

    /// The experiment's settings, and one method's.
    fn axes_of(&self, label: &str) -> impl Iterator<Item = &Axis> {
        let own = self
            .methods
            .iter()
            .filter(move |method| &*method.label == label)
            .flat_map(|method| &method.axes);
        self.shared.iter().chain(own)
    }

    /// The settings that it gives a method's cells.
    pub fn keys(&self, label: &str) -> impl Iterator<Item = &str> {
        self.axes_of(label).map(|axis| &*axis.key)
    }

    /// Those of which it gives a list or a range.
    pub fn swept(&self, label: &str) -> impl Iterator<Item = &str> {
        self.axes_of(label).filter(|axis| axis.sweep.len() > 1).map(|axis| &*axis.key)
    }

    /// A row's method, and those of its swept settings that are `wanted`.
    pub fn describe(&self, row: Row<'_>, wanted: impl Fn(&str) -> bool) -> String {
        let method = row.text("method");
        let keys = self.swept(method).filter(|key| wanted(key));
        let settings = keys.filter_map(|key| Some(format!(", {key} = {}", row.get(key)?)));
        std::iter::once(method.to_owned()).chain(settings).collect()
    }

    pub fn ids(&self) -> HashSet<String> {
        self.cells().map(|cell| cell.id).collect()
    }

    /// Every cell: by settings, the last varying fastest, then by trial, then by method.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells_of_trials(self.trials())
    }

    /// The cells of the first few trials.
    fn cells_of_trials(&self, count: usize) -> impl Iterator<Item = Cell> {
        let (seed, settings_at) =
            (self.document.seed, self.document.settings.as_ref().map_or(0, |s| s.span().start));
        let folder: Arc<Path> = self.source.parent().unwrap_or(Path::new("")).into();
        let choose = move |axes: &[Axis], index: usize, trial: usize| -> Vec<Setting> {
            let mut stride = combinations(axes);
            let setting = |axis: &Axis| {
                stride /= axis.sweep.len();
                let draws = || Stream::of_trial(seed, trial, &["draw", &axis.key]);
                let value = axis.sweep.value(index / stride % axis.sweep.len(), draws);
                Setting {
                    key: axis.key.clone(),
                    at: axis.at,
                    value,
                    is_swept: axis.sweep.len() > 1,
                }
            };
            axes.iter().map(setting).collect()
        };
        let trials =
            (0..combinations(&self.shared)).flat_map(move |i| (0..count).map(move |t| (i, t)));
        trials.flat_map(move |(index, trial)| {
            let (shared, folder) =
                (Arc::<[Setting]>::from(choose(&self.shared, index, trial)), folder.clone());
            let choices = self
                .methods
                .iter()
                .flat_map(|method| (0..combinations(&method.axes)).map(move |i| (method, i)));
            choices.map(move |(Method { label, kind, at, axes }, index)| {
                let (label, kind, shared, folder) =
                    (label.clone(), kind.clone(), shared.clone(), folder.clone());
                let (own, at) = (choose(axes, index, trial), (settings_at, *at));
                Cell {
                    id: String::new(),
                    seed,
                    trial,
                    label,
                    kind,
                    shared,
                    own,
                    at,
                    folder,
                    watch: None,
                }
                .identified(self.study.kind())
            })
        })
    }

    /// Lays a study's error at the line of the setting that it names, or else at the cell.
    pub fn blame(&self, cell: &Cell, cause: StudyError) -> Error {
        let message = cause.to_string();
        let named =
            cell.all_settings().find(|setting| message.starts_with(&format!("`{}`", setting.key)));
        match cause
            .downcast_ref::<Fault>()
            .map(|fault| fault.at)
            .or(named.map(|setting| setting.at))
        {
            Some(at) => self.error_at(at, message),
            None => Error::Cell { experiment: self.name.clone(), cell: cell.to_string(), cause },
        }
    }

    pub fn error_at(&self, at: usize, message: String) -> Error {
        let error = locate(&self.source, &self.text, Fault { at, message });
        if self.document.changed.is_some() { error.after_overrides() } else { error }
    }
}

impl Method {
    fn parse(section: &Spanned<Section>, study: &dyn Study, most: usize) -> Result<Self, Fault> {
        let (at, section) = (section.span().start, section.get_ref());
        let text = |key: &str| match section.get(key).map(Value::as_str) {
            Some(None) => Err(Fault::new(at, format!("the method's `{key}` must be text"))),
            text => Ok(text.flatten().map(Arc::<str>::from)),
        };
        let kind = text("kind")?.ok_or_else(|| Fault::new(at, "the method has no `kind`"))?;
        let settings =
            section.iter().filter(|(key, _)| !["label", "kind"].contains(&key.get_ref().as_str()));
        Ok(Self {
            label: text("label")?.unwrap_or(kind.clone()),
            kind,
            at,
            axes: axes(settings, study, most)?,
        })
    }
}
