//! The runner's commands, on this checkout's experiments and results.

mod bench;

use std::path::Path;
use std::process;

use clap::Parser;

#[derive(Parser)]
#[command(
    name = "cargo xtask",
    bin_name = "cargo xtask",
    about = "Reproduce, check and benchmark LACKI"
)]
enum Task {
    #[command(flatten)]
    Runner(harness::Command),
    /// Run the benchmarks, and draw the scaling figure
    Bench(bench::Bench),
}

fn commit(root: &Path) -> String {
    let git = process::Command::new("git")
        .args(["describe", "--always", "--dirty"])
        .current_dir(root)
        .output();
    let described = git.ok().filter(|git| git.status.success());
    described.map_or("unknown".into(), |git| String::from_utf8_lossy(&git.stdout).trim().into())
}

fn run(task: Task) -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."));
    match task {
        Task::Bench(bench) => bench.run(root),
        Task::Runner(command) => {
            let experiments = root.join("experiments");
            let results = root.join("results");
            Ok(command.run(&harness::Project {
                experiments,
                results,
                studies: studies::STUDIES,
                commit: commit(root),
            })?)
        }
    }
}

fn main() -> process::ExitCode {
    files::clean_up_on_interrupt();
    let Err(error) = run(Task::parse()) else { return process::ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    process::ExitCode::FAILURE
}
