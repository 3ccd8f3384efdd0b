//! `--slurm`: one job array whose tasks are shards of this run.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;
use crate::kept::Store;
use crate::plan::{Plan, deal};

/// Slurm's own default for the size of an array.
const USUAL_LIMIT: usize = 1001;

/// Words as a POSIX shell reads them back.
pub(crate) fn quoted(words: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<u8> {
    let words: Vec<Vec<u8>> =
        words.into_iter().map(|word| word.into().into_encoded_bytes()).collect();
    // No argument or path can hold the NUL that alone is refused.
    shlex::bytes::try_join(words.iter().map(Vec::as_slice)).unwrap_or_default()
}

/// The most tasks of an array, from the text of `scontrol show config`.
fn array_limit(config: &str) -> usize {
    let value = |key: &str| {
        let rest = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    value("MaxArraySize")
        .unwrap_or(USUAL_LIMIT)
        .min(value("max_array_tasks").unwrap_or(usize::MAX))
        .max(1)
}

/// As `--array` takes them: `0-3,7`.
fn ranges(indices: &BTreeSet<usize>) -> String {
    let indices = Vec::from_iter(indices.iter().copied());
    let text = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    indices.chunk_by(|a, b| a + 1 == *b).map(text).collect::<Vec<_>>().join(",")
}

/// A log for each task. In this pattern `%` is special, unless there is a backslash: then nothing else
/// is, and the tasks must share one log.
fn log_option(folder: &Path) -> String {
    match folder.to_string_lossy() {
        folder if folder.contains('\\') => {
            format!("--output={}/tasks.log", folder.replace('\\', r"\\"))
        }
        folder => format!("--output={}/%a.log", folder.replace('%', "%%")),
    }
}

pub(crate) struct Submission<'a> {
    /// Those of `reproduce` that select the run.
    pub arguments: Vec<OsString>,
    pub out: &'a Path,
    pub tasks: usize,
    pub jobs: Option<u16>,
    /// The user's own, for `sbatch`.
    pub options: &'a [OsString],
}

impl Submission<'_> {
    /// Submits the shards that have missing cells, and waits. It returns the folder of their logs.
    ///
    /// The status of `sbatch --wait` is the highest of its tasks', and a cancelled task may leave it 0.
    /// So it proves nothing, and the caller must look at what was kept.
    pub fn run(&self, plans: &[Plan], store: &Store) -> Result<PathBuf, Error> {
        let config = Command::new("scontrol").args(["show", "config"]).output();
        let limit = array_limit(&String::from_utf8_lossy(
            &config.map(|output| output.stdout).unwrap_or_default(),
        ));
        let shards = self.tasks.min(limit);
        let dealt = deal(plans, shards);
        let needed = plans
            .iter()
            .zip(&dealt)
            .flat_map(|(plan, dealt)| plan.missing().map(|missing| dealt[missing.0]));
        let (needed, folder) = (BTreeSet::from_iter(needed), self.write_script(store, shards)?);

        let mut sbatch = Command::new("sbatch");
        sbatch.arg("--job-name=lacki").arg("--open-mode=append").arg(log_option(&folder));
        sbatch.args(self.jobs.map(|jobs| format!("--cpus-per-task={jobs}"))).args(self.options);
        sbatch.arg("--wait").arg(format!("--array={}", ranges(&needed))).arg(folder.join("job.sh"));
        note!("Waiting for {} Slurm tasks, whose logs go to {}", needed.len(), folder.display());
        note!(
            "They go on if you interrupt this. When they have ended, repeat the command to collect them."
        );
        let output =
            sbatch.stdin(Stdio::null()).stderr(Stdio::inherit()).output().map_err(|cause| {
                match cause.kind() {
                    ErrorKind::NotFound => Error::Slurm("there is no `sbatch` on the PATH".into()),
                    _ => Error::Slurm(format!("cannot run `sbatch`: {cause}")),
                }
            })?;
        match String::from_utf8_lossy(&output.stdout).trim() {
            "" if !output.status.success() => {
                return Err(Error::Slurm(format!("`sbatch` ended with {}", output.status)));
            }
            receipt => note!("{receipt}"),
        }
        Ok(folder)
    }

    /// The tasks run a copy of the program from the shared folder, which a later build cannot change.
    fn write_script(&self, store: &Store, shards: usize) -> Result<PathBuf, Error> {
        let here = std::env::current_dir().map_err(Error::io("."))?;
        let parent = here.join(self.out).join("slurm");
        let program = parent.join(format!("program-{}", store.program));
        tables::replace(&program, |copy| {
            let mut original =
                fs::File::open(&store.executable).map_err(Error::io(&store.executable))?;
            let copied = std::io::copy(&mut original, copy).and_then(|_| original.metadata());
            copied
                .and_then(|original| copy.set_permissions(original.permissions()))
                .map_err(Error::io(&program))
        })?;
        let folder = tempfile::Builder::new()
            .prefix("job-")
            .tempdir_in(&parent)
            .map_err(Error::io(&parent))?
            .keep();
        let task = format!(
            " --shard \"$((SLURM_ARRAY_TASK_ID + 1))/{shards}\" --jobs \"${{SLURM_CPUS_PER_TASK:-1}}\"\n"
        );
        let command = quoted([program.into()].into_iter().chain(self.arguments.clone()));
        let script =
            [b"#!/bin/sh\ncd ", &*quoted([here]), b" || exit\nexec ", &command, task.as_bytes()];
        tables::write_atomically(&folder.join("job.sh"), &script.concat())?;
        Ok(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_keeps_to_the_clusters_limits() {
        assert_eq!(
            array_limit("MaxArraySize    = 40\nSchedulerParameters = a,max_array_tasks=7,b\n"),
            7
        );
        assert_eq!([array_limit("MaxArraySize    = 40\n"), array_limit("")], [40, 1001]);
        assert_eq!(ranges(&[0, 1, 2, 5, 7, 8].into()), "0-2,5,7-8");
    }
}
