//! What the reports of the benchmarks share.

use std::path::Path;

use figures::Figure;

/// A time to three digits, with its unit.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    let decimals = (2.0 - (seconds / size).log10().floor()).max(0.0) as usize;
    format!("{:.decimals$} {unit}", seconds / size)
}

/// Writes a page of tables, and a figure as SVG and PNG. Each comes with its name.
pub fn write(out: &Path, page: (&str, &str), figure: (&str, &Figure)) -> anyhow::Result<()> {
    let image = figure.1.render()?;
    let path = |ending| out.join("figures").join(format!("{}.{ending}", figure.0));
    tables::write_together(&[
        (out.join(page.0), page.1.into()),
        (path("svg"), image.svg.into()),
        (path("png"), image.png),
    ])?;
    println!(
        "The tables are in {}, and the figure is {}",
        out.join(page.0).display(),
        path("png").display()
    );
    Ok(())
}
