//! Peers that are programs of their own.
//!
//! Each runs on one thread in a folder with the files `inputs`, `outputs` and `queries`, which are rows of
//! native `f64`. It times itself, and writes `figures` and `answers` in the same form.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;

pub struct Peers {
    /// The start of each one's command line, if it is installed.
    programs: BTreeMap<&'static str, Option<Vec<OsString>>>,
    folder: TempDir,
}

pub struct Reply {
    pub figures: Vec<f64>,
    pub answers: Vec<f64>,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}

impl Peers {
    /// Builds those that need it, for this very processor.
    pub fn find() -> Result<Self> {
        let (source, built) = (root().join("benchmarks/peers"), root().join("target/peers"));
        fs::create_dir_all(&built)?;
        let mut programs = BTreeMap::new();
        for name in ["kiddo", "egobox-gp"] {
            let mut cargo = Command::new(env!("CARGO"));
            cargo
                .args([
                    "build",
                    "--release",
                    "--locked",
                    "--bin",
                    name,
                    "--features",
                    name,
                    "--target-dir",
                ])
                .arg(&built);
            let is_built =
                succeeds(cargo.env("RUSTFLAGS", "-C target-cpu=native").current_dir(&source));
            programs.insert(name, is_built.then(|| vec![built.join("release").join(name).into()]));
        }
        let (mut compiler, liblip) = (Command::new("c++"), built.join("liblip"));
        compiler.args([
            "-O3",
            "-march=native",
            "-std=c++17",
            "liblip.cpp",
            "-L/usr/lib/lip",
            "-llip",
        ]);
        compiler.args(["-Wl,-rpath,/usr/lib/lip,--allow-shlib-undefined", "-o"]).arg(&liblip);
        programs.insert(
            "LibLip",
            succeeds(compiler.current_dir(&source).stderr(Stdio::null()))
                .then(|| vec![liblip.into()]),
        );
        for (name, module) in
            [("SciPy", "scipy"), ("scikit-learn", "sklearn"), ("lacki for Python", "lacki")]
        {
            let is_there = succeeds(
                Command::new("python3")
                    .args(["-c", &format!("import {module}")])
                    .stderr(Stdio::null()),
            );
            programs.insert(
                name,
                is_there.then(|| vec!["python3".into(), source.join("peers.py").into()]),
            );
        }
        Ok(Self { programs, folder: tempfile::tempdir()? })
    }

    pub fn skipped(&self) -> String {
        let absent: Vec<&str> =
            self.programs.iter().filter(|peer| peer.1.is_none()).map(|peer| *peer.0).collect();
        if absent.is_empty() {
            "No peer was skipped.".into()
        } else {
            format!("Not installed, and skipped: {}.", absent.join(", "))
        }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Lays out the data for the next peers.
    pub fn offer(&self, inputs: &[f64], outputs: &[f64], queries: &[f64]) -> Result<()> {
        for (name, values) in [("inputs", inputs), ("outputs", outputs), ("queries", queries)] {
            fs::write(
                self.folder().join(name),
                Vec::from_iter(values.iter().flat_map(|x| x.to_ne_bytes())),
            )?;
        }
        Ok(())
    }

    /// A peer's reply, unless it is not installed.
    pub fn ask(&self, name: &str, arguments: &[&str]) -> Result<Option<Reply>> {
        let Some(words) = &self.programs[name] else { return Ok(None) };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(arguments).current_dir(self.folder());
        command.envs(
            ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
                .map(|name| (name, "1")),
        );
        ensure!(succeeds(&mut command), "{name} failed on {arguments:?}");
        let read = |name| {
            anyhow::Ok(
                fs::read(self.folder().join(name))?
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&x| f64::from_ne_bytes(x))
                    .collect(),
            )
        };
        Ok(Some(Reply { figures: read("figures")?, answers: read("answers")? }))
    }
}

/// Fails unless two lists of answers agree.
pub fn agree(who: &str, ours: &[f64], theirs: &[f64], tolerance: f64) -> Result<()> {
    ensure!(
        ours.len() == theirs.len() && !ours.is_empty(),
        "{who} gave {} answers for {}",
        theirs.len(),
        ours.len()
    );
    let apart = ours.iter().zip(theirs).find(|(a, b)| !(..=tolerance).contains(&(*a - *b).abs()));
    ensure!(apart.is_none(), "{who} disagrees: {apart:?}");
    Ok(())
}

/// The cell of a peer that is not installed.
pub fn or_skipped(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "skipped".into())
}
