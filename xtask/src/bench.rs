//! Runs the criterion benchmarks on one thread, and turns their medians into a table and a figure.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use figures::{Axis, Colour, Figure, Mark, Panel, Stroke};
use serde_json::Value;
use xtask::duration;

/// Each group of benchmarks: its name, its title, and what varies along it.
const GROUPS: [[&str; 3]; 5] = [
    ["query-samples", "One query, 2 inputs", "samples"],
    ["query-inputs", "One query, 10,000 samples", "inputs"],
    ["fit", "Fit with the exact constant, 2 inputs", "samples"],
    ["insert", "One insertion, 2 inputs", "samples held"],
    ["wingrock", "A wing-rock run with LACKI", "steps"],
];
const METHODS: [(&str, Colour); 5] = [
    ("index", Colour::BLUE),
    ("index-batch", Colour::SKY),
    ("textbook", Colour::GREY),
    ("gp", Colour::VERMILLION),
    ("rbfn", Colour::GREEN),
];

#[derive(clap::Args)]
pub struct Bench {
    /// Run only the benchmarks whose names match this regular expression
    filter: Option<String>,
    /// Measure beside other programs, in every case and interface; FILTER is then part of a section's name
    #[arg(long)]
    peers: bool,
    /// With --peers: a folder of CSV files to time as well, each with its target last
    #[arg(long, value_name = "DIR", requires = "peers")]
    tables: Option<PathBuf>,
    /// Where to write the tables and the figure
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
}

/// Seconds by group, size and method.
type Times = BTreeMap<String, BTreeMap<u64, BTreeMap<String, f64>>>;

impl Bench {
    pub fn run(&self, root: &Path) -> Result<()> {
        let home = tempfile::tempdir()?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["bench", "--profile", "dev", "--bench"])
            .env("CRITERION_HOME", home.path())
            .env("RAYON_NUM_THREADS", "1");
        if self.peers {
            let built = Command::new(env!("CARGO"))
                .args(["build", "--bin", "lacki"])
                .current_dir(root)
                .status()?;
            ensure!(built.success(), "the command did not build");
            cargo.args(["peers", "--"]).arg(std::path::absolute(&self.out)?);
            cargo.envs(
                self.tables
                    .iter()
                    .flat_map(std::path::absolute)
                    .map(|folder| ("LACKI_TABLES", folder)),
            );
        } else {
            cargo.args(["scaling", "--"]);
        }
        ensure!(
            cargo.args(&self.filter).current_dir(root).status()?.success(),
            "the benchmarks failed"
        );
        if self.peers {
            return Ok(());
        }
        let mut times = Times::new();
        collect(home.path(), &mut times)?;
        ensure!(!times.is_empty(), "no benchmark matches the filter");

        let table = table(&times)?;
        println!("{table}");
        xtask::write(&self.out, ("bench.md", &table), ("scaling", &figure(&times)))
    }
}

/// Reads criterion's estimates from a folder and those below it.
fn collect(folder: &Path, times: &mut Times) -> Result<()> {
    let json = |name: &str| {
        anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(folder.join("new").join(name))?)?)
    };
    if !folder.join("new").exists() {
        let mut folders =
            fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
        return folders.try_for_each(|folder| collect(&folder, times));
    }
    let id = json("benchmark.json")?;
    let estimates = json("estimates.json")?;
    let text =
        |key: &str| id[key].as_str().map(String::from).context("criterion's output has changed");
    let nanoseconds =
        estimates["median"]["point_estimate"].as_f64().context("criterion gave no median")?;
    let seconds = nanoseconds * 1e-9 / id["throughput"]["Elements"].as_f64().unwrap_or(1.0);
    let group = times.entry(text("group_id")?).or_default();
    group.entry(text("value_str")?.parse()?).or_default().insert(text("function_id")?, seconds);
    Ok(())
}

fn table(times: &Times) -> Result<String> {
    let mut text = format!("One thread of {}.\n", harness::processor());
    for [group, title, along] in GROUPS {
        let Some(sizes) = times.get(group) else { continue };
        let present = |method: &&str| sizes.values().any(|times| times.contains_key(*method));
        let methods: Vec<&str> = METHODS.iter().map(|method| method.0).filter(present).collect();
        let rule = "---:|".repeat(methods.len() + 2);
        writeln!(
            text,
            "\n### {title}\n\n| {along} | {} | textbook ÷ index |\n|{rule}",
            methods.join(" | ")
        )?;
        for (size, times) in sizes {
            let cells: Vec<String> = methods
                .iter()
                .map(|&m| times.get(m).copied().map(duration).unwrap_or_default())
                .collect();
            let ratio = times
                .get("textbook")
                .zip(times.get("index"))
                .map(|(slow, quick)| format!("{:.1}", slow / quick));
            writeln!(text, "| {size} | {} | {} |", cells.join(" | "), ratio.unwrap_or_default())?;
        }
    }
    Ok(text)
}

fn figure(times: &Times) -> Figure {
    let panel = |[group, title, along]: [&str; 3]| {
        let sizes = times.get(group)?;
        let panel = Panel::new(title, Axis::log(along), Axis::log("time (s)"));
        Some(METHODS.into_iter().fold(panel, |panel, (method, colour)| {
            let points =
                sizes.iter().filter_map(|(&size, times)| Some((size as f64, *times.get(method)?)));
            panel.with(method, colour, Mark::Line(points.collect(), Stroke::Marked))
        }))
    };
    Figure::new(2, GROUPS.into_iter().filter_map(panel).collect())
}
