//! `--slurm` on a real Slurm. `.ci/slurm` starts one, and runs these.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Folder, SMALL};

#[test]
#[ignore = "needs Slurm"]
fn a_cancelled_task_is_made_up_by_a_repeat() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml --out whole", true, "");
    let run = "reproduce small.toml --slurm --tasks 50 --";
    let mut held = folder.command(&format!("{run} --hold --job-name=held"));
    let held = held.stderr(Stdio::piped()).spawn().unwrap();
    let job = loop {
        let queue =
            folder.expect(Command::new("squeue").args(["-h", "-n", "held", "-o", "%F"]), true, "");
        match queue.trim() {
            "" => std::thread::sleep(Duration::from_millis(100)),
            job => break job.to_owned(),
        }
    };
    folder.expect(Command::new("scancel").arg(format!("{job}_1")), true, "");
    Command::new("scontrol").args(["release", &job]).output().unwrap();
    let first = held.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&first.stderr);
    // The cluster allows arrays of 3.
    assert!(!first.status.success() && text.contains("4 cells have no result"), "{text}");
    folder.check(run, true, "Waiting for 1 Slurm tasks");
    assert_eq!(folder.kept("out"), 12);
    folder.same("whole", "out");
}

#[test]
#[ignore = "needs Slurm"]
fn names_stay_text_and_causes_come_back() {
    let (folder, name) = (Folder::with(""), "a 'b' \"$(touch made)\" <script> %j");
    fs::write(folder.path(&format!("{name}.toml")), SMALL).unwrap();
    let mut command = folder.command("reproduce --quick --slurm --tasks 1 --set samples=20,20001");
    command.arg(format!("{name}.toml")).args(["--out", name]);
    folder.expect(&mut command, false, "must be from 1 to 20000");
    assert_eq!(folder.table(&format!("{name}/{name}.parquet")).len(), 3);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
    folder.check("reproduce regression-1d --slurm -- --partition=none", false, "nvalid partition");
}
