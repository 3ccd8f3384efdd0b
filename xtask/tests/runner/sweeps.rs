//! `--set`, and names that must stay text.

use std::fs;

use crate::{Folder, SMALL, numbers};

#[test]
fn an_override_gives_what_an_edited_manifest_gives() {
    let folder = Folder::with(SMALL);
    let set =
        "--set trials=2 --set samples=10..1000:x10 --set exponent=0.5,1 --set gp.kernel=matern32";
    folder.check(
        &format!("reproduce small.toml {set} --set curve_points=0 --out set"),
        true,
        "18 cells in",
    );
    let edited = SMALL
        .replace("trials = 3", "trials = 2")
        .replace("[20, 600]", "[10, 100, 1000]\ncurve_points = 0");
    let edited = edited.replace("threshold = 1", "threshold = 1\nexponent = [0.5, 1]")
        + "kernel = 'matern32'";
    fs::write(folder.path("small.toml"), edited).unwrap();
    folder.check("reproduce small.toml", true, "");
    folder.same("set", "out");
    let figure = fs::read_to_string(folder.path("set/figures/small.svg")).unwrap();
    assert!(figure.contains("lacki, exponent = 0.5") && figure.contains("Changed: trials=2"));
}

#[test]
fn a_changed_experiment_has_no_stored_results_until_it_is_blessed() {
    let folder = Folder::with("");
    let run = "reproduce regression-1d --set samples=20,40";
    folder.check(run, true, "regression-1d: changed: there are no stored results");
    assert!(folder.path("out/figures/fig03-sweep.png").exists());
    folder.check("bless", false, "give --into");
    folder.check("bless --into mine", true, "stored");
    folder.check(&format!("{run} --fresh --against mine"), true, "matches the stored results");
    folder.check(
        &format!("{run} --set seed=9 --against mine"),
        false,
        "--set changed samples=20,40; seed=9 in",
    );
    fs::write(folder.path("out/other.parquet"), "damaged").unwrap();
    folder.check("reproduce regression-1d", true, "passed over");
    assert!(!folder.path("out/figures/fig03-sweep.png").exists());
}

#[test]
fn a_bad_override_is_refused_before_anything_runs() {
    let folder = Folder::with(SMALL);
    for (set, expected) in [
        ("sample=3", "--set sample=3: no experiment or method"),
        ("pg.noise_variance=1", "no experiment or method"),
        ("gp.threshold=1", "small.toml with --set: `threshold`: unknown field"),
        ("exponent=1,2", "with --set: `exponent` is 2"),
        ("samples=9..1", "rising range"),
        ("samples=1..2000 --set threshold=1..2000", "from 1 to 1000000 cells"),
    ] {
        folder.check(&format!("reproduce small.toml --set {set}"), false, expected);
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn names_stay_text() {
    let label = "../<script>\"a\" 'b'";
    let folder = Folder::with("");
    fs::write(
        folder.path("<script> 'x'.toml"),
        format!("title = {label:?}\n{SMALL}label = {label:?}"),
    )
    .unwrap();
    folder.expect(folder.command("reproduce --quick").arg("<script> 'x'.toml"), true, "");
    assert_eq!(numbers(&folder.table("out/<script> 'x'.parquet"), Some(label)).len(), 2);
    for file in ["out/report.html", "out/figures/<script> 'x'.svg"] {
        let text = fs::read_to_string(folder.path(file)).unwrap();
        assert!(text.contains("../&lt;script&gt;") && !text.contains("<script"));
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}
