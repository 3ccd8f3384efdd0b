//! The crate's modules form layers, and only `cli` prints or parses arguments.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// Each may import only from those before it.
const LAYERS: [&str; 11] = [
    "error", "observer", "storage", "settings", "study", "manifest", "results", "run", "report",
    "project", "cli",
];

const ONLY_IN_CLI: [&str; 6] =
    ["clap", "indicatif", "print!", "println!", "io::stdout", "io::stderr"];

struct Source {
    /// The names of its module's path.
    module: Vec<String>,
    /// Without comment lines.
    code: String,
}

fn read_sources(folder: &Path, parent: &[String], sources: &mut Vec<Source>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let mut module = parent.to_vec();
        module.push(path.file_stem().unwrap().to_string_lossy().into());
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().is_some_and(|ending| ending == "rs") && module != ["lib"] {
            module.retain(|name| name != "mod");
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            sources.push(Source { module, code: lines.collect::<Vec<_>>().join("\n") });
        }
    }
}

/// The identifier after each occurrence of `prefix`, or an empty text if there is none.
fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    code.split(prefix).skip(1).filter_map(move |rest| rest.split(is_separator).next())
}

/// The types that have an `impl` block without a trait.
fn inherent_impls(code: &str) -> impl Iterator<Item = &str> {
    let headers = code.lines().filter(|line| line.starts_with("impl") && !line.contains(" for "));
    headers.filter_map(|header| {
        let before_type = if header.starts_with("impl<") { "> " } else { "impl " };
        names_after(header, before_type).next()
    })
}

fn violations(source: &Source, all: &[Source]) -> Vec<String> {
    let Source { module, code } = source;
    let Some(layer) = LAYERS.iter().position(|name| *name == module[0]) else {
        return vec!["is in no layer; add it to LAYERS".into()];
    };
    let mut found = Vec::new();
    // A re-export at the crate's root names no layer, and so is refused too.
    for name in names_after(code, "crate::").filter(|name| !LAYERS[..=layer].contains(name)) {
        found.push(format!("uses `crate::{name}`, which is not its own or an earlier layer"));
    }
    let before_tests = code.split("mod tests {").next().unwrap();
    if before_tests.contains(&"super::".repeat(module.len())) {
        found.push("reaches the crate's root through `super`".into());
    }
    let layer_code =
        all.iter().filter(|other| other.module[0] == module[0]).map(|other| &other.code);
    let types: HashSet<&str> = layer_code
        .flat_map(|code| names_after(code, "struct ").chain(names_after(code, "enum ")))
        .collect();
    for name in inherent_impls(code).filter(|name| !types.contains(name)) {
        found.push(format!("adds methods to `{name}`, a type of another layer"));
    }
    for word in ONLY_IN_CLI.iter().filter(|&word| module[0] != "cli" && code.contains(word)) {
        found.push(format!("uses `{word}`, which belongs in `cli`"));
    }
    found
}

#[test]
fn no_module_depends_on_a_later_one() {
    let mut sources = Vec::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    assert!(sources.len() > LAYERS.len());
    for source in &sources {
        assert_eq!(violations(source, &sources), [""; 0], "in {}", source.module.join("::"));
    }
}

#[test]
fn each_way_to_make_a_cycle_is_found() {
    for code in [
        "use crate::run::Plan;",
        "use crate::Runner;",
        "use crate::{error, run};",
        "use super::super::run::Plan;",
        "impl Cell {",
        "impl<'a> View<'a> {",
        "eprintln!();",
    ] {
        let source = Source { module: vec!["manifest".into(), "grid".into()], code: code.into() };
        assert_eq!(violations(&source, &[]).len(), 1, "{code}");
    }
}
