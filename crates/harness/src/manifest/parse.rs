//! From a manifest's text to its grids of settings.

use std::path::Path;
use std::sync::Arc;

use figures::Colour;
use indexmap::IndexMap;
use toml::{Spanned, Value};

use super::document::RawSection;
use super::{Axis, DISPLAY_KEYS, Document, Grid, Manifest, Method, locate, require};
use crate::error::{Error, LocatedError};
use crate::settings::{Fields, MAX_CELLS, Sweep};
use crate::study::{Cell, Schema, Section, Setting, Study};

impl Manifest {
    /// The experiment's name is the file stem of `source`.
    pub fn parse(source: &Path, text: &str, studies: &[&'static dyn Study]) -> Result<Self, Error> {
        parse(source, text, studies).map_err(|error| locate(source, text, error))
    }
}

fn parse(
    source: &Path,
    text: &str,
    studies: &[&'static dyn Study],
) -> Result<Manifest, LocatedError> {
    let document: Document = toml::from_str(text).map_err(|error| {
        LocatedError::new(error.span().map_or(0, |span| span.start), error.message())
    })?;
    let study = find_study(&document.kind, studies)?;
    let shared = unexpanded(document.settings.as_ref(), &[], study)?;

    // Whether a list is one value or a sweep depends on its type, so the schemas come before the
    // grids.
    let mut schemas = IndexMap::new();
    let mut type_error = None;
    let mut cells = Vec::new();
    let mut names = Vec::new();
    for section in &document.methods {
        let kind = text_of(section, "kind")?
            .ok_or_else(|| LocatedError::new(section.span().start, "the method has no `kind`"))?;
        let label = text_of(section, "label")?.unwrap_or(kind.clone());
        names.push((text_of(section, "name")?.unwrap_or(label.clone()), colour_of(section)?));
        let cell = Cell {
            id: String::new(),
            seed: document.seed,
            trial: 0,
            label,
            kind,
            shared: shared.clone(),
            method: unexpanded(Some(section), &[["label", "kind"], DISPLAY_KEYS].concat(), study)?,
            effort: document.effort(),
            folder: source.with_file_name("").into(),
            tracker: None,
            schema: None,
        };
        if !schemas.contains_key(&cell.kind) {
            let (schema, error) = Schema::discover(study, cell.clone());
            schemas.insert(cell.kind.clone(), schema);
            type_error = type_error.or(error);
        }
        cells.push(cell);
    }

    let fields = schemas.values().filter_map(|schema| schema.shared.clone()).reduce(Fields::union);
    let shared = expand(&shared, fields, MAX_CELLS)?;
    let mut max_len = MAX_CELLS / shared.len();
    let mut methods = Vec::new();
    for (Cell { label, kind, method, .. }, (name, colour)) in cells.into_iter().zip(names) {
        let grid = expand(&method, schemas[&kind].method.clone(), max_len)?;
        max_len = max_len.saturating_sub(grid.len());
        methods.push(Method { label, name, colour, kind, grid });
    }

    let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    require(!name.ends_with(".curves"), 0, || "the name must not end in `.curves`".into())?;
    let manifest = Manifest {
        name,
        variant_of: None,
        text: text.into(),
        document,
        study,
        source: source.into(),
        shared,
        methods,
    };
    manifest.check_effort()?;
    manifest.check_grid()?;
    // With an incomplete schema, a list such as `weights = [1, 1]` is mistaken for a sweep.
    manifest.check_distinct_values().map_err(|error| type_error.unwrap_or(error))?;
    manifest.check_references()?;
    Ok(manifest)
}

fn find_study(
    kind: &Spanned<String>,
    studies: &[&'static dyn Study],
) -> Result<&'static dyn Study, LocatedError> {
    studies.iter().copied().find(|study| study.kind() == kind.get_ref()).ok_or_else(|| {
        let known: Vec<_> = studies.iter().map(|study| study.kind()).collect();
        let message = format!("unknown kind {:?}, expected one of {known:?}", kind.get_ref());
        LocatedError::new(kind.span().start, message)
    })
}

fn colour_of(method: &Spanned<RawSection>) -> Result<Option<Colour>, LocatedError> {
    let Some(name) = text_of(method, "colour")? else { return Ok(None) };
    let found = Colour::PALETTE.iter().find(|entry| entry.0 == &*name);
    found.map(|entry| Some(entry.1)).ok_or_else(|| {
        let known = Colour::PALETTE.map(|entry| entry.0);
        LocatedError::new(
            method.span().start,
            format!("unknown colour {name:?}, expected one of {known:?}"),
        )
    })
}

fn text_of(method: &Spanned<RawSection>, key: &str) -> Result<Option<Arc<str>>, LocatedError> {
    match method.get_ref().get(key).map(Value::as_str) {
        Some(None) => Err(LocatedError::new(
            method.span().start,
            format!("the method's `{key}` must be text"),
        )),
        text => Ok(text.flatten().map(Arc::from)),
    }
}

/// A section's settings as written, but for the `skipped` keys, and with the item of
/// [`Study::expanded_list`].
fn unexpanded(
    section: Option<&Spanned<RawSection>>,
    skipped: &[&str],
    study: &dyn Study,
) -> Result<Section, LocatedError> {
    let mut settings = Vec::new();
    for (key, value) in section.into_iter().flat_map(Spanned::get_ref) {
        let offset = key.span().start;
        let key = key.get_ref().as_str();
        let setting =
            |key: &str| Setting { key: key.into(), offset, value: value.clone(), is_swept: false };
        if let Some((list, item)) = study.expanded_list() {
            require(key != item, offset, || format!("unknown field `{key}`, expected `{list}`"))?;
            settings.extend((key == list).then(|| setting(item)));
        }
        settings.extend((!skipped.contains(&key)).then(|| setting(key)));
    }
    let offset = section.map_or(0, |section| section.span().start);
    Ok(Section { offset, settings: settings.into() })
}

/// Expands lists and ranges. A range is refused if it takes the grid past `max_len` points.
fn expand(section: &Section, fields: Option<Fields>, max_len: usize) -> Result<Grid, LocatedError> {
    let mut grid =
        Grid { offset: section.offset, axes: Vec::new(), fields: fields.unwrap_or_default() };
    for Setting { key, offset, value, .. } in &*section.settings {
        let sweep =
            Sweep::parse(value, grid.fields.is_list(key), max_len / grid.len()).map_err(|why| {
                // The item of an expanded list is reported as the list, which follows it at the
                // same offset.
                let written = section.settings.iter().rfind(|setting| setting.offset == *offset);
                LocatedError::new(
                    *offset,
                    format!("`{}`: {why}", written.map_or(key, |setting| &setting.key)),
                )
            })?;
        grid.axes.push(Axis { key: key.clone(), offset: *offset, sweep });
    }
    Ok(grid)
}
