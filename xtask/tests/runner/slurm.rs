//! `--slurm` on a real Slurm. `.ci/slurm` starts one, and runs these.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

use crate::{FAILURE, Folder, SMALL, failing};

/// A command that is waiting for its job.
struct Waiting {
    command: Child,
    messages: BufReader<ChildStderr>,
    job: String,
}

impl Waiting {
    /// Starts a command, and reads its messages up to the job's id, which must follow `words`.
    fn start(command: &mut Command, words: &str) -> Self {
        let mut command = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut messages = BufReader::new(command.stderr.take().unwrap());
        let mut line = String::new();
        messages.read_line(&mut line).unwrap();
        let rest = line.strip_prefix(words).unwrap_or_else(|| panic!("it said {line:?}"));
        Self { command, messages, job: rest.split_whitespace().next().unwrap().into() }
    }

    fn submit(folder: &Folder, arguments: &str) -> Self {
        Self::start(&mut folder.command(arguments), "Submitted Slurm job ")
    }

    /// Ends the command with no chance to tidy up, as Ctrl-C does, and returns the job's id.
    fn interrupt(mut self) -> String {
        self.command.kill().unwrap();
        self.command.wait().unwrap();
        self.job
    }

    /// Checks the command's success and a part of its further messages, and that it submits no more.
    fn finish(mut self, succeeds: bool, expected: &str) {
        let mut text = String::new();
        self.messages.read_to_string(&mut text).unwrap();
        assert_eq!(self.command.wait().unwrap().success(), succeeds, "{text}");
        assert!(text.contains(expected) && !text.contains("Submitted"), "{text}");
    }
}

/// Runs one of Slurm's commands, and returns what it prints.
fn slurm(command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The numbers of a job's tasks that are in the queue.
fn tasks(job: &str) -> String {
    slurm(&format!("squeue --noheader --jobs={job} --format=%K"))
}

/// What is in `out/slurm` whose names have this prefix.
fn entries(folder: &Folder, start: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.path("out/slurm")).unwrap().map(Result::unwrap);
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(start));
    named.map(|entry| entry.path()).collect()
}

/// A `PATH` on which a script shadows one of Slurm's commands. It can call that as `$real`.
fn path_with_wrapper(folder: &Folder, command: &str, script: &str) -> String {
    let path = std::env::var("PATH").unwrap();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join(command));
    let real = places.find(|place| place.exists()).unwrap();
    let wrapper = folder.path("bin").join(command);
    fs::create_dir_all(folder.path("bin")).unwrap();
    fs::write(&wrapper, format!("#!/bin/sh\nreal={real:?}\n{script}\n")).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    format!("{}:{path}", folder.path("bin").display())
}

#[test]
#[ignore = "needs Slurm"]
fn a_cancelled_task_is_made_up_by_a_repeat() {
    let folder = Folder::with(SMALL);
    folder.check("reproduce small.toml --out whole", true, "");
    let run = "reproduce small.toml --slurm --tasks 3 --";
    let first = Waiting::submit(&folder, &format!("{run} --hold"));
    slurm(&format!("scancel {}_1", first.job));
    slurm(&format!("scontrol release {}", first.job));
    first.finish(false, "4 cells have no result");
    folder.check(run, true, "Waiting for 1 Slurm tasks");
    assert_eq!(folder.cached("out"), 12);
    folder.same("whole", "out");
}

#[test]
#[ignore = "needs Slurm"]
fn names_stay_text_and_causes_come_back() {
    let folder = Folder::with("");
    let name = "a 'b' \"$(touch made)\" <script> %j";
    fs::write(folder.path(&format!("{name}.toml")), failing()).unwrap();
    let mut command = folder.command("reproduce --quick --slurm --tasks 1 --set samples=20,30");
    command.arg(format!("{name}.toml")).args(["--out", name]);
    folder.expect(&mut command, false, FAILURE);
    assert_eq!(folder.table(&format!("{name}/{name}.parquet")).len(), 3);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
    folder.check("reproduce regression-1d --slurm -- --partition=none", false, "nvalid partition");
}

