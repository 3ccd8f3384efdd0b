//! The `lacki` command. Results go to standard output, and messages and progress to standard error.

mod compare;
mod contradictions;
mod coverage;
mod dynamics;
mod evaluate;
mod example;
mod fit;
mod info;
mod options;
mod output;
mod plot;
mod predict;
mod region;
mod rule;
mod samples;
mod store;
mod update;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::{CommandFactory, Parser};
pub use harness::Launcher;

const BUILT_IN: harness::BuiltIn = harness::BuiltIn {
    files: include!(concat!(env!("OUT_DIR"), "/built_in.rs")),
    studies: studies::STUDIES,
    commit: match option_env!("LACKI_COMMIT") {
        Some(commit) => commit,
        None => "unknown",
    },
};

/// Fit a table, with calibrated intervals and worst-case envelopes.
///
/// DATA is CSV or other delimited text, xlsx, Parquet or a folder of its parts, or `-` for standard input.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  lacki example > pendulum.csv
  lacki fit pendulum.csv --target period --ignore run,speed -o period.lacki
  lacki predict period.lacki pendulum.csv
  lacki compare pendulum.csv --target period --ignore run,speed
  lacki reproduce all --quick"
)]
enum Command {
    /// Fit a model, and save it
    Fit(Box<fit::Fit>),
    /// Print each row with its prediction, interval and envelope
    Predict(predict::Predict),
    /// Add rows to a model of the method auto or lacki
    Update(update::Update),
    /// Score a model on rows whose targets are known
    Evaluate(evaluate::Evaluate),
    /// Bound the least, greatest and mean value in a box of inputs
    Range(region::Range),
    /// Print the next input to try, to find the least or the greatest value
    Suggest(region::Suggest),
    /// Cross-validate all the methods
    Compare(Box<compare::Compare>),
    /// Show what a model has learnt
    Info(info::Info),
    /// Draw a model against data
    Plot(plot::Plot),
    /// Print a simulated table to try the commands on
    Example(example::Example),
    #[command(flatten)]
    Runner(harness::Command),
    /// Print a script of completions for a shell
    #[command(after_help = "Example:\n  source <(lacki completions bash)")]
    Completions { shell: clap_complete::Shell },
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "lacki", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// Runs the command, whose first argument is its own name, and returns its exit status. It needs a
/// launcher unless it is an executable of its own.
pub fn run(arguments: impl IntoIterator<Item = OsString>, launcher: Option<Launcher>) -> u8 {
    files::clean_up_on_interrupt();
    let result = match Command::parse_from(arguments) {
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(),
        Command::Update(command) => command.run(),
        Command::Evaluate(command) => command.run(),
        Command::Range(command) => command.run(),
        Command::Suggest(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Info(command) => command.run(),
        Command::Plot(command) => command.run(),
        Command::Example(command) => command.run(),
        Command::Runner(command) => {
            command.run(harness::Runner::from(BUILT_IN).started_by(launcher)).map_err(Into::into)
        }
        Command::Completions { shell } => completions(shell),
    };
    // A Rust executable does this when it ends, but another host does not.
    let result = result.and_then(|()| Ok(std::io::stdout().flush()?));
    let is_closed_pipe = |error: &anyhow::Error| {
        error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    };
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            output::note(format!("error: {error:#}"));
            1
        }
        _ => 0,
    }
}
