//! Drawing an experiment's figures, and the page that shows them with the claims and the check.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use figures::Image;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;
use tables::Table;

use crate::Error;
use crate::check::Check;
use crate::claims::{Finding, Verdict};
use crate::manifest::FigureRequest;
use crate::results::{PROVENANCE, Results};

pub(crate) struct Drawn {
    pub name: String,
    caption: String,
    image: Image,
}

impl Drawn {
    pub fn files(&self, folder: &Path) -> [(PathBuf, Vec<u8>); 2] {
        let path = |ending| folder.join("figures").join(format!("{}.{ending}", self.name));
        [(path("svg"), self.image.svg.clone().into_bytes()), (path("png"), self.image.png.clone())]
    }
}

impl Results {
    /// Draws the manifest's figures. Those of a user's own experiment start with its name, so that
    /// a copied manifest replaces no figure of the original.
    pub fn draw(&self, curves: &Table, is_own: bool) -> Result<Vec<Drawn>, Error> {
        let manifest = &self.manifest;
        let mut requests: Vec<FigureRequest> =
            manifest.document.figures.iter().map(|f| f.get_ref().clone()).collect();
        if is_own {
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
            let view = self.view(curves, &rows);
            let mut figure = match view.rows.is_empty() {
                true => figures::Figure::default(),
                false => manifest.study.draw(&plot, &view).map_err(failed)?,
            };
            let thinned =
                view.thinned.get().map(|(shown, all)| format!("Showing {shown} of {all} groups"));
            figure.banner =
                self.notices().chain(thinned).reduce(|all, next| format!("{all}. {next}"));
            let image = figure.render().map_err(|cause| failed(cause.into()))?;
            Ok(Drawn { name, caption, image })
        };
        requests.into_par_iter().map(draw).collect()
    }

    /// How the run differs from the whole of its experiment.
    fn notices(&self) -> impl Iterator<Item = String> {
        let (rows, cells) = (self.table.len(), self.manifest.cell_count());
        let partial = self.is_partial().then(|| format!("Partial run: {rows} of {cells} cells"));
        let changed =
            self.manifest.document.changed.as_ref().map(|settings| format!("Changed: {settings}"));
        partial.into_iter().chain(changed)
    }
}

/// One experiment's part of the page.
pub(crate) struct Section<'a> {
    pub results: &'a Results,
    pub figures: Vec<Drawn>,
    pub findings: Vec<Finding<'a>>,
    pub check: Check,
}

pub(crate) fn page(sections: &[Section<'_>]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "LACKI report" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "LACKI report" }
                p {
                    "The " b { "check" } " says whether this run's numbers match the stored ones. The "
                    b { "claims" } " say whether they bear out the paper; a claim that fails is a finding, "
                    "and does not fail the run. Evidence is the median over trials, of a paired ratio where two "
                    "methods are compared, with its 95% interval. A diverged run never counts in its method's "
                    "favour. A missing measure gives no verdict, and one noisy trial gives only an observation."
                }
                table {
                    tr { th { "Experiment" } th { "Check" } th { "Claims" } }
                    @for (index, section) in sections.iter().enumerate() {
                        tr {
                            td { a href={ "#e" (index) } { (section.results.manifest.name) } }
                            td class=[(!section.check.passes()).then_some("fails")] { (section.check.summary()) }
                            td { (section.tally()) }
                        }
                    }
                }
                @for (index, section) in sections.iter().enumerate() { section id={ "e" (index) } { (section.body()) } }
            }
        }
    };
    page.into_string()
}

impl Section<'_> {
    /// How many claims have each verdict.
    pub fn tally(&self) -> String {
        if self.results.manifest.document.claims.is_empty() {
            return "none".into();
        }
        if self.results.is_partial() {
            return "no verdict on a partial run".into();
        }
        let groups = [
            (Verdict::Holds, "hold"),
            (Verdict::Fails, "fail"),
            (Verdict::Inconclusive, "inconclusive"),
            (Verdict::Observed, "observed in one trial"),
            (Verdict::NotObserved, "not observed in one trial"),
            (Verdict::NoEvidence, "with no verdict"),
        ];
        let counts = groups.into_iter().filter_map(|(verdict, words)| {
            let count = self.findings.iter().filter(|finding| finding.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {words}"))
        });
        counts.collect::<Vec<_>>().join(", ")
    }

    fn body(&self) -> Markup {
        let (manifest, metadata) = (&self.results.manifest, &self.results.table.metadata);
        let [version, commit, processor] =
            PROVENANCE.map(|key| metadata.get(key).map_or("unknown", String::as_str));
        html! {
            h2 { (manifest.name) }
            p { (manifest.document.title) }
            p.small { "Version " (version) ", commit " (commit) ", on " (processor) ". " @for notice in self.results.notices() { (notice) ". " } }
            @for Drawn { name, caption, image } in &self.figures {
                figure {
                    div.scrolls tabindex="0" { img alt={ (name) ": " (caption) } src={ "data:image/svg+xml;base64," (BASE64_STANDARD.encode(&image.svg)) }; }
                    figcaption { b { (name) } " " (caption) }
                }
            }
            @if !self.findings.is_empty() { h3 { "Claims" } }
            @for Finding { claim, verdict, evidence } in &self.findings {
                div.claim {
                    p { b class=(verdict.to_string().replace(' ', "-")) { (verdict) } " " (claim.says) " (" (claim.section) ")" }
                    ul.small {
                        @for line in evidence { li { (line) } }
                        @if !claim.assumes.is_empty() { li { "Rests on these assumed settings: " (claim.assumes.join(", ")) } }
                    }
                }
            }
            @if !manifest.document.assumed.is_empty() {
                h3 { "Assumed settings" }
                ul { @for (name, text) in &manifest.document.assumed { li { b { (name) } ": " (text) } } }
            }
            h3 { "Check" }
            p class=[(!self.check.passes()).then_some("fails")] { (manifest.name) ": " (self.check.summary()) }
            ul.small { @for line in self.check.details() { li { (line) } } }
        }
    }
}
