//! The same work through Rust, the command and Python, and the Python regressors beside scikit-learn's.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use models::{Data, Method, Recipe, Schema, Scores, TableModel, UNWATCHED};

use crate::common::draw;
use crate::outside::{Peers, agree, or_skipped};
use crate::report::{Section, duration, ratio, size};
use crate::search::BATCH;
use crate::timing::timed;

const INSERTED: usize = 1000;

pub fn regressors(peers: &Peers) -> Result<Section> {
    let header = ["Ours, theirs; d, N", "Fit", "Predict", "One row", "Our RMSE", "Their RMSE"];
    let mut section = Section::new("scikit-learn's time ÷ ours, in Python", header);
    for (ours, theirs, dimension, count) in [
        ("lacki", "neighbour", 2, 100_000),
        ("lacki", "neighbour", 8, 100_000),
        ("auto", "forest", 4, 10_000),
        ("gl", "ridge", 2, 500),
    ] {
        let ((inputs, outputs), (queries, truth)) =
            (draw("samples", count, dimension), draw("queries", BATCH, dimension));
        peers.offer(&inputs, &outputs, &queries)?;
        let mut cells = vec![format!("{ours}, {theirs}; {dimension}, {}", size(count))];
        if let (Some(our), Some(their)) = (
            peers.ask("lacki for Python", &["regressor", ours])?,
            peers.ask("scikit-learn", &["regressor", theirs])?,
        ) {
            let ratios = [0, 1, 2].map(|at| their.figures[at] / our.figures[at]);
            cells.extend([
                ratio(ratios[0]),
                section.drawn(format!("{theirs}\npredict, d = {dimension}"), ratios[1]),
                ratio(ratios[2]),
            ]);
            cells.extend(
                [our, their].map(|reply| ratio(Scores::of(&reply.answers, &truth).rms_error)),
            );
        }
        cells.resize(header.len(), or_skipped(None));
        section.row(cells);
    }
    Ok(section)
}

/// The times of a fit, a batch, one query, one insertion, saving and loading; and the batch's answers.
fn in_rust(
    peers: &Peers,
    method: Method,
    data: Data<'_>,
    queries: &[f64],
) -> Result<([f64; 6], Vec<f64>)> {
    let (recipe, path) = (Recipe { method, ..Recipe::default() }, peers.folder().join("model"));
    let (fit, fitted) = timed(|| recipe.fit(data, UNWATCHED));
    let schema = Schema {
        inputs: vec!["a".into(), "b".into()],
        targets: vec!["y".into()],
        ..Schema::default()
    };
    let mut model = TableModel::new(schema, vec![fitted?]);
    let ((batch, answers), one) = (
        timed(|| model.fits[0].predict(queries)),
        timed(|| model.fits[0].predict(&queries[..2])).0,
    );
    let (save, saved) = timed(|| anyhow::Ok(files::write_atomically(&path, &model.to_bytes()?)?));
    let (load, loaded) = timed(|| anyhow::Ok(TableModel::from_bytes(&fs::read(&path)?)?));
    saved.and(loaded)?;
    let start = std::time::Instant::now();
    for x in queries.chunks(2).take(INSERTED) {
        model.learn(x, &[vec![crate::common::target(x)]], &[], UNWATCHED)?;
    }
    Ok(([fit, batch, one, start.elapsed().as_secs_f64() / INSERTED as f64, save, load], answers?))
}

/// The first four of those. Each includes starting the command, and reading and writing its files.
fn by_command(
    peers: &Peers,
    method: &str,
    data: Data<'_>,
    queries: &[f64],
) -> Result<([f64; 4], Vec<f64>)> {
    let write = |name: &str, inputs: &[f64]| {
        let rows =
            inputs.chunks(2).map(|x| format!("{},{},{}\n", x[0], x[1], crate::common::target(x)));
        fs::write(
            peers.folder().join(name),
            String::from_iter(["a,b,y\n".to_owned()].into_iter().chain(rows)),
        )
    };
    write("samples.csv", data.inputs)
        .and(write("batch.csv", queries))
        .and(write("one.csv", &queries[..2]))?;
    let program = std::env::current_exe()?.with_file_name("../lacki");
    let run = |arguments: &str| {
        let mut command = Command::new(&program);
        command
            .args(arguments.split(' '))
            .current_dir(peers.folder())
            .env("RAYON_NUM_THREADS", "1");
        let (seconds, output) = timed(|| command.output());
        let output = output?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok((seconds, String::from_utf8(output.stdout)?))
    };
    let fit = run(&format!("fit samples.csv --target y --method {method} -o model"))?.0;
    let (batch, printed) = run("predict model batch.csv")?;
    let answers = printed.lines().filter_map(|line| line.split(',').nth(3)?.parse().ok()).collect();
    Ok(([fit, batch, run("predict model one.csv")?.0, run("update model one.csv")?.0], answers))
}

pub fn interfaces(peers: &Peers) -> Result<Section> {
    let header =
        ["Method, N, interface", "Fit", "100,000 rows", "One row", "Insert", "Save", "Load"];
    let (mut section, queries) =
        (Section::new("Each interface, d = 2", header), draw("queries", BATCH, 2).0);
    let rule = || Method::Lacki(Default::default());
    for (method, count) in [(rule(), 1000), (rule(), 1_000_000), (Method::default(), 10_000)] {
        let ((inputs, outputs), name) = (draw("samples", count, 2), method.name());
        let data = Data { inputs: &inputs, dimension: 2, outputs: &outputs };
        let mut row = |interface: &str, times: &[f64]| {
            let cells = (0..6).map(|at| times.get(at).copied().map(duration).unwrap_or_default());
            section.row([format!("{name}, {}, {interface}", size(count))].into_iter().chain(cells));
        };
        let ((times, expected), command) =
            (in_rust(peers, method, data, &queries)?, by_command(peers, name, data, &queries)?);
        agree("the command", &expected, &command.1, 0.0)?;
        row("Rust", &times);
        row("command", &command.0);
        peers.offer(&inputs, &outputs, &queries)?;
        if let Some(reply) = peers.ask("lacki for Python", &["interface", name])? {
            agree("Python", &expected, &reply.answers, 0.0)?;
            row("Python", &reply.figures);
        }
    }
    Ok(section)
}
