//! The Gaussian process, on the noisy target of the paper's Fig. 5. Each side fits an amplitude, a noise
//! and two length scales from one start, and all optima are judged by one likelihood.

use anyhow::Result;
use gp_baseline::{Kernel, Prior, Shape};
use wingrock::Stream;

use crate::common::draw;
use crate::outside::{Peers, agree, or_skipped};
use crate::report::{Section, duration};
use crate::timing::timed;

fn prior(amplitude: f64, noise_variance: f64, length_scales: &[f64]) -> Prior {
    Prior {
        kernel: Kernel { shape: Shape::SquaredExponential, length_scales: length_scales.into() },
        amplitude,
        noise_variance,
    }
}

pub fn likelihood(peers: &Peers) -> Result<Section> {
    let header = ["", "Log likelihood", "Fit", "÷ ours", "25,000 predictions", "÷ ours"];
    let mut section = Section::new("The Gaussian process, n = 1025", header);
    let ((inputs, _), (queries, _), mut noise) =
        (draw("samples", 1025, 2), draw("queries", 25_000, 2), Stream::named(["noise"]));
    let noisy =
        |x: &[f64]| (std::f64::consts::TAU * x[0]).cos().abs() + x[0] + noise.uniform(-0.5, 0.5);
    let outputs: Vec<f64> = inputs.chunks(2).map(noisy).collect();
    let outputs = models::Scaling::standard(&outputs, 1)?.apply(&outputs);
    let (fit, gp) = timed(|| {
        prior(1.0, 0.1, &[0.3; 2]).optimised(&inputs, 2, &outputs)?.fit(&inputs, 2, &outputs)
    });
    let gp = gp?;
    let predict = timed(|| gp.mean(&queries)).0;
    section.row([
        "Ours".into(),
        format!("{:.2}", gp.log_likelihood()),
        duration(fit),
        String::new(),
        duration(predict),
        String::new(),
    ]);
    peers.offer(&inputs, &outputs, &queries)?;
    for peer in ["scikit-learn", "egobox-gp"] {
        let mut cells = vec![peer.to_owned()];
        if let Some(reply) = peers.ask(peer, &["gp"])? {
            let twin = prior(reply.figures[2], reply.figures[3], &reply.figures[4..])
                .fit(&inputs, 2, &outputs)?;
            // egobox-gp also fits a constant mean.
            agree(
                peer,
                &twin.mean(&queries)?,
                &reply.answers,
                if peer == "egobox-gp" { 0.02 } else { 1e-6 },
            )?;
            cells.push(format!("{:.2}", twin.log_likelihood()));
            for (work, ours, theirs) in
                [("fit", fit, reply.figures[0]), ("predict", predict, reply.figures[1])]
            {
                cells.extend([
                    duration(theirs),
                    section.drawn(format!("{peer}\n{work}"), theirs / ours),
                ]);
            }
        }
        cells.resize(header.len(), or_skipped(None));
        section.row(cells);
    }
    Ok(section)
}
