//! Racing commands, interrupts, and outputs that would replace something else.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Folder, PERIOD, fixture};

impl Folder {
    fn rows(&self, model: &str) -> u64 {
        self.json(&format!("info {model} --json"), "/targets/period/rows").as_u64().unwrap()
    }

    /// Runs a script in which `"$0"` is the command.
    fn script(&self, script: &str) -> bool {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_lacki")]).current_dir(&self.0);
        shell.output().unwrap().status.success()
    }

    fn hidden_files(&self) -> usize {
        let names = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with('.')).count()
    }

    /// An update that has read its model and most of its 30,000 rows, and waits for the end of its input.
    fn waiting_update(&self, model: &str) -> Child {
        let mut child =
            self.command(&format!("update {model} -")).stdin(Stdio::piped()).spawn().unwrap();
        let rows = self.run("example --seed 3 --rows 30000");
        child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
        child
    }
}

fn signal(child: &Child, name: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).output().unwrap();
}

#[test]
fn updates_fed_by_one_stream_do_not_wait_for_each_other() {
    let folder = Folder::new();
    for model in ["a", "b"] {
        folder.run(&format!("fit {PERIOD} --method lacki -o {model}"));
    }
    let updates = ["a", "b", "a"].map(|model| folder.waiting_update(model));
    assert!(updates.into_iter().all(|update| update.wait_with_output().unwrap().status.success()));
    assert_eq!([folder.rows("a"), folder.rows("b")], [60_150, 30_150]);
}

#[test]
fn racing_updates_and_fits_lose_nothing() {
    let folder = Folder::new();
    folder.run(&format!("fit {PERIOD} --method lacki -o m"));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| drop(folder.run("update m test.csv"))));
        }
    });
    assert_eq!((folder.rows("m"), folder.hidden_files()), (150 + 40 * 400, 0));

    let update = folder.waiting_update("m");
    folder.run(&format!("fit {PERIOD} --method lacki --lipschitz 900 -o m"));
    assert!(update.wait_with_output().unwrap().status.success());
    assert!(folder.rows("m") == 30_150 && folder.run("info m").contains("constant: 900"));

    let update = folder.waiting_update("m");
    folder.run("fit train.csv --target period --inputs length --method lacki -o m");
    assert!(!update.wait_with_output().unwrap().status.success() && folder.rows("m") == 150);

    let lock = files::Lock::acquire(&folder.path("m")).unwrap();
    let mut fit = folder.command(&format!("fit {PERIOD} --method linear -o m")).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    assert!(folder.run("info m").starts_with("method: lacki"));
    drop(lock);
    assert!(fit.wait().unwrap().success() && folder.run("info m").starts_with("method: linear"));
}

#[test]
fn an_interrupted_update_has_added_its_rows_only_if_it_says_so() {
    let folder = Folder::new();
    folder.write("more.csv", folder.run("example --seed 2 --rows 5000"));
    folder.run(&format!("fit {PERIOD} --method lacki -o m"));
    let old = folder.read("m");
    let start = Instant::now();
    folder.run("update m more.csv");
    let taken = start.elapsed();
    let new = folder.read("m");
    for moment in 0..100 {
        folder.write("m", &old);
        let mut update = folder.command("update m more.csv").spawn().unwrap();
        std::thread::sleep(taken * moment / 90);
        signal(&update, ["INT", "TERM"][moment as usize % 2]);
        let expected = if update.wait().unwrap().success() { &new } else { &old };
        assert!(folder.read("m") == *expected && folder.hidden_files() == 0, "at {moment}");
    }
}

#[test]
fn an_interrupted_prediction_leaves_no_draft() {
    let folder = Folder::new();
    folder.run(&format!("fit {PERIOD} --method linear -o m"));
    let mut predict = folder.command("predict m - -o p.csv").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = predict.stdin.take().unwrap();
    input.write_all(folder.run("example --rows 30000").as_bytes()).unwrap();
    assert_eq!(folder.hidden_files(), 1);
    signal(&predict, "TERM");
    assert!(!predict.wait().unwrap().success() && !folder.path("p.csv").exists());
    assert_eq!(folder.hidden_files(), 0);
}

#[test]
fn predictions_replace_only_text_and_are_added_to_a_stream() {
    let folder = Folder::new();
    folder.run(&format!("fit {PERIOD} --method linear -o m"));
    folder.write("other", folder.read("m"));
    folder.write("book", fixture("titled.xlsx"));
    folder.check("predict m test.csv -o other", false, "is a model");
    folder.check("predict m test.csv -o book", false, "is not text");
    folder.check("predict m test.csv -o new.xlsx", false, "the output is CSV");
    assert!(
        folder.read("other") == folder.read("m") && folder.read("book") == fixture("titled.xlsx")
    );

    let (rows, data) = (folder.run("predict m test.csv"), folder.read("test.csv"));
    folder.write("log", "before\n");
    assert!(folder.script(r#""$0" predict m test.csv -o /dev/stdout >>log"#));
    assert!(folder.script(r#""$0" predict m test.csv -o /dev/fd/3 3>>log"#));
    assert_eq!(folder.read("log"), format!("before\n{rows}{rows}").as_bytes());
    assert!(folder.script(r#"{ echo a; "$0" predict m test.csv -o /dev/stdout; echo b; } >log"#));
    assert_eq!(folder.read("log"), format!("a\n{rows}b\n").as_bytes());
    assert!(!folder.script(r#""$0" predict m test.csv >>test.csv"#));
    assert!(!folder.script(r#""$0" predict m - -o test.csv <test.csv"#));
    assert_eq!(folder.read("test.csv"), data);
}