#[test]
#[ignore = "needs Slurm"]
fn no_copy_of_the_program_is_replaced() {
    let folder = Folder::with(SMALL);
    let submit = |seed: usize| {
        let run = format!("reproduce small.toml --set seed={seed} --slurm -- --hold");
        Waiting::submit(&folder, &run).interrupt()
    };
    let mut jobs = vec![submit(1)];
    let program = entries(&folder, "program").remove(0);
    let in_use = fs::File::open(&program).unwrap();
    let is_in_place = || in_use.metadata().unwrap().ino() == program.metadata().unwrap().ino();
    jobs.push(submit(2));
    assert!(is_in_place() && entries(&folder, "program").len() == 1);

    fs::write(&program, "damaged").unwrap();
    folder.check("reproduce small.toml --set seed=3 --slurm --tasks 1", true, "12 of 12 cells");
    assert!(is_in_place());
    slurm(&format!("scancel {}", jobs.join(" ")));
}

#[test]
#[ignore = "needs Slurm"]
fn a_repeat_waits_for_the_array_that_is_queued() {
    let folder = Folder::with(SMALL);
    let run = "reproduce small.toml --fresh --slurm --tasks 2";
    let job = Waiting::submit(&folder, &format!("{run} -- --hold --job-name=mine")).interrupt();
    // What the array has done by the time of the repeat counts, even with `--fresh`.
    slurm(&format!("scontrol release {job}_0"));
    while folder.cached("out") < 6 {
        std::thread::sleep(Duration::from_millis(100));
    }
    let repeat = Waiting::start(folder.command(run).env("SQUEUE_STATES", "FAILED"), "Slurm job ");
    assert_eq!(repeat.job, job);
    slurm(&format!("scontrol release {job}_1"));
    repeat.finish(true, "12 of 12 cells collected");
    assert_eq!((entries(&folder, "job-").len(), folder.cached("out")), (1, 12));
}

#[test]
#[ignore = "needs Slurm"]
fn a_longer_sweep_adds_only_what_the_queued_array_lacks() {
    let folder = Folder::with(SMALL);
    let job =
        Waiting::submit(&folder, "reproduce small.toml --slurm --tasks 1 -- --hold").interrupt();
    let longer = "reproduce small.toml --set trials=4 --slurm --tasks 1";
    let mut longer = Waiting::start(&mut folder.command(longer), "Slurm job ");
    slurm(&format!("scontrol release {job}"));
    assert!(longer.command.wait().unwrap().success());
    assert_eq!((folder.table("out/small.parquet").len(), folder.cached("out")), (16, 16));
}

