//! Given constants, and the questions about a box.

use crate::{Folder, column, fixture};

const FIT: &str = "fit grid.csv --target y --inputs a,b --method lacki";

fn sines(a: f64, b: f64) -> f64 {
    (3.0 * a).sin() + (3.0 * b).sin()
}

/// A folder with `grid.csv`, whose line 9 has this much added to its `y`.
fn with_grid(glitch: f64) -> Folder {
    let folder = Folder::new();
    let row = |at: i32| {
        let (a, b) = (f64::from(at % 11) / 10.0, f64::from(at / 11) / 10.0);
        let y = sines(a, b) + if at == 7 { glitch } else { 0.0 };
        format!("{a},{b},{y},{},{}\n", 10.0 * a, (3.0 * a).sin())
    };
    folder.write("grid.csv", format!("a,b,y,z,guess\n{}", String::from_iter((0..121).map(row))));
    folder.write("query.csv", "a,b,guess\n0.55,0.25,0.5\n");
    folder
}

fn width(folder: &Folder, target: &str) -> f64 {
    let csv = folder.run("predict m query.csv");
    column(&csv, &format!("{target}_ceiling"))[0] - column(&csv, &format!("{target}_floor"))[0]
}

#[test]
fn each_kind_of_knowledge_narrows_the_envelope() {
    let folder = with_grid(0.0);
    let widths = [
        "--lipschitz 9",
        "--slopes a=3,b=3",
        "--slopes a=0,b=3 --nominal guess",
        "--slopes 3 --curvature 9",
    ]
    .map(|options| {
        folder.run(&format!("{FIT} {options} -o m"));
        assert_eq!(folder.json("info m --json", "/targets/y/envelope"), "guarantee");
        width(&folder, "y")
    });
    assert!(widths.is_sorted_by(|a, b| a > b), "{widths:?}");
    let csv = folder.run("predict m query.csv --gradient");
    assert!(
        (column(&csv, "y_slope_b")[0] - 3.0 * 0.75_f64.cos()).abs() < 0.1
            && column(&csv, "y_outside") == [0.0]
    );

    folder
        .run("fit grid.csv --target y,z --inputs a,b --method lacki --slopes 3,z:a=10,z:b=0 -o m");
    assert!(width(&folder, "y") == widths[1] && width(&folder, "z") < 1e-12);
}

#[test]
fn a_row_that_contradicts_the_constants_is_named() {
    let folder = with_grid(5.0);
    folder.check(&format!("{FIT} --slopes 3 -o m"), true, "They would agree without line 9 (");
    folder.check("predict m query.csv", true, "the envelope is no guarantee");
    for question in ["range", "suggest"] {
        folder.check(&format!("{question} m --box a=0..1,b=0..1"), false, "without learnt row 8.");
    }
    folder.check(
        &format!("{FIT} --slopes 3 --outliers 1 -o m"),
        true,
        "allows for the contradictions at line 9 (",
    );
    assert_eq!(folder.json("info m --json", "/targets/y/envelope"), "guarantee");
    folder.write("more.csv", "a,b,y\n0,0,0\n0.5,0.5,-7\n");
    folder.check("update m more.csv", true, "without learnt row 8, line 3.");
    assert_eq!(folder.json("info m --json", "/targets/y/is_refuted"), true);
}

#[test]
fn a_range_holds_the_true_values() {
    let folder = with_grid(0.0);
    folder.run(&format!("{FIT} --slopes 3 --curvature 9 -o m"));
    let bounds = folder.json("range m --box a=0..1,B=0.5 --json", "/y");
    let along_a = [("least", 0.0), ("greatest", 1.0), ("mean", (1.0 - 3f64.cos()) / 3.0)];
    for (name, truth) in along_a.map(|(name, value)| (name, value + 1.5_f64.sin())) {
        let [lower, upper] = [0, 1].map(|end| bounds[name][end].as_f64().unwrap());
        assert!(lower <= truth && truth <= upper && upper - lower < 0.03, "{name}: {bounds}");
    }
    assert!(folder.run("range m --box a=-1..-0.5,b=0..1").starts_with("target  value"));
}

#[test]
fn safe_suggestions_and_updates_climb_to_the_top() {
    let folder = Folder::new();
    folder.write("grid.csv", format!("a,b,y\n0.2,0.2,{}\n", sines(0.2, 0.2)));
    folder.run(&format!("{FIT} --slopes 3 --curvature 9 -o m"));
    let suggest = "suggest m --box a=-1..2,b=-1..2 --maximise --safe-above";
    folder.check(&format!("{suggest} 1.5"), false, "no input in the box is known");
    let mut best = 0.0_f64;
    for _ in 0..20 {
        let row = folder.run(&format!("{suggest} 0.8"));
        let [a, b] = ["a", "b"].map(|name| column(&row, name)[0]);
        assert!(sines(a, b) >= 0.8);
        best = best.max(sines(a, b));
        folder.write("new.csv", format!("a,b,y\n{a},{b},{}\n", sines(a, b)));
        folder.run("update m new.csv");
    }
    assert!(best > 1.99, "{best}");
}

#[test]
fn a_budget_or_a_window_lasts_through_updates() {
    let folder = Folder::new();
    let fit = "--target period --inputs length,swing --method lacki --noise 0.02 --group run";
    for option in ["--budget", "--window"] {
        folder.run(&format!("fit train.csv test.csv {fit} {option} 50 -o whole"));
        folder.run(&format!("fit train.csv {fit} {option} 50 -o parts"));
        folder.run("update parts test.csv");
        assert_eq!(folder.json("info parts --json", "/targets/period/rows_held"), 50);
        assert_eq!(folder.run("predict parts train.csv"), folder.run("predict whole train.csv"));
    }
}

#[test]
fn what_cannot_be_guaranteed_is_refused() {
    let folder = with_grid(0.0);
    for (options, message) in [
        ("--slopes a=1", "no bound for y along b"),
        ("--slopes a=1,c=1", "\"c\", which is not an input"),
        ("--slopes a=1,b=-1", "at least 0"),
        ("--slopes 1 --lags auto", "give those lags"),
        ("--outliers 2", "`--outliers` needs a given constant"),
        ("--slopes 3 --outliers 5 --budget 3", "room for more samples"),
        ("--window 0", "`--window` is 0"),
        ("--nominal guess --rising a", "without monotone inputs"),
    ] {
        folder.check(&format!("{FIT} {options} -o m"), false, message);
    }
    folder.check(
        "fit grid.csv --target y --curvature 1 -o m",
        false,
        "--curvature needs --method lacki",
    );
    folder.run(&format!("{FIT} -o m"));
    folder.check("suggest m --box a=0..1,b=0..1", false, "--lipschitz or --slopes");
    folder.check("range m --box a=0..1,b=0..1", true, "no guarantee");
    for (sides, message) in [
        ("a=0..1", "lacks b"),
        ("a=1..0,b=0", "above the high"),
        ("a=0...1,b=0", "expected a column"),
    ] {
        folder.check(&format!("range m --box {sides}"), false, message);
    }
    folder.run("fit grid.csv --target y --method linear -o m");
    folder.check("range m --box a=0..1", false, "the method lacki");
}

#[test]
fn files_of_format_4_predict_the_same_bits() {
    let folder = Folder::new();
    folder.write("queries.csv", fixture("v4/table.txt"));
    for name in ["knowledge", "budget", "window"] {
        folder.write("m", fixture(&format!("v4/{name}.lacki")));
        assert_eq!(
            folder.run("predict m queries.csv").as_bytes(),
            fixture(&format!("v4/{name}.csv")),
            "{name}"
        );
    }
}
