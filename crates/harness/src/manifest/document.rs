//! The syntax of a manifest.

use std::num::NonZeroUsize;

use figures::PrintSize;
use indexmap::IndexMap;
use serde::Deserialize;
use tables::Row;
use toml::{Spanned, Value};

use crate::settings::Selector;
use crate::study::Effort;

/// In seconds.
const DEFAULT_TIMEOUT: f64 = 600.0;

/// `[settings]` or one of the `[[methods]]`, as written.
pub(super) type RawSection = IndexMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Document {
    pub kind: Spanned<String>,
    #[serde(default)]
    pub title: String,
    /// What `--set` changed.
    pub changed: Option<String>,
    pub seed: u64,
    pub trials: Option<Spanned<usize>>,
    /// How many times timed work is done. By default the study chooses.
    pub replays: Option<Spanned<usize>>,
    /// The seconds that a Python object may take in one cell.
    pub timeout: Option<Spanned<f64>>,
    pub settings: Option<Spanned<RawSection>>,
    pub methods: Vec<Spanned<RawSection>>,
    pub quick: Option<Spanned<Selector>>,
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

impl Document {
    pub(super) fn effort(&self) -> Effort {
        Effort {
            replays: self.replays.as_ref().map(|count| *count.get_ref()),
            timeout: self.timeout.as_ref().map_or(DEFAULT_TIMEOUT, |seconds| *seconds.get_ref()),
        }
    }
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
    /// The measures to draw, in place of the plot's own.
    #[serde(default)]
    pub measures: Vec<String>,
    /// The setting on the horizontal axis.
    pub x: Option<String>,
    /// The width and the height, in millimetres.
    pub size: Option<[f64; 2]>,
    /// In points.
    pub font_size: Option<f64>,
    /// Panels in a row.
    pub columns: Option<NonZeroUsize>,
    /// These replace the texts of every panel.
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    pub x_scale: Option<Scale>,
    pub y_scale: Option<Scale>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scale {
    Linear,
    Log,
}

impl FigureRequest {
    pub fn print_size(&self) -> Option<PrintSize> {
        let font_size = self.font_size.unwrap_or(PrintSize::FONT_SIZE);
        self.size.map(|[width, height]| PrintSize { width, height, font_size })
    }
}

/// How far some measures may move. The first rule that covers a measure applies, and without one it
/// must have the same bits.
#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tolerance {
    #[serde(default, rename = "where")]
    pub rows: Selector,
    /// By default, all.
    pub measures: Option<Vec<String>>,
    #[serde(default)]
    pub relative: f64,
    #[serde(default)]
    pub absolute: f64,
    /// Compare the mean over the trials, and not each one.
    #[serde(default)]
    pub mean: bool,
}

impl Tolerance {
    pub fn covers(&self, row: Row<'_>, measure: &str) -> bool {
        self.measures.as_ref().is_none_or(|names| names.iter().any(|name| name == measure))
            && self.rows.passes_row(row)
    }

    pub fn allows(&self, stored: f64, run: f64) -> bool {
        stored == run
            || (stored.is_finite()
                && (run - stored).abs() <= self.absolute + self.relative * stored.abs())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Claim {
    pub says: String,
    pub section: String,
    #[serde(default)]
    pub assumes: Vec<String>,
    pub measure: String,
    /// Applies to both sides. Where a trial still has several rows, their geometric mean is taken.
    #[serde(default, rename = "where")]
    pub rows: Selector,
    /// Settings that are paired as trials are, so that each of their values is a case of its own.
    #[serde(default)]
    pub cases: Vec<String>,
    pub of: Selector,
    #[serde(default)]
    pub below: Vec<Rival>,
    #[serde(default)]
    pub above: Vec<Rival>,
    /// Each run of `of` must be on the claimed side, and not only the median.
    #[serde(default)]
    pub every: bool,
    /// It is about each run's distance from the median over the trials.
    #[serde(default)]
    pub spread: bool,
    /// The ratio that divides holding from failing, if it is not 1.
    pub factor: Option<f64>,
    /// Each side is first divided by its own value at these settings.
    pub relative_to: Option<Selector>,
    /// The text that the measure has in every row.
    pub is: Option<String>,
}

/// What a claim compares its runs with.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or a table such as { method = \"gp\" }")]
pub(crate) enum Rival {
    Number(f64),
    Rows(Selector),
}

impl Claim {
    pub fn is_testable(&self) -> bool {
        self.is.is_some() || !self.below.is_empty() || !self.above.is_empty()
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let rivals = self.below.iter().chain(&self.above);
        let rivals = rivals
            .filter_map(|rival| if let Rival::Rows(rows) = rival { Some(rows) } else { None });
        [&self.rows, &self.of].into_iter().chain(&self.relative_to).chain(rivals)
    }
}
