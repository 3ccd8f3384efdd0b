//! `kiddo max|euclidean`: the distance to each query's nearest neighbour, by the quicker of a batch and a loop.

use anyhow::{Result, bail};
use kiddo::{Chebyshev, ImmutableKdTree, SquaredEuclidean};
use peers::timed;

fn search<const D: usize>(inputs: &[f64], queries: &[f64], is_max: bool) -> Result<()> {
    let (build, tree) = timed(|| ImmutableKdTree::<f64, D>::new_from_slice(inputs.as_chunks().0));
    let (tree, queries) = (tree?, queries.as_chunks::<D>().0);
    macro_rules! time {
        ($metric:ty) => {{
            let one = |query| tree.query(query).nearest_one::<$metric>().execute().distance;
            let (looped, distances) = timed(|| queries.iter().map(one).collect::<Vec<f64>>());
            let batch = timed(|| tree.query_batch(queries).nearest_one::<$metric>().execute()).0;
            (looped.min(batch), distances)
        }};
    }
    let (seconds, mut distances) =
        if is_max { time!(Chebyshev<f64>) } else { time!(SquaredEuclidean<f64>) };
    distances.iter_mut().filter(|_| !is_max).for_each(|square| *square = square.sqrt());
    peers::write(&[build, seconds], &distances)
}

fn main() -> Result<()> {
    let ([inputs, outputs, queries], is_max) =
        (peers::read()?, std::env::args().any(|word| word == "max"));
    match inputs.len() / outputs.len() {
        2 => search::<2>(&inputs, &queries, is_max),
        4 => search::<4>(&inputs, &queries, is_max),
        8 => search::<8>(&inputs, &queries, is_max),
        other => bail!("no tree of {other} inputs is compiled"),
    }
}
