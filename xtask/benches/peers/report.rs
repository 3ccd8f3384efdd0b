//! The tables and the figure.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
pub use xtask::duration;

/// One table, and the ratios in it that are drawn.
pub struct Section {
    title: &'static str,
    /// Which ratios are drawn, if not all.
    pub note: &'static str,
    rows: Vec<Vec<String>>,
    /// A short name, and the other's time over ours.
    ratios: Vec<(String, f64)>,
}

pub fn ratio(value: f64) -> String {
    tables::Value::rounded(value, if value < 100.0 { 2 } else { 3 }).to_string()
}

/// As 1e5.
pub fn size(count: usize) -> String {
    format!("{count:e}")
}

impl Section {
    pub fn new(title: &'static str, header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            title,
            note: "",
            rows: vec![header.into_iter().map(|cell| cell.to_string()).collect()],
            ratios: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Draws a ratio, and returns it as a cell.
    pub fn drawn(&mut self, name: String, value: f64) -> String {
        self.ratios.push((name, value));
        ratio(value)
    }
}

impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "### {}\n", self.title)?;
        for (at, row) in self.rows.iter().enumerate() {
            writeln!(formatter, "| {} |", row.join(" | "))?;
            if at == 0 {
                writeln!(formatter, "|---|{}", "---:|".repeat(row.len() - 1))?;
            }
        }
        Ok(())
    }
}

pub fn write(out: &Path, sections: &[Section], skipped: &str) -> Result<()> {
    let panel = |Section { title, note, ratios, .. }: &Section| {
        let names = Axis::categories(ratios.iter().map(|ratio| ratio.0.clone()));
        let points = (0..).map(f64::from).zip(ratios.iter().map(|ratio| ratio.1)).collect();
        let level = Mark::Line(vec![(-0.4, 1.0), (ratios.len() as f64 - 0.6, 1.0)], Stroke::Dashed);
        let mut panel = Panel::new(*title, names, Axis::log("their time ÷ ours"));
        panel.notes.push((*note).into());
        panel.with("LACKI is quicker above this line", Colour::GREY, level).with(
            "",
            Colour::BLUE,
            Mark::Crosses(points),
        )
    };
    let panels = sections.iter().filter(|section| !section.ratios.is_empty()).map(panel);
    let tables: Vec<String> = sections.iter().map(ToString::to_string).collect();
    let text = format!("On {}. {skipped}\n\n{}", harness::processor(), tables.join("\n"));
    println!("{skipped}");
    xtask::write(out, ("peers.md", &text), ("peers", &Figure::new(2, panels.collect())))
}
