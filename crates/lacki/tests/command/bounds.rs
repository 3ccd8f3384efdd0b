//! Groups, the order of rows, and what the command says about its bounds.

use base::random::Stream;

use super::{Folder, PERIOD, column, fixture};

fn table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

/// The rows of three runs of a plant, one time after another.
fn interleaved_runs() -> Vec<String> {
    let mut random = Stream::named(["runs"]);
    let mut states = [0.0, 5.0, -5.0];
    let row = |step: usize| {
        let u = random.uniform(-1.0, 1.0);
        states[step % 3] = 0.9 * states[step % 3] + u;
        format!("{},run {},{u},{}", step / 3, step % 3, states[step % 3])
    };
    (0..180).map(row).collect()
}

#[test]
fn lags_follow_each_group_in_order_of_time_wherever_its_rows_lie() {
    let folder = Folder::new();
    let mut rows = interleaved_runs();
    folder.write("interleaved.csv", table("t,run,u,y", rows.clone()));
    Stream::named(["shuffle"]).shuffle(&mut rows);
    folder.write("shuffled.csv", table("t,run,u,y", rows));
    let fit = "--target y --inputs u --lags 1 --time t --method linear -o m";
    for (file, message) in [("interleaved", "177 of 180 rows"), ("shuffled", "taken sorted")] {
        folder.check(&format!("fit {file}.csv --group run {fit}"), true, message);
        assert!(folder.score(&format!("m {file}.csv --free-run"), "/y/max_error") < 1e-9);
    }
    let predicted = folder.run("predict m interleaved.csv");
    let pairs = column(&predicted, "y").into_iter().zip(column(&predicted, "y_pred"));
    assert_eq!(pairs.filter(|(y, value)| (y - value).abs() < 1e-9).count(), 177);
    folder.check("predict m shuffled.csv", false, "sort them by time");
    folder.check(&format!("fit interleaved.csv {fit}"), false, "a --group that tells");
    folder.check(&format!("fit shuffled.csv {fit}"), false, "have the same time");
}

#[test]
fn validation_and_compare_leave_out_whole_groups() {
    let folder = Folder::new();
    let mut random = Stream::named(["groups"]);
    let units: Vec<[f64; 2]> = (0..20).map(|_| [random.unit(), random.normal()]).collect();
    let row = |at: usize| {
        format!("u{},{},{},{}", at % 20, units[at % 20][0], random.unit(), units[at % 20][1])
    };
    folder.write("units.csv", table("unit,size,x,y", (0..100).map(row)));
    folder.run("fit units.csv --target y --group unit -o m");
    assert!(folder.json("info m --json", "/targets/y/validation_rmse").as_f64().unwrap() > 0.6);
    let compared = folder.run("compare units.csv --target y --group unit");
    let best: f64 =
        compared.lines().nth(1).unwrap().split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!(best > 0.6, "{compared}");
    folder.write("more.csv", "size,x,y\n0.5,0.5,0\n");
    folder.check("update m more.csv", true, "101 in all");
}

#[test]
fn the_coverage_can_be_chosen_and_far_rows_are_flagged() {
    let folder = Folder::new();
    folder.run(&format!("fit {PERIOD} -o m"));
    assert!((0.4..0.62).contains(&folder.score("m test.csv --coverage 0.5", "/period/coverage")));
    assert_eq!(
        folder
            .json("evaluate m test.csv --json", "/period/coverage_by_fifth")
            .as_array()
            .unwrap()
            .len(),
        5
    );
    let rows = folder.check("predict m test.csv --coverage 0.999", true, "needs 999 distinct rows");
    assert_eq!(column(&rows, "period_upper")[0], f64::INFINITY);
    folder.check("predict m test.csv --coverage 95", false, "between 0 and 1");
    folder.write("far.csv", "length,swing,mass\n1,30,2\n40,30,2\n");
    let rows = folder.check("predict m far.csv", true, "1 of 2 rows are far from the data");
    assert_eq!(column(&rows, "period_outside"), [0.0, 1.0]);
    assert_eq!(folder.json("info m --json", "/targets/period/envelope"), "learnt");
}

