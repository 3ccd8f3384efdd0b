//! Proposing a dead time for each input, from a linear model with many lags.
//!
//! An input's lags enter the model from the longest to the shortest. What each adds to the fit falls to the level
//! of noise once they are shorter than the dead time.

use faer::{MatRef, Side};
use kernels::Scaling;

use super::logs::Logs;
use crate::validation::sample;
use crate::{Error, Kind, Recipe, Schema};

/// The model has this many lags of each target, so that its errors are nearly independent.
const OUTPUT_LAGS: usize = 8;
const MAX_DEAD_TIME: usize = 200;
/// It has at most this many terms for the inputs, and at least this many rows for each.
const MAX_TERMS: usize = 600;
const ROWS_PER_TERM: usize = 10;
const MAX_ROWS: usize = 8000;
/// A lag is significant from this squared t statistic, unless it adds under this share of what all the input's do.
const SIGNIFICANT: (f64, f64) = (16.0, 1e-6);
/// It is sharp from this statistic. Shorter lags with a like effect could then not have hidden in the noise.
const SHARP: f64 = 50.0;
/// It is dominant from this share.
const DOMINANT: f64 = 0.1;
/// This share is added to the diagonal, since the lags of exact samples are linearly dependent.
const RIDGE: f64 = 1e-10;

/// Three proposals for the inputs: the first significant lag if it is sharp, that lag in any case, and the first
/// dominant one. An input without such a lag gets 0.
pub(super) fn proposals(
    logs: &Logs,
    schema: &Schema,
    recipe: &Recipe,
) -> Result<[Vec<usize>; 3], Error> {
    let mut found = std::array::from_fn(|_| vec![0; logs.inputs]);
    let inputs: Vec<usize> =
        (0..logs.inputs).filter(|&input| *schema.kind(input) != Kind::Unused).collect();
    let terms = MAX_TERMS.min(logs.rows() / ROWS_PER_TERM);
    let longest = (terms / inputs.len().max(1)).min(logs.usual_length() / 3).min(MAX_DEAD_TIME);
    let output_lags = OUTPUT_LAGS.min(longest);
    let usable = logs.stretches(0..logs.rows(), longest);
    let mut rows: Vec<usize> = usable.into_iter().flatten().collect();
    rows.retain(|&row| logs.can_start(row + 1, output_lags + 1));
    let rows =
        crate::data::entries(&rows, &sample(rows.len(), MAX_ROWS, &mut recipe.random("dead time")));

    let targets = logs.inputs..logs.inputs + logs.targets;
    let mut columns: Vec<(usize, usize)> = Vec::new();
    columns
        .extend(targets.clone().flat_map(|target| (1..=output_lags).map(move |lag| (target, lag))));
    let first_input = columns.len();
    columns
        .extend(inputs.iter().flat_map(|&input| (0..=longest).rev().map(move |lag| (input, lag))));
    let first_target = columns.len();
    columns.extend(targets.map(|target| (target, 0)));
    if longest < 2 || rows.len() < 2 * columns.len() {
        return Ok(found);
    }
    // A gap takes the nearest earlier value.
    let cell = |row: usize, (column, lag): (usize, usize)| {
        let earlier = (0..=row - lag).rev().take(longest).map(|row| logs.cell(row, column));
        earlier.chain([0.0]).find(|x| !x.is_nan()).unwrap_or(0.0)
    };
    let design: Vec<f64> =
        rows.iter().flat_map(|&row| columns.iter().map(move |&term| cell(row, term))).collect();
    let design = Scaling::standard(&design, columns.len())?.apply(&design);
    let products =
        kernels::lower_products(MatRef::from_row_major_slice(&design, rows.len(), columns.len()));

    for (place, &input) in inputs.iter().enumerate() {
        let own = first_input + place * (longest + 1)..first_input + (place + 1) * (longest + 1);
        let others = (0..first_target).filter(|term| !own.contains(term));
        let order: Vec<usize> =
            others.chain(own.clone()).chain(first_target..columns.len()).collect();
        let entry = |a: usize, b: usize| {
            let ridge = if a == b { RIDGE * rows.len() as f64 } else { 0.0 };
            products[(order[a].max(order[b]), order[a].min(order[b]))] + ridge
        };
        let Ok(factor) = faer::Mat::from_fn(order.len(), order.len(), entry).llt(Side::Lower)
        else {
            continue;
        };
        let factor = factor.L();
        // The squared t statistic of each lag, from the shortest, for the target that it explains best.
        let statistic = |lag: usize| {
            let of_target = |target: usize| {
                let residual: f64 =
                    (first_target..=target).map(|k| factor[(target, k)].powi(2)).sum();
                factor[(target, first_target - 1 - lag)].powi(2) / residual
            };
            (rows.len() - first_target) as f64
                * (first_target..order.len()).map(of_target).fold(0.0, f64::max)
        };
        let statistics: Vec<f64> = (0..=longest).map(statistic).collect();
        let total: f64 = statistics.iter().filter(|&&own| own > SIGNIFICANT.0).sum();
        for (found, share) in found[1..].iter_mut().zip([SIGNIFICANT.1, DOMINANT]) {
            let least = SIGNIFICANT.0.max(share * total);
            found[input] = statistics.iter().position(|&own| own > least).unwrap_or(0);
        }
        if statistics[found[1][input]] > SHARP {
            found[0][input] = found[1][input];
        }
    }
    Ok(found)
}
