//! Choosing lags, and simulating.

use super::{Folder, column};

const FIT: &str = "fit log.csv --target speed --time t -o m";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("log.csv", folder.run("example --motor --rows 1000"));
    folder.write("new.csv", folder.run("example --motor --rows 500 --seed 1"));
    folder
}

/// A table with each line after the header changed.
fn changed(table: &[u8], change: impl Fn(usize, Vec<&str>) -> String) -> String {
    let (header, rows) = std::str::from_utf8(table).unwrap().split_once('\n').unwrap();
    let rows = rows.lines().enumerate().map(|(row, line)| change(row, line.split(',').collect()));
    format!("{header}\n{}\n", Vec::from_iter(rows).join("\n"))
}

#[test]
fn a_motor_is_identified_simulated_and_explained() {
    let folder = folder();
    folder.check(&format!("{FIT} --lags auto"), true, "chosen lags: volts at 4 to");
    assert!(folder.score("m new.csv --free-run", "/speed/rmse") < 0.03);
    assert!(folder.score("m new.csv --free-run", "/speed/by_horizon/100/coverage") > 0.85);
    let info = |pointer: &str| folder.json("info m --json", pointer).as_f64().unwrap();
    assert_eq!(info("/dead_time/volts"), 4.0);
    assert!((0.8..2.0).contains(&info("/targets/speed/free_run/inputs/0/effect")));
    assert!((9.0..15.0).contains(&info("/targets/speed/free_run/inputs/0/delays/1")));
    let importance = folder.json("info m --json", "/targets/speed/importance");
    assert!(
        importance.as_array().unwrap().iter().all(|lag| lag.as_f64() < Some(0.5)),
        "{importance}"
    );

    let lags = info("/lags") as usize;
    let blank = |row: usize, cells: Vec<&str>| {
        format!("{},{},{}", cells[0], cells[1], if row < lags { cells[2] } else { "" })
    };
    folder.write("blank.csv", changed(&folder.read("new.csv"), blank));
    let [full, blank] =
        ["new", "blank"].map(|log| folder.run(&format!("predict m {log}.csv --free-run")));
    for name in ["speed_pred", "speed_lower", "speed_upper"] {
        assert_eq!(column(&full, name)[lags..], column(&blank, name)[lags..]);
        assert!(column(&full, name)[..lags].iter().all(|x| x.is_nan()));
    }
    let later = column(&folder.run("predict m new.csv --free-run --start 50"), "speed_pred");
    assert_eq!(later.iter().position(|x| !x.is_nan()), Some(50));
    folder.check("predict m blank.csv --free-run --start 50", false, "the last of the first 50");
    folder.check("evaluate m blank.csv --free-run", false, "predict --free-run");
    let dropout = |row: usize, cells: Vec<&str>| {
        format!(
            "{},{},{}",
            cells[0],
            if (100..110).contains(&row) { "" } else { cells[1] },
            cells[2]
        )
    };
    folder.write("dropout.csv", changed(&folder.read("new.csv"), dropout));
    folder.check(
        "predict m dropout.csv --free-run",
        false,
        "at line 108, an input has been missing",
    );
    folder.write(
        "cut.csv",
        changed(&folder.read("blank.csv"), |row, cells| {
            if row == 100 { String::new() } else { cells.join(",") }
        }),
    );
    folder.check("predict m cut.csv --free-run", true, "no measured targets to start from");
    for (arguments, text) in [
        ("new.csv --free-run", "95% band"),
        ("blank.csv --free-run", "simulated"),
        ("new.csv", "response to a step"),
    ] {
        folder.run(&format!("plot m {arguments} -o m.svg"));
        assert!(String::from_utf8(folder.read("m.svg")).unwrap().contains(text));
    }
}

#[test]
fn lags_can_be_given_separately() {
    let folder = folder();
    for (options, inputs) in [
        ("--input-lags 4..5 --output-lags 1", "inputs: volts[-4], volts[-5], speed[-1]\n"),
        ("--lags 2 --input-lags 1..1", "inputs: volts[-1], speed[-1], speed[-2]\n"),
        ("--lags 1 --output-lags 0", "inputs: volts, volts[-1]\n"),
        ("--output-lags 1", "chosen lags: volts at 4"),
    ] {
        folder.check(&format!("{FIT} --method linear {options}"), true, inputs);
        assert!(folder.score("m new.csv --free-run", "/speed/coverage") > 0.85, "{options}");
    }
    for (options, cause) in [
        ("--input-lags 3..1", "1..3"),
        ("--lags many", "whole number"),
        ("--output-lags 1001", "1000"),
    ] {
        folder.check(&format!("{FIT} {options}"), false, cause);
    }
}

#[test]
fn a_log_needs_no_group_but_the_period_of_training() {
    let folder = folder();
    let log =
        changed(&folder.read("log.csv"), |row, cells| format!("{},{}", cells.join(","), row / 250));
    folder.write("log.csv", log.replacen("speed", "speed,run", 1));
    folder.run(&format!("{FIT} --group run --lags 5 --method linear"));
    for factor in [1.0, 1.25, 0.1] {
        let retimed = |row: usize, cells: Vec<&str>| {
            format!("{},{},{}", factor * row as f64 / 100.0, cells[1], cells[2])
        };
        folder.write("other.csv", changed(&folder.read("new.csv"), retimed));
        for command in [
            "predict m other.csv",
            "predict m other.csv --free-run",
            "evaluate m other.csv --free-run",
        ] {
            let message = if factor == 1.0 { "" } else { "the model was fitted at 0.01" };
            folder.check(command, factor == 1.0, message);
        }
    }
}

#[test]
fn a_simulation_that_diverges_is_an_error_with_its_line() {
    let folder = Folder::new();
    let growing = (0..60).map(|step| format!("{},{}\n", step % 2, 1.1_f64.powi(step)));
    folder.write("log.csv", format!("u,y\n{}", String::from_iter(growing)));
    folder.run("fit log.csv --target y --lags 1 --method linear -o m");
    folder.write("long.csv", format!("u,y\n{}", "0,1\n".repeat(500)));
    for command in ["predict", "evaluate"] {
        folder.check(&format!("{command} m long.csv --free-run"), false, "diverged at line ");
    }
}