#[test]
fn an_update_that_shows_drift_says_to_refit() {
    let folder = Folder::new();
    let rows = |offset: f64, name: &str| {
        let mut random = Stream::named([name]);
        let row = |_| {
            let x = random.unit();
            format!("{x},{}", (4.0 * x).sin() + offset + 0.05 * random.normal())
        };
        folder.write(name, table("x,y", (0..200).map(row)));
    };
    [(0.0, "old"), (0.0, "alike"), (1.0, "shifted"), (1.0, "later")]
        .into_iter()
        .for_each(|(by, name)| rows(by, name));
    for method in ["auto", "lacki"] {
        folder.run(&format!("fit old --target y --method {method} -o m"));
        let output = folder.command("update m alike").output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("drifted")
        );
        folder.check("update m shifted", true, "Refit it");
        assert!(folder.score("m later", "/y/coverage") > 0.88, "{method}");
    }
}

#[test]
fn a_model_remembers_how_its_table_was_written() {
    let folder = Folder::new();
    folder.write(
        "log.csv",
        table("t,u,y", (1..=12).map(|day| format!("{day}/1/2024,{},{}", day * day % 7, day % 5))),
    );
    folder.run(
        "fit log.csv --target y --lags 1 --time t --time-format %d/%m/%Y --missing -9999 -o m",
    );
    folder.write("new.csv", "t,u,y\n1/2/2024,1,1\n2/2/2024,2,-9999\n3/2/2024,2,2\n");
    let values = column(&folder.run("predict m new.csv"), "y_pred");
    assert_eq!(Vec::from_iter(values.iter().map(|value| value.is_nan())), [true, false, true]);
}

#[test]
fn any_setting_of_a_method_can_be_set() {
    let folder = Folder::new();
    folder.run(&format!("fit {PERIOD} --method gp --set kernel=matern32 --set max_rows=100 -o m"));
    let lacki::Method::Gp(gp) =
        lacki::TableModel::from_bytes(&folder.read("m")).unwrap().recipe().method
    else {
        panic!("another method");
    };
    assert_eq!((format!("{:?}", gp.kernel), gp.max_rows), ("Matern32".into(), Some(100)));
    folder.check(
        &format!("fit {PERIOD} --method gp --set width=1 -o m"),
        false,
        "unknown field `width`",
    );
    folder.check(&format!("fit {PERIOD} --method gl --set tau=1 -o m"), false, "has no effect");
}

#[test]
fn model_files_of_version_2_predict_as_they_did() {
    let folder = Folder::new();
    folder.write("queries.csv", fixture("v2/queries.txt"));
    for name in [
        "auto",
        "auto-updated",
        "auto-monotone",
        "auto-repeats",
        "lacki-groups",
        "gp",
        "gl-sobolev",
        "linear",
        "rbfn",
    ] {
        folder.write("m", fixture(&format!("v2/{name}.lacki")));
        assert_eq!(
            folder.run("predict m queries.csv").as_bytes(),
            fixture(&format!("v2/{name}.csv")),
            "{name}"
        );
    }
}

#[test]
fn model_files_of_version_3_predict_as_they_did() {
    let folder = Folder::new();
    for (name, queries, options) in [
        ("auto", "table", ""),
        ("auto-monotone", "table", ""),
        ("auto-exact", "table", ""),
        ("auto-trees", "table", ""),
        ("gp-weights", "table", ""),
        ("motor", "log", " --free-run"),
        ("motor-linear", "log", " --free-run"),
    ] {
        folder.write("m", fixture(&format!("v3/{name}.lacki")));
        folder.write("queries.csv", fixture(&format!("v3/{queries}.txt")));
        let predicted = folder.run(&format!("predict m queries.csv{options}"));
        assert_eq!(predicted.as_bytes(), fixture(&format!("v3/{name}.csv")), "{name}");
    }
}
