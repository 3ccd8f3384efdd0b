//! Matching the names of columns.

/// A name in lower case, less the apostrophe that keeps a spreadsheet from running it and the `#` of a
/// header that is written as a comment.
pub(super) fn simplified(name: &str) -> String {
    let name = name.trim();
    let bare = name.strip_prefix(['\'', '#']).map(str::trim_start).filter(|rest| !rest.is_empty());
    bare.unwrap_or(name).to_lowercase()
}

/// The columns of a name: those spelt exactly so, or else those in another letter case, or else those
/// that are the same when [`simplified`].
pub(super) fn find(names: &[String], name: &str) -> Vec<usize> {
    let equal_under = |form: fn(&str) -> String| {
        let wanted = form(name);
        Vec::from_iter((0..names.len()).filter(|&column| form(&names[column]) == wanted))
    };
    let exact = Vec::from_iter((0..names.len()).filter(|&column| names[column] == name));
    if !exact.is_empty() {
        return exact;
    }
    let forms: [fn(&str) -> String; 2] = [|name| name.trim().to_lowercase(), simplified];
    forms.into_iter().map(equal_under).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The start of a cell or a name, for a message.
pub(super) fn shortened(text: &str) -> String {
    text.chars().take(60).collect()
}
