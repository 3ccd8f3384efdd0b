//! `report.html`, which is self-contained.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Html, html};

use super::draw::{RenderedFigure, notices};
use crate::error::Error;
use crate::results::{Check, Finding, PROVENANCE, Results, Verdict};

/// One experiment's part of the page.
pub(crate) struct Section<'a> {
    pub results: &'a Results,
    pub figures: Vec<RenderedFigure>,
    pub figure_errors: Vec<Error>,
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
                style { (Html::from_already_escaped_const(include_str!("page.css"))) }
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

    fn body(&self) -> Html {
        let manifest = &self.results.manifest;
        let metadata = &self.results.table.metadata;
        let [version, commit, processor] =
            PROVENANCE.map(|key| metadata.get(key).map_or("unknown", String::as_str));
        html! {
            h2 { (manifest.name) }
            p { (manifest.document.title) }
            p.small { "Version " (version) ", commit " (commit) ", on " (processor) ". " @for notice in notices(self.results) { (notice) ". " } }
            @for RenderedFigure { name, caption, image } in &self.figures {
                figure {
                    div.scrolls tabindex="0" { img alt={ (name) ": " (caption) } src={ "data:image/svg+xml;base64," (BASE64_STANDARD.encode(&image.svg)) }; }
                    figcaption { b { (name) } " " (caption) }
                }
            }
            @for error in &self.figure_errors { p.fails { (error.to_string()) } }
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
