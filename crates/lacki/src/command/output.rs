//! What the commands show on a terminal.

use std::io::{self, Write};
use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressStyle};
use models::Progress;
use tables::printable;

/// Prints a message.
pub fn note(text: impl AsRef<str>) {
    // With nowhere to send messages, the work can still be done.
    let _ = writeln!(io::stderr(), "{}", printable(text.as_ref()));
}

/// Prints a result.
pub fn say(text: impl AsRef<str>) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(text.as_ref()))?)
}

/// Prints rows in columns, the first `left` of them flush left.
pub fn table(rows: &[Vec<String>], left: usize) -> anyhow::Result<()> {
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100)
    };
    let cell = |(column, text): (usize, &String)| match width(column) {
        width if column < left => format!("{text:<width$}"),
        width => format!("{text:>width$}"),
    };
    rows.iter().try_for_each(|row| {
        say(row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end())
    })
}

/// To four significant digits.
pub fn short(value: f64) -> String {
    tables::Value::rounded(value, 4).to_string()
}

/// Does some work under a progress bar, which shows only on a terminal.
pub fn watched<T>(label: &str, work: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(1000).with_style(style).with_prefix(printable(label));
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    let result = work(&|done| {
        bar.set_position(bar.position().max((1000.0 * done) as u64));
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    result
}
