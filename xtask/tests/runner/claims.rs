//! Claims, on variants of the project's own experiments.

use std::fs;

use crate::{Folder, SMALL, root};

/// A shipped manifest, with some of its text replaced.
fn variant(name: &str, replacements: &[(&str, &str)]) -> Folder {
    let mut text = fs::read_to_string(root().join(format!("experiments/{name}.toml"))).unwrap();
    for (old, new) in replacements {
        assert!(text.contains(old), "{name} has no {old:?}");
        text = text.replace(old, new);
    }
    Folder::with(&text)
}

/// Runs the manifest, and returns the verdicts on the claims that say `words`.
fn verdicts(folder: &Folder, words: &str) -> Vec<String> {
    let printed = folder.check("reproduce small.toml", true, "");
    let lines = printed.lines().filter(|line| line.contains(words));
    lines.map(|line| line[..17].trim().to_owned()).collect()
}

fn page(folder: &Folder) -> String {
    fs::read_to_string(folder.path("out/report.html")).unwrap()
}

const NEVER: &str = "never exceeds its bound";

#[test]
fn a_run_without_a_bound_gives_no_verdict() {
    let bounded = "true_within = [5.0, 7.0]\n";
    let one = variant("wingrock-bounds", &[(&format!("{bounded}budget"), "budget")]);
    assert_eq!(verdicts(&one, NEVER), ["holds", "holds", "no verdict", "no verdict"]);
    assert!(page(&one).contains("`least_bound_ratio` is missing or not a number in 1 of 1 runs"));

    let neither = variant("wingrock-bounds", &[(bounded, "")]);
    assert_eq!(verdicts(&neither, NEVER), ["no verdict"; 4]);
    assert!(page(&neither).contains("`least_bound_ratio` is missing in all 4 runs"));
}

#[test]
fn a_diverged_run_does_not_keep_its_bound() {
    let far = ("angle0 = 3.0", "angle0 = 30");
    assert_eq!(verdicts(&variant("wingrock-bounds", &[far]), NEVER), ["no verdict"; 4]);

    // Online the runs start outside `true_within`, and have no bound. Offline they diverge.
    let folder = variant("wingrock-bounds", &[("angle0 = 3.0", "angle0 = [3, 30]")]);
    assert_eq!(verdicts(&folder, NEVER), ["no verdict", "fails", "no verdict", "fails"]);
    folder.edit("out/small.parquet", |row, column| match column {
        "least_bound_ratio" => Some(Some(2.0.into())),
        _ => Some(row.get(column).cloned()),
    });
    folder.check("report", true, "");
    assert!(page(&folder).contains("holds</b> Online, the error never"));
    assert!(page(&folder).contains("fails</b> Offline, the error never"));
}

#[test]
fn never_is_not_judged_by_the_median() {
    let noisy =
        [("seed = 13", "seed = 13\ntrials = 9"), ("angle0 = 3.0", "angle0 = { uniform = [2, 3] }")];
    let folder = variant("wingrock-bounds", &[noisy[0], noisy[1], ("steps = 10001", "steps = 50")]);
    assert_eq!(verdicts(&folder, NEVER), ["holds"; 4]);
    folder.edit("out/small.parquet", |row, column| match column {
        "least_bound_ratio" if row.number("trial") == Some(4.0) => Some(Some(0.9.into())),
        _ => Some(row.get(column).cloned()),
    });
    folder.check("report", true, "");
    assert_eq!(page(&folder).matches(r#"<b class="fails">"#).count(), 4);
}

#[test]
fn a_misspelt_measure_or_an_empty_selection_is_reported() {
    let claim = |rest: &str| format!("[[claims]]\nsays = 'It is so.'\nsection = ''\n{rest}\n");
    let claims = [
        claim("measure = 'rms_eror'\nof.method = 'lacki'\nbelow = [1]"),
        claim("measure = 'rms_eror'\nof.method = 'lacki'\nis = 'yes'"),
        claim("measure = 'rms_error'\nof = { method = 'lacki', kind = 'gp' }\nbelow = [1]"),
        claim("measure = 'rms_error'\nof = { method = 'lacki', kind = 'gp' }\nis = 'yes'"),
    ];
    let folder = Folder::with(&format!("{SMALL}{}", claims.concat()));
    assert_eq!(verdicts(&folder, "It is so."), ["no verdict"; 4]);
    let evidence = "`rms_eror` is missing in all 12 runs; their measures are rms_error";
    folder.check("reproduce small.toml", true, evidence);
    assert!(page(&folder).contains("no run has lacki, kind = gp"));
}

#[test]
fn one_flight_settles_a_claim_only_if_nothing_in_it_is_random() {
    let quiet = "process_noise = 0.0";
    for (change, expected) in [
        ((quiet, quiet), "holds"),
        ((quiet, "process_noise = 1e-6"), "observed"),
        ((quiet, "scenario = 'noisy'"), "observed"),
        (("angle0 = 3.0", "angle0 = { uniform = [2, 3] }"), "observed"),
    ] {
        let folder = variant("wingrock-nominal", &[change, ("steps = 10001", "steps = 500")]);
        assert_eq!(verdicts(&folder, "The lazy rule raises"), [expected], "{change:?}");
    }
}

#[test]
fn stored_tables_tell_noisy_runs_from_exact_ones() {
    let folder = Folder::with("");
    fs::create_dir(folder.path("out")).unwrap();
    for name in ["regression-1d", "wingrock-extreme"] {
        for file in [format!("{name}.parquet"), format!("{name}.curves.parquet")] {
            fs::copy(root().join("results").join(&file), folder.path("out").join(&file)).unwrap();
        }
    }
    folder.check("report", true, "");
    let page = page(&folder);
    assert!(page.contains("observed</b> With λ = 2e LACKI is more accurate than both GPs"));
    assert!(page.contains("holds</b> LACKI-MRAC recovers"));
}
