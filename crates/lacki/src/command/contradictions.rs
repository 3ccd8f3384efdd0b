//! What the commands say of rows that contradict the given constants.

use models::Fitted;

use crate::command::output::note;

const MAX_SHOWN: usize = 20;

/// Rows in words, each named by `name`.
pub fn listed(rows: &[u64], name: impl Fn(u64) -> String) -> String {
    let shown: Vec<String> = rows.iter().take(MAX_SHOWN).map(|&row| name(row)).collect();
    format!("{}{}", shown.join(", "), if rows.len() > MAX_SHOWN { " and more" } else { "" })
}

/// A row by its place among all that a model has learnt.
pub fn by_order(row: u64) -> String {
    format!("learnt row {}", row + 1)
}

/// What the contradictions mean for the envelope, if there are any.
pub fn describe(fit: &Fitted, name: impl Fn(u64) -> String) -> Option<String> {
    let found = fit.contradictions();
    let rows = listed(&found.samples, name);
    Some(match (found.is_refuted, rows.is_empty()) {
        (false, true) => return None,
        (false, false) => format!("--outliers allows for the contradictions at {rows}, so the guarantee holds. Of rows that contradict only each other, any may be the wrong one."),
        (true, true) => "rows that it no longer holds have refuted the given constants, so the envelope is no guarantee.".into(),
        (true, false) => format!(
            "the rows contradict the given constants, so the envelope is no guarantee. They would agree without {rows}. \
             Fit again with those rows mended, with --outliers, or with larger constants or --noise."
        ),
    })
}

pub fn note_contradictions(target: &str, fit: &Fitted, name: impl Fn(u64) -> String) {
    describe(fit, name).into_iter().for_each(|text| note(format!("{target}: {text}")));
}
