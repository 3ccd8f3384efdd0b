//! Drawing the figures that a manifest asks for.

use std::path::{Path, PathBuf};

use figures::{Figure, Image, Panel};
use rayon::prelude::*;
use tables::Table;

use crate::error::{Error, StudyError};
use crate::manifest::{FigureRequest, Scale};
use crate::results::Results;
use crate::study::{MethodInfo, View};

pub(crate) fn figure_path(folder: &Path, name: &str, ending: &str) -> PathBuf {
    folder.join("figures").join(format!("{name}.{ending}"))
}

pub(crate) struct RenderedFigure {
    pub name: String,
    pub caption: String,
    pub image: Image,
}

impl RenderedFigure {
    pub fn files(&self, folder: &Path) -> [(PathBuf, Vec<u8>); 2] {
        let path = |ending| figure_path(folder, &self.name, ending);
        [(path("svg"), self.image.svg.clone().into_bytes()), (path("png"), self.image.png.clone())]
    }
}

/// Draws the manifest's figures. Those of a user's own experiment start with its name, so that
/// a copied manifest replaces no figure of the original.
pub(crate) fn draw(
    results: &Results,
    curves: &Table,
    is_external: bool,
) -> Vec<Result<RenderedFigure, Error>> {
    let manifest = &results.manifest;
    let mut requests: Vec<FigureRequest> =
        manifest.document.figures.iter().map(|f| f.get_ref().clone()).collect();
    if is_external {
        requests
            .iter_mut()
            .for_each(|request| request.name = format!("{}-{}", manifest.name, request.name));
    }
    if let ([], [plot, ..]) = (&requests[..], manifest.study.plots()) {
        requests.push(FigureRequest {
            name: manifest.name.clone(),
            plot: (*plot).into(),
            ..Default::default()
        });
    }
    let draw = |request: FigureRequest| {
        render(results, curves, &request)
            .map_err(|cause| Error::Figure { figure: request.name, cause })
    };
    requests.into_par_iter().map(draw).collect()
}

fn render(
    results: &Results,
    curves: &Table,
    request: &FigureRequest,
) -> Result<RenderedFigure, StudyError> {
    let manifest = &results.manifest;
    if !results.is_partial() {
        request.measures.iter().try_for_each(|measure| results.require_measure(measure))?;
    }
    let rows = results.table.rows().filter(|&row| request.rows.passes_row(row)).collect();
    let mut view = View::new(rows, curves, |method| MethodInfo {
        name: manifest.display_name(method),
        colour: manifest.colour(method),
        swept: manifest.swept(method).collect(),
    });
    (view.measures, view.along) = (&request.measures, request.x.as_deref());
    let mut figure = Figure::default();
    if !view.rows().is_empty() {
        figure = manifest.study.draw(&request.plot, &view)?;
        for (key, is_ignored) in [
            ("measures", !view.measures.is_empty() && !view.usage.asked_for_measures.get()),
            ("x", view.along.is_some() && !view.usage.asked_for_setting.get()),
        ] {
            if is_ignored {
                return Err(format!("the plot `{}` takes no `{key}`", request.plot).into());
            }
        }
    }
    restyle(&mut figure, request);

    // A run with a name of its own is meant for print, and its caption says what was changed.
    let changed = changes(results).filter(|_| manifest.variant_of.is_none());
    let thinned =
        view.usage.thinned.get().map(|(shown, all)| format!("Showing {shown} of {all} groups"));
    let notices = partial(results).into_iter().chain(changed).chain(thinned);
    figure.banner = notices.reduce(|all, next| format!("{all}. {next}"));
    let caption = format!("{} {}", request.caption, figure.explanation).trim().to_owned();
    let mut image = figure.render();
    if figure.size.is_some() && request.columns.is_none() {
        // Another arrangement of the panels may fit the size.
        for columns in 1..=figure.panels.len() {
            figure.columns = columns;
            image = image.or_else(|error| figure.render().or(Err(error)));
        }
    }
    Ok(RenderedFigure { name: request.name.clone(), caption, image: image? })
}

fn restyle(figure: &mut Figure, request: &FigureRequest) {
    figure.size = request.print_size();
    figure.columns = request.columns.map_or(figure.columns, usize::from);
    for Panel { title, x, y, .. } in &mut figure.panels {
        for (axis, scale) in [(&mut *x, request.x_scale), (&mut *y, request.y_scale)] {
            axis.log = scale.map_or(axis.log, |scale| scale == Scale::Log);
        }
        let texts = [
            (title, &request.title),
            (&mut x.label, &request.x_label),
            (&mut y.label, &request.y_label),
        ];
        for (text, chosen) in texts {
            chosen.iter().for_each(|chosen| text.clone_from(chosen));
        }
    }
}

fn partial(results: &Results) -> Option<String> {
    let (rows, cells) = (results.table.len(), results.manifest.cell_count());
    results.is_partial().then(|| format!("Partial run: {rows} of {cells} cells"))
}

fn changes(results: &Results) -> Option<String> {
    results.manifest.document.changed.as_ref().map(|settings| format!("Changed: {settings}"))
}

/// How the run differs from the whole of its experiment.
pub(super) fn notices(results: &Results) -> impl Iterator<Item = String> {
    partial(results).into_iter().chain(changes(results))
}