#[test]
#[ignore = "needs Slurm"]
fn two_commands_at_once_submit_one_array() {
    let folder = Folder::with(SMALL);
    let run = "reproduce small.toml --slurm --tasks 1";
    let commands = [(); 2]
        .map(|()| folder.command(run).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    assert!(commands.map(|mut command| command.wait().unwrap().success()) == [true; 2]);
    assert_eq!((entries(&folder, "job-").len(), folder.cached("out")), (1, 12));
}

/// As a list, every other shard of 4,000 would take 9,444 bytes.
#[test]
#[ignore = "needs Slurm"]
fn scattered_shards_make_one_short_range_with_its_throttle() {
    let folder = Folder::with(SMALL);
    let run = "reproduce small.toml --set trials=2500 --set samples=2 --set test_points=2";
    folder.check(&format!("{run} --shard 1/2"), true, "");
    // The cluster allows arrays of 4,000.
    let array = format!("{run} --slurm --tasks 9000 --throttle 7 -- --hold");
    let job = Waiting::submit(&folder, &array).interrupt();
    let queued = tasks(&job);
    slurm(&format!("scancel {job}"));
    assert_eq!(queued, "0-1999%7");
    folder.check(&format!("{run} --slurm -- --array=0-9%2"), false, "--throttle");
}

/// What Slurm does at those limits, for a cluster that keeps no accounts.
const LIMITED_SBATCH: &str = r#"
for option; do
  shift
  case $option in
    --account=small) reason=AssocMaxSubmitJobLimit; continue ;;
    --qos=few) reason=QOSMaxSubmitJobPerUserLimit; continue ;;
    --array=0-*) tasks=$((${option#*0-} + 1)) ;;
  esac
  set -- "$@" "$option"
done
queued=$(squeue --noheader --array --name=$reason | wc -l)
[ $((tasks + queued)) -le 2 ] && exec "$real" $(printf '%s\n' "$@" | sed "s/=lacki$/=$reason/")
echo "sbatch: error: $reason" >&2
echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)" >&2
exit 1"#;

/// The account `small` and the QOS `few` each allow two tasks in the queue.
#[test]
#[ignore = "needs Slurm"]
fn an_array_shrinks_to_the_limit_on_submitted_jobs() {
    for (option, reason) in [
        ("--account=small", "AssocMaxSubmitJobLimit"),
        ("--qos=few", "QOSMaxSubmitJobPerUserLimit"),
    ] {
        let folder = Folder::with(SMALL);
        let path = match slurm("scontrol show config").contains("accounting_storage/slurmdbd") {
            true => std::env::var("PATH").unwrap(),
            false => path_with_wrapper(&folder, "sbatch", LIMITED_SBATCH),
        };
        let command = |seed: usize| {
            let run = format!("reproduce small.toml --set seed={seed} --slurm --tasks 8 -- --hold");
            let mut command = folder.command(&run);
            command.arg(option).env("PATH", &path);
            command
        };
        let first = Waiting::start(&mut command(1), "Submitted Slurm job ");
        assert_eq!(tasks(&first.job), "0-1");
        let refusal = folder.expect(&mut command(2), false, "no room for even one task");
        assert!(refusal.contains(reason), "{refusal}");
        slurm(&format!("scontrol release {}", first.job));
        first.finish(true, "no room for 8 tasks, so the same cells go to 2");
        assert_eq!(folder.table("out/small.parquet").len(), 12);
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_quiet_sbatch_and_a_failed_task_lose_no_result() {
    // `sbatch` takes any unambiguous start of an option.
    for quiet in ["--quiet", "--qui"] {
        let folder = Folder::with(&failing());
        let run = "reproduce small.toml --quick --set samples=20,30 --slurm --tasks 1 --";
        Waiting::submit(&folder, &format!("{run} {quiet}")).finish(false, FAILURE);
        assert_eq!(folder.table("out/small.parquet").len(), 3);
    }
}

#[test]
#[ignore = "needs Slurm"]
fn tasks_compute_as_the_command_does_whatever_is_exported() {
    for (simd, export) in [("off", "NONE"), ("", "LACKI_SIMD=off")] {
        let folder = Folder::with(SMALL);
        let run = format!("reproduce small.toml --slurm --tasks 1 -- --export={export}");
        folder.expect(
            folder.command(&run).env("LACKI_SIMD", simd),
            true,
            "12 of 12 cells collected",
        );
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_failure_of_squeue_is_not_the_end_of_the_job() {
    let folder = Folder::with(SMALL);
    let script = "if [ -e down ]; then touch asked; exit 1; fi; exec $real \"$@\"";
    let path = path_with_wrapper(&folder, "squeue", script);
    let command = || {
        let mut command = folder.command("reproduce small.toml --slurm --tasks 1 -- --hold");
        command.env("PATH", &path);
        command
    };
    let first = Waiting::start(&mut command(), "Submitted Slurm job ");
    fs::write(folder.path("down"), "").unwrap();
    while !folder.path("asked").exists() {
        std::thread::sleep(Duration::from_millis(100));
    }
    // A repeat that cannot see the queue submits nothing.
    folder.expect(&mut command(), false, "cannot read the queue");
    assert_eq!(entries(&folder, "job-").len(), 1);
    fs::remove_file(folder.path("down")).unwrap();
    slurm(&format!("scontrol release {}", first.job));
    first.finish(true, "Still waiting");
}
