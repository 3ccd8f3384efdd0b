//! A peer's side of the exchange that `xtask/benches/peers/outside.rs` describes.

mod timing;

use anyhow::Result;
pub use timing::timed;

/// The inputs, the outputs and the queries.
pub fn read() -> Result<[Vec<f64>; 3]> {
    let read = |name| anyhow::Ok(bytemuck::pod_collect_to_vec(&std::fs::read(name)?));
    Ok([read("inputs")?, read("outputs")?, read("queries")?])
}

/// Hands back the figures, of which the first are times, and the answers.
pub fn write(figures: &[f64], answers: &[f64]) -> Result<()> {
    std::fs::write("figures", bytemuck::cast_slice(figures))?;
    Ok(std::fs::write("answers", bytemuck::cast_slice(answers))?)
}
