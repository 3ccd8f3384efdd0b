//! Times the default fit on samples from standard input: numbers separated by blanks, with the output
//! last on each line. `benchmarks/gl.py` runs it beside scikit-learn.

use std::error::Error;
use std::time::Instant;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for line in std::io::stdin().lines() {
        let mut row = line?.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        outputs.extend(row.pop());
        inputs.extend(row);
    }
    let start = Instant::now();
    let fit =
        gl_rkhs::Settings::default().fit(&inputs, inputs.len() / outputs.len().max(1), &outputs)?;
    let mut widths: Vec<f64> =
        fit.candidates.iter().filter_map(|candidate| candidate.width).collect();
    widths.dedup();
    println!("{{\"seconds\": {}, \"widths\": {widths:?}}}", start.elapsed().as_secs_f64());
    Ok(())
}
