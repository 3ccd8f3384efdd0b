//! The index beside other trees, on the standard case.

use anyhow::Result;
use ki::{Model, Norm, Settings};

use crate::common::draw;
use crate::outside::{Peers, agree, or_skipped};
use crate::report::{Section, duration, ratio, size};
use crate::timing::timed;

pub const BATCH: usize = 100_000;

pub fn values(model: &Model, queries: &[f64]) -> Result<Vec<f64>> {
    Ok(model.predict_batch(queries)?.iter().map(|at| at.value).collect())
}

pub fn neighbours(peers: &Peers) -> Result<Section> {
    let header = ["Norm, d, N", "Ours", "kiddo", "Ours ÷ kiddo", "SciPy", "Ours ÷ SciPy"];
    let mut section = Section::new("A batch beside nearest-neighbour search", header);
    section.note = "kiddo, in the max norm, by d and N";
    for (norm, name) in [(Norm::Max, "max"), (Norm::Euclidean, "euclidean")] {
        for (dimension, count) in [2, 4, 8].into_iter().flat_map(|d| [(d, 100_000), (d, 1_000_000)])
        {
            let ((inputs, outputs), queries) =
                (draw("samples", count, dimension), draw("queries", BATCH, dimension).0);
            let settings = Settings::new(dimension).norm(norm);
            let model = settings.fit(&inputs, &outputs)?;
            let ours = timed(|| model.predict_batch(&queries)).0;
            // With outputs of 0 and a constant of 1, the ceiling is the distance to the nearest sample.
            let level = settings.fixed_lipschitz(1.0).fit(&inputs, &vec![0.0; count])?;
            let nearest =
                Vec::from_iter(level.predict_batch(&queries)?.iter().map(|at| at.ceiling));
            peers.offer(&inputs, &outputs, &queries)?;
            let mut cells = vec![
                format!("{name}, {dimension}, {}", size(count)),
                duration(ours / BATCH as f64),
            ];
            for (peer, arguments) in [("kiddo", &[name][..]), ("SciPy", &["nearest", name])] {
                let reply = peers.ask(peer, arguments)?;
                reply.iter().try_for_each(|reply| agree(peer, &nearest, &reply.answers, 1e-12))?;
                let theirs = reply.map(|reply| reply.figures[1]);
                cells.extend(
                    [
                        theirs.map(|time| duration(time / BATCH as f64)),
                        theirs.map(|time| ratio(ours / time)),
                    ]
                    .map(or_skipped),
                );
                if let Some(theirs) = theirs.filter(|_| norm == Norm::Max && peer == "kiddo") {
                    section.drawn(format!("d = {dimension}\n{}", size(count)), theirs / ours);
                }
            }
            section.row(cells);
        }
    }
    Ok(section)
}

pub fn liblip(peers: &Peers) -> Result<Section> {
    const ASKED: usize = 2000;
    let header = ["d", "Ours", "Its scan", "Its tree", "Its tree's build", "The quicker ÷ ours"];
    let mut section = Section::new("One query beside LibLip, N = 1e5", header);
    for dimension in 2..=4 {
        let ((inputs, outputs), queries) =
            (draw("samples", 100_000, dimension), draw("queries", ASKED, dimension).0);
        let model = Settings::new(dimension).fit(&inputs, &outputs)?;
        let ours = timed(|| {
            queries.chunks(dimension).map(|query| model.predict(query)).collect::<Vec<_>>()
        })
        .0;
        peers.offer(&inputs, &outputs, &queries)?;
        let constant = model.lipschitz().to_string();
        let mut cells = vec![dimension.to_string(), duration(ours / ASKED as f64)];
        if let (Some(scan), Some(tree)) =
            (peers.ask("LibLip", &["scan", &constant])?, peers.ask("LibLip", &["tree", &constant])?)
        {
            agree("LibLip's scan", &values(&model, &queries)?, &scan.answers, 1e-12)?;
            let times = [scan.figures[1], tree.figures[1]];
            cells.extend(times.map(|time| duration(time / ASKED as f64)));
            cells.extend([
                duration(tree.figures[0]),
                section.drawn(format!("d = {dimension}"), times[0].min(times[1]) / ours),
            ]);
        }
        cells.resize(header.len(), or_skipped(None));
        section.row(cells);
    }
    Ok(section)
}

pub fn build(peers: &Peers) -> Result<Section> {
    let mut section =
        Section::new("A fit beside building a tree, d = 2, N = 1e6", ["Work", "Time", "÷ ours"]);
    let (inputs, outputs) = draw("samples", 1_000_000, 2);
    let ours = timed(|| Settings::new(2).fit(&inputs, &outputs)).0;
    section.row(["Our tree, and the exact constant".into(), duration(ours), String::new()]);
    peers.offer(&inputs, &outputs, &inputs[..2])?;
    for (label, peer, arguments) in [
        ("cKDTree\nby default", "SciPy", &["build", "default"][..]),
        ("cKDTree\nunbalanced", "SciPy", &["build", "unbalanced"]),
        ("kiddo", "kiddo", &["max"]),
    ] {
        let theirs = peers.ask(peer, arguments)?.map(|reply| reply.figures[0]);
        let drawn = theirs.map(|theirs| section.drawn(label.into(), theirs / ours));
        section.row([
            label.replace('\n', ", "),
            or_skipped(theirs.map(duration)),
            or_skipped(drawn),
        ]);
    }
    Ok(section)
}
