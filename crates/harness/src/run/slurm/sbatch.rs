//! Handing an array to `sbatch`, and reading its reply.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Submission;
use super::array::Array;
use crate::error::SlurmError;

/// Slurm's own default.
const DEFAULT_MAX_ARRAY_SIZE: usize = 1001;

/// Options that would hide the job's id, or hold it back until the job has ended.
const DROPPED_OPTIONS: [&str; 4] = ["--quiet", "-Q", "--wait", "-W"];

/// Parts of what `sbatch` says at a limit on submitted jobs: its message, and the reasons such as
/// `AssocMaxSubmitJobLimit`, `QOSGrpSubmitJobsLimit` and `MaxSubmitJobsPerAccount`.
const LIMIT_WORDS: [&str; 2] = ["job submit limit", "SubmitJob"];

#[derive(Debug, PartialEq)]
pub(super) struct Job {
    pub id: String,
    pub cluster: Option<String>,
}

pub(super) enum Reply {
    /// With the job, if `sbatch` named it.
    Accepted(Option<Job>),
    /// A smaller array may be accepted. It holds what `sbatch` said.
    OverLimit(String),
}

impl Submission<'_> {
    pub(super) fn check_options(&self) -> Result<(), SlurmError> {
        let mut options = self.options.sbatch.iter().map(|option| option.to_string_lossy());
        match options.any(|option| option.starts_with("--array") || option.starts_with("-a")) {
            true => Err(SlurmError::ArrayOption),
            false => Ok(()),
        }
    }

    /// Submits an array of at least one task, and does not wait for it.
    pub(super) fn sbatch(&self, array: &Array, tasks: usize) -> Result<Reply, SlurmError> {
        let options = self
            .options
            .sbatch
            .iter()
            .filter(|&option| !DROPPED_OPTIONS.iter().any(|name| option == name));
        let throttle = self.options.throttle.map(|limit| format!("%{limit}")).unwrap_or_default();
        let mut sbatch = Command::new("sbatch")
            .args(["--job-name=lacki", "--open-mode=append", &log_option(&array.folder)])
            .args(self.jobs.map(|jobs| format!("--cpus-per-task={jobs}")))
            .args(options)
            .args(["--parsable", &format!("--array=0-{}{throttle}", tasks - 1)])
            .arg(array.script())
            .env_remove("SBATCH_WAIT")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(SlurmError::cannot_run("sbatch"))?;

        // Other messages are passed on at once, since `sbatch` may wait for a busy controller.
        let mut about_limit = Vec::new();
        let messages = sbatch.stderr.take().map(|stderr| BufReader::new(stderr).split(b'\n'));
        for line in messages.into_iter().flatten().map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line).into_owned();
            match LIMIT_WORDS.iter().any(|words| line.contains(words)) {
                true => about_limit.push(line),
                false => self.observer.note(&line),
            }
        }
        let output = sbatch.wait_with_output().map_err(SlurmError::cannot_run("sbatch"))?;
        match parse_job(&String::from_utf8_lossy(&output.stdout)) {
            job if job.is_some() || output.status.success() => Ok(Reply::Accepted(job)),
            _ if !about_limit.is_empty() => Ok(Reply::OverLimit(about_limit.join("\n"))),
            _ => Err(SlurmError::Refused(output.status)),
        }
    }
}

/// From the line `ID` or `ID;CLUSTER`. A site's wrapper may print other lines.
fn parse_job(output: &str) -> Option<Job> {
    output.lines().rev().find_map(|line| {
        let mut parts = line.trim().split(';');
        let id = parts.next().filter(|id| id.parse::<u32>().is_ok())?;
        Some(Job { id: id.into(), cluster: parts.next().map(String::from) })
    })
}

/// A log for each task. In this pattern `%` is special, unless there is a backslash: then nothing
/// else is, and the tasks must share one log.
fn log_option(folder: &Path) -> String {
    match folder.to_string_lossy() {
        folder if folder.contains('\\') => {
            format!("--output={}/tasks.log", folder.replace('\\', r"\\"))
        }
        folder => format!("--output={}/%a.log", folder.replace('%', "%%")),
    }
}

/// The most tasks that the cluster allows in an array.
pub(super) fn max_array_size() -> usize {
    let output = Command::new("scontrol").args(["show", "config"]).output();
    let config = output.map(|output| output.stdout).unwrap_or_default();
    parse_max_array_size(&String::from_utf8_lossy(&config))
}

fn parse_max_array_size(config: &str) -> usize {
    let value = |key: &str| {
        let rest = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    value("MaxArraySize")
        .unwrap_or(DEFAULT_MAX_ARRAY_SIZE)
        .min(value("max_array_tasks").unwrap_or(usize::MAX))
        .max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_keeps_to_the_clusters_limits() {
        let both = "MaxArraySize    = 40\nSchedulerParameters = a,max_array_tasks=7,b\n";
        assert_eq!([both, "MaxArraySize    = 40\n", ""].map(parse_max_array_size), [7, 40, 1001]);
    }

    #[test]
    fn the_job_is_found_among_other_lines() {
        let job = Job { id: "12".into(), cluster: Some("far".into()) };
        assert_eq!(parse_job("Welcome\n12;far\n40 hours are left\n"), Some(job));
        assert_eq!(parse_job(""), None);
    }
}
