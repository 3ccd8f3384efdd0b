//! Drawing the figures that a manifest asks for.

use std::path::{Path, PathBuf};

use figures::Image;
use rayon::prelude::*;
use tables::Table;

use crate::error::Error;
use crate::manifest::FigureRequest;
use crate::results::Results;
use crate::study::View;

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
) -> Result<Vec<RenderedFigure>, Error> {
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
    let draw = |FigureRequest { name, plot, caption, rows }| {
        let failed = |cause| Error::Figure { figure: name.clone(), cause };
        let rows = results.table.rows().filter(|&row| rows.passes_row(row)).collect();
        let view = View::new(rows, curves, |method| manifest.swept(method).collect());
        let mut figure = match view.rows().is_empty() {
            true => figures::Figure::default(),
            false => manifest.study.draw(&plot, &view).map_err(failed)?,
        };
        let thinned =
            view.thinned.get().map(|(shown, all)| format!("Showing {shown} of {all} groups"));
        figure.banner =
            notices(results).chain(thinned).reduce(|all, next| format!("{all}. {next}"));
        let image = figure.render().map_err(|cause| failed(cause.into()))?;
        Ok(RenderedFigure { name, caption, image })
    };
    requests.into_par_iter().map(draw).collect()
}

/// How the run differs from the whole of its experiment.
pub(super) fn notices(results: &Results) -> impl Iterator<Item = String> {
    let rows = results.table.len();
    let cells = results.manifest.cell_count();
    let partial = results.is_partial().then(|| format!("Partial run: {rows} of {cells} cells"));
    let changed =
        results.manifest.document.changed.as_ref().map(|settings| format!("Changed: {settings}"));
    partial.into_iter().chain(changed)
}
