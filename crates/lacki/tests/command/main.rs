//! The `lacki` command, as users run it.

mod bounds;
mod column_kinds;
mod dynamics;
mod guarantees;
#[cfg(unix)]
mod nothing_lost;
mod reading;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const METHODS: [&str; 6] = ["auto", "lacki", "gp", "gl", "linear", "rbfn"];
const PERIOD: &str = "train.csv --target period --inputs length,swing,mass";

/// A folder with training and test rows of the example.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("train.csv", folder.run("example"));
        folder.write("test.csv", folder.run("example --seed 1 --rows 400"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lacki"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Checks the command's success and a part of its messages, and returns its results.
    fn check(&self, arguments: &str, succeeds: bool, message: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() == succeeds && messages.contains(message),
            "{arguments}:\n{messages}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn run(&self, arguments: &str) -> String {
        self.check(arguments, true, "")
    }

    fn json(&self, arguments: &str, pointer: &str) -> Value {
        serde_json::from_str::<Value>(&self.run(arguments))
            .unwrap()
            .pointer(pointer)
            .unwrap()
            .clone()
    }

    fn score(&self, arguments: &str, pointer: &str) -> f64 {
        self.json(&format!("evaluate {arguments} --json"), pointer).as_f64().unwrap()
    }
}

/// One column of CSV output, with NaN for an empty cell.
fn column(csv: &str, name: &str) -> Vec<f64> {
    let at = csv.lines().next().unwrap().split(',').position(|other| other == name).unwrap();
    csv.lines()
        .skip(1)
        .map(|line| line.split(',').nth(at).unwrap().parse().unwrap_or(f64::NAN))
        .collect()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

#[test]
fn every_method_fits_predicts_explains_and_plots() {
    let folder = Folder::new();
    let errors = METHODS.map(|method| {
        folder.check(
            &format!("fit {PERIOD} --method {method} -o m"),
            true,
            "inputs: length, swing, mass\n",
        );
        let coverage = folder.score("m test.csv", "/period/coverage");
        assert!((0.88..=1.0).contains(&coverage), "{method} covers {coverage}");
        let header = folder.run("predict m test.csv").lines().next().unwrap().to_owned();
        assert_eq!(
            header.ends_with("period_upper,period_floor,period_ceiling,period_outside"),
            ["auto", "lacki"].contains(&method)
        );
        let importance = |input| {
            folder.json("info m --json", &format!("/targets/period/importance/{input}")).as_f64()
        };
        assert!(
            importance(1) > importance(2) && folder.run("info m").contains("rows: 150"),
            "{method}"
        );
        folder.run("plot m test.csv -o m.png");
        assert!(folder.read("m.png").starts_with(b"\x89PNG"));
        folder.score("m test.csv", "/period/rmse")
    });
    assert!(
        errors[0] < 0.03 && errors[2] < 0.03 && errors[3] < 0.06 && errors[4] > 0.1,
        "{errors:?}"
    );
    let table = folder.run(&format!("compare {PERIOD}"));
    assert!(METHODS.iter().all(|method| table.contains(&format!("period  {method} "))), "{table}");
    for inputs in ["length", "length,swing"] {
        folder.run(&format!("fit train.csv --target period --inputs {inputs} -o m"));
        folder.run("plot m test.csv -o m.svg");
        assert!(String::from_utf8(folder.read("m.svg")).unwrap().contains("envelope"));
    }
}

#[test]
fn auto_depends_on_neither_threads_nor_units_and_its_envelope_agrees_with_the_samples() {
    let folder = Folder::new();
    for threads in ["1", "3"] {
        let mut fit = folder.command(&format!("fit {PERIOD} -o m{threads}"));
        assert!(fit.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
    }
    assert_eq!(folder.read("m1"), folder.read("m3"));
    let noise = folder.json("info m1 --json", "/targets/period/noise_bound").as_f64().unwrap();
    let rows = folder.run("predict m1 train.csv");
    let [y, floor, ceiling] =
        ["period", "period_floor", "period_ceiling"].map(|name| column(&rows, name));
    assert!(
        (0..150)
            .all(|row| (floor[row] - noise - 1e-9..=ceiling[row] + noise + 1e-9).contains(&y[row]))
    );

    let lines =
        column(&rows, "swing").into_iter().zip(y).map(|(x, y)| format!("{x},5,{y},{}\n", y * 1e6));
    folder.write("units.csv", format!("x,constant,small,large\n{}", lines.collect::<String>()));
    folder.run("fit units.csv --target small,large -o m");
    let margin = |target| {
        folder.json("info m --json", &format!("/targets/{target}/margin")).as_f64().unwrap()
    };
    assert!((margin("large") / margin("small") / 1e6 - 1.0).abs() < 1e-3);
}

#[test]
fn predict_matches_columns_by_name_and_keeps_every_row_and_its_text() {
    let folder = Folder::new();
    folder.write("line.csv", "a,b,y\n0,0,0\n1,0,2\n0,1,1\n");
    folder.run("fit line.csv --target y --method lacki -o m");
    let mut child = folder.command("predict m -").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"note;B;A\n=1+1;0;0,5\n007;;1\n").unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        output,
        "note,B,A,y_pred,y_lower,y_upper,y_floor,y_ceiling,y_outside\n'=1+1,0,0.5,1.0,-inf,inf,1.0,1.0,0\n007,,1,,,,,,\n"
    );

    folder.write("kept.csv", "precious");
    folder.write("word.csv", "a,b\n1,1\n1,oops\n");
    folder.check("predict m word.csv -o kept.csv", false, "line 3, column \"b\": \"oops\"");
    folder.check("predict m line.csv -o line.csv", false, "is an input of this command");
    folder.check("fit line.csv --target y -o kept.csv", false, "is not a model");
    assert_eq!(folder.read("kept.csv"), b"precious");
    folder.check("predict m train.csv", false, "no column \"a\"");
    folder.check("fit line.csv --target y --noise 1 -o m", false, "needs --method lacki");
}

#[test]
fn a_workbook_gives_the_model_of_its_rows() {
    let folder = Folder::new();
    folder.write("book.xlsx", fixture("titled.xlsx"));
    folder.write("rows.csv", "x,y\n0.5,1\n1.25,4\n3,2\n");
    folder.check("fit book.xlsx --target y --method lacki -o book", true, "at line 6");
    folder.run("fit rows.csv --target y --method lacki -o rows");
    assert_eq!(folder.read("book"), folder.read("rows"));
}

#[test]
fn prior_knowledge_holds_in_the_predictions() {
    let folder = Folder::new();
    folder.write(
        "sweep.csv",
        (-50..250).fold("length,swing\n".to_owned(), |text, swing| text + &format!("1,{swing}\n")),
    );
    for method in ["auto", "lacki --noise 0.02"] {
        folder.run(&format!("fit train.csv --target speed --inputs length,swing --rising swing --min 0 --method {method} -o m"));
        let rows = folder.run("predict m sweep.csv");
        assert!(
            column(&rows, "speed_pred").is_sorted() && column(&rows, "speed_floor")[0] == 0.0,
            "{method}"
        );
    }
    let curve = folder.json("info m --json --curve", "/targets/speed/curve");
    let constants: Vec<f64> =
        curve.as_array().unwrap().iter().map(|point| -point[1].as_f64().unwrap()).collect();
    assert!(constants.is_sorted() && constants[0] < 0.0 && constants.ends_with(&[0.0]));
    assert!(folder.run("info m").contains("The envelope is learnt"));
    folder.run(&format!("fit {PERIOD} --method lacki --lipschitz 50 --noise 0.02 -o m"));
    assert!(folder.run("info m").contains("The envelope is a guarantee"));
    folder.check(&format!("fit {PERIOD} --method gp --rising swing -o m"), false, "auto or lacki");
}

#[test]
fn lags_identify_a_plant_and_restart_at_gaps_and_groups() {
    let (folder, mut text, mut y) = (Folder::new(), "t,flight,u,y\n".to_owned(), [0.0; 2]);
    for step in 0..300 {
        let u = (f64::from(step * step) * 0.37).sin();
        y = if step == 100 || step == 200 {
            [5.0, -5.0]
        } else {
            [1.2 * y[0] - 0.5 * y[1] + u, y[0]]
        };
        text += &format!(
            "{},{},{u},{}\n",
            step + 50 * i32::from(step >= 100),
            ["a", "b"][usize::from(step >= 200)],
            y[0]
        );
    }
    folder.write("log.csv", text);
    let fit = "fit log.csv --target y --lags 2 --time t --group flight -o m";
    folder.check(fit, true, "inputs: u, u[-1], u[-2], y[-1], y[-2]\n294 of 300 rows");
    let empty = column(&folder.run("predict m log.csv"), "y_pred")
        .into_iter()
        .zip(0..)
        .filter(|row| row.0.is_nan());
    assert_eq!(empty.map(|row| row.1).collect::<Vec<_>>(), [0, 1, 100, 101, 200, 201]);
    assert!(folder.score("m log.csv --free-run", "/y/max_error") < 1e-6);
    folder.run(&fit.replace("--lags 2", "--lags 1 --method linear"));
    assert!(
        folder.score("m log.csv --free-run", "/y/rmse")
            > 1.1 * folder.score("m log.csv", "/y/rmse")
    );
}

#[test]
fn an_update_of_the_papers_rule_equals_one_fit() {
    let folder = Folder::new();
    let more = String::from_utf8(folder.read("test.csv")).unwrap();
    folder.write(
        "all.csv",
        [folder.read("train.csv"), more.split_once('\n').unwrap().1.into()].concat(),
    );
    folder.run(&format!("fit {PERIOD} --method lacki --noise 0.01 -o grown"));
    folder.run("update grown test.csv");
    folder.run(&format!(
        "fit {} --method lacki --noise 0.01 -o whole",
        PERIOD.replace("train", "all")
    ));
    assert_eq!(folder.read("grown"), folder.read("whole"));

    folder.run(&format!("fit {PERIOD} -o m"));
    folder.check("update m test.csv", true, "frozen");
    assert_eq!(folder.json("info m --json", "/targets/period/rows"), 550);
    folder.run(&format!("fit {PERIOD} --method linear -o m"));
    folder.check("update m test.csv", false, "refit");
}

#[test]
fn a_killed_update_leaves_the_old_model_or_the_new() {
    let folder = Folder::new();
    folder.write("more.csv", folder.run("example --seed 2 --rows 20000"));
    folder.run(&format!("fit {PERIOD} --method lacki -o m"));
    let (old, start) = (folder.read("m"), Instant::now());
    folder.run("update m more.csv");
    let (new, taken) = (folder.read("m"), start.elapsed());
    for moment in 0..30 {
        folder.write("m", &old);
        let mut update = folder.command("update m more.csv").spawn().unwrap();
        std::thread::sleep(Duration::from_secs_f64(taken.as_secs_f64() * f64::from(moment) / 25.0));
        update.kill().and_then(|()| update.wait()).unwrap();
        assert!([&old, &new].contains(&&folder.read("m")));
    }
}

#[test]
fn model_files_of_version_1_predict_as_they_did_and_damage_is_refused() {
    let folder = Folder::new();
    folder.write("queries.csv", folder.run("example --seed 1 --rows 5"));
    // Such a model does not know which rows are outside, so those columns are empty.
    let predictions = |message| {
        let text = folder.check("predict m queries.csv", true, message);
        let flags = text.lines().next().unwrap().matches("_outside").count();
        let cut = |(at, line): (usize, &str)| {
            assert!(at == 0 || line.ends_with(&",".repeat(flags)));
            format!("{}\n", line.rsplitn(flags + 1, ',').last().unwrap())
        };
        text.lines().enumerate().map(cut).collect::<String>()
    };
    for method in &METHODS[..5] {
        folder.write("m", fixture(&format!("v1/{method}.lacki")));
        assert_eq!(
            predictions("fit it again").as_bytes(),
            fixture(&format!("v1/{method}.csv")),
            "{method}"
        );
    }
    folder.write("queries.csv", fixture("v1-options/queries.txt"));
    let others =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1-options"));
    let mut models: Vec<PathBuf> = others.unwrap().map(|entry| entry.unwrap().path()).collect();
    models.retain(|path| path.extension().is_some_and(|ending| ending == "lacki"));
    assert_eq!(models.len(), 21);
    for model in models {
        folder.write("m", fs::read(&model).unwrap());
        let expected = fs::read_to_string(model.with_extension("csv")).unwrap();
        assert_eq!(predictions(""), expected, "{model:?}");
        folder.run("info m");
        let migrated =
            lacki::TableModel::from_bytes(&folder.read("m")).unwrap().to_bytes().unwrap();
        folder.write("m", migrated);
        assert_eq!(predictions(""), expected, "{model:?} in the newest format");
    }
    let whole = fixture("v1/auto.lacki");
    let changed = |at: usize, byte: u8| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    for (bytes, cause) in [
        (whole[..whole.len() - 1].to_vec(), "damaged"),
        (whole[..13].to_vec(), "damaged"),
        (changed(500, !whole[500]), "damaged"),
        (changed(12, b'9'), "format 9, which needs a newer version"),
        (Vec::new(), "not a LACKI model"),
    ] {
        folder.write("m", bytes);
        folder.check("info m", false, cause);
    }
}

#[test]
fn tiny_and_flat_tables_are_fitted_by_every_method() {
    let folder = Folder::new();
    for rows in ["1,2,3\n", "1,2,3\n2,2,3\n", "1,1,2\n1,1,4\n1,1,3\n"] {
        folder.write("tiny.csv", format!("a,b,y\n{rows}"));
        for method in METHODS {
            folder.run(&format!("fit tiny.csv --target y --method {method} -o m"));
            let values = column(&folder.run("predict m tiny.csv"), "y_pred");
            assert!(values.iter().all(|value| (value - 3.0).abs() < 1e-6), "{method}: {values:?}");
        }
    }
}

#[test]
fn a_table_pasted_twice_gets_the_interval_of_one() {
    let folder = Folder::new();
    let once = String::from_utf8(folder.read("train.csv")).unwrap();
    folder.write("twice.csv", once.clone() + once.split_once('\n').unwrap().1);
    for method in ["auto", "lacki", "gp"] {
        folder.run(&format!("fit {PERIOD} --method {method} -o once"));
        folder.run(&format!("fit {} --method {method} -o twice", PERIOD.replace("train", "twice")));
        let [once, twice] =
            ["once", "twice"].map(|model| folder.run(&format!("predict {model} test.csv")));
        let mut pairs = column(&once, "period_pred").into_iter().zip(column(&twice, "period_pred"));
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-5), "{method}");
        let [once, twice] = ["once", "twice"]
            .map(|model| folder.score(&format!("{model} test.csv"), "/period/interval_score"));
        assert!((0.85..1.15).contains(&(twice / once)), "{method}: {once} and {twice}");
    }
}

#[test]
fn the_runner_needs_no_checkout() {
    let folder = Folder::new();
    assert!(
        folder.run("reproduce lacki-intro").contains("lacki-intro: matches the stored results")
    );
    folder.check("bless", false, "give --into");
    folder.run("bless --into results");
    assert!(folder.run("report --from results").starts_with("out"));
    assert!(folder.run("completions bash").contains("--dry-run"));
}
