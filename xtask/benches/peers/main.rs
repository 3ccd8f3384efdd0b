//! LACKI beside its peers, on the same data in one run. `cargo xtask bench --peers` runs it, with the
//! folder to write to and, if there is one, a part of the names of the sections to run.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod interfaces;
mod outside;
mod process;
mod report;
mod scale;
mod search;
#[path = "../../../benchmarks/peers/src/timing.rs"]
mod timing;

use anyhow::{Context, Result};
use outside::Peers;
use report::Section;

type Measure = fn(&Peers) -> Result<Section>;

const SECTIONS: [(&str, Measure); 10] = [
    ("neighbours", search::neighbours),
    ("liblip", search::liblip),
    ("build", search::build),
    ("cases", cases::cases),
    ("tables", cases::tables),
    ("growth", scale::growth),
    ("threads", scale::threads),
    ("gp", process::likelihood),
    ("scikit-learn", interfaces::regressors),
    ("interfaces", interfaces::interfaces),
];

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let (out, filter) =
        (arguments.next().context("no folder was given")?, arguments.next().unwrap_or_default());
    let (peers, mut sections) = (Peers::find()?, Vec::new());
    for (_, measure) in SECTIONS.iter().filter(|section| section.0.contains(&filter)) {
        // On a thread of a pool, so that no work has to be handed over.
        let section =
            rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| measure(&peers))?;
        println!("{section}");
        sections.push(section);
    }
    anyhow::ensure!(
        !sections.is_empty(),
        "the sections are {:?}",
        SECTIONS.map(|section| section.0)
    );
    report::write(out.as_ref(), &sections, &peers.skipped())
}
